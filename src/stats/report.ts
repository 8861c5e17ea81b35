import { added, type LedgerRow, type Tally } from "../store/ledger.ts";
import { brief, counted, dollars, percent, whole, wrapped } from "../terminal/format.ts";
import { printable } from "../terminal/printable.ts";
import { screenSize, style } from "../terminal/style.ts";
import { table } from "../terminal/table.ts";

type Mode = LedgerRow["mode"];

const LEAST_STEADY_REQUESTS = 5;
const LOW_CACHE_SHARE = 0.5;

const inMode = (rows: readonly LedgerRow[], mode: Mode) => rows.filter((row) => row.mode === mode);
const totalOf = (rows: readonly LedgerRow[]) => added(...rows.map(({ tally }) => tally));
const isPriced = (tally: Tally) => tally.requests > tally.unreported + tally.unpriced;
/** What cliff saved, or in shadow mode would have. Negative is a loss. */
const savingOf = ({ cost, otherCost }: Tally, mode: Mode) =>
  mode === "live" ? otherCost - cost : cost - otherCost;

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

/** The ledger for `--json`. A cost is null where no request had a known price. */
export function statsAsJson(rows: readonly LedgerRow[]): object {
  const part = (mode: Mode) => {
    const other = mode === "live" ? "without_cliff" : "with_cliff";
    const figures = (tally: Tally) => {
      const priced = (amount: number) => isPriced(tally) ? amount : null;
      return {
        requests: tally.requests,
        cliffs: tally.cliffs,
        recoveries: tally.recoveries,
        requests_without_usage: tally.unreported,
        requests_without_price: tally.unpriced,
        input_tokens: tally.input,
        cache_read_tokens: tally.cacheRead,
        cache_write_tokens: tally.cacheWrite,
        output_tokens: tally.output,
        cost: priced(tally.cost),
        [`estimated_input_tokens_${other}`]: tally.otherInput,
        [`estimated_cost_${other}`]: priced(tally.otherCost),
        estimated_saving: priced(savingOf(tally, mode)),
      };
    };
    const own = inMode(rows, mode);
    const by = (key: "day" | "model") =>
      grouped(own, key).map(([name, tally]) => ({ [key]: name, ...figures(tally) }));
    return { total: figures(totalOf(own)), days: by("day"), models: by("model") };
  };
  return { ...part("live"), shadow: part("shadow"), warnings: cacheWarnings(rows) };
}

/** The ledger for a terminal. */
export function statsAsText(rows: readonly LedgerRow[]): string {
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
      paragraph(verdict(totalOf(own), mode)),
    ];
  });
  const method =
    "Tokens are as reported, and input includes the cached ones. Cost is those at list prices. " +
    "Figures marked ~ are estimates, which miss the cache where the real request did.";
  const warnings = cacheWarnings(rows).map((warning) =>
    style.yellow(paragraph(`Warning: ${warning}`))
  );
  return [...sections, ...warnings, style.dim(paragraph(method))].join("\n\n");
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
    ...[it.cost, it.otherCost].map((amount) => isPriced(it) ? dollars(amount) : "–"),
    savingOf(it, mode) < 0 ? "loss" : "",
  ]);
  return table([...heading, ""], rows);
}

function verdict(total: Tally, mode: Mode): string {
  const saving = savingOf(total, mode);
  const uncompacted = mode === "live" ? total.otherCost : total.cost;
  const amount = `${dollars(Math.abs(saving))} (${percent(Math.abs(saving), uncompacted)})`;
  const made = mode === "live" ? "made" : "would have made";
  const outcome = `an estimated ${saving < 0 ? "loss" : "saving"} of ${amount}`;
  return [
    isPriced(total) && `${dollars(total.cost)} spent; cliff ${made} ${outcome}.`,
    total.unreported > 0 && `${counted(total.unreported, "request")} had no reported usage.`,
    total.unpriced > 0 &&
    `${counted(total.unpriced, "request")} went to a model with no known price.`,
  ].filter(Boolean).join(" ");
}
