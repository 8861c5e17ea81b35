// "Without cliff" is what the recording reports, or a warning says why not.

import assert from "node:assert/strict";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { scratch } from "../support/cliff.ts";
import { jsonl, piSaid } from "../support/transcripts.ts";
import { LOGS } from "../support/usage_logs.ts";

const stepsIn = (text) => parseRecording(new TextEncoder().encode(text)).transcripts[0].steps;

async function replayed(...texts) {
  await using box = scratch();
  for (const [n, text] of texts.entries()) box.write(`logs/${n}.jsonl`, text);
  const { code, stdout, stderr } = await box.cliff(["replay", "--json", "logs"]);
  assert.equal(code, 0);
  return { found: JSON.parse(stdout), stderr };
}

for (const [name, log] of Object.entries(LOGS)) {
  Deno.test(`${name}: a quoted count is read, and an impossible one is set aside`, () => {
    const absurd = [1e308, "1e308", -5, 2.5, 2 ** 40, "many", "1,000", true];
    const steps = stepsIn(log([3000, "4000", ...absurd], "a"));
    assert.deepEqual(
      steps.map(({ usage, hasAbsurdCount }) => hasAbsurdCount ? usage ?? "absurd" : usage.input),
      [3000, 4000, ...absurd.map(() => "absurd")],
    );
  });
}

Deno.test("a dump's impossible scale or size is set aside", () => {
  for (const fields of [{ scale: 1e308 }, { fixed_tokens: 1e308 }, { scale: -1 }]) {
    const dump = { incoming_messages: [{ role: "user", content: "task" }], ...fields };
    const [{ scale, hasAbsurdCount }] = stepsIn(JSON.stringify(dump));
    assert.deepEqual([scale, hasAbsurdCount], [undefined, true]);
  }
});

Deno.test("pi: an attempt that the provider refused is no request", () => {
  const refused = piSaid("assistant", [], { stopReason: "error", usage: { input: 0 } });
  assert.equal(stepsIn(LOGS.pi([3000, 4000], "a") + jsonl([refused, refused])).length, 2);
});

Deno.test("the recorded sizes stand, and each departure from the log has its warning", async () => {
  const pruned = [100, 1100, ...Array(10).fill(2100)];
  const { found, stderr } = await replayed(
    LOGS.pi(pruned, "a"),
    LOGS.pi([3000, 1e308, 5000], "b"),
    LOGS.pi([3000, 0, 5000], "c"),
    LOGS.pi([3000, "4000", 5000], "d"),
  );
  assert.equal(found[0].before.input_tokens, 1200 + 21_000);
  for (const { before } of found.slice(1)) assert.ok(Math.abs(before.input_tokens - 12_000) < 50);
  assert.deepEqual(
    found.map(({ doubts }) => doubts.map(({ cause }) => cause)),
    [["unlike_text"], ["absurd_count"], ["no_usage"], []],
  );
  assert.match(
    stderr,
    /^.*0\.jsonl: .*far from.*\n.*1\.jsonl: 1 request had an imp.*\n.*no rec.*\n$/,
  );
});

Deno.test("many conversations in doubt share one warning", async () => {
  const { stderr } = await replayed(...[..."abcde"].map((id) => LOGS.pi([3000, -1], id)));
  assert.match(stderr, /^cliff: warning: in 5 of 5 conversations, 5 requests had an imp.*\n$/);
});

Deno.test("of many damaged files, only the first few are named", async () => {
  const { stderr } = await replayed(...[..."abcdefgh"].map((id) => `${LOGS.pi([3000], id)}{"cut`));
  assert.match(stderr, /^(?:.*1 broken line\n){5}.*left out 3 more warnings.*\n$/);
});
