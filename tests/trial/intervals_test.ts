import assert from "node:assert/strict";
import { passRateDifference, relativeDifference } from "../../src/commands/trial/intervals.ts";

/** Tasks × attempts at each. */
const SIZES = [[1, 3], [1, 5], [3, 2], [10, 1], [5, 3], [10, 5]];
const TRIALS = 1000;

/** A seeded source of numbers between 0 and 1: Park and Miller's. */
function seeded(seed) {
  const uniform = () => (seed = seed * 48271 % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  /** Log-normal, with a mean of 1. */
  const skewed = (spread) => Math.exp(spread * normal() - spread ** 2 / 2);
  return { uniform, skewed };
}

// Each measure makes up a task, as its true means with cliff and without, and a way to run a pair.
const scaled = (taskSpread, effect, [spreadWith, spreadWithout]) => ({ skewed }) => {
  const size = skewed(taskSpread);
  const means = [size * effect(size), size];
  return { means, run: () => [means[0] * skewed(spreadWith), means[1] * skewed(spreadWithout)] };
};
const MEASURES = {
  // cliff saves more on a longer task.
  "cost": scaled(1, (size) => 1 / (1 + size / 2), [0.5, 0.6]),
  "cost, with runaways on one side": scaled(1, () => 0.75, [0.5, 1]),
  "steps": ({ skewed, uniform }) => {
    const usual = 3 + 20 * skewed(0.6);
    const means = [usual * 1.1, usual];
    return { means, run: () => means.map((mean) => Math.floor(mean * skewed(0.4) + uniform())) };
  },
  // A threshold holds one side nearly still.
  "peak context": scaled(0.5, (size) => Math.min(1, 0.6 / size), [0.05, 0.35]),
  "time": scaled(0.8, () => 1, [0.5, 0.5]),
};
const passing = (loss) => ({ uniform }) => {
  const rate = 0.3 + 0.7 * uniform();
  const means = [rate * (1 - loss), rate];
  return { means, run: () => means.map((mean) => uniform() < mean) };
};
const PASS_RATES = { "pass rate, no loss": passing(0), "pass rate, half lost": passing(0.5) };

/** At each size, the percentage of trials whose interval holds the truth about their tasks. */
function coverage(makeTask, differenceOf, truthOf) {
  const random = seeded(20_240_229);
  return SIZES.map(([taskCount, count]) => {
    let held = 0;
    for (let trial = 0; trial < TRIALS; trial++) {
      const tasks = Array.from({ length: taskCount }, () => makeTask(random));
      const mean = (side) => tasks.reduce((sum, { means }) => sum + means[side], 0) / taskCount;
      const truth = truthOf(mean(0), mean(1));
      const pairs = tasks.flatMap(({ run }) => Array.from({ length: count }, run));
      const { low, high } = differenceOf(pairs).interval;
      if (low <= truth && truth <= high) held++;
    }
    return Math.round(100 * held / TRIALS);
  });
}

Deno.test("the intervals hold the truth about 95% of the time, as often as the manual says", () => {
  const rows = [
    ...Object.entries(MEASURES).map((
      [name, makeTask],
    ) => [name, coverage(makeTask, relativeDifference, (a, b) => a / b - 1)]),
    ...Object.entries(PASS_RATES).map((
      [name, makeTask],
    ) => [name, coverage(makeTask, passRateDifference, (a, b) => a - b)]),
  ];
  const lines = rows.map(([name, percentages]) => `| ${[name, ...percentages].join(" | ")} |`);
  for (const [name, percentages] of rows) {
    const [least, most] = [name.includes("runaways") ? 90 : 92, name in PASS_RATES ? 100 : 99];
    assert.ok(percentages.every((it) => it >= least && it <= most), lines.join("\n"));
  }
  const manual = Deno.readTextFileSync(new URL("../../docs/figures.md", import.meta.url));
  assert.ok(manual.replace(/ +/g, " ").includes(lines.join("\n")), lines.join("\n"));
});

Deno.test("the estimate is of the totals, so a dear task counts for more than a cheap one", () => {
  assert.equal(relativeDifference([[48, 98], [1, 1], [1, 1]]).estimate, -0.5);
});

Deno.test("there is no interval from two pairs, or where one pair is a side's whole total", () => {
  assert.deepEqual(relativeDifference([[1, 2], [3, 6]]), { estimate: -0.5, interval: null });
  assert.equal(relativeDifference([[1, 2], [0, 2], [0, 2]]).interval, null);
  assert.equal(relativeDifference([[1, 0], [1, 0], [1, 0]]), null);
  assert.equal(passRateDifference([[false, true], [false, true]]).interval, null);
});

Deno.test("pairs that all pass leave the pass rate open, and three lost pairs prove no loss", () => {
  const { low, high } = passRateDifference(Array(5).fill([true, true])).interval;
  assert.ok(low < -0.35 && high > 0.35);
  assert.ok(passRateDifference(Array(3).fill([false, true])).interval.high > 0);
  assert.ok(passRateDifference(Array(5).fill([false, true])).interval.high < 0);
});
