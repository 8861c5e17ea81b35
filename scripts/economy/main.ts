// `deno task economy FOLDER…`: what the default policy costs and loses on recorded sessions,
// against fixed thresholds. A file's name up to its id is taken for its repository.
//
//   --quick   only the default policy
//   --often   also the default rule at 64k, whose many cliffs give more views to check
//   --stale   list the stale views of those two

import { brief, whole } from "../../src/base/terminal/format.ts";
import { printable } from "../../src/base/terminal/printable.ts";
import { table } from "../../src/base/terminal/table.ts";
import { type Evaluation, loadSessions } from "./evaluate.ts";
import { type Figures, type Measured, totalOf } from "./figures.ts";

const THRESHOLDS = [64_000, 100_000, 128_000, 200_000];
const REFERENCE_THRESHOLD = 100_000;
const CACHE_READS = [0.025, 0.05, 0.1];
/** What version 0.3.0 had on the public sessions. The target is under a quarter of it. */
const EARLIER_STALE_VIEWS = 1;
/** After their own compactions, agents re-read about this many times the tokens that the model gives. */
const OBSERVED_REREAD_WEIGHT = 3;
const SMALL_WINDOW = 200_000;
/** What version 0.3.0 had with such windows. The target is under half of it. */
const EARLIER_BLIND_EDITS = 0.1217;
const OFTEN_THRESHOLD = 64_000;
const LINES_LISTED = 5;
const FLAGS = ["--quick", "--often", "--stale"];

type Group = readonly [name: string, figures: Figures];

const flags = Deno.args.filter((arg) => arg.startsWith("--"));
const folders = Deno.args.filter((arg) => !flags.includes(arg));
if (folders.length === 0 || flags.some((flag) => !FLAGS.includes(flag))) {
  console.error("Usage: deno task economy [--quick] [--often] [--stale] FOLDER…");
  Deno.exit(2);
}
const evaluate = await loadSessions(folders);

const automatic = await evaluate({});
const withLargeRereads = await evaluate({}, { rereadWeight: OBSERVED_REREAD_WEIGHT });
console.log(
  `With cliff the whole bill is ${
    share(automatic.total.bill)
  } of that without, output and re-reads included.\n` +
    `If re-reads are ${OBSERVED_REREAD_WEIGHT} times as large in tokens, it is ${
      share(withLargeRereads.total.bill)
    }.\n`,
);
if (flags.includes("--stale")) listStaleViews(automatic);
const inSmallWindows = await evaluate({}, { window: SMALL_WINDOW });
const documented = await evaluate({}, { documentedCache: true });
showFigures("The default", [
  ...groupsOf(automatic),
  [`all, with re-reads ${OBSERVED_REREAD_WEIGHT} times as large`, withLargeRereads.total],
  [`all, in ${brief(SMALL_WINDOW)} windows`, inSmallWindows.total],
  ["all, with Codex's cache as documented", documented.total],
]);
if (flags.includes("--often")) {
  const often = await evaluate({ timing: "size", threshold: OFTEN_THRESHOLD });
  if (flags.includes("--stale")) listStaleViews(often);
  showFigures(`${brief(OFTEN_THRESHOLD)}, with a working set`, [["all", often.total]]);
}
if (!flags.includes("--quick")) await showAlternatives();
showTargets(automatic.total, inSmallWindows.total);

async function showAlternatives(): Promise<void> {
  // Runs with the same rule are kept together, so that the sessions are read for it only once.
  const automaticByPrice = [];
  for (const cacheRead of CACHE_READS) automaticByPrice.push(await evaluate({}, { cacheRead }));

  const fixed = await sweep();
  const policies = [...fixed].map(([threshold, it]): Group => [brief(threshold), it.total]);
  showFigures("Policies", [["default", automatic.total], ...policies]);
  const reference = fixed.get(REFERENCE_THRESHOLD);
  if (reference) {
    showFigures(`${brief(REFERENCE_THRESHOLD)}, with no working set`, groupsOf(reference));
  }

  const rows = [];
  for (const [index, cacheRead] of CACHE_READS.entries()) {
    const [threshold, { total }] = [...await sweep(cacheRead)]
      .reduce((a, b) => b[1].total.bill < a[1].total.bill ? b : a);
    const bill = automaticByPrice[index]?.total.bill ?? NaN;
    rows.push([`reads at ${cacheRead}`, share(bill), share(total.bill), brief(threshold)]);
  }
  console.log(`${table(["Bill by price", "default", "best fixed", "at"], rows)}\n`);
}

