// The tables and notes that follow the verdict when they are asked for.

import { brief, counted, percent, whole } from "../../base/terminal/format.ts";
import type { Table } from "../../base/terminal/table.ts";
import { reasonInWords, UNKNOWN } from "../../core/tally/figures.ts";
import { recommend } from "./recommend.ts";
import { type Replayed, type RunOf, totalOf } from "./replay.ts";
import { SHARES, type Shares } from "./script.ts";
import { costShare, isLong, LONG_TOKENS, type Totals } from "./totals.ts";

export interface Details {
  tables: Table[];
  /** Given with the tables of thresholds. */
  recommendation?: string;
  notes: string[];
}

type Group = readonly Replayed[];
type NamedRun = readonly [name: string, runOf: RunOf];

const SHARE_NAMES: Record<keyof Shares, [name: string, inPaper: string]> = {
  system: ["system prompt and tools", ""],
  human: ["your messages", ""],
  thinking: ["thinking", "13.6% with replies"],
  text: ["replies", ""],
  calls: ["tool calls", "28%"],
  results: ["tool results", "56%"],
};

const TERMS = [
  `Cost is the whole bill, with output and re-reads, as a share of the bill without cliff. With no price, it is input alone. A long conversation passes ${
    brief(LONG_TOKENS)
  } tokens without cliff.`,
  "An edit is blind if the model no longer had a line that it changes. That, or a missing path, hash or identifier, takes an extra step to read again.",
  "Rules are the modes, rules, skills, listings, plan and tasks in force. The report is the newest from a subagent. Replies are the last five that ended a turn.",
  "A file in a summary is stale if a later read contradicts it, with no change in between. A request is invalid if a provider would refuse it.",
];

/** The tables that are wanted, and those of other policies if any were played. */
export function detailsOf(replayed: Group, wanted: { all: boolean; thresholds: boolean }): Details {
  const policies = [...replayed[0]?.compared.keys() ?? []]
    .map((name): NamedRun => [name, (it) => it.compared.get(name)]);
  const thresholds = wanted.thresholds ? [...replayed[0]?.sweep.keys() ?? []] : [];
  const swept = thresholds.map((key): NamedRun => [brief(key), (it) => it.sweep.get(key)]);
  const tables = [
    ...wanted.all ? [priceOfCliffs(replayed), withAndWithout(replayed), breakdown(replayed)] : [],
    ...policies.length > 0 ? alternatives("Other policies", replayed, policies) : [],
    ...swept.length > 0
      ? alternatives("By threshold", replayed, [...swept, ["default", "byDefault"]])
      : [],
  ];
  const sweep = thresholds.map((key) =>
    [key, totalOf(replayed, (it) => it.sweep.get(key))] as const
  );
  return {
    tables,
    recommendation: sweep.length > 0
      ? recommend(totalOf(replayed, "before"), totalOf(replayed, "byDefault"), sweep)
      : undefined,
    notes: tables.length > 0 ? [onTiming(replayed), ...TERMS, ...onSources(replayed)] : [],
  };
}

/** All, long and short. */
function groupsOf(all: Group): Group[] {
  return [all, all.filter((it) => isLong(it.before)), all.filter((it) => !isLong(it.before))];
}

function cost(group: Group, runOf: RunOf): string {
  if (group.length === 0) return UNKNOWN;
  return percent(costShare(totalOf(group, "before"), totalOf(group, runOf)), 1);
}

function blindEdits(group: Group, runOf: RunOf): string {
  const totals = totalOf(group, runOf);
  return finePercent(totals.blindEdits, totals.edits);
}

function extraSteps(group: Group, runOf: RunOf): string {
  const steps = group.reduce((total, { steps }) => total + steps, 0);
  return finePercent(totalOf(group, runOf).extraSteps, steps);
}

function finePercent(part: number, total: number): string {
  return total === 0 ? UNKNOWN : `${(100 * part / total).toFixed(1)}%`;
}

/** A share, never rounded up to all. */
function keptIn(part: number, total: number): string {
  return total === 0 ? UNKNOWN : `${Math.floor(1000 * part / total) / 10}%`;
}

function staleOfChecked({ staleViews, checkedViews }: Totals): string {
  return checkedViews === 0 ? UNKNOWN : `${whole(staleViews)} of ${whole(checkedViews)}`;
}

function priceOfCliffs(replayed: Group): Table {
  const groups = groupsOf(replayed);
  const row = (label: string, cell: (group: Group) => string) => [label, ...groups.map(cell)];
  const reasonsIn = (group: Group) => group.flatMap((it) => it.after.cuts.map((cut) => cut.reason));
  const reasons = [...new Set(reasonsIn(replayed))].filter((it) => it !== undefined).sort();
  return {
    title: "What the cliffs save and cost",
    heading: ["", "all", "long", "short"],
    rows: [
      row("conversations", (group) => whole(group.length)),
      row("cost with cliff", (group) => cost(group, "after")),
      row("the least that any compaction could cost", (group) => cost(group, "floor")),
      row("blind edits", (group) => blindEdits(group, "after")),
      row("extra steps", (group) => extraSteps(group, "after")),
      row("cliffs", (group) => whole(totalOf(group, "after").cliffs)),
      ...reasons.map((reason) =>
        row(
          `  ${reasonInWords(reason)}`,
          (group) => whole(reasonsIn(group).filter((it) => it === reason).length),
        )
      ),
    ],
  };
}

