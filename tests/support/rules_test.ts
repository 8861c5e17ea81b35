import assert from "node:assert/strict";
import { APIS, Conversation } from "./conversation.ts";
import { PATHS, startProvider } from "./provider.ts";
import { sign, violation } from "./rules.ts";
import * as seams from "./seams.ts";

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
    [[user, system, system, user], /system message/],
    [[user, assistant, system, result], /system message/],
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

Deno.test("the Anthropic stand-in judges tool changes, callers and compaction blocks by their place", () => {
  const { assistant, change, define, system, user } = seams;
  const [asks, says] = [user(seams.text("x")), assistant(seams.text("x"))];
  const [defined, removed] = [define({ name: "a" }), change("tool_removal", "a")];
  const effort = { ...system(), output_config: { effort: "low" } };
  const signed = assistant({ type: "compaction", content: "x", signature: "x" });
  const search = { type: "server_tool_use", id: "s" };
  const paused = assistant(search, { type: "web_search_tool_result", tool_use_id: "s" });
  const refused = [
    [[asks, system(removed), says, asks, system(defined)], /tool_reference_unresolved/],
    [[asks, assistant({ type: "mcp_tool_listing", mcp_server_name: "a" })], /unresolved/],
    [[asks, paused, system(defined)], /paused/],
    [[asks, { ...system(defined), clear_at: "next_user_message" }], /text only/],
    [[asks, says, effort, system(defined)], /system message/],
    [[asks, assistant({ ...search, caller: { tool_id: "gone" } })], /caller/],
    [[asks, signed, asks], /misplaced/],
    [[signed, asks, signed, asks], /ambiguous/],
  ];
  for (const [messages, expected] of refused) {
    assert.match(violation("anthropic", { messages }), expected);
  }
  const accepted = [
    [asks, system(defined), system(removed), says],
    [effort, asks, says, effort, asks],
    [asks, paused, system(seams.text("x")), says],
    [signed, asks],
  ];
  for (const messages of accepted) assert.equal(violation("anthropic", { messages }), undefined);
});

Deno.test("the OpenAI stand-ins refuse adjacent updates, and references to what is not there", () => {
  const update = seams.update({ reasoning: { effort: "low" } });
  const asks = { role: "user", content: "x" };
  const refused = [
    [[asks, update, update], /adjacent/],
    [[{ type: "mcp_approval_response", approval_request_id: "gone" }], /no item found/],
    [[{ type: "function_call", call_id: "a", caller: { caller_id: "gone" } }], /no item found/],
  ];
  for (const [input, expected] of refused) {
    assert.match(violation("responses", { input }), expected);
  }
  assert.equal(violation("responses", { input: [update, asks, update] }), undefined);
  const onAMessage = { role: "system", content: "", configuration_update: {} };
  assert.match(violation("chat", { messages: [onAMessage, onAMessage] }), /adjacent/);
});
