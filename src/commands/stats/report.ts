import {
  brief,
  byReason,
  counted,
  dollars,
  percent,
  whole,
  wrapped,
} from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { screenSize, style } from "../../base/terminal/style.ts";
import { table } from "../../base/terminal/table.ts";
import { priceNote } from "../../core/models/prices.ts";
import {
  added,
  CLIFF_COUNTS,
  type LedgerRow,
  savingBeforeRereads,
  savingOf,
  type Tally,
} from "../../core/store/ledger.ts";

type Mode = LedgerRow["mode"];

const LEAST_STEADY_REQUESTS = 5;
const LOW_CACHE_SHARE = 0.5;

const inMode = (rows: readonly LedgerRow[], mode: Mode) => rows.filter((row) => row.mode === mode);
const totalOf = (rows: readonly LedgerRow[]) => added(...rows.map(({ tally }) => tally));
const isPriced = (tally: Tally) => tally.requests > tally.unreported + tally.unpriced;
/** The cost without cliff, and so without its re-reads; in shadow mode, the cost with cliff. */
const otherCostOf = ({ otherCost, rereadCost }: Tally) => otherCost - rereadCost;

function cliffsByReason(tally: Tally): Record<string, number> {
  const counts = Object.entries(CLIFF_COUNTS).map(([reason, field]) =>
    [reason, tally[field]] as const
  );
  return Object.fromEntries(counts.filter(([, count]) => count > 0));
}

function grouped(rows: readonly LedgerRow[], by: "day" | "model"): [string, Tally][] {
  return [...Map.groupBy(rows, (row) => row[by])].map(([name, group]) => [name, totalOf(group)]);
}

function cacheWarnings(rows: readonly LedgerRow[]): string[] {
  return grouped(rows, "model")
    .filter(([, it]) =>
      it.steady >= LEAST_STEADY_REQUESTS && it.repeatedRead < it.repeated * LOW_CACHE_SHARE
    )
    .map(([model, { repeatedRead, repeated }]) =>
      `Cache reads are low for ${model}: between cliffs, only ` +
      `${percent(repeatedRead, repeated)} of the repeated tokens were read from cache. ` +
      "Something may be rewriting the history, or the provider does not cache."
    );
}

async function priceNotes(rows: readonly LedgerRow[]): Promise<string[]> {
  const priced = grouped(rows, "model").filter(([, tally]) => isPriced(tally));
  const notes = await Promise.all(priced.map(([model]) => priceNote(model)));
  return notes.filter((note) => note !== undefined);
}

/** The ledger for `--json`. A cost is null where no request had a known price. */
export async function statsAsJson(rows: readonly LedgerRow[]): Promise<object> {
  const part = (mode: Mode) => {
    const other = mode === "live" ? "without_cliff" : "with_cliff";
    const figures = (tally: Tally) => {
      const priced = (amount: number) => isPriced(tally) ? amount : null;
      return {
        requests: tally.requests,
        cliffs: tally.cliffs,
        cliffs_by_reason: cliffsByReason(tally),
        recoveries: tally.recoveries,
        recalls: tally.recalls,
        requests_without_usage: tally.unreported,
        requests_without_price: tally.unpriced,
        input_tokens: tally.input,
        cache_read_tokens: tally.cacheRead,
        cache_write_tokens: tally.cacheWrite,
        output_tokens: tally.output,
        cost: priced(tally.cost),
        [`estimated_input_tokens_${other}`]: tally.otherInput,
        [`estimated_cost_${other}`]: priced(tally.otherCost),
        estimated_saving: priced(savingBeforeRereads(tally, mode)),
        ...(mode === "live" && {
          rereads: tally.rereads,
          reread_tokens: tally.rereadTokens,
          estimated_reread_cost: priced(tally.rereadCost),
          estimated_saving_after_rereads: priced(savingOf(tally, mode)),
        }),
        unpriced_plain_tokens: Math.round(tally.plainTokens),
        [`estimated_unpriced_plain_tokens_${other}`]: Math.round(tally.otherPlainTokens),
      };
    };
    const own = inMode(rows, mode);
    const by = (key: "day" | "model") =>
      grouped(own, key).map(([name, tally]) => ({ [key]: name, ...figures(tally) }));
    return { total: figures(totalOf(own)), days: by("day"), models: by("model") };
  };
  return {
    ...part("live"),
    shadow: part("shadow"),
    warnings: cacheWarnings(rows),
    price_notes: await priceNotes(rows),
  };
}

