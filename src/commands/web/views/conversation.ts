// One conversation: what the model has, beside what was dropped.

import { html } from "hono/html";
import { brief, percent, whole } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import type { Reason } from "../../../core/compaction/cut.ts";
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
  taskOf,
  tiles,
} from "./pieces.ts";
import { texts, type Wanted } from "./texts.ts";

const REASONS: Record<Reason, string> = {
  "size": "it reached the limit",
  "cold cache": "the cache was cold anyway",
  "paid": "cutting had become cheaper",
  "overflow": "the provider refused the size",
  "asked": "you asked",
};

export async function conversationView(sources: Sources, wanted: Wanted): Promise<Html> {
  const { key } = wanted;
  const it = await sources.conversation(key);
  if (!hasSizes(it)) return html`${heading(it)}${compactionWarning(it)}`;
  const contents = await sources.contents(it, wanted.query);
  // deno-fmt-ignore
  return html`${heading(it)}${compactionWarning(it)}${figures(it)}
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
