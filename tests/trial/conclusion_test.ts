import assert from "node:assert/strict";
import { compare } from "../../src/commands/trial/comparison.ts";
import { conclusionOf } from "../../src/commands/trial/conclusion.ts";
import { added } from "../../src/core/tally/tally.ts";

/** Without cliff, every attempt costs $1, and its verdict is `control`. */
function conclusion(
  costs,
  { verdict = "passed", control = "passed", check = "true", ...counts } = {},
) {
  const attempt = (round, side, cost, verdict) => {
    const tally = added({ requests: 1, steps: 1, cliffs: 1, cost, ...counts });
    return { task: 0, round, side, verdict, tally, peakInput: 1, seconds: 1 };
  };
  const results = costs.flatMap((cost, round) => [
    attempt(round, "with_cliff", cost, verdict),
    attempt(round, "without_cliff", 1, control),
  ]);
  return conclusionOf(compare({ count: costs.length, tasks: [{}], check }, results));
}

Deno.test("the conclusion claims no more than the intervals do", () => {
  const tooFew = "Too few runs to tell whether it changes the pass rate.";
  for (
    const [actual, expected] of [
      [conclusion([0.72, 0.76, 0.8]), `cliff cost 24% less (13 to 33%). ${tooFew}`],
      [conclusion([1, 1, 1]), `cliff cost about the same (within 1%). ${tooFew}`],
      [conclusion([1.4, 1.5, 1.6]), `cliff cost 50% more (27 to 77%). ${tooFew}`],
      [
        conclusion([0.7, 0.9, 1.1]),
        `cliff cost 10% less, but that may be chance (48% less to 57% more). ${tooFew}`,
      ],
      [
        conclusion([0.5, 0.5]),
        `cliff cost 50% less in 2 pairs, which is too few to rule out chance. ${tooFew}`,
      ],
      [
        conclusion(Array(5).fill(0.5), { verdict: "failed" }),
        "cliff cost 50% less (50 to 50%). It lowered the pass rate by 100 points (20 to 100).",
      ],
      [
        conclusion([1, 1, 1], { verdict: "failed", control: "failed" }),
        `cliff cost about the same (within 1%). Every attempt failed, on both sides. ${tooFew}`,
      ],
      [
        conclusion([0, 0, 0], { cliffs: 0, errors: 1 }),
        "No attempt had a cliff, so the trial showed nothing: every request failed. The logs may say why.",
      ],
      [
        conclusion([0, 0, 0], { unpriced: 1, check: "" }),
        "The costs cannot be compared: the model has no price. Success was not tested, since there was no check.",
      ],
      [
        conclusion([0.5, 0.5, 0.5], { cliffs: 0 }),
        "No attempt had a cliff, so the trial showed nothing. Try longer tasks, or a lower --threshold.",
      ],
    ]
  ) assert.equal(actual, expected);
});
