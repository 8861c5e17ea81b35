// The tables of what cliffs cost once re-reads are counted, for long and short conversations apart.

import { percent, whole } from "../../base/terminal/format.ts";
import type { Table } from "../../base/terminal/table.ts";
import type { Replayed } from "./replay.ts";
import { isLong, sum, type Totals } from "./totals.ts";

/** Picks one of a conversation's runs. */
export type RunOf = (it: Replayed) => Totals | undefined;

type Group = readonly Replayed[];

/** All, long and short. */
function groupsOf(all: Group): Group[] {
  return [all, all.filter((it) => isLong(it.before)), all.filter((it) => !isLong(it.before))];
}

const totalOf = (group: Group, runOf: RunOf) => sum(group.flatMap((it) => runOf(it) ?? []));
const stepsIn = (group: Group) => group.reduce((total, { steps }) => total + steps, 0);
const ofUncut = (group: Group, dollars: number) =>
  percent(dollars, totalOf(group, (it) => it.before).inputCost);
const finePercent = (part: number, total: number) =>
  total === 0 ? "–" : `${(100 * part / total).toFixed(1)}%`;

function costWithRereads(group: Group, runOf: RunOf): string {
  return ofUncut(group, totalOf(group, runOf).inputCostWithRereads);
}

function blindEdits(group: Group, runOf: RunOf): string {
  const totals = totalOf(group, runOf);
  return finePercent(totals.blindEdits, totals.edits);
}

function extraSteps(group: Group, runOf: RunOf): string {
  return finePercent(totalOf(group, runOf).extraSteps, stepsIn(group));
}

/** The run that is reported in full. */
export function priceOfCliffs(replayed: Group): Table {
  const groups = groupsOf(replayed);
  const row = (label: string, cell: (group: Group) => string) => [label, ...groups.map(cell)];
  const after: RunOf = (it) => it.after;
  const reasonsIn = (group: Group) => group.flatMap((it) => it.after.cuts.map((cut) => cut.reason));
  const reasons = [...new Set(reasonsIn(replayed))].filter((it) => it !== undefined).sort();
  return {
    title: "What the cliffs save and cost (estimated)",
    heading: ["", "all", "long", "short"],
    rows: [
      row("conversations", (group) => whole(group.length)),
      row("cost without re-reads", (group) => ofUncut(group, totalOf(group, after).inputCost)),
      row("cost with re-reads", (group) => costWithRereads(group, after)),
      row(
        "the least that any rule could cost",
        (group) => ofUncut(group, totalOf(group, (it) => it.floor).inputCost),
      ),
      row("blind edits", (group) => blindEdits(group, after)),
      row("extra steps", (group) => extraSteps(group, after)),
      row("cliffs", (group) => whole(totalOf(group, after).cliffs)),
      ...reasons.map((reason) =>
        row(`  ${reason}`, (group) => whole(reasonsIn(group).filter((it) => it === reason).length))
      ),
    ],
  };
}

/** Other policies or thresholds, one a row. */
export function withRereads(
  title: string,
  replayed: Group,
  runs: readonly (readonly [string, RunOf])[],
): Table {
  const groups = groupsOf(replayed);
  return {
    title: `${title}, with re-reads: all (long, short)`,
    heading: ["", "cost", "blind edits", "extra steps"],
    rows: runs.map(([name, runOf]) => [
      name,
      ...[costWithRereads, blindEdits, extraSteps].map((figure) => {
        const [all, long, short] = groups.map((group) => figure(group, runOf));
        return `${all} (${long}, ${short})`;
      }),
    ]),
  };
}
