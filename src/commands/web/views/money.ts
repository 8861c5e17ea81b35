// Money by day and model, from the ledger.

import { html } from "hono/html";
import { brief, counted, dollars, percent, whole } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import { added, type LedgerRow, savingOf } from "../../../core/store/ledger.ts";
import { type Html, legend, tableCard } from "../../page/parts.ts";
import type { Costs } from "../chart_data.ts";
import { daysAgo, type Sources } from "../sources.ts";
import { chart, notice, tiles } from "./pieces.ts";

type Mode = LedgerRow["mode"];
type Figures = ReturnType<typeof figuresOf>;

const SPANS = [7, 30, 365];

/** The sums of the rows in one mode. In shadow mode, what was spent is the cost without cliff. */
export function figuresOf(rows: readonly LedgerRow[], mode: Mode) {
  const tally = added(...rows.filter((row) => row.mode === mode).map((row) => row.tally));
  const saving = savingOf(tally, mode);
  const withCliff = mode === "live" ? tally.cost : tally.cost - saving;
  return { ...tally, saving, withCliff, without: withCliff + saving };
}

/** An amount in dollars, or a dash where no request had a known price. */
export function priced({ requests, unreported, unpriced }: Figures, amount: number): string {
  return requests > unreported + unpriced ? dollars(amount) : "–";
}

export async function moneyView(sources: Sources, days: number): Promise<Html> {
  const rows = await sources.ledger(days);
  const choice = (span: number) =>
    html`<a data-stop href="#/money/${span}" aria-current="${
      String(span === days)
    }">${span} days</a>`;
  const sections = (["live", "shadow"] as const).map((mode) => {
    const own = rows.filter((row) => row.mode === mode);
    return own.length > 0 && section(own, mode, days);
  });
  // deno-fmt-ignore
  return html`<div class="spread heading"><h1>Money</h1><nav aria-label="Period">${SPANS.map(choice)}</nav></div>
${rows.length > 0 ? sections : notice("Nothing recorded in that time", "Each request through cliff is added here.")}
<small>Costs are the reported tokens at list prices. Figures marked ~ are estimates, with cache writes and re-reads charged to cliff.</small>`;
}

function section(rows: readonly LedgerRow[], mode: Mode, days: number): Html {
  const total = figuresOf(rows, mode);
  const [onWith, onWithout] = mode === "live" ? ["", "~"] : ["~", ""];
  const leftOut = total.unpriced + total.unreported;
  const table = (by: "day" | "model") => {
    const groups = [...Map.groupBy(rows, (row) => row[by])]
      .map(([name, own]) => ({ name, ...figuresOf(own, mode) }))
      .sort((a, b) => by === "day" ? b.name.localeCompare(a.name) : b.cost - a.cost);
    return tableCard({
      title: `By ${by}`,
      heading: [
        "",
        `${onWith}with cliff`,
        `${onWithout}without`,
        "~saved",
        "requests",
        "cliffs",
        "input",
        "cached",
      ],
      rows: groups.map((it) => [
        printable(it.name || "(none)", 60).replaceAll("-", "\u2011"),
        ...[it.withCliff, it.without, it.saving].map((amount) => priced(it, amount)),
        ...[it.requests, it.cliffs].map(whole),
        brief(it.input),
        percent(it.cacheRead, it.input),
      ]),
    });
  };
  // deno-fmt-ignore
  return html`${mode === "shadow" && html`<h2>Shadow mode: these requests were sent as they came</h2>`}${tiles(
    ["With cliff", onWith + priced(total, total.withCliff), counted(total.requests, "request")],
    ["Without cliff", onWithout + priced(total, total.without), "for the same work"],
    [total.saving < 0 ? "Lost" : "Saved", `~${priced(total, Math.abs(total.saving))}`, percent(Math.abs(total.saving), total.without)],
    ["Cliffs", whole(total.cliffs), counted(total.rereads, "re-read")],
  )}
${leftOut > 0 && html`<p class="card advice">The costs leave out ${counted(leftOut, "request")} with no known price or no reported usage.</p>`}
<section class="card tall">${costChart(rows, mode, days)}</section>${table("model")}${table("day")}`;
}

/** From the first day with a request, but at least a week. */
function costChart(rows: readonly LedgerRow[], mode: Mode, span: number): Html {
  const byDay = Map.groupBy(rows, ({ day }) => day);
  const all = Array.from({ length: span }, (_, at) => daysAgo(span - 1 - at));
  const days = all.slice(Math.max(0, Math.min(all.findIndex((day) => byDay.has(day)), span - 7)));
  const figures = days.map((day) => figuresOf(byDay.get(day) ?? [], mode));
  const data: Costs = {
    kind: "costs",
    days,
    withCliff: figures.map(({ withCliff }) => withCliff),
    without: figures.map(({ without }) => without),
  };
  return chart(mode, "Cost by day", data, legend({ without: "without cliff", with: "with cliff" }));
}
