// Every conversation at a glance.

import { html } from "hono/html";
import { brief, byReason, counted, whole } from "../../../base/terminal/format.ts";
import type { Located } from "../../live/asking.ts";
import { bar, type Html } from "../../page/parts.ts";
import { describeAllowance } from "../../status/allowances.ts";
import { amountSaved } from "../../statusline/line.ts";
import { familiesOf, type Family } from "../families.ts";
import { keyOf, type Sources } from "../sources.ts";
import { figuresOf, priced } from "./money.ts";
import {
  badges,
  compactionWarning,
  describe,
  hasSizes,
  howToStart,
  nameOf,
  sawTooth,
  taskOf,
  type Tile,
  tiles,
} from "./pieces.ts";

const MOST_CHARTS = 12;

export async function overview(sources: Sources): Promise<Html> {
  const all = await sources.conversations();
  if (!all?.length) return howToStart(all !== undefined);
  // The money view says why a ledger cannot be read.
  const today = figuresOf(await sources.ledger(1).catch(() => []), "live");
  const families = familiesOf(all.filter(({ role }) => role !== "side call"));
  const charted = families.slice(0, MOST_CHARTS);
  const onCards = new Set(charted.flatMap(({ parent, subagents }) => [parent, ...subagents]));
  const others = all.filter((it) => !onCards.has(it));
  const sum = (field: "cliffs" | "requests" | "tokens_not_sent") =>
    all.reduce((total, it) => total + it[field], 0);
  // Ordered by name, so that busy conversations do not keep changing places.
  charted.sort(({ parent: a }, { parent: b }) =>
    nameOf(a, all).localeCompare(nameOf(b, all)) || a.id.localeCompare(b.id)
  );
  const allowances = await allowanceTiles(sources, all);
  // deno-fmt-ignore
  return html`${tiles(
    ["Spent today", priced(today, today.withCliff), "at list prices"],
    [today.saving < 0 ? "Lost today" : "Saved today", priced(today, Math.abs(today.saving)), "estimated"],
    ["Tokens not sent", brief(sum("tokens_not_sent")), `in ${counted(all.length, "conversation")}`],
    ["Cliffs", whole(sum("cliffs")), `in ${counted(sum("requests"), "request")}`],
  )}${allowances.length > 0 && tiles(...allowances)}
<div class="grid cards">${charted.map((family) => card(family, all))}</div>
${others.length > 0 && html`<details class="card" id="others"><summary>Side calls and older conversations (${others.length})</summary>${others.map((it) => line(it, `${nameOf(it, all)} ${taskOf(it)}`))}</details>`}`;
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
<small>${describe(it)}</small>${compactionWarning(it)}${subagentList(it, subagents)}</article>`;
  }
  const misses = it.points.flatMap(({ miss }) => miss ?? []);
  const reasons = it.points.flatMap(({ cliff }) => cliff ?? []);
  // deno-fmt-ignore
  return html`<article class="card" id="card-${keyOf(it)}">
<div class="spread">${title}
<span><b>${brief(it.tokens)}</b> <span class="quiet">of ${brief(it.limit)}</span></span></div>
<p class="task">${taskOf(it)}</p>${bar(it.tokens / it.limit)}${compactionWarning(it)}
<div class="spread"><small>${describe(it)}</small><small>${it.saving !== null && it.cliffs > 0 &&
  `${it.shadow ? "would have " : ""}${it.saving < 0 ? "lost" : "saved"} ~${amountSaved(it)}`}</small></div>
${sawTooth(keyOf(it), it)}
<small>${counted(it.cliffs, "cliff")}${tallied(reasons)} · ${misses.length} cache ${
  misses.length === 1 ? "miss" : "misses"}${tallied(misses)}</small>${subagentList(it, subagents)}</article>`;
}

function subagentList(parent: Located, subagents: Located[]): Html | false {
  const lines = subagents.toSorted((a, b) => a.id.localeCompare(b.id))
    .map((it) => line(it, taskOf(it) || "A subagent"));
  // deno-fmt-ignore
  return lines.length > 0 && html`<details class="subagents" id="subagents-${keyOf(parent)}"><summary data-stop>${
    counted(lines.length, "subagent")}</summary>${lines}</details>`;
}

function line(it: Located, name: string): Html {
  // deno-fmt-ignore
  return html`<div class="line" id="line-${keyOf(it)}">${link(it, name)} ${badges(it)} <small>${
    brief(it.tokens)} tokens · ${describe(it)}</small>${compactionWarning(it)}</div>`;
}

function link(it: Located, name: string): Html {
  return html`<a data-stop href="#/conversations/${keyOf(it)}">${name}</a>`;
}

function tallied(causes: string[]): string {
  const groups = [...Map.groupBy(causes, (cause) => cause)];
  return byReason(Object.fromEntries(groups.map(([cause, { length }]) => [cause, length])));
}
