import assert from "node:assert/strict";
import { calcPrice } from "@pydantic/genai-prices";
import { baselinePlayer } from "../../src/commands/replay/baselines.ts";
import { play } from "../../src/commands/replay/play.ts";
import { cliffPlayer } from "../../src/commands/replay/player.ts";
import { scriptOf } from "../../src/commands/replay/script.ts";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { pricesOf } from "../../src/core/models/prices.ts";
import { bill, cacheRulesOf } from "../../src/core/models/prompt_cache.ts";
import { engineSettings, ruleSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import { TRANSCRIPTS } from "../support/transcripts.ts";

Deno.test("costs are the price library's, with tiers and both kinds of cache write", async () => {
  const timestamp = new Date();
  for (
    const model of ["claude-sonnet-4-5", "gpt-5.4", "deepseek-v4-flash", "gemini-3-pro-preview"]
  ) {
    for (const input of [50_000, 200_000, 300_000]) {
      const usage = {
        input,
        cacheRead: 30_000,
        cacheWrite: 9000,
        cacheWriteLong: 2000,
        output: 700,
      };
      const { input: prompt, output } = (await pricesOf(model, timestamp))(usage);
      const tokens = { input_tokens: input, cache_read_tokens: 30_000, cache_write_tokens: 9000 };
      const expected = calcPrice(
        { ...tokens, cache_write_1h_tokens: 2000, output_tokens: 700 },
        model,
        { timestamp },
      );
      assert.ok(Math.abs(prompt + output - expected.total_price) < 1e-9, `${model} at ${input}`);
    }
  }
});

Deno.test("each provider's cache follows its own rules", () => {
  const readOf = (rules, change) => {
    const first = {
      model: "m",
      tokens: 9000,
      shared: 0,
      extendsARequest: true,
      fixed: 2000,
      time: 1,
    };
    return bill(rules, first, { ...first, tokens: 10_000, shared: 9000, ...change }, 0).cacheRead;
  };
  const changes = [{}, { extendsARequest: false, shared: 3000 }, { time: 6 * 60_000 }, {
    model: "n",
  }, { shared: 900 }];
  const reads = (...kind) => changes.map((change) => readOf(cacheRulesOf("m", ...kind), change));
  assert.deepEqual(reads("anthropic", false), [9000, 2000, 0, 0, 0]);
  assert.deepEqual(reads("anthropic", true), [9000, 2000, 9000, 0, 0]);
  assert.deepEqual(reads("openai", false), [8960, 2944, 8960, 0, 0]);
});

const transcript = () =>
  parseRecording(new TextEncoder().encode(TRANSCRIPTS["Claude Code"](20))).transcripts[0];
const scripted = (it) => scriptOf(it, ruleSettings(withDefaults({})), true);

Deno.test("a policy that parts a result from its call is counted invalid", async () => {
  const careless = (history, current) =>
    history.length === 10 ? { ...current, tailStart: 3 } : undefined;
  const script = scripted(transcript());
  const run = await play(script, baselinePlayer(script, careless, 8000), withDefaults({}));
  assert.equal(run.invalid, 15);
});

Deno.test("after a rewind, the cut in force is the one that the shorter history had", async () => {
  const rewound = transcript();
  rewound.rewind(rewound.steps[10].keep + rewound.steps[10].added.length);
  rewound.request();
  const [script, settings] = [scripted(rewound), withDefaults({ threshold: 8000 })];
  const { sizes, cuts, invalid } = await play(
    script,
    cliffPlayer(script, engineSettings(settings)),
    settings,
  );
  assert.ok(cuts[0].request <= 10 && cuts.at(-1).request > 10);
  assert.deepEqual([sizes.at(-1), invalid], [sizes[10], 0]);
});
