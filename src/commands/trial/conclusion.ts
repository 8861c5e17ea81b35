// What a trial showed, in sentences that claim no more than its intervals do.

import { counted } from "../../base/terminal/format.ts";
import { figuresOf } from "../../core/tally/figures.ts";
import type { Comparison } from "./comparison.ts";
import type { Difference } from "./intervals.ts";

const NOT_TESTED = "Success was not tested, since there was no check.";

/** Such as "cliff cost 24% less (15 to 32%). Too few runs to tell whether it changes the pass rate." */
export function conclusionOf(comparison: Comparison): string {
  const { pairs, checkedPairs, sides, differences } = comparison;
  if (pairs.length === 0) return "No pair of attempts finished, so the trial showed nothing.";
  const untested = checkedPairs === 0 ? ` ${NOT_TESTED}` : "";
  const { requests, errors } = sides.with_cliff.tally;
  if (errors === requests && sides.with_cliff.cliffs === 0) {
    const why = requests === 0 ? "no request came through the proxy" : "every request failed";
    return `No attempt had a cliff, so the trial showed nothing: ${why}. ` +
      `The logs may say why.${untested}`;
  }
  if (sides.with_cliff.cliffs === 0) {
    return "No attempt had a cliff, so the trial showed nothing. " +
      `Try longer tasks, or a lower --threshold.${untested}`;
  }
  const passRate = differences.passRate ? onPassRate(differences.passRate) : NOT_TESTED;
  const hasNoPass = Object.values(sides).every(({ passed }) => passed === 0);
  const ofFailures = hasNoPass ? " Every attempt failed, on both sides." : "";
  return `${onCost(comparison)}${ofFailures} ${passRate}`;
}

function onCost({ pairs, sides, differences: { cost } }: Comparison): string {
  if (!cost) {
    const known = Object.values(sides).map(({ tally, mode }) => figuresOf(tally, mode).spent);
    const why = known.find(({ value }) => !value.includes("$"))?.note ?? "one side cost nothing";
    return `The costs cannot be compared: ${why}.`;
  }
  const { estimate, interval } = cost;
  const amount = `cliff cost ${
    size(estimate) > 0 ? percentMoreOrLess(estimate) : "about the same"
  }`;
  if (!interval) {
    return `${amount} in ${counted(pairs.length, "pair")}, which is too few to rule out chance.`;
  }
  if (size(interval.low) + size(interval.high) === 0) return `${amount} (within 1%).`;
  if (isClear(cost)) return `${amount} (${sizesBetween(interval)}%).`;
  const range = `${percentMoreOrLess(interval.low)} to ${percentMoreOrLess(interval.high)}`;
  return `${amount}, but that may be chance (${range}).`;
}

function onPassRate(difference: Difference): string {
  const { estimate, interval } = difference;
  if (!interval || !isClear(difference)) {
    return "Too few runs to tell whether it changes the pass rate.";
  }
  const verb = estimate < 0 ? "lowered" : "raised";
  return `It ${verb} the pass rate by ${counted(size(estimate), "point")} (${
    sizesBetween(interval)
  }).`;
}

/** Whether the interval is wholly on one side of no difference. */
const isClear = ({ interval }: Difference) => interval && (interval.high < 0 || interval.low > 0);

const size = (share: number) => Math.round(100 * Math.abs(share));

const percentMoreOrLess = (share: number) => `${size(share)}% ${share < 0 ? "less" : "more"}`;

const sizesBetween = ({ low, high }: { low: number; high: number }) =>
  [size(low), size(high)].sort((a, b) => a - b).join(" to ");
