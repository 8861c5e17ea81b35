// `deno task economy FOLDER…`: what the default policy costs and loses on recorded sessions,
// against fixed thresholds. A file's name up to its id is taken for its repository.

import { brief, whole } from "../../src/terminal/format.ts";
import { table } from "../../src/terminal/table.ts";
import { type Evaluation, loadSessions } from "./evaluate.ts";
import { type Figures, type Measured, totalOf } from "./figures.ts";

const THRESHOLDS = [64_000, 100_000, 128_000, 200_000];
const REFERENCE_THRESHOLD = 100_000;
const CACHE_READS = [0.025, 0.05, 0.1];
/** How much dearer than the best fixed threshold the default may be. */
const MOST_BEHIND = 0.03;

if (Deno.args.length === 0) {
  console.error("Usage: deno task economy FOLDER…");
  Deno.exit(2);
}
const evaluate = await loadSessions(Deno.args);
const fixedAt = (threshold: number, cacheRead?: number) =>
  evaluate({ timing: "size", threshold, workingSet: 0 }, { cacheRead });

// Runs with the same rule are kept together, so that the sessions are read for it only once.
const automatic = await evaluate({});
const automaticByPrice = [];
for (const cacheRead of CACHE_READS) automaticByPrice.push(await evaluate({}, { cacheRead }));
const fixed = await sweep();
const reference = fixed.get(REFERENCE_THRESHOLD) ?? await fixedAt(REFERENCE_THRESHOLD);

const policies = [...fixed].map(([threshold, it]) => [brief(threshold), it.total] as const);
showFigures("Policies", [["default", automatic.total], ...policies]);
showFigures("The default", groupsOf(automatic));
showFigures(`${brief(REFERENCE_THRESHOLD)}, with no working set`, groupsOf(reference));

const [ours, theirs] = [automatic.total, reference.total];
const targets = [
  target("cost with re-reads", ours.cost, theirs.cost),
  target("blind edits", ours.blindEdits, theirs.blindEdits * 0.5),
  target("extra steps", ours.extraSteps, theirs.extraSteps * 0.6),
  target("conversations over 10% dearer", ours.dearer, 0.02),
];
for (const [index, cacheRead] of CACHE_READS.entries()) {
  const [threshold, { total }] = [...await sweep(cacheRead)]
    .reduce((a, b) => b[1].total.cost < a[1].total.cost ? b : a);
  const name = `cost, reads at ${cacheRead} (best: ${brief(threshold)}, ${share(total.cost)})`;
  targets.push(target(name, automaticByPrice[index]?.total.cost ?? NaN, total.cost + MOST_BEHIND));
}
console.log(table(["Targets", "default", "at most", ""], targets));

async function sweep(cacheRead?: number): Promise<Map<number, Evaluation>> {
  const runs = new Map<number, Evaluation>();
  for (const threshold of THRESHOLDS) runs.set(threshold, await fixedAt(threshold, cacheRead));
  return runs;
}

function groupsOf({ conversations, total }: Evaluation): (readonly [string, Figures])[] {
  const group = (name: string, isIn: (it: Measured) => boolean) =>
    [name, totalOf(conversations.filter(isIn))] as const;
  const repositories = [...new Set(conversations.map((it) => it.repository))].sort();
  return [
    ["all", total],
    group("long", (it) => it.isLong),
    group("short", (it) => !it.isLong),
    ...repositories.map((name) => group(name, (it) => it.repository === name)),
  ];
}

function showFigures(title: string, groups: (readonly [string, Figures])[]): void {
  const counts = ["conversations", "steps", "cliffs"];
  const rows = groups.map(([name, it]) => [
    name,
    ...[it.conversations, it.steps, it.cliffs].map((count) => whole(count)),
    ...[it.cost, it.floor, it.blindEdits, it.extraSteps, it.dearer].map(share),
  ]);
  console.log(`${table([title, ...counts, "cost", "floor", "blind", "extra", "dearer"], rows)}\n`);
}

function target(name: string, reached: number, most: number): string[] {
  return [name, share(reached), share(most), reached <= most ? "met" : "missed"];
}

function share(part: number): string {
  return `${(100 * part).toFixed(1)}%`;
}