function withAndWithout(replayed: Group): Table {
  const runs = [totalOf(replayed, "before"), totalOf(replayed, "after")];
  const row = (label: string, cell: (run: Totals) => string) => [label, ...runs.map(cell)];
  const held = (what: string, part: keyof Totals, total: keyof Totals = "requests") =>
    row(`held ${what}`, (run) => keptIn(run[part], run[total]));
  return {
    title: "The requests",
    heading: ["", "without cliff", "with cliff"],
    rows: [
      row("input tokens", (run) => whole(run.inputWithRereads)),
      row("from cache", ({ cacheRead, input }) => percent(cacheRead, input)),
      row("cliffs right after another", ({ backToBack }) => whole(backToBack)),
      held("your last message", "withNewest"),
      held("all your messages", "withAll"),
      held("all rules", "withState"),
      held("the rules that fit --standing-max-chars", "withBudgetedState"),
      held("the newest subagent report", "withReport", "afterReport"),
      held("the last five replies", "withReplies", "afterReply"),
      row("stale files, of those checked", staleOfChecked),
      row("invalid requests", ({ invalid }) => whole(invalid)),
    ],
  };
}

function breakdown(replayed: Group): Table {
  const tokens = SHARES.map((key) =>
    replayed.reduce((total, { shares }) => total + shares[key], 0)
  );
  const all = tokens.reduce((a, b) => a + b, 0);
  const bars = tokens.map((part) => part / all);
  return {
    title: "Where the tokens go",
    heading: ["", "share", "in the paper"],
    rows: SHARES.map((key, at) => {
      const [name, inPaper] = SHARE_NAMES[key];
      return [name, percent(bars[at] ?? 0, 1), inPaper];
    }),
    bars,
  };
}

/** What each run cost, sent and held. One table would not fit in 80 columns. */
function alternatives(title: string, replayed: Group, named: readonly NamedRun[]): Table[] {
  const before = totalOf(replayed, "before");
  const runs = named.map(([name, runOf]) => [name, totalOf(replayed, runOf)] as const);
  const shares = runs.map(([, run]) => costShare(before, run));
  const costs = {
    title: `${title}: cost`,
    heading: ["", "cost", "long only", "short only", "blind edits", "extra steps"],
    rows: named.map(([name, runOf]) => [
      name,
      ...groupsOf(replayed).map((group) => cost(group, runOf)),
      blindEdits(replayed, runOf),
      extraSteps(replayed, runOf),
    ]),
    bars: shares.map((share) => share / Math.max(1, ...shares)),
  };
  const sent = {
    title: `${title}: requests`,
    heading: ["", "largest", "tokens", "from cache", "cliffs", "stale files", "invalid"],
    rows: runs.map(([name, run]) => [
      name,
      brief(run.peak),
      percent(run.inputWithRereads, before.input),
      percent(run.cacheRead, run.input),
      whole(run.cliffs),
      staleOfChecked(run),
      whole(run.invalid),
    ]),
  };
  const held = {
    title: `${title}: requests that still held`,
    heading: ["", "your last message", "all of yours", "rules", "report", "replies"],
    rows: runs.map(([name, run]) => [
      name,
      ...[run.withNewest, run.withAll, run.withState].map((count) => keptIn(count, run.requests)),
      keptIn(run.withReport, run.afterReport),
      keptIn(run.withReplies, run.afterReply),
    ]),
  };
  return [costs, sent, held];
}

function onTiming(replayed: Group): string {
  const thresholds = replayed.map(({ threshold }) => threshold).sort((a, b) => a - b);
  const [least, most] = [brief(thresholds[0] ?? 0), brief(thresholds.at(-1) ?? 0)];
  const size = least === most
    ? `${most} tokens`
    : `${least} to ${most} tokens, depending on the model`;
  const when = replayed[0]?.timing === "auto" ? "when that saves money, and otherwise at" : "at";
  return `In this replay a cliff comes ${when} a threshold of ${size}.`;
}

/** Where the sizes and the prices came from. */
function onSources(replayed: Group): string[] {
  const total = (key: keyof Replayed["recorded"]) =>
    replayed.reduce((sum, { recorded }) => sum + recorded[key], 0);
  const requests = counted(totalOf(replayed, "before").requests, "request");
  const charsPerToken = (4 * total("estimate") / total("tokens")).toFixed(1);
  const borrowed = [...new Set(replayed.flatMap(({ priceNotes }) => priceNotes))];
  return [
    total("requests") > 0
      ? `The logs give token counts for ${
        whole(total("requests"))
      } of ${requests}: one token for every ${charsPerToken} characters logged.`
      : "The logs give no token counts, so four characters are taken for one token.",
    // The verdict names only the first.
    ...borrowed.slice(1),
  ];
}
