import assert from "node:assert/strict";
import { APIS, Conversation } from "./conversation.ts";
import { PATHS, startProvider } from "./provider.ts";
import { sign, violation } from "./rules.ts";

const twoSteps = (api) => new Conversation(api).steps(2, { thinking: "hm", text: "ok" });
const text = (ttl) => ({ type: "text", text: "x", cache_control: { type: "ephemeral", ttl } });

for (const api of APIS) {
  Deno.test(`the ${api} stand-in accepts a whole history and refuses a split step`, async () => {
    await using provider = startProvider();
    const statusOf = async (conversation) => {
      const body = JSON.stringify(conversation.body());
      const response = await fetch(provider.url + PATHS[api], { method: "POST", body });
      await response.text();
      return response.status;
    };
    assert.equal(await statusOf(twoSteps(api)), 200);
    const holding = twoSteps(api).messages.flatMap((message, at) =>
      /call_1_0|"rs_1"/.test(JSON.stringify(message)) ? [at] : []
    );
    assert.ok(holding.length >= 2);
    for (const at of holding) {
      const broken = twoSteps(api);
      broken.messages.splice(at, 1);
      assert.equal(await statusOf(broken), 400, `without message ${at}`);
    }
    assert.equal(await statusOf(twoSteps(api).say("half \ud83d")), 400);
  });
}

Deno.test("the stand-in refuses misplaced system messages, results and cache markers", () => {
  const [user, assistant, result] = twoSteps("anthropic").messages;
  const system = { role: "system", content: "note" };
  const marked = (...content) => [{ role: "user", content }];
  const cases = [
    [[system, user], /first/],
    [[user, system, user], /system message/],
    [[user, system, system], /system message/],
    [[user, assistant, { role: "user", content: [text(), ...result.content] }], /right after/],
    [marked(text(), text(), text(), text(), text()), /at most 4/],
    [marked(text("5m"), text("1h")), /must not follow/],
    [marked({ type: "text", text: "" }), /empty text/],
  ];
  for (const [messages, expected] of cases) {
    assert.match(violation("anthropic", { messages }), expected);
  }
  assert.equal(violation("anthropic", { messages: [user, system, assistant, result] }), undefined);
  assert.match(
    violation("chat", { messages: [user, user] }, { alternateRoles: true }),
    /alternate/,
  );
  assert.match(violation("responses", { input: [{ type: "compaction_trigger" }, user] }), /last/);
});

Deno.test("the stand-in binds thinking to its prefix, and lets only the oldest go", () => {
  const talk = new Conversation("anthropic");
  for (let n = 0; n < 3; n++) {
    talk.step({ thinking: "hm", signature: sign(talk.body(), talk.messages) });
  }
  const verdict = (change) => {
    const body = structuredClone(talk.body());
    change(body.messages);
    return violation("anthropic", body, { bindThinking: true });
  };
  assert.equal(verdict(() => {}), undefined);
  assert.equal(verdict((messages) => messages[1].content.shift()), undefined);
  assert.match(verdict((messages) => messages[3].content.shift()), /block\.$/);
  assert.match(verdict((messages) => messages.splice(1, 2)), /different conversation/);
});
