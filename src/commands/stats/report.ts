import { dayOf } from "../../base/system/days.ts";
import { brief, counted, dollars, percent, wrapped } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { screenSize, style } from "../../base/terminal/style.ts";
import { table } from "../../base/terminal/table.ts";
import { priceNotes } from "../../core/models/prices.ts";
import { type LedgerRow, totalOf, totalsBy } from "../../core/store/ledger.ts";
import {
  caveatsOf,
  daysInWords,
  type Figures,
  figuresOf,
  METHOD,
  SHADOW_HEADING,
  troubleIn,
} from "../../core/tally/figures.ts";
import { tallyAsJson } from "../../core/tally/json.ts";
import { added, type Mode, MODES, moneyOf, type Tally } from "../../core/tally/tally.ts";

const LEAST_STEADY_REQUESTS = 5;
const LOW_CACHE_SHARE = 0.5;

const COLUMNS = [
  "requests",
  "cliffs",
  "input",
  "cached",
  "output",
  "spent",
  "signedSaving",
] as const satisfies (keyof Figures)[];

function cacheWarnings(rows: readonly LedgerRow[]): string[] {
  return [...Map.groupBy(rows, ({ model }) => model)]
    .map(([model, own]) => [model, added(...own.map(({ tally }) => tally))] as const)
    .filter(([, it]) =>
      it.steady >= LEAST_STEADY_REQUESTS && it.repeatedRead < it.repeated * LOW_CACHE_SHARE
    )
    .map(([model, { repeatedRead, repeated }]) =>
      `Cache reads are low for ${model}: between cliffs, only ` +
      `${percent(repeatedRead, repeated)} of the repeated tokens were read from cache. ` +
      "Something may be rewriting the history, or the provider does not cache."
    );
}

/** A sentence for each model whose cost in these rows is at another's prices. */
export function priceNotesOf(rows: readonly LedgerRow[]): Promise<string[]> {
  return priceNotes(rows.filter(({ tally, mode }) => moneyOf(tally, mode)).map((it) => it.model));
}

/** The ledger for `--json`. A cost is null where no request had a known price. */
export async function statsAsJson(rows: readonly LedgerRow[], since = ""): Promise<object> {
  const part = (mode: Mode) => {
    const by = (key: "day" | "model") =>
      totalsBy(key, rows, mode).map(([name, it]) => ({ [key]: name, ...tallyAsJson(it, mode) }));
    return { total: tallyAsJson(totalOf(rows, mode), mode), days: by("day"), models: by("model") };
  };
  return {
    since: since || null,
    ...part("live"),
    shadow: part("shadow"),
    warnings: cacheWarnings(rows),
    price_notes: await priceNotesOf(rows),
  };
}

/** The ledger's rows from day `since` on, for a terminal. */
export async function statsAsText(rows: readonly LedgerRow[], since = ""): Promise<string> {
  const first = since || rows[0]?.day;
  const days = first ? [style.bold(daysInWords(first, dayOf(new Date())))] : [];
  const paragraph = (text: string) => wrapped(printable(text), screenSize().columns);
  if (rows.length === 0) {
    const hint = "If a proxy has a store of its own, name that with --store.";
    return [...days, paragraph(`No requests have been recorded. ${hint}`)].join("\n\n");
  }
  const sections = MODES.filter((mode) => rows.some((row) => row.mode === mode)).flatMap((mode) => [
    ...(mode === "shadow" ? [style.bold(SHADOW_HEADING)] : []),
    ...[verdict, happenings].map((tell) => paragraph(tell(totalOf(rows, mode), mode))),
    ...(["day", "model"] as const).map((by) => tableOf(by, totalsBy(by, rows, mode), mode)),
  ]);
  const warnings = cacheWarnings(rows).map((warning) =>
    style.yellow(paragraph(`Warning: ${warning}`))
  );
  const notes = (await priceNotesOf(rows)).map(paragraph);
  return [...days, ...sections, ...notes, ...warnings, style.dim(paragraph(METHOD))].join("\n\n");
}

function tableOf(by: string, groups: [string, Tally][], mode: Mode): string {
  const labels = figuresOf(added(), mode);
  const rows = groups.map(([name, tally]) => {
    const figures = figuresOf(tally, mode);
    return [printable(name || "(none)", 40), ...COLUMNS.map((column) => figures[column].value)];
  });
  return table([by, ...COLUMNS.map((column) => labels[column].label)], rows);
}

function verdict(total: Tally, mode: Mode): string {
  const { spent, saving, withCliff, withoutCliff } = figuresOf(total, mode);
  const other = mode === "live" ? withoutCliff : withCliff;
  const money = moneyOf(total, mode)
    ? `${sentence([`You ${spent.inFull}`, ...caveatsOf(total)])} ` +
      `The same work ${other.label} comes to ${other.value}, ` +
      `so cliff ${saving.phrase} (${saving.note}).`
    : `The cost is unknown: ${spent.note}.`;
  if (total.plainTokens === 0) return money;
  return `${money} At the usual cache prices, the input with no price was worth ` +
    `${brief(total.plainTokens)} uncached tokens, ` +
    `against ~${brief(total.otherPlainTokens)} ${other.label}.`;
}

function happenings(total: Tally, mode: Mode): string {
  const { requests, cliffs, notSent, rereads } = figuresOf(total, mode);
  const charge = moneyOf(total, mode)
    ? `, which takes ~${dollars(total.rereadCost)} off the saving`
    : "";
  const trouble = troubleIn(total);
  if (total.recoveries > 0) trouble.push(`${counted(total.recoveries, "refusal")} overcome`);
  return [
    sentence([
      requests.phrase,
      cliffs.phrase + (cliffs.note && ` (${cliffs.note})`),
      notSent.phrase,
    ]),
    total.rereads > 0 &&
    `${rereads.phrase} of what a cliff had dropped (${rereads.note})${charge}.`,
    trouble.length > 0 && sentence(trouble),
    total.recalls > 0 && `${counted(total.recalls, "call")} of the recall tool.`,
  ].filter(Boolean).join(" ");
}

const sentence = (clauses: string[]) => `${clauses.join(", ")}.`;
