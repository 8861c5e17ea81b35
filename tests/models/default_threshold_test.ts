import assert from "node:assert/strict";
import { startRig } from "../support/cliff.ts";
import { Conversation, summaryIn } from "../support/conversation.ts";

const LONG = { "anthropic-beta": "interleaved-thinking-2025-05-14,context-1m-2025-08-07" };

const CASES = [
  ["a 200k window", { model: "claude-sonnet-4-6" }, 150_000],
  ["a large max_tokens", { model: "claude-sonnet-4-5", max_tokens: 64_000 }, 150_000],
  ["the 1M beta", { model: "claude-sonnet-4-6" }, 200_000, LONG],
  ["the 1M beta in the body", {
    model: "claude-sonnet-4-6",
    anthropic_beta: ["context-1m-2025-08-07"],
  }, 200_000],
  ["the 1M beta with a dearer tier", { model: "claude-sonnet-4-5" }, 190_000, LONG],
  ["the 1M beta on a model without it", { model: "claude-haiku-4-5" }, 150_000, LONG],
  ["a client that compacts early", { model: "gpt-5.5" }, 166_250],
  ["a 128k window", { model: "gpt-5.3" }, 96_000],
  ["the paper's preset", { model: "claude-sonnet-4-6" }, 100_000, LONG, { preset: "paper" }],
];

for (const [name, fields, threshold, headers, settings] of CASES) {
  Deno.test(`the default threshold with ${name} is ${threshold}`, async () => {
    await using rig = startRig({ calibrate: false, ...settings });
    const talk = new Conversation("anthropic", fields);
    const growTo = (tokens) => {
      const lacking = tokens * 4 - JSON.stringify(talk.body()).length;
      return talk.steps(4, { calls: [{ result: "x".repeat(lacking / 4) }] });
    };
    const isCutAt = async (tokens) =>
      summaryIn((await rig.forward(growTo(tokens), {}, headers)).messages) !== undefined;
    assert.deepEqual([await isCutAt(threshold - 1000), await isCutAt(threshold + 1000)], [
      false,
      true,
    ]);
  });
}
