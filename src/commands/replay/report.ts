// A replay's figures as tables and sentences, which the terminal and the page both show.

import { basename } from "node:path";
import { brief, counted, dollars, percent, whole } from "../../base/terminal/format.ts";
import type { Table } from "../../base/terminal/table.ts";
import { recommend } from "./recommend.ts";
import type { Replayed } from "./replay.ts";
import { priceOfCliffs, type RunOf, withRereads } from "./reread_tables.ts";
import { SHARES, type Shares } from "./script.ts";
import { LONG_TOKENS, sum, type Totals } from "./totals.ts";

export interface Report {
  headline: string;
  /** Most input tokens first. */
  conversations: Replayed[];
  list: Table;
  tables: Table[];
  recommendation: string;
  notes: string[];
}

type NamedRun = readonly [name: string, runOf: RunOf];

const SHARE_NAMES: Record<keyof Shares, [name: string, inPaper: string]> = {
  system: ["system and tools", ""],
  human: ["human text", ""],
  thinking: ["thinking", "13.6% with text"],
  text: ["assistant text", ""],
  calls: ["calls", "28%"],
  results: ["results", "56%"],
};

/** A conversation's name. */
export const nameOf = ({ file, part }: Replayed): string => basename(file) + (part && ` #${part}`);

/** A share, never rounded up to all. */
const keptIn = (part: number, total: number) =>
  total === 0 ? "–" : `${Math.floor(1000 * part / total) / 10}%`;
const staleOfChecked = ({ staleViews, checkedViews }: Totals) =>
  checkedViews === 0 ? "–" : `${whole(staleViews)}/${whole(checkedViews)}`;
const cost = (totals: Totals, amount: number) =>
  totals.unpriced === totals.requests ? "–" : dollars(amount);

export function reportOf(replayed: readonly Replayed[]): Report {
  const conversations = replayed.toSorted((a, b) => b.before.input - a.before.input);
  const before = sum(replayed.map((it) => it.before));
  const after = sum(replayed.map((it) => it.after));
  const byDefault = sum(replayed.map((it) => it.byDefault));
  const [first] = replayed;
  const swept = [...first?.sweep.keys() ?? []];
  const sweep = swept.map((key) =>
    [key, sum(replayed.flatMap((it) => it.sweep.get(key) ?? []))] as const
  );
  const byThreshold = swept.map((key): NamedRun => [brief(key), (it) => it.sweep.get(key)]);
  const compared = [...first?.compared.keys() ?? []]
    .map((name): NamedRun => [name, (it) => it.compared.get(name)]);
  const thresholds = [...new Set(replayed.map(({ threshold }) => brief(threshold)))].join(" or ");
  const steps = replayed.reduce((total, { steps }) => total + steps, 0);
  const amount = `${counted(replayed.length, "conversation")}, ${counted(steps, "step")}`;
  return {
    headline: first?.timing === "auto"
      ? `${amount}, with automatic timing under a ceiling of ${thresholds}`
      : `${amount}, at a threshold of ${thresholds}`,
    conversations,
    list: listOf(conversations),
    tables: [
      withAndWithout(before, after),
      priceOfCliffs(replayed),
      breakdown(replayed),
      ...(compared.length > 0 ? alternatives(`Compared at ${thresholds}`, replayed, compared) : []),
      ...alternatives("By threshold", replayed, [...byThreshold, [
        "default",
        (it) => it.byDefault,
      ]]),
    ],
    recommendation: recommend(before, byDefault, sweep),
    notes: notesOn(replayed, before),
  };
}

function listOf(conversations: readonly Replayed[]): Table {
  return {
    title: "Conversations",
    heading: ["", "steps", "cliffs", "peak", "with cliff", "input cost", "with cliff"],
    rows: conversations.map((it) => [
      nameOf(it),
      whole(it.steps),
      whole(it.after.cliffs),
      ...[it.before, it.after].map(({ peak }) => brief(peak)),
      ...[it.before, it.after].map((run) => cost(run, run.inputCost)),
    ]),
  };
}

function withAndWithout(before: Totals, after: Totals): Table {
  const row = (
    label: string,
    cell: (totals: Totals) => string,
  ) => [label, cell(before), cell(after)];
  return {
    title: "With and without cliff (estimated)",
    heading: ["", "without", "with"],
    rows: [
      row("peak input tokens", ({ peak }) => whole(peak)),
      row("total input tokens", ({ input }) => whole(input)),
      row("read from cache", ({ cacheRead, input }) => percent(cacheRead, input)),
      row("input cost", (it) => cost(it, it.inputCost)),
      row("  with re-reads", (it) => cost(it, it.inputCostWithRereads)),
      row("cost with output", (it) => cost(it, it.inputCost + it.outputCost)),
      row("  with re-reads", (it) => cost(it, it.inputCostWithRereads + it.outputCostWithRereads)),
      row("cliffs", ({ cliffs }) => whole(cliffs)),
      row("  right after another", ({ backToBack }) => whole(backToBack)),
      row("requests with the newest instruction", (it) => keptIn(it.withNewest, it.requests)),
      row("requests with all instructions", (it) => keptIn(it.withAll, it.requests)),
      row("requests with all standing state", (it) => keptIn(it.withState, it.requests)),
      row("  all that its budget covers", (it) => keptIn(it.withBudgetedState, it.requests)),
      row(
        "requests with the newest subagent report",
        (it) => keptIn(it.withReport, it.afterReport),
      ),
      row("requests with the last five replies", (it) => keptIn(it.withReplies, it.afterReply)),
      row("stale views, of those checked", staleOfChecked),
      row("invalid requests", ({ invalid }) => whole(invalid)),
    ],
  };
}

