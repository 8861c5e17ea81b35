import { join } from "node:path";
import { shellWord } from "../../base/system/quote.ts";
import { brief, counted, duration, whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { table } from "../../base/terminal/table.ts";
import { caveatsOf, figuresOf, troubleIn, UNKNOWN } from "../../core/tally/figures.ts";
import { tallyAsJson } from "../../core/tally/json.ts";
import { added, moneyOf, type Tally } from "../../core/tally/tally.ts";
import { type Comparison, type SideTotals, totalsOf } from "./comparison.ts";
import { conclusionOf } from "./conclusion.ts";
import type { Difference } from "./intervals.ts";
import { type AttemptResult, type Side, SIDE_NAMES, SIDES, type Verdict } from "./results.ts";

const LEFT_OUT: Partial<Record<Verdict, string>> = {
  "outage": "ended by a provider's outage",
  "not started": "whose agent could not be started",
  "stopped": "stopped before the end",
};

/** What the provider billed is the same figure in either mode. */
const spentIn = (tally: Tally) => figuresOf(tally, "live").spent;

const tallyOfAll = ({ results }: Comparison) => added(...results.map(({ tally }) => tally));

const countOf = ({ results }: Comparison, side: Side, verdict: Verdict) =>
  results.filter((it) => it.side === side && it.verdict === verdict).length;

/** The progress line's words for an attempt that has ended. */
export function endedLine({ verdict, detail, side, tally, seconds }: AttemptResult): string {
  const outcome = verdict === "failed" ? detail : [verdict, detail].filter(Boolean).join(": ");
  const cliffs = side === "with_cliff" ? [figuresOf(tally, "live").cliffs.phrase] : [];
  const steps = counted(tally.steps, "step");
  return [outcome, duration(seconds), steps, ...cliffs, spentIn(tally).phrase].join(", ");
}

export function resultAsText(comparison: Comparison, folder: string): string {
  const { pairs, plannedPairs, isComplete, design } = comparison;
  const lines = [
    `${whole(pairs.length)} of ${counted(plannedPairs, "pair")} of attempts finished.`,
    ...notesOn(comparison),
    `Patches and logs: ${folder}`,
    ...isComplete ? [] : [`To carry on: cliff trial --resume ${shellWord(folder)}`],
  ];
  return [
    pairs.length > 0 && design.tasks.length > 1 && tableOfTasks(comparison),
    pairs.length > 0 && tableOfSides(comparison),
    lines.map((line) => printable(line)).join("\n"),
    conclusionOf(comparison),
  ].filter(Boolean).join("\n\n");
}

const passedIn = ({ passed, attempts }: SideTotals) => `${passed} of ${attempts}`;

function tableOfSides({ sides, differences, checkedPairs }: Comparison): string {
  const row = (label: string, value: (side: SideTotals) => string, ...difference: string[]) => [
    label,
    ...SIDES.map((side) => value(sides[side])),
    ...difference,
  ];
  const { passRate, cost, steps, peakInput, time } = differences;
  return table(["", ...SIDES.map((side) => SIDE_NAMES[side]), "difference", "95% interval"], [
    row(checkedPairs > 0 ? "passed" : "exited 0", passedIn, ...cellsOf(passRate, " points")),
    row("cost", ({ tally }) => spentIn(tally).value, ...cellsOf(cost)),
    row("steps", ({ tally }) => whole(tally.steps), ...cellsOf(steps)),
    row("mean peak context", (side) => brief(side.peakInput), ...cellsOf(peakInput)),
    row("time", ({ seconds }) => duration(seconds), ...cellsOf(time)),
    row("cliffs", ({ cliffs }) => whole(cliffs)),
  ]);
}

function cellsOf(difference: Difference | null, unit = "%"): string[] {
  if (!difference) return [UNKNOWN, UNKNOWN];
  const { estimate, interval } = difference;
  const signed = (share: number) => {
    const amount = Math.round(100 * share);
    return (amount > 0 ? "+" : "") + whole(amount);
  };
  return [
    signed(estimate) + unit,
    interval ? `${signed(interval.low)} to ${signed(interval.high)}${unit}` : "too few pairs",
  ];
}

function sidesByTask({ design, pairs }: Comparison) {
  return design.tasks.map(({ name }, task) => {
    const own = pairs.filter(({ with_cliff }) => with_cliff.task === task);
    return { name, on: totalsOf(own, "with_cliff"), off: totalsOf(own, "without_cliff") };
  });
}

function tableOfTasks(comparison: Comparison): string {
  const rows = sidesByTask(comparison).map(({ name, on, off }) => [
    printable(name, 40),
    passedIn(on),
    passedIn(off),
    spentIn(on.tally).value,
    spentIn(off.tally).value,
    whole(on.cliffs),
  ]);
  return table(["task", "passed with", "without", "cost with", "without", "cliffs"], rows);
}

/** What the figures leave out or rest on. */
function notesOn(comparison: Comparison): string[] {
  const { results, pairs, checkedPairs, sides } = comparison;
  const leftOut = Object.entries(LEFT_OUT).flatMap(([verdict, words]) => {
    const [on = 0, off = 0] = SIDES.map((side) => countOf(comparison, side, verdict as Verdict));
    if (on + off === 0) return [];
    return `Left out: ${counted(on + off, "attempt")} ${words} (${on} with cliff, ${off} without).`;
  });
  const caveats = SIDES.flatMap((side) => {
    const { tally } = sides[side];
    const clauses = [...troubleIn(tally), ...caveatsOf(tally).map((it) => `a cost ${it}`)];
    return clauses.length > 0 ? `The side ${SIDE_NAMES[side]} has ${clauses.join(", ")}.` : [];
  });
  const all = tallyOfAll(comparison);
  const unchecked = pairs.length - checkedPairs;
  return [
    ...leftOut,
    results.length > 2 * pairs.length && moneyOf(all, "live") &&
    `With the attempts that are in no finished pair, the trial ${spentIn(all).inFull}.`,
    checkedPairs > 0 && unchecked > 0 &&
    `Success was not tested in ${counted(unchecked, "pair")} with no check. ` +
      "The difference in the pass rate is from the others.",
    ...caveats,
    ...new Set(results.flatMap(({ priceNotes }) => priceNotes)),
  ].filter((note) => typeof note === "string");
}

export function resultAsJson(comparison: Comparison, folder: string): object {
  const { design, results, pairs, sides, differences } = comparison;
  const side = (name: Side) => ({
    ...sideAsJson(sides[name]),
    outages: countOf(comparison, name, "outage"),
  });
  return {
    conclusion: conclusionOf(comparison),
    notes: notesOn(comparison),
    folder,
    pairs: pairs.length,
    planned_pairs: comparison.plannedPairs,
    checked_pairs: comparison.checkedPairs,
    with_cliff: side("with_cliff"),
    without_cliff: side("without_cliff"),
    differences: {
      pass_rate: differences.passRate,
      cost: differences.cost,
      steps: differences.steps,
      peak_context: differences.peakInput,
      time: differences.time,
    },
    cost_of_all_attempts: moneyOf(tallyOfAll(comparison), "live")?.spent ?? null,
    tasks: sidesByTask(comparison).map(({ name, on, off }) => (
      { name, with_cliff: sideAsJson(on), without_cliff: sideAsJson(off) }
    )),
    attempts: results.map((it) => ({
      attempt: it.number,
      task: design.tasks[it.task]?.name,
      round: it.round + 1,
      side: it.side,
      outcome: it.verdict,
      detail: it.detail,
      cost: moneyOf(it.tally, "live")?.spent ?? null,
      steps: it.tally.steps,
      peak_context: it.peakInput,
      seconds: it.seconds,
      log: join(folder, `attempt-${it.number}.log`),
    })),
  };
}

/** Only what was measured: a trial has no use for the tally's estimates of the other side. */
function sideAsJson({ attempts, passed, tally, mode, cliffs, peakInput, seconds }: SideTotals) {
  const { cost, requests, input_tokens, cache_read_tokens, output_tokens } = tallyAsJson(
    tally,
    mode,
  );
  return {
    ...{ attempts, passed, cost, requests, cliffs },
    steps: tally.steps,
    peak_context: Math.round(peakInput),
    ...{ seconds, input_tokens, cache_read_tokens, output_tokens },
  };
}
