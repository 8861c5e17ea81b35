import assert from "node:assert/strict";
import { Rule } from "../../src/core/compaction/rule.ts";
import { chat } from "../../src/core/dialects/chat.ts";
import { Engine } from "../../src/core/engine/engine.ts";
import { Exchange } from "../../src/core/engine/exchange.ts";
import { Memory } from "../../src/core/engine/memory.ts";
import { Rewrite } from "../../src/core/engine/rewrite.ts";
import { Summaries, Summary } from "../../src/core/engine/summary_cache.ts";
import { Conversations } from "../../src/core/monitor/conversations.ts";
import { Tap } from "../../src/core/proxy/tap.ts";
import { startRig } from "../support/cliff.ts";
import { Conversation, extendsHistory, summaryIn } from "../support/conversation.ts";

/** Makes a method throw, `times` times. */
function broken(owner, name, times = Infinity) {
  const method = owner[name];
  const fault = { count: 0, [Symbol.dispose]: () => owner[name] = method };
  owner[name] = function (...args) {
    if (fault.count >= times) return method.apply(this, args);
    fault.count++;
    const error = new Error("injected");
    if (method.constructor.name === "AsyncFunction") return Promise.reject(error);
    throw error;
  };
  return fault;
}

const STAGES = {
  "reading a message": [chat, "read"],
  "naming the conversation": [Conversations.prototype, "arriving"],
  "recalling its state": [Memory.prototype, "recall"],
  "choosing a cut": [Rule.prototype, "choose"],
  "writing the summary": [Summaries.prototype, "render"],
  "placing the summary": [Summary.prototype, "message"],
  "splicing the body": [Rewrite.prototype, "splice"],
  "storing the cut": [Engine.prototype, "commit"],
  "listing the send": [Conversations.prototype, "sending"],
  "reading the answer": [Tap.prototype, "feed"],
  "learning from it": [Engine.prototype, "learn"],
  "accounting for it": [Exchange.prototype, "answered"],
  "listing the outcome": [Conversations.prototype, "ended"],
};

for (const [stage, [owner, name]] of Object.entries(STAGES)) {
  Deno.test(`after a fault in ${stage}, the request goes out once and has one outcome`, async () => {
    await using rig = startRig({ threshold: 5000 });
    const talk = new Conversation("chat").steps(20);
    {
      using fault = broken(owner, name);
      for (const times of [1, 2]) {
        assert.match((await rig.send(talk.step())).text, /"done"/);
        const counts = [rig.provider.requests.length, rig.proxy.accounts.total.requests];
        assert.deepEqual(counts, [times, times]);
      }
      assert.ok(fault.count > 0);
    }
    assert.ok(summaryIn((await rig.forward(talk.step())).messages));
  });
}

Deno.test("a cliff that cannot be written leaves the last cut in force, and is counted", async () => {
  await using rig = startRig({ threshold: 5000 });
  const talk = new Conversation("chat").steps(20);
  const before = await rig.forward(talk);
  using _fault = broken(Rewrite.prototype, "splice", 1);
  assert.ok(extendsHistory((await rig.forward(talk.steps(10))).messages, before.messages));
  const { cliffs, passthrough } = await rig.status();
  assert.deepEqual([cliffs, passthrough], [1, { internal_error: 1 }]);
});

Deno.test("a request that --strict refuses has an outcome", async () => {
  await using rig = startRig({ threshold: 1000, strict: true });
  assert.equal((await rig.send(new Conversation("chat", { task: "x".repeat(9000) }))).status, 400);
  const [{ accepted, cliff }] = await rig.events(1, "outcome");
  assert.deepEqual([accepted, cliff, rig.proxy.accounts.total.requests], [false, false, 1]);
});
