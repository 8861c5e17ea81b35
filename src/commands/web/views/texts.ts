// A conversation's text: what the model has, beside what was dropped, and a search of both.

import { html } from "hono/html";
import { brief, counted, whole } from "../../../base/terminal/format.ts";
import { legible, printable } from "../../../base/terminal/printable.ts";
import type { Contents, ListedItem, ListName } from "../../../core/monitor/private_answers.ts";
import { around, patternFor } from "../../../core/monitor/search.ts";
import type { Located } from "../../live/asking.ts";
import type { Html } from "../../page/parts.ts";
import { verdictOn } from "../../show/find.ts";
import { labelOf, sidesOf, type Written, writtenBy } from "../../show/words.ts";

const MOST_ITEMS = 100;

/** What the reader has asked for. */
export interface Wanted {
  /** The conversation's name in the page's address. */
  key: string;
  query: string;
  /** Every item, not only the latest. */
  showsAll: boolean;
  /** The ids of the items that are open, which stay listed however old they become. */
  open: string[];
}

export function texts(it: Located, contents: Contents, wanted: Wanted): Html {
  const { query } = wanted;
  const { kept, dropped, preamble = [] } = contents;
  const written = writtenBy(contents, query);
  const list = (name: ListName) => itemList(name, contents[name] ?? [], wanted);
  const count = (items: number) =>
    `${counted(items, "item")}${query ? " found" : ""}${items > 1 ? ", latest first" : ""}`;
  const nothing = html`<p class="quiet">${query ? "Nothing here matches." : "Nothing yet."}</p>`;
  const had = written.length + kept.length + preamble.length;
  const { has, sentence } = verdictOn(it, contents, query);
  // deno-fmt-ignore
  return html`<input id="search" type="search" value="${query}" placeholder="Does the model still have…" aria-label="Search the conversation" autocomplete="off" spellcheck="false">
<p id="verdict" role="status" class="${has ? "" : "warn"}">${query && sentence}</p>
<div class="grid" id="sides"><section class="card" id="kept"><h2>${sidesOf(it).kept} <small>${count(had)}</small></h2>
${written.map((it) => writtenText(it, query))}${list("kept")}${list("preamble")}${had === 0 && nothing}</section>
<section class="card" id="dropped"><h2>${sidesOf(it).dropped} <small>${count(dropped.length)}</small></h2>
${list("dropped")}${dropped.length === 0 && nothing}</section></div>`;
}

function writtenText({ id, title, text }: Written, query: string): Html {
  const shown = legible(text);
  // deno-fmt-ignore
  return html`<details class="written" id="written-${id}"><summary data-stop>${title} <small>${brief(text.length)} characters</small>${
    query && html`<small class="preview">${marked(around(shown, patternFor(query)), query)}</small>`}</summary><pre tabindex="0">${shown}</pre></details>`;
}

function itemList(list: ListName, items: ListedItem[], wanted: Wanted): Html {
  const { key, query, showsAll, open } = wanted;
  // A cliff moves an item to the other list and renumbers it. A 0.3 proxy gives no `part`.
  const idOf = ({ message, part, n, chars }: ListedItem) =>
    `item-${message}-${part ?? list + n}-${chars}`;
  const shown = items.filter((item, at) =>
    showsAll || list === "preamble" || at >= items.length - MOST_ITEMS || open.includes(idOf(item))
  );
  const everything = `#/conversations/${key}?${new URLSearchParams({ q: query, all: "1" })}`;
  // deno-fmt-ignore
  return html`${shown.toReversed().map((item) =>
    html`<details class="item" id="${idOf(item)}"><summary data-stop><span class="badge kind-${item.kind}">${item.kind}</span>
<span class="label">${marked(printable(labelOf(item), 200), query)}</span><small title="characters">${brief(item.chars)}</small>
<small class="preview">${marked(printable(item.snippet ?? item.preview), query)}</small></summary><pre tabindex="0" data-text="item/${key}/${list}/${item.n}?message=${item.message}"></pre></details>`)}
${shown.length < items.length && html`<p><a href="${everything}">Show all ${whole(items.length)}</a></p>`}`;
}

/** Text with each match highlighted. Splitting on a group puts the matches at the odd places. */
function marked(text: string, query: string): Html {
  const pieces = query ? text.split(patternFor(query)) : [text];
  return html`${pieces.map((piece, at) => at % 2 === 1 ? html`<mark>${piece}</mark>` : piece)}`;
}
