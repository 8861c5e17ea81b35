// One conversation: what the model has, beside what was dropped.

import { html } from "hono/html";
import { brief, counted, percent, whole } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import type { Reason } from "../../../core/compaction/cut.ts";
import type { Contents, ListedItem } from "../../../core/monitor/private_answers.ts";
import type { Located } from "../../live/asking.ts";
import { type Html, tableCard } from "../../page/parts.ts";
import { canUndo } from "../../show/steer.ts";
import { amountSaved } from "../../statusline/line.ts";
import { keyOf, type Sources } from "../sources.ts";
import {
  ago,
  badges,
  compactionWarning,
  describe,
  evicted,
  hasSizes,
  nameOf,
  sawTooth,
  tiles,
} from "./pieces.ts";

const MOST_ITEMS = 100;
const REASONS: Record<Reason, string> = {
  "size": "it reached the limit",
  "cold cache": "the cache was cold anyway",
  "paid": "cutting had become cheaper",
  "overflow": "the provider refused the size",
  "asked": "you asked",
};

interface Wanted {
  query: string;
  /** Every item, not only the latest. */
  showsAll: boolean;
}

export async function conversationView(
  sources: Sources,
  key: string,
  wanted: Wanted,
): Promise<Html> {
  const it = await sources.conversation(key);
  if (!hasSizes(it)) return html`${heading(it)}${compactionWarning(it)}`;
  const contents = await sources.contents(it, wanted.query);
  // deno-fmt-ignore
  return html`${heading(it)}${compactionWarning(it)}${figures(it)}
<section class="card tall">${sawTooth(`tall-${key}`, it)}${events(it)}</section>
${contents ? text(key, contents, wanted) : evicted()}`;
}

function heading(it: Located): Html {
  const order = (name: string) => `order/${keyOf(it)}/${name}`;
  // deno-fmt-ignore
  return html`<div class="spread heading"><div><h1>${nameOf(it)} ${badges(it)}</h1>
<small>${it.folder && `${printable(it.folder, 200)} · `}${describe(it)}${it.task && ` · “${printable(it.task)}”`}</small></div>
<div class="actions"><a href="#/context/${keyOf(it)}">What fills it</a>
<button id="hold" data-order="${order(it.held ? "release" : "hold")}" title="While held, there is no cliff unless the provider refuses the size">${it.held ? "Release" : "Hold"}</button>
<button id="cut" data-order="${order("cut")}" title="Make the next request a cliff" ${it.cut_pending && "disabled"}>Cut</button>
${canUndo(it) && html`<button id="undo" data-order="${order("undo")}" title="Take back the last cliff, and hold" ${(!it.last_cliff || it.shadow) && "disabled"}>Undo</button>`}</div></div>`;
}

function figures(it: Located): Html {
  const { tokens, limit, tokens_uncut, last_cliff, saving, tokens_not_sent } = it;
  return tiles(
    ["The model has", brief(tokens), `${percent(tokens, limit)} of the ${brief(limit)} limit`],
    ["The agent sent", brief(tokens_uncut), "tokens"],
    last_cliff
      ? ["Last cliff", ago(last_cliff.t), REASONS[last_cliff.reason]]
      : ["Last cliff", "none yet"],
    [
      (saving ?? 0) < 0 ? "Lost" : "Saved",
      saving === null ? "–" : `~${amountSaved(it)}`,
      `${brief(tokens_not_sent)} tokens not sent`,
    ],
  );
}

/** The chart's marks as a table, for the keyboard and for screen readers. */
function events({ points, requests }: Located): Html | false {
  const first = requests - points.length + 1;
  const rows = points.flatMap(({ t, sent, cliff, miss }, at) =>
    cliff || miss ? [[whole(first + at), ago(t), brief(sent), cliff ?? "–", miss ?? "–"]] : []
  ).reverse();
  const heading = ["request", "when", "sent", "cliff", "cache miss"];
  // deno-fmt-ignore
  return rows.length > 0 && html`<details id="events"><summary>Cliffs and cache misses</summary>${
    tableCard({ title: "Latest first", heading, rows })}</details>`;
}

