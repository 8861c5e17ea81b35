// One conversation: what the model has, beside what was dropped.

import { html } from "hono/html";
import { brief, percent, whole } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import { figuresOfRow } from "../../../core/monitor/row_figures.ts";
import { reasonInWords } from "../../../core/tally/figures.ts";
import type { Located } from "../../live/asking.ts";
import { type Html, tableCard } from "../../page/parts.ts";
import { canUndo } from "../../show/steer.ts";
import { lastCliffTitle, sidesOf, WHY_A_CLIFF } from "../../show/words.ts";
import { keyOf, type Sources } from "../sources.ts";
import { tileOf } from "./money.ts";
import {
  ago,
  badges,
  describe,
  evicted,
  hasSizes,
  MISS_WORDS,
  nameOf,
  sawTooth,
  taskOf,
  tiles,
  warnings,
} from "./pieces.ts";
import { texts, type Wanted } from "./texts.ts";

export async function conversationView(sources: Sources, wanted: Wanted): Promise<Html> {
  const { key } = wanted;
  const it = await sources.conversation(key);
  if (!hasSizes(it)) return html`${heading(it)}${warnings(it)}`;
  const contents = await sources.contents(it, wanted.query);
  // deno-fmt-ignore
  return html`${heading(it)}${warnings(it)}${figures(it)}
<section class="card tall">${sawTooth(`tall-${key}`, it)}${events(it)}</section>
<div id="texts">${contents ? texts(it, contents, wanted) : evicted()}</div>`;
}

function heading(it: Located): Html {
  const order = (name: string) => `order/${keyOf(it)}/${name}`;
  // deno-fmt-ignore
  return html`<div class="spread heading"><div><h1>${nameOf(it)} ${badges(it)}</h1>
<p class="task">${taskOf(it)}</p><small>${it.folder && `${printable(it.folder, 200)} · `}${describe(it)}</small></div>
<div class="actions"><a href="#/context/${keyOf(it)}">What fills it</a>
<button id="hold" data-order="${order(it.held ? "release" : "hold")}" title="While held, there is no cliff unless the provider refuses the size">${it.held ? "Release" : "Hold"}</button>
<button id="cut" data-order="${order("cut")}" title="Make the next request a cliff" ${it.cut_pending && "disabled"}>Cut</button>
${canUndo(it) && html`<button id="undo" data-order="${order("undo")}" title="Take back the last cliff, and hold" ${(!it.last_cliff || it.shadow) && "disabled"}>Undo</button>`}</div></div>`;
}

function figures(it: Located): Html {
  const { tokens, limit, tokens_uncut, last_cliff, shadow } = it;
  const { saving, notSent } = figuresOfRow(it);
  return tiles(
    [sidesOf(it).kept, brief(tokens), `${percent(tokens, limit)} of the ${brief(limit)} limit`],
    ["The agent sent", brief(tokens_uncut), shadow ? "tokens, all sent on" : "tokens"],
    last_cliff
      ? [lastCliffTitle(it), ago(last_cliff.t), WHY_A_CLIFF[last_cliff.reason]]
      : [lastCliffTitle(it), "none yet"],
    tileOf({ ...saving, note: notSent.phrase }),
  );
}

/** The chart's marks as a table, for the keyboard and for screen readers. */
function events({ points, requests, shadow }: Located): Html | false {
  const first = requests - points.length + 1;
  const rows = points.flatMap(({ t, sent, cliff, miss }, at) =>
    cliff || miss
      ? [[
        whole(first + at),
        ago(t),
        brief(sent),
        cliff ? reasonInWords(cliff) : "–",
        miss ? MISS_WORDS[miss] : "–",
      ]]
      : []
  ).reverse();
  const heading = [
    "request",
    "when",
    ...shadow ? ["would send", "would-be cliff"] : ["sent", "cliff"],
    "cache miss",
  ];
  // deno-fmt-ignore
  return rows.length > 0 && html`<details id="events"><summary>${shadow ? "Would-be cliffs" : "Cliffs"} and cache misses</summary>${
    tableCard({ title: "Latest first", heading, rows })}</details>`;
}
