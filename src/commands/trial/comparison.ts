// The two sides of a trial and their differences, from the pairs that finished.

import { added, type Mode, moneyOf, type Tally } from "../../core/tally/tally.ts";
import type { Design } from "./folder.ts";
import { type Difference, passRateDifference, relativeDifference } from "./intervals.ts";
import { type AttemptResult, finishedPairs, type Pair, pairingsOf, type Side } from "./results.ts";

/** One side of some pairs. */
export interface SideTotals {
  mode: Mode;
  attempts: number;
  passed: number;
  tally: Tally;
  /** Those really made, so none in shadow mode. */
  cliffs: number;
  /** The mean of each attempt's largest request. */
  peakInput: number;
  seconds: number;
}

export interface Comparison {
  design: Design;
  /** Every attempt, also those that are in no pair. */
  results: readonly AttemptResult[];
  pairs: readonly Pair[];
  plannedPairs: number;
  isComplete: boolean;
  /** How many of the pairs had a check. */
  checkedPairs: number;
  sides: Record<Side, SideTotals>;
  /** Null for one that is not known. */
  differences: Record<"passRate" | "cost" | "steps" | "peakInput" | "time", Difference | null>;
}

const MODE_OF = { with_cliff: "live", without_cliff: "shadow" } as const;

export function compare(design: Design, results: readonly AttemptResult[]): Comparison {
  const pairings = pairingsOf(design.tasks.length, design.count);
  const pairs = finishedPairs(results, pairings);
  const checked = pairs.filter(({ with_cliff }) =>
    design.tasks[with_cliff.task]?.check ?? design.check
  );
  const measured = <T>(some: readonly Pair[], measure: (result: AttemptResult) => T) =>
    some.map((pair) => [measure(pair.with_cliff), measure(pair.without_cliff)] as const);
  const relative = (measure: (result: AttemptResult) => number) =>
    relativeDifference(measured(pairs, measure));
  return {
    design,
    results,
    pairs,
    plannedPairs: pairings.length,
    isComplete: pairs.length === pairings.length,
    checkedPairs: checked.length,
    sides: {
      with_cliff: totalsOf(pairs, "with_cliff"),
      without_cliff: totalsOf(pairs, "without_cliff"),
    },
    differences: {
      passRate: passRateDifference(measured(checked, ({ verdict }) => verdict === "passed")),
      cost: relative(({ tally, side }) => moneyOf(tally, MODE_OF[side])?.spent ?? 0),
      steps: relative(({ tally }) => tally.steps),
      peakInput: relative(({ peakInput }) => peakInput),
      time: relative(({ seconds }) => seconds),
    },
  };
}

export function totalsOf(pairs: readonly Pair[], side: Side): SideTotals {
  const results = pairs.map((pair) => pair[side]);
  const sumOf = (field: "peakInput" | "seconds") => results.reduce((sum, it) => sum + it[field], 0);
  const tally = added(...results.map(({ tally }) => tally));
  return {
    mode: MODE_OF[side],
    attempts: results.length,
    passed: results.filter(({ verdict }) => verdict === "passed").length,
    tally,
    cliffs: side === "with_cliff" ? tally.cliffs : 0,
    peakInput: sumOf("peakInput") / Math.max(1, results.length),
    seconds: sumOf("seconds"),
  };
}