function text(key: string, contents: Contents, wanted: Wanted): Html {
  const { query } = wanted;
  const written = [
    { title: "Summary", text: contents.summary },
    ...contents.notes.map(({ role, text }) => ({ title: `Carried as a ${role} message`, text })),
  ].filter(({ text }) => text && patternFor(query).test(text));
  const list = (name: "kept" | "dropped") => itemList(key, name, contents[name], wanted);
  // deno-fmt-ignore
  return html`<input id="search" type="search" value="${query}" placeholder="Search both sides" aria-label="Search both sides" autocomplete="off" spellcheck="false">
<div class="grid" id="sides"><section class="card" id="kept"><h2>The model has <small>${counted(contents.kept.length, "item")}, latest first</small></h2>
${written.map(({ title, text }, at) => html`<details class="written" id="written-${at}"><summary data-stop>${title} <small>${
  brief(text.length)} characters</small></summary><pre>${marked(text, query)}</pre></details>`)}
${list("kept")}</section>
<section class="card" id="dropped"><h2>Dropped <small>${counted(contents.dropped.length, "item")}, latest first</small></h2>${list("dropped")}</section></div>`;
}

function itemList(
  key: string,
  list: string,
  items: ListedItem[],
  { query, showsAll }: Wanted,
): Html {
  if (items.length === 0) {
    return html`<p class="quiet">${query ? "No item matches." : "Nothing yet."}</p>`;
  }
  const shown = (showsAll ? items : items.slice(-MOST_ITEMS)).toReversed();
  const ids = lastingIds(items);
  const everything = `#/conversations/${key}?${new URLSearchParams({ q: query, all: "1" })}`;
  // deno-fmt-ignore
  return html`${shown.map(({ n, message, kind, label, chars, preview }) =>
    html`<details class="item" id="${list}-${ids.get(n)}"><summary data-stop><span class="badge kind-${kind}">${kind}</span>
<span class="label">${marked(printable(label === kind ? "" : plainLabel(label), 200), query)}</span><small title="characters">${brief(chars)}</small>
<small class="preview">${marked(printable(preview), query)}</small></summary><pre data-text="item/${key}/${list}/${n}?message=${message}"></pre></details>`)}
${shown.length < items.length && html`<p><a href="${everything}">Show all ${whole(items.length)}</a></p>`}`;
}

/** Each item's id by its number. A cliff renumbers the lists, and what is open should stay open. */
function lastingIds(items: ListedItem[]): Map<number, string> {
  const alike = Map.groupBy(items, ({ message, kind, chars }) => `${message}-${kind}-${chars}`);
  return new Map(
    [...alike].flatMap(([id, group]) => group.map(({ n }, at) => [n, `${id}-${at}`] as const)),
  );
}

/** A call as its tool and its first argument. The JSON's own syntax would fill a short line. */
function plainLabel(label: string): string {
  const [, tool, argument] = /^(\S+) \{"\w+":"((?:[^"\\]|\\.)*)/.exec(label) ?? [];
  if (!argument) return label;
  const isLongPath = /^(?:\/[^\s/]+){4,}$/.test(argument);
  return `${tool} ${isLongPath ? `…/${argument.split("/").slice(-3).join("/")}` : argument}`;
}

const patternFor = (query: string) => new RegExp(`(${RegExp.escape(query)})`, "i");

/** Text with each match highlighted. Splitting on a group puts the matches at the odd places. */
function marked(text: string, query: string): Html {
  const pieces = query ? text.split(patternFor(query)) : [text];
  return html`${pieces.map((piece, at) => at % 2 === 1 ? html`<mark>${piece}</mark>` : piece)}`;
}
