// What fills a conversation's context, and which of it only the user can take away.

import { html } from "hono/html";
import { brief, counted, percent, whole } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import type { Contents } from "../../../core/monitor/private_answers.ts";
import type { Located } from "../../live/asking.ts";
import { type Html, tableCard } from "../../page/parts.ts";
import { PART_NAMES } from "../../show/words.ts";
import { keyOf, type Sources } from "../sources.ts";
import {
  compactionWarning,
  describe,
  evicted,
  howToStart,
  nameOf,
  type Tile,
  tiles,
} from "./pieces.ts";

type Tools = Contents["tools"];

const MOST_CHOICES = 12;
const tokensOf = (tools: Tools) => tools.reduce((sum, { tokens }) => sum + tokens, 0);
const callsOf = (tools: Tools) => tools.reduce((sum, { calls }) => sum + calls, 0);

/** With no `key`, of the newest main conversation. */
export async function contextView(sources: Sources, key: string | undefined): Promise<Html> {
  const all = await sources.conversations();
  if (!all?.[0]) return howToStart(all !== undefined);
  const main = all.filter(({ role }) => role === "main").slice(0, MOST_CHOICES);
  const it = key ? await sources.conversation(key) : main[0] ?? all[0];
  const contents = await sources.contents(it);
  const choice = (other: Located) =>
    html`<a data-stop href="#/context/${keyOf(other)}" aria-current="${
      String(keyOf(other) === keyOf(it))
    }">${nameOf(other, all)}</a>`;
  // deno-fmt-ignore
  return html`<div class="spread heading" data-address="#/context/${keyOf(it)}"><div><h1>What fills <a href="#/conversations/${keyOf(it)}">${nameOf(it)}</a></h1>
<small>${describe(it)}</small></div>
<nav aria-label="Conversation">${main.length > 1 && main.toSorted((a, b) => a.id.localeCompare(b.id)).map(choice)}</nav></div>
${contents ? breakdown(it.tokens, contents) : compactionWarning(it) ?? evicted()}`;
}

function breakdown(total: number, { parts, tools }: Contents): Html {
  const base = parts.system + parts.tools;
  const unused = tools.filter(({ calls }) => calls === 0);
  const servers = [...Map.groupBy(tools.filter(({ server }) => server), ({ server }) => server)];
  const idle = servers.filter(([, own]) => callsOf(own) === 0);
  const idleTokens = tokensOf(idle.flatMap(([, own]) => own));
  // deno-fmt-ignore
  return html`${tiles(
    ["In the context", brief(total), "tokens"],
    ["System and tools", percent(base, total), `${brief(base)} that never shrink`],
    neverCalled("Tools", unused.length, tools.length, tokensOf(unused)),
    neverCalled("MCP servers", idle.length, servers.length, idleTokens),
  )}
${idle.length > 0 && html`<p class="card advice">This conversation has not called ${counted(idle.length, "MCP server")}: <b>${
  idle.map(([name]) => printable(name, 60)).join(", ")}</b>. Turning ${idle.length === 1 ? "it" : "them"} off in your agent would take ${
  brief(idleTokens)} tokens off every request.</p>`}
<div class="grid"><div>${partsTable(parts, total)}${toolTable("MCP servers", servers)}</div>
${toolTable("Tools", tools.map((tool) => [tool.name, [tool]]))}</div>`;
}

function neverCalled(what: string, count: number, of: number, tokens: number): Tile {
  if (of === 0) return [what, "none"];
  return [`${what} never called`, `${count} of ${of}`, `${brief(tokens)} in every request`];
}

function partsTable(parts: Contents["parts"], total: number): Html {
  const names = Object.keys(PART_NAMES) as (keyof typeof PART_NAMES)[];
  return tableCard({
    title: "By part",
    heading: ["", "tokens", "share"],
    rows: names.map((part) => [PART_NAMES[part], whole(parts[part]), percent(parts[part], total)]),
    bars: names.map((part) => parts[part] / total),
  });
}

function toolTable(title: string, groups: [string, Tools][]): Html | false {
  const sorted = groups.toSorted(([, a], [, b]) => tokensOf(b) - tokensOf(a));
  const sizes = sorted.map(([, own]) => tokensOf(own));
  return groups.length > 0 && tableCard({
    title,
    heading: ["", "tokens", "calls"],
    rows: sorted.map(([name, own]) => [
      // A long name may then break after its server.
      printable(name, 80).replaceAll("__", "__\u200b"),
      whole(tokensOf(own)),
      callsOf(own) > 0 ? whole(callsOf(own)) : "never",
    ]),
    bars: sizes.map((size) => size / (sizes[0] ?? 1)),
  });
}