/** The ledger for a terminal. */
export async function statsAsText(rows: readonly LedgerRow[]): Promise<string> {
  if (rows.length === 0) return "No requests have been recorded in that time.";
  const paragraph = (text: string) => wrapped(printable(text), screenSize().columns);
  const sections = (["live", "shadow"] as const).flatMap((mode) => {
    const own = inMode(rows, mode);
    if (own.length === 0) return [];
    return [
      ...(mode === "shadow"
        ? [style.bold("Shadow mode: these requests were sent as they came")]
        : []),
      ...(["day", "model"] as const).map((by) => tableOf(by, grouped(own, by), mode)),
      ...[cliffsAndRereads, verdict].map((tell) => tell(totalOf(own), mode)).filter(Boolean).map(
        paragraph,
      ),
    ];
  });
  const method =
    "Tokens are as reported, and input includes the cached ones. Cost is those at list prices. " +
    "Figures marked ~ are estimates, which miss the cache where the real request did.";
  const warnings = cacheWarnings(rows).map((warning) =>
    style.yellow(paragraph(`Warning: ${warning}`))
  );
  const notes = (await priceNotes(rows)).map(paragraph);
  return [...sections, ...notes, ...warnings, style.dim(paragraph(method))].join("\n\n");
}

function tableOf(by: string, groups: [string, Tally][], mode: Mode): string {
  const other = mode === "live" ? "~without" : "~with";
  const heading = [
    by,
    "requests",
    "cliffs",
    "recov.",
    "input",
    "read",
    "write",
    "output",
    "cost",
    other,
  ];
  const rows = groups.map(([name, it]) => [
    printable(name || "(none)", 40),
    ...[it.requests, it.cliffs, it.recoveries].map(whole),
    ...[it.input, it.cacheRead, it.cacheWrite, it.output].map(brief),
    ...[it.cost, otherCostOf(it)].map((amount) => isPriced(it) ? dollars(amount) : "–"),
    savingOf(it, mode) < 0 ? "loss" : "",
  ]);
  return table([...heading, ""], rows);
}

function cliffsAndRereads(total: Tally, mode: Mode): string {
  const { cliffs, rereads, rereadTokens, rereadCost, recalls } = total;
  const charge = isPriced(total) ? `, which takes ~${dollars(rereadCost)} off the saving` : "";
  return [
    cliffs > 0 && `${counted(cliffs, "cliff")}${byReason(cliffsByReason(total))}.`,
    mode === "live" && rereads > 0 &&
    `${counted(rereads, "re-read")} of what a cliff had dropped ` +
      `(${brief(rereadTokens)} tokens)${charge}.`,
    recalls > 0 && `${counted(recalls, "call")} of the recall tool.`,
  ].filter(Boolean).join(" ");
}

function verdict(total: Tally, mode: Mode): string {
  const saving = savingOf(total, mode);
  const uncompacted = mode === "live" ? otherCostOf(total) : total.cost;
  const amount = `${dollars(Math.abs(saving))} (${percent(Math.abs(saving), uncompacted)})`;
  const made = mode === "live" ? "made" : "would have made";
  const outcome = `an estimated ${saving < 0 ? "loss" : "saving"} of ${amount}`;
  return [
    isPriced(total) && `${dollars(total.cost)} spent; cliff ${made} ${outcome}.`,
    total.unreported > 0 && `${counted(total.unreported, "request")} had no reported usage.`,
    total.unpriced > 0 &&
    `${counted(total.unpriced, "request")} went to a model with no known price.`,
    total.plainTokens > 0 &&
    `At the usual cache prices, that input was worth ${brief(total.plainTokens)} plain tokens, ` +
      `against ~${brief(total.otherPlainTokens)} ${mode === "live" ? "without" : "with"} cliff.`,
  ].filter(Boolean).join(" ");
}
