import assert from "node:assert/strict";
import { APIS, Conversation, extendsHistory, mentions, TASK } from "../support/conversation.ts";
import { forwarder } from "../support/engine.ts";

const threshold = 20_000;
const AUTO = { threshold, timing: "auto" };

function longConversation(api, steps = 200) {
  const talk = new Conversation(api).steps(5).say("Never touch the lexer.");
  return talk.steps(steps - 5);
}

for (const api of APIS) {
  Deno.test(`${api}: under automatic timing a long history that is new gets one cliff, and keeps its instructions`, async () => {
    const talk = longConversation(api);
    const forward = forwarder(AUTO);
    const first = await forward(talk);
    assert.equal(first.cliffs, 1);
    assert.ok(first.fits);
    for (const text of [TASK, "Never touch the lexer.", "result 200"]) {
      assert.ok(mentions(first.messages, text), text);
    }
    assert.equal((await forward(talk)).text, first.text);
    assert.ok(extendsHistory((await forward(talk.step())).messages, first.messages));
  });
}

Deno.test("timing by size and the paper's preset still make every earlier cliff", async () => {
  for (const chosen of [{ threshold, timing: "size" }, { ...AUTO, preset: "paper" }]) {
    const { cliffs } = await forwarder(chosen)(longConversation("chat"));
    assert.ok(cliffs > 4, `${cliffs} cliffs`);
  }
});

Deno.test("a history that is new at every request keeps its recent turns, and mostly its prefix", async () => {
  const talk = longConversation("chat", 100);
  let previous = (await forwarder(AUTO)(talk)).messages;
  let changes = 0;
  for (let step = 0; step < 50; step++) {
    const { messages, fits } = await forwarder(AUTO)(talk.step());
    assert.ok(fits);
    if (!extendsHistory(messages, previous)) changes++;
    previous = messages;
  }
  assert.ok(changes > 0 && changes <= 4, `${changes} changes`);
});
