import assert from "node:assert/strict";
import { ends } from "../../src/core/compaction/text.ts";
import { Conversation, filler, mentions } from "../support/conversation.ts";
import { forwarder, untilCliff } from "../support/engine.ts";

const result = (text) => ({ calls: [{ result: text }] });

Deno.test("a cliff that would save nothing is not made", async () => {
  const talk = new Conversation("chat").step(result("ok")).step(result(filler(60_000)));
  const { fits, cliffs, asItCame } = await forwarder({ threshold: 8000 })(talk);
  assert.deepEqual({ fits, cliffs, asItCame }, { fits: false, cliffs: 0, asItCame: true });
});

Deno.test("a prefilled reply does not let the turn that it follows be folded", async () => {
  const live = filler(60_000, "LIVE");
  const talk = new Conversation("anthropic").steps(8).step(result(live))
    .step({ text: "The answer is", calls: [] });
  const { summary, messages } = await forwarder({ threshold: 8000, keepRecent: 1 })(talk);
  assert.ok(summary && mentions(messages, live));
});

Deno.test("both ends of a clipped text are whole characters", () => {
  assert.equal(ends("😀".repeat(20), 3, 3), "😀😀😀\n[… 14 characters omitted …]\n😀😀😀");
});

Deno.test("a late result in a pinned turn brings its call along", async () => {
  const assistant = (...content) => ({ role: "assistant", content });
  const talk = new Conversation("anthropic")
    .push(assistant({ type: "server_tool_use", id: "search", name: "web_search", input: {} }))
    .say("go on").steps(2)
    .step(result([{ type: "tool_reference", tool_name: "Deferred" }]));
  talk.messages.at(-2).content
    .unshift({ type: "web_search_tool_result", tool_use_id: "search", content: [] });
  const { text } = await untilCliff(forwarder({ threshold: 8000 }), talk, 2);
  assert.match(text, /"server_tool_use".*"web_search_tool_result"/);
});
