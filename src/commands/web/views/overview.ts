// Every conversation at a glance.

import { html } from "hono/html";
import { brief, byReason, counted } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import type { Status } from "../../../core/monitor/events.ts";
import { explain } from "../../../core/monitor/passthrough_reasons.ts";
import { figuresOfRow } from "../../../core/monitor/row_figures.ts";
import { troubleIn } from "../../../core/tally/figures.ts";
import { added } from "../../../core/tally/tally.ts";
import type { Located } from "../../live/asking.ts";
import { bar, type Html } from "../../page/parts.ts";
import { describeAllowance } from "../../status/allowances.ts";
import { familiesOf, type Family } from "../families.ts";
import { keyOf, type Sources } from "../sources.ts";
import { headlineTiles } from "./money.ts";
import {
  badges,
  describe,
  hasSizes,
  howToStart,
  MISS_WORDS,
  nameOf,
  sawTooth,
  taskOf,
  type Tile,
  tiles,
  warnings,
} from "./pieces.ts";

const MOST_CHARTS = 12;

export async function overview(sources: Sources): Promise<Html> {
  const all = await sources.conversations();
  const trouble = troubleCard(all ? await sources.statuses() : []);
  if (!all?.length) return html`${trouble}${howToStart(all !== undefined)}`;
  const families = familiesOf(all.filter(({ role }) => role !== "side call"));
  const charted = families.slice(0, MOST_CHARTS);
  const onCards = new Set(charted.flatMap(({ parent, subagents }) => [parent, ...subagents]));
  const others = all.filter((it) => !onCards.has(it));
  // Ordered by name, so that busy conversations do not keep changing places.
  charted.sort(({ parent: a }, { parent: b }) =>
    nameOf(a, all).localeCompare(nameOf(b, all)) || a.id.localeCompare(b.id)
  );
  const allowances = await allowanceTiles(sources, all);
  // deno-fmt-ignore
  return html`${trouble}${await headlineTiles(sources, all)}${allowances.length > 0 && tiles(...allowances)}
<div class="grid cards">${charted.map((family) => card(family, all))}</div>
${others.length > 0 && html`<details class="card" id="others"><summary>Side calls and older conversations (${others.length})</summary>${others.map((it) => line(it, `${nameOf(it, all)} ${taskOf(it)}`))}</details>`}`;
}

/** From the proxies themselves, since a request that cliff cannot read has no conversation. */
function troubleCard(statuses: readonly Partial<Status>[]): Html | false {
  const { errors } = added(...statuses.map(({ tally }) => tally));
  const passed = statuses.flatMap(({ passthrough = {} }) => Object.entries(passthrough));
  const lines = [...Map.groupBy(passed, ([reason]) => reason)].map(([reason, counts]) => {
    const passedThrough = counts.reduce((sum, [, count]) => sum + count, 0);
    const { why, cure } = explain(reason);
    return `${troubleIn(added({ passedThrough }))} without compaction, because ${why}; ${cure}.`;
  });
  if (errors > 0) lines.unshift(`${troubleIn(added({ errors }))}.`);
  // deno-fmt-ignore
  return lines.length > 0 && html`<section class="card advice" id="trouble"><h2>Trouble <small>since the proxy started</small></h2>${
    lines.map((text) => html`<p class="warn">${printable(text)}</p>`)}</section>`;
}

/** Several proxies can draw on one plan, so its newest report counts. */
async function allowanceTiles(sources: Sources, all: readonly Located[]): Promise<Tile[]> {
  const origins = [...new Set(all.map(({ origin }) => origin))];
  const reported = (await Promise.all(origins.map((origin) => sources.allowances(origin)))).flat();
  const newest = new Map(
    reported.toSorted((a, b) => a.reported_at - b.reported_at)
      .map((it) => [`${it.plan} ${it.window_s}`, it]),
  );
  return [...newest.values()]
    .sort((a, b) => a.plan.localeCompare(b.plan) || a.window_s - b.window_s)
    .map((it) => describeAllowance(it, Date.now() / 1000));
}

function card({ parent: it, subagents }: Family, all: readonly Located[]): Html {
  const title = html`<h2>${link(it, nameOf(it, all))} ${badges(it)}</h2>`;
  if (!hasSizes(it)) {
    // deno-fmt-ignore
    return html`<article class="card" id="card-${keyOf(it)}">${title}
<small>${describe(it)}</small>${warnings(it)}${subagentList(it, subagents)}</article>`;
  }
  const misses = it.points.flatMap(({ miss }) => miss ? MISS_WORDS[miss] : []);
  const { cliffs, saving } = figuresOfRow(it);
  const cliffsAndWhy = cliffs.phrase + (cliffs.note && ` (${cliffs.note})`);
  // deno-fmt-ignore
  return html`<article class="card" id="card-${keyOf(it)}">
<div class="spread">${title}
<span>${it.shadow && html`<span class="quiet">would be</span> `}<b>${brief(it.tokens)}</b> <span class="quiet">of ${brief(it.limit)}</span></span></div>
<p class="task">${taskOf(it)}</p>${bar(it.tokens / it.limit)}${warnings(it)}
<div class="spread"><small>${describe(it)}</small><small>${it.saving !== null && it.last_cliff && saving.phrase}</small></div>
${sawTooth(keyOf(it), it)}
<small>${cliffsAndWhy} · ${misses.length} cache ${
  misses.length === 1 ? "miss" : "misses"}${tallied(misses)}</small>${subagentList(it, subagents)}</article>`;
}

function subagentList(parent: Located, subagents: Located[]): Html | false {
  const lines = subagents.toSorted((a, b) => a.id.localeCompare(b.id))
    .map((it) => line(it, taskOf(it) || "A subagent"));
  const inTrouble = subagents.filter((it) => it.last_error || it.not_compacted).length;
  // deno-fmt-ignore
  return lines.length > 0 && html`<details class="subagents" id="subagents-${keyOf(parent)}"><summary data-stop>${
    counted(lines.length, "subagent")}${inTrouble > 0 && html`<span class="warn">, ${inTrouble} in trouble</span>`}</summary>${lines}</details>`;
}

function line(it: Located, name: string): Html {
  // deno-fmt-ignore
  return html`<div class="line" id="line-${keyOf(it)}">${link(it, name)} ${badges(it)} <small>${
    brief(it.tokens)} tokens · ${describe(it)}</small>${warnings(it)}</div>`;
}

function link(it: Located, name: string): Html {
  return html`<a data-stop href="#/conversations/${keyOf(it)}">${name}</a>`;
}

function tallied(causes: string[]): string {
  const groups = [...Map.groupBy(causes, (cause) => cause)];
  return byReason(Object.fromEntries(groups.map(([cause, { length }]) => [cause, length])));
}
