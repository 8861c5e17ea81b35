// Money by day and model, from the ledger.

import { html } from "hono/html";
import { firstOfLast } from "../../../base/system/days.ts";
import { counted } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import type { ConversationRow } from "../../../core/monitor/private_answers.ts";
import { modeOf, tallyOfRow } from "../../../core/monitor/row_figures.ts";
import { type LedgerRow, totalOf, totalsBy } from "../../../core/store/ledger.ts";
import {
  caveatsOf,
  daysInWords,
  type Figure,
  type Figures,
  figuresOf,
  METHOD,
  SHADOW_HEADING,
  titleOf,
  troubleIn,
} from "../../../core/tally/figures.ts";
import { added, type Mode, MODES, moneyOf, pricedRequests } from "../../../core/tally/tally.ts";
import { type Html, legend, tableCard } from "../../page/parts.ts";
import { priceNotesOf } from "../../stats/report.ts";
import type { Costs } from "../chart_data.ts";
import type { Sources } from "../sources.ts";
import { chart, notice, type Tile, tiles } from "./pieces.ts";

const SPANS = [1, 7, 30, 365];
const COLUMNS = [
  "withCliff",
  "withoutCliff",
  "signedSaving",
  "requests",
  "cliffs",
  "input",
  "cached",
] as const satisfies (keyof Figures)[];

export const tileOf = (figure: Figure): Tile => [titleOf(figure), figure.value, figure.note];

/** Today's money and the running conversations' counts, for the top of the overview. */
export async function headlineTiles(
  sources: Sources,
  all: readonly ConversationRow[],
): Promise<Html> {
  // The money view says why a ledger cannot be read.
  const rows = await sources.ledger(1).catch(() => []);
  // Real figures and those of shadow mode are never added together.
  return html`${
    MODES.map((mode) => {
      const own = all.filter((it) => modeOf(it) === mode);
      const today = figuresOf(totalOf(rows, mode), mode);
      const running = figuresOf(added(...own.map(tallyOfRow)), mode);
      const ofToday = (it: Figure) => tileOf({ ...it, label: `${it.label} today` });
      return own.length > 0 && tiles(
        ofToday(today.spent),
        ofToday(today.saving),
        tileOf({ ...running.notSent, note: `in ${counted(own.length, "conversation")}` }),
        tileOf({ ...running.cliffs, note: `in ${running.requests.phrase}` }),
      );
    })
  }`;
}

export async function moneyView(sources: Sources, days: number): Promise<Html> {
  const [rows, { paths, unrecorded }] = await Promise.all([sources.ledger(days), sources.stores()]);
  const choice = (span: number) =>
    // deno-fmt-ignore
    html`<a data-stop href="#/money/${span}" aria-current="${String(span === days)}">${
      span === 1 ? "Today" : `${span} days`}</a>`;
  const sections = MODES.map((mode) => rows.filter((row) => row.mode === mode))
    .map((own) => own[0] && section(own, own[0].mode, days));
  const warnings = unrecorded.map((origin) =>
    `The proxy at ${origin} has no store on disk that it can write, so it is left out here. ` +
    "`cliff status` gives what it has spent."
  );
  // deno-fmt-ignore
  return html`<div class="spread heading"><h1>Money</h1><nav aria-label="Period">${SPANS.map(choice)}</nav></div>
<p class="quiet">${daysInWords(firstOfLast(days), firstOfLast(1))}</p>${advice(warnings)}
${rows.length > 0 ? await Promise.all(sections) : notice("Nothing recorded in that time", "Each request through cliff is added here.")}
<small>${METHOD} Read from ${printable(paths.join(" and "))}.</small>`;
}

function advice(sentences: string[]): Html | false {
  return sentences.length > 0 && html`<p class="card advice">${printable(sentences.join(" "))}</p>`;
}

/** `rows` are all in `mode`. */
async function section(rows: readonly LedgerRow[], mode: Mode, days: number): Promise<Html> {
  const total = totalOf(rows, mode);
  const { withCliff, withoutCliff, saving, requests, cliffs, notSent, rereads } = figuresOf(
    total,
    mode,
  );
  const caveats = caveatsOf(total);
  const notes = await priceNotesOf(rows);
  if (caveats.length > 0) {
    notes.unshift(
      `These costs are for ${pricedRequests(total)} of ${
        [requests.phrase, ...caveats].join(", ")
      }.`,
    );
  }
  const hasChart = days > 1 && moneyOf(total, mode) !== null;
  // deno-fmt-ignore
  return html`${mode === "shadow" && html`<h2>${SHADOW_HEADING}</h2>`}${tiles(...[withCliff, withoutCliff, saving, cliffs].map(tileOf))}
<p class="quiet">${[requests.phrase, notSent.phrase, rereads.phrase, ...troubleIn(total)].join(" · ")}</p>${advice(notes)}
${hasChart && html`<section class="card tall">${costChart(rows, mode, days)}</section>`}${table("model", rows, mode)}${table("day", rows, mode)}`;
}

function table(by: "day" | "model", rows: readonly LedgerRow[], mode: Mode): Html {
  const labels = figuresOf(added(), mode);
  const groups = totalsBy(by, rows, mode)
    .sort(([a, first], [b, second]) =>
      by === "day" ? b.localeCompare(a) : second.cost - first.cost
    );
  return tableCard({
    title: `By ${by}`,
    heading: ["", ...COLUMNS.map((column) => labels[column].label)],
    rows: groups.map(([name, tally]) => {
      const figures = figuresOf(tally, mode);
      const unbroken = printable(name || "(none)", 60).replaceAll("-", "\u2011");
      return [unbroken, ...COLUMNS.map((column) => figures[column].value)];
    }),
  });
}

/** From the first day with a request, but at least a week. */
function costChart(rows: readonly LedgerRow[], mode: Mode, span: number): Html {
  const byDay = new Map(totalsBy("day", rows, mode));
  const all = Array.from({ length: span }, (_, at) => firstOfLast(span - at));
  const days = all.slice(Math.max(0, Math.min(all.findIndex((day) => byDay.has(day)), span - 7)));
  const money = days.map((day) => {
    const tally = byDay.get(day);
    return tally ? moneyOf(tally, mode) : { withCliff: 0, withoutCliff: 0 };
  });
  const data: Costs = {
    kind: "costs",
    days,
    withCliff: money.map((it) => it && it.withCliff),
    without: money.map((it) => it && it.withoutCliff),
  };
  return chart(mode, "Cost by day", data, legend({ without: "without cliff", with: "with cliff" }));
}
