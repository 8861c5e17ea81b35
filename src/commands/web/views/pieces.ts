// What several views are made of.

import { html } from "hono/html";
import { duration } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import type { MissCause } from "../../../core/models/prompt_cache.ts";
import { notBeingCompacted } from "../../../core/monitor/passthrough_reasons.ts";
import { EVICTED } from "../../../core/monitor/private_answers.ts";
import { tallyOfRow } from "../../../core/monitor/row_figures.ts";
import { reasonInWords, troubleIn } from "../../../core/tally/figures.ts";
import type { Located } from "../../live/asking.ts";
import { type Html, legend } from "../../page/parts.ts";
import type { Costs, SawTooth } from "../chart_data.ts";

export const MISS_WORDS: Record<MissCause, string> = {
  "first request": "first request",
  "model changed": "model changed",
  "expired": "expired",
  "cliff": "after a cliff",
  "prefix changed or evicted": "history changed or cache lost",
};

/** A figure with its label above it and a note below. */
export type Tile = [label: string, value: string, note?: string];

export function tiles(...all: Tile[]): Html {
  // deno-fmt-ignore
  return html`<div class="tiles">${all.map(([label, value, note]) =>
    html`<div class="card"><small>${label}</small><b>${value}</b><small>${note}</small></div>`)}</div>`;
}

/** What a view shows when it has nothing else. With `away`, a page that has more keeps it and says that. */
export function notice(title: string, text: string | Html, away = ""): Html {
  return html`
    <section class="card notice" data-away="${away}">
      <h1>${title}</h1>
      <div class="quiet">${text}</div>
    </section>
  `;
}

export const evicted = (): Html =>
  notice("Nothing to read just now", `For this conversation, ${EVICTED}.`);

export function howToStart(isProxyRunning: boolean): Html {
  const title = isProxyRunning ? "Waiting for the first request" : "No proxy is running";
  // deno-fmt-ignore
  return notice(title, html`
<p>Conversations appear here once an agent goes through cliff.</p>
<pre>cliff run -- claude   # one session\ncliff enable          # every agent</pre>
<p>Past spending is under <a href="#/money">Money</a>.</p>`, `${title}.`);
}

/** To the minute, so that a quiet page does not change every second. */
export function ago(epochSeconds: number): string {
  const seconds = Date.now() / 1000 - epochSeconds;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

/** The end of its folder's path: as much of it as tells that folder from the `others`. */
export function nameOf({ folder, agent }: Located, others: readonly Located[] = []): string {
  const ending = (path: string, depth: number) =>
    path.split(/[/\\]/).filter(Boolean).slice(-depth).join("/");
  const rivals = others.map((it) => it.folder).filter((it) =>
    ending(it, Infinity) !== ending(folder, Infinity)
  );
  let depth = 1;
  while (rivals.some((it) => ending(it, depth) === ending(folder, depth))) depth++;
  return printable(ending(folder, depth) || agent || "A client", 200);
}

/** The opening words of its task. A 0.3 proxy gives none. */
export const taskOf = ({ task }: Located): string => task ? `“${printable(task)}”` : "";

export function describe({ agent, model, id, last_active }: Located): string {
  return [agent, printable(model, 60), id.slice(0, 6), ago(last_active)].filter(Boolean).join(
    " · ",
  );
}

export function badges({ role, shadow, held, cut_pending, undo_pending }: Located): Html {
  // deno-fmt-ignore
  return html`${role !== "main" && html`<span class="badge">${role}</span>`}${
    shadow && html`<span class="badge" title="Requests go as they came. The figures are what cliff would have done.">shadow mode</span>`}${
    held && html`<span class="badge warn">held</span>`}${
    cut_pending && html`<span class="badge warn">cliff on next request</span>`}${
    undo_pending > 0 && html`<span class="badge warn">undo on next request</span>`}`;
}

/** Why a conversation is not being compacted and what to do, if it is not. */
export function compactionWarning({ not_compacted }: Located): Html | undefined {
  // deno-fmt-ignore
  return not_compacted && html`<p class="warn" role="status">This conversation is ${
    notBeingCompacted(not_compacted.reason)}.</p>`;
}

/** All that has gone wrong with a conversation. */
export function warnings(it: Located): Html {
  const { last_error } = it;
  const counts = troubleIn(tallyOfRow(it)).join(" · ");
  const latest = last_error &&
    `. Its last request failed ${ago(last_error.t)}: ${printable(last_error.message, 200)}.`;
  return html`${compactionWarning(it)}${counts && html`<p class="warn">${counts}${latest}</p>`}`;
}

/** Whether cliff has ever had its history, and so has sizes and text to show. */
export const hasSizes = ({ limit }: Located): boolean => limit > 0;

/** A place for the browser to draw a chart in. `id` must be the same from one update to the next. */
export function chart(id: string, label: string, data: SawTooth | Costs, key: Html): Html {
  // deno-fmt-ignore
  return html`<figure><div class="chart" id="chart-${id}" role="img" aria-label="${label}" data-chart="${
    JSON.stringify(data)}"></div><figcaption>${key}</figcaption></figure>`;
}

export function sawTooth(id: string, { points, requests, shadow }: Located): Html {
  const data: SawTooth = {
    kind: "saw-tooth",
    first: requests - points.length + 1,
    isShadow: shadow === true,
    sent: points.map(({ sent }) => sent),
    uncut: points.map(({ uncut }) => uncut),
    limit: points.map(({ limit }) => limit),
    cliffs: points.map(({ cliff }) => cliff ? reasonInWords(cliff) : ""),
    misses: points.map(({ miss }) => miss ? MISS_WORDS[miss] : ""),
  };
  const key = legend({
    with: shadow ? "with cliff" : "sent",
    without: shadow ? "sent" : "without cliff",
    limit: "limit",
    cut: shadow ? "would-be cliff" : "cliff",
    miss: "cache miss",
  });
  return chart(id, "Input tokens in each request", data, key);
}
