import assert from "node:assert/strict";
import { startRig } from "../support/cliff.ts";
import { Conversation, summaryIn } from "../support/conversation.ts";

/** Whether a conversation of some 7,000 estimated tokens is cut at 10,000, after one report. */
async function isCutAfter({ scale, nextModel }) {
  await using rig = startRig({ threshold: 10_000 }, { scale });
  const talk = new Conversation("chat").steps(2);
  await rig.forward(talk);
  talk.model = nextModel ?? talk.model;
  return summaryIn((await rig.forward(talk.steps(9))).messages) !== undefined;
}

Deno.test("a conversation's calibration does not follow it to another model", async () => {
  assert.equal(await isCutAfter({ scale: 2 }), true);
  assert.equal(await isCutAfter({ scale: 2, nextModel: "another-model" }), false);
});

Deno.test("a report too large to be about the request calibrates nothing", async () => {
  assert.equal(await isCutAfter({ scale: 10 }), false);
});

Deno.test("a report too small to be about the request does not put off a cliff", async () => {
  await using rig = startRig({ threshold: 10_000 }, { scale: 0.1 });
  const talk = new Conversation("chat").steps(2);
  await rig.forward(talk);
  assert.ok(summaryIn((await rig.forward(talk.steps(20))).messages));
});
