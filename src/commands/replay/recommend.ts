import { brief, percent } from "../../base/terminal/format.ts";
import { costShare, REAL_DIFFERENCE, type Totals } from "./totals.ts";

/** Cliffs closer than this leave an agent little time to use what it has read. */
const LEAST_REQUESTS_PER_CLIFF = 20;
const LEAST_WITH_ALL = 0.99;

/**
 * The default, unless a fixed threshold both costs less and has fewer blind edits.
 * Neither is recommended if it saves next to nothing.
 */
export function recommend(
  before: Totals,
  byDefault: Totals,
  sweep: readonly (readonly [number, Totals])[],
): string {
  const share = (run: Totals) => costShare(before, run);
  const cost = (run: Totals) => `${percent(share(run), 1)} of the cost without cliff`;
  const saves = (run: Totals) => share(run) <= 1 - REAL_DIFFERENCE;
  const isBetter = (run: Totals) =>
    share(run) <= share(byDefault) - REAL_DIFFERENCE && run.blindEdits < byDefault.blindEdits;

  const [best] = sweep.filter(([, run]) => isSound(run) && saves(run) && isBetter(run))
    .sort(([, a], [, b]) => share(a) - share(b));
  if (best) {
    const [threshold, run] = best;
    return `Use --threshold ${brief(threshold)}: it comes to ${cost(run)}, against the default's ` +
      `${percent(share(byDefault), 1)}, and has fewer blind edits.`;
  }
  return saves(byDefault)
    ? `Set no threshold: the default comes to ${cost(byDefault)}, and none of these is clearly ` +
      "better on both cost and blind edits."
    : `No setting is recommended: the default comes to ${cost(byDefault)}, and none of these ` +
      "thresholds clearly saves money with fewer blind edits.";
}

function isSound({ requests, cliffs, withAll }: Totals): boolean {
  return cliffs * LEAST_REQUESTS_PER_CLIFF <= requests && withAll >= requests * LEAST_WITH_ALL;
}