async function sweep(cacheRead?: number): Promise<Map<number, Evaluation>> {
  const runs = new Map<number, Evaluation>();
  for (const threshold of THRESHOLDS) {
    runs.set(
      threshold,
      await evaluate({ timing: "size", threshold, workingSet: 0 }, { cacheRead }),
    );
  }
  return runs;
}

function groupsOf({ conversations, total }: Evaluation): Group[] {
  const group = (
    name: string,
    isIn: (it: Measured) => boolean,
  ): Group => [name, totalOf(conversations.filter(isIn))];
  const repositories = [...new Set(conversations.map((it) => it.repository))].sort();
  return [
    ["all", total],
    group("long", (it) => it.isLong),
    group("short", (it) => !it.isLong),
    ...repositories.map((name) => group(name, (it) => it.repository === name)),
  ];
}

function showFigures(title: string, groups: Group[]): void {
  const counts = ["conversations", "steps", "cliffs"];
  const costs = groups.map(([name, it]) => [
    name,
    ...[it.conversations, it.steps, it.cliffs].map((count) => whole(count)),
    ...[it.bill, it.input, it.floor, it.blindEdits, it.extraSteps, it.dearer].map(share),
  ]);
  const shares = ["bill", "input", "least bill", "blind", "extra", "dearer"];
  console.log(`${table([title, ...counts, ...shares], costs)}\n`);
  const held = groups.map(([name, it]) => [
    name,
    ...[it.instructions, it.state, it.report, it.replies].map(share),
    ...[it.staleViews, it.checkedViews].map((count) => whole(count)),
  ]);
  const heading = ["instructions", "state", "report", "replies", "stale views", "checked"];
  console.log(`${table([`${title}: audit`, ...heading], held)}\n`);
}

function showTargets(it: Figures, inSmallWindows: Figures): void {
  const row = (
    name: string,
    reached: string,
    target: string,
    isMet: boolean,
  ) => [name, reached, target, isMet ? "met" : "missed"];
  const atMost = (name: string, reached: number, most: number) =>
    row(name, share(reached), `at most ${share(most)}`, reached <= most);
  const atLeast = (name: string, reached: number, least: number) =>
    row(name, share(reached), `at least ${share(least)}`, reached >= least);
  const blindLimit = EARLIER_BLIND_EDITS / 2;
  const staleLimit = EARLIER_STALE_VIEWS / 4;
  console.log(table(["Targets", "default", "target", ""], [
    atMost("input cost with re-reads", it.input, 0.73),
    atMost("blind edits", it.blindEdits, 0.041),
    row(
      `blind edits in ${brief(SMALL_WINDOW)} windows`,
      share(inSmallWindows.blindEdits),
      `under ${share(blindLimit)}`,
      inSmallWindows.blindEdits < blindLimit,
    ),
    atMost("extra steps", it.extraSteps, 0.018),
    atLeast("replies held", it.replies, 0.95),
    row("stale views", whole(it.staleViews), `under ${staleLimit}`, it.staleViews < staleLimit),
    atMost("conversations with input over 10% dearer", it.dearer, 0.005),
  ]));
}

function listStaleViews({ conversations }: Evaluation): void {
  const listed = (sign: string, lines: string[]) =>
    lines.slice(0, LINES_LISTED).map((line) => `  ${sign} ${line}`);
  for (const { name, audited } of conversations) {
    for (const { request, path, gone, unshown } of audited.stale) {
      const heading = `${name}, request ${request}: ${path} (-${gone.length} +${unshown.length})`;
      const lines = [heading, ...listed("-", gone), ...listed("+", unshown)];
      console.log(`${lines.map((line) => printable(line)).join("\n")}\n`);
    }
  }
}

function share(part: number): string {
  if (Number.isNaN(part)) return "–";
  return `${(100 * part).toFixed(1)}%`;
}
