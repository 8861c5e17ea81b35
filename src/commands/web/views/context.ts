// What fills a conversation's context, and which of it only the user can take away.

import { html } from "hono/html";
import { brief, percent, whole } from "../../../base/terminal/format.ts";
import { printable } from "../../../base/terminal/printable.ts";
import type { Contents, McpServer } from "../../../core/monitor/private_answers.ts";
import { modeOf } from "../../../core/monitor/row_figures.ts";
import type { Located } from "../../live/asking.ts";
import { type Html, tableCard } from "../../page/parts.ts";
import {
  adviceOn,
  SERVER_HEADING,
  serverNotes,
  serverRow,
  unusedAmong,
} from "../../show/servers.ts";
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
const tokensOf = (list: readonly { tokens: number }[]) =>
  list.reduce((sum, { tokens }) => sum + tokens, 0);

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
${contents ? breakdown(it, contents) : compactionWarning(it) ?? evicted()}`;
}

function breakdown(it: Located, { parts, tools, servers = [] }: Contents): Html {
  const total = it.tokens;
  const size: Tile = modeOf(it) === "shadow"
    ? ["The model would have", brief(total), "tokens; in shadow mode it gets all that is sent"]
    : ["In the context", brief(total), "tokens"];
  const base = parts.system + parts.tools;
  const loaded = tools.filter(({ deferred }) => !deferred);
  const uncalled = loaded.filter(({ calls }) => calls === 0);
  // deno-fmt-ignore
  return html`${tiles(
    size,
    ["System and tools", percent(base, total), `${brief(base)} tokens that never shrink`],
    ["Tools not called here", `${uncalled.length} of ${loaded.length}`, `${brief(tokensOf(uncalled))} tokens in every request`],
    serversTile(servers),
  )}
${adviceCard(servers, total)}
<div class="grid"><div>${partsTable(parts, total)}${serversTable(servers)}</div>
${toolsTable(tools)}</div>`;
}

function serversTile(servers: McpServer[]): Tile {
  if (servers.length === 0) return ["MCP servers", "none seen"];
  const [tokens, unused] = [tokensOf(servers), unusedAmong(servers).length];
  const cost = tokens > 0 ? `${brief(tokens)} in every request` : "deferred, so they cost nothing";
  return ["MCP servers", whole(servers.length), unused > 0 ? `${cost}; ${unused} unused` : cost];
}

function adviceCard(servers: McpServer[], total: number): Html | undefined {
  const advice = adviceOn(servers, total);
  // deno-fmt-ignore
  return advice && html`<section class="card advice">${advice.text}<ul>${advice.steps.map(({ server, how }) =>
    html`<li><b>${server}</b>${how && html`: <code>${how}</code>`}</li>`)}</ul></section>`;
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

function serversTable(servers: McpServer[]): Html | false {
  return servers.length > 0 && tableCard({
    title: "MCP servers",
    heading: SERVER_HEADING,
    rows: servers.map(serverRow),
    bars: barsOf(servers),
    notes: serverNotes(servers),
  });
}

function toolsTable(tools: Tools): Html | false {
  return tools.length > 0 && tableCard({
    title: "Tools",
    heading: ["", "tokens", "calls here"],
    rows: tools.map(({ name, server, tokens, calls, deferred }) => [
      // A long name may then break after its server.
      printable(name.includes(server) ? name : `${server}: ${name}`, 80).replaceAll(
        "__",
        "__\u200b",
      ),
      deferred ? "deferred" : whole(tokens),
      whole(calls),
    ]),
    bars: barsOf(tools),
  });
}

/** Of a list that has its largest first. */
function barsOf(list: readonly { tokens: number }[]): number[] {
  return list.map(({ tokens }) => tokens / (list[0]?.tokens || 1));
}