function breakdown(replayed: readonly Replayed[]): Table {
  const tokens = SHARES.map((key) =>
    replayed.reduce((total, { shares }) => total + shares[key], 0)
  );
  const all = tokens.reduce((a, b) => a + b, 0);
  const bars = tokens.map((part) => part / all);
  return {
    title: "Where the tokens go (estimated)",
    heading: ["", "share", "in the paper"],
    rows: SHARES.map((
      key,
      at,
    ) => [SHARE_NAMES[key][0], percent(bars[at] ?? 0, 1), SHARE_NAMES[key][1]]),
    bars,
  };
}

/** What each run cost, and what its requests held. One table would not fit in 80 columns. */
function alternatives(
  title: string,
  replayed: readonly Replayed[],
  named: readonly NamedRun[],
): Table[] {
  const totalOf = (runOf: RunOf) => sum(replayed.flatMap((it) => runOf(it) ?? []));
  const before = totalOf((it) => it.before);
  const runs = named.map(([name, runOf]) => [name, totalOf(runOf)] as const);
  const measure = before.inputCost > 0 ? "inputCost" : "input";
  const most = Math.max(...runs.map(([, totals]) => totals[measure]), before[measure]);
  const costs = {
    title: `${title}, without re-reads (estimated)`,
    heading: ["", "peak", "tokens", "cached", "cost", "cuts", "stale", "invalid"],
    rows: runs.map(([name, it]) => [
      name,
      brief(it.peak),
      percent(it.input, before.input),
      percent(it.cacheRead, it.input),
      percent(it.inputCost, before.inputCost),
      whole(it.cliffs),
      staleOfChecked(it),
      whole(it.invalid),
    ]),
    bars: runs.map(([, totals]) => totals[measure] / most),
  };
  const held = {
    title: `${title}: requests that held`,
    heading: ["", "newest", "all", "state", "in budget", "report", "replies"],
    rows: runs.map(([name, it]) => [
      name,
      ...[it.withNewest, it.withAll, it.withState, it.withBudgetedState]
        .map((count) => keptIn(count, it.requests)),
      keptIn(it.withReport, it.afterReport),
      keptIn(it.withReplies, it.afterReply),
    ]),
  };
  return [withRereads(title, replayed, named), costs, held];
}

function notesOn(replayed: readonly Replayed[], before: Totals): string[] {
  const total = (key: keyof Replayed["recorded"]) =>
    replayed.reduce((sum, { recorded }) => sum + recorded[key], 0);
  const unpriced = new Set(
    replayed.filter((it) => it.before.unpriced > 0).map(({ model }) => model || "an unnamed model"),
  );
  const recorded = `${whole(total("requests"))} of ${counted(before.requests, "request")}`;
  const gap = (total("tokens") / total("estimate")).toFixed(2);
  const noPrice = `No price is known for ${[...unpriced].join(", ")}, so costs leave out ` +
    `${counted(before.unpriced, "request")}; --model sets one.`;
  return [
    "Tokens and cost are input, as a share of the uncompacted conversation's. Newest and all are the requests that held those instructions.",
    `An edit is blind if a line that it changes was no longer sent. That, or a missing path, hash or identifier, takes an extra step to re-read it. A long conversation is one that passes ${
      brief(LONG_TOKENS)
    } tokens uncompacted.`,
    "State is the modes, rules, skills, listings, plan and tasks in force; in budget is as much of it as --standing-max-chars covers. Report is the newest from a subagent, among the requests after one.",
    "Replies are the last five that ended a turn, each whole. A view is a file that a summary shows as current. It is stale if a later read contradicts it, and nothing since the summary explains that.",
    total("requests") > 0
      ? `Usage was recorded for ${recorded}. It was ${gap} times the transcripts' characters/4.`
      : "No usage was recorded, so all sizes are estimates from characters/4.",
    ...unpriced.size > 0 ? [noPrice] : [],
    ...new Set(replayed.flatMap(({ priceNotes }) => priceNotes)),
    "Costs are list prices, with the cache worked out from the prefixes sent.",
    "Re-reads are a model, and a replay does not see task success.",
  ];
}

export type { Table };
