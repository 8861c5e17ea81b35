import { brief, percent } from "../terminal/format.ts";
import type { Totals } from "./totals.ts";

/** Cliffs closer than this leave an agent little time to use what it has read. */
const LEAST_REQUESTS_PER_CLIFF = 20;
const LEAST_WITH_ALL = 0.99;
/** More context is worth this share of the uncompacted cost. */
const WORTH_PAYING = 0.05;

/** A threshold and its reason, from totals in ascending order of threshold. */
export function recommend(before: Totals, sweep: readonly (readonly [number, Totals])[]): string {
  const isPriced = before.inputCost > 0;
  const share = (totals: Totals) =>
    isPriced ? totals.inputCost / before.inputCost : totals.input / before.input;
  const [lowest, highest] = [sweep[0], sweep.at(-1)];
  if (!lowest || !highest || lowest[1].cliffs === 0) {
    return `No threshold to recommend: there was no cliff even at ${brief(lowest?.[0] ?? 0)}.`;
  }
  const sound = sweep.filter(([, { requests, cliffs, withAll }]) =>
    cliffs * LEAST_REQUESTS_PER_CLIFF <= requests && withAll >= requests * LEAST_WITH_ALL
  );
  const best = Math.min(...sound.map(([, totals]) => share(totals)));
  const chosen = sound.findLast(([, totals]) => share(totals) <= best + WORTH_PAYING);
  if (!chosen) {
    return `Recommended: --threshold above ${brief(highest[0])}. Every one tried loses ` +
      `instructions or has cliffs under ${LEAST_REQUESTS_PER_CLIFF} requests apart.`;
  }
  const [threshold, totals] = chosen;
  return `Recommended: --threshold ${brief(threshold)}, at ${percent(share(totals), 1)} of the ` +
    `uncompacted input ${isPriced ? "cost" : "tokens"}. Of those that keep all instructions in ` +
    `${percent(LEAST_WITH_ALL, 1)} of requests, with cliffs ${LEAST_REQUESTS_PER_CLIFF} or more ` +
    `requests apart on average, it is the largest within ${WORTH_PAYING * 100} points of the ` +
    "cheapest.";
}
