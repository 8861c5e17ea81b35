// 95% intervals from a few pairs. tests/trial/intervals_test.ts measures how often they hold.

import jStat from "jstat";

/** One measure of a pair of attempts. */
export type Measures<T> = readonly [withCliff: T, withoutCliff: T];

/** With cliff against without, where -0.24 is 24% less, or 24 points lower. */
export interface Difference {
  estimate: number;
  /** Null if the pairs are too few. */
  interval: { low: number; high: number } | null;
}

/** Two pairs say next to nothing of how much attempts vary. */
const LEAST_PAIRS = 3;

const NORMAL_QUANTILE = 1.959964;

const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);

/**
 * How much larger the total with cliff is, as a share of the total without. It is null if either
 * is 0. The interval is a jackknife of the ratio's logarithm, since costs and times are skewed.
 */
export function relativeDifference(pairs: readonly Measures<number>[]): Difference | null {
  const ratio = ratioOfTotals(pairs);
  if (!(ratio > 0 && Number.isFinite(ratio))) return null;
  const estimate = ratio - 1;
  const leavingOneOut = pairs.map((_, at) => Math.log(ratioOfTotals(pairs.toSpliced(at, 1))));
  if (pairs.length < LEAST_PAIRS || !leavingOneOut.every(Number.isFinite)) {
    return { estimate, interval: null };
  }
  const mean = sum(leavingOneOut) / pairs.length;
  const squares = sum(leavingOneOut.map((value) => (value - mean) ** 2));
  const standardError = Math.sqrt(squares * (pairs.length - 1) / pairs.length);
  const quantile: number = jStat.studentt.inv(0.975, effectiveCount(pairs) - 1);
  const factor = Math.exp(quantile * standardError);
  return { estimate, interval: { low: ratio / factor - 1, high: ratio * factor - 1 } };
}

function ratioOfTotals(pairs: readonly Measures<number>[]): number {
  return sum(pairs.map(([withCliff]) => withCliff)) / sum(pairs.map(([, without]) => without));
}

/** Where a few large pairs make up the totals, the rest add little. This is Kish's formula. */
function effectiveCount(pairs: readonly Measures<number>[]): number {
  const sizes = pairs.map(sum);
  return Math.max(LEAST_PAIRS, sum(sizes) ** 2 / sum(sizes.map((size) => size ** 2)));
}

/**
 * The pass rate with cliff minus that without, or null for no pairs. The interval is Bonett and
 * Price's: it adds one pair won by each side, so a few pairs that agree never look like proof.
 */
export function passRateDifference(pairs: readonly Measures<boolean>[]): Difference | null {
  if (pairs.length === 0) return null;
  const won = pairs.filter(([withCliff, without]) => withCliff && !without).length;
  const lost = pairs.filter(([withCliff, without]) => !withCliff && without).length;
  const estimate = (won - lost) / pairs.length;
  if (pairs.length < LEAST_PAIRS) return { estimate, interval: null };
  const count = pairs.length + 2;
  const [centre, differing] = [(won - lost) / count, (won + lost + 2) / count];
  const margin = NORMAL_QUANTILE * Math.sqrt((differing - centre ** 2) / count);
  return {
    estimate,
    interval: { low: Math.max(-1, centre - margin), high: Math.min(1, centre + margin) },
  };
}
