import { brief, percent } from "../../base/terminal/format.ts";
import type { Totals } from "./totals.ts";

/** Cliffs closer than this leave an agent little time to use what it has read. */
const LEAST_REQUESTS_PER_CLIFF = 20;
const LEAST_WITH_ALL = 0.99;
/** A smaller share of the uncompacted cost is within what the model of re-reads can get wrong. */
const REAL_SAVING = 0.03;

/** The default, unless a fixed threshold both costs less with re-reads and has fewer blind edits. */
export function recommend(
  before: Totals,
  byDefault: Totals,
  sweep: readonly (readonly [number, Totals])[],
): string {
  const isPriced = before.inputCost > 0;
  const share = (totals: Totals) =>
    isPriced
      ? totals.inputCostWithRereads / before.inputCost
      : totals.inputWithRereads / (before.input || 1);
  const unit = `of the uncompacted input ${isPriced ? "cost" : "tokens"} with re-reads`;
  const isBetter = (totals: Totals) =>
    share(totals) <= share(byDefault) - REAL_SAVING && totals.blindEdits < byDefault.blindEdits;

  const [best] = sweep.filter(([, totals]) => isSound(totals) && isBetter(totals))
    .sort(([, a], [, b]) => share(a) - share(b));
  if (!best) {
    return `Recommended: no threshold: the default, at ${percent(share(byDefault), 1)} ${unit}. ` +
      "None of the thresholds tried is clearly better on both cost and blind edits.";
  }
  const [threshold, totals] = best;
  return `Recommended: --threshold ${brief(threshold)}, at ${percent(share(totals), 1)} ${unit}, ` +
    `against the default's ${percent(share(byDefault), 1)}. It has fewer blind edits too.`;
}

function isSound({ requests, cliffs, withAll }: Totals): boolean {
  return cliffs * LEAST_REQUESTS_PER_CLIFF <= requests && withAll >= requests * LEAST_WITH_ALL;
}
