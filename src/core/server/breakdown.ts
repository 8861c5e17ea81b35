// What fills a request: by part, by tool and by MCP server.

import type { Cut } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import { CHARS_PER_TOKEN, length } from "../compaction/text.ts";
import { McpServers } from "../conventions/mcp_servers.ts";
import { type Item, type Offered, toolsOf } from "../engine/contents.ts";
import type { Reading } from "../engine/reading.ts";
import type { Listed } from "../monitor/conversations.ts";
import type { Contents, McpServer, ToolSize } from "../monitor/private_answers.ts";
import { type Reached, reachedIn } from "../monitor/tool_calls.ts";
import { RECALL_SERVER } from "../recall/names.ts";

/** A conversation's latest request. `scale` turns an estimate into the provider's tokens. */
interface Sent {
  request: Reading;
  cut: Cut | undefined;
  scale: number;
  /** All of them: kept, dropped and beside the messages. */
  items: readonly Item[];
}

type Breakdown = Pick<Contents, "parts" | "tools" | "servers">;

const NOTE_KINDS = new Set<Item["kind"]>(["system", "note", "user"]);

const sum = (list: readonly { tokens: number }[]) =>
  list.reduce((sum, { tokens }) => sum + tokens, 0);

/** `all` are the proxy's conversations, any of which may have used a server. */
export function breakdownOf(sent: Sent, listed: Listed, all: readonly Listed[]): Breakdown {
  const { request, items } = sent;
  const offered = toolsOf(request, request.envelope.fields);
  const deferred = deferredAmong(offered, request.history);
  const total = listed.row.tokens;
  // The estimate counts deferred definitions, but the provider's total does not.
  const scale = sent.scale * total / Math.max(1, total - sum([...deferred]) * sent.scale);
  const real = (tokens: number) => Math.round(tokens * scale);

  const notes = items.filter(({ kind }) => NOTE_KINDS.has(kind)).map(({ text }) => text);
  const names = new McpServers(request.rows, offered.map(({ wholeName }) => wholeName), notes);
  const reached = [...reachedIn(request)];
  const callsByName = Map.groupBy(reached, (it) => "name" in it && it.name);
  const tools = offered.map((tool): ToolSize => ({
    name: tool.name,
    server: names.of(tool.wholeName) || tool.server,
    tokens: deferred.has(tool) ? 0 : real(tool.tokens),
    calls: callsByName.get(tool.wholeName)?.length ?? 0,
    deferred: deferred.has(tool) || undefined,
  })).sort((a, b) => b.tokens - a.tokens);

  return {
    parts: partsOf(sent, total, { offered: sum(offered), tools: sum(tools) }, real),
    tools,
    servers: serversOf({ request, names, tools, reached }, listed, all),
  };
}

/** The definitions that the provider keeps from the model, until a search for tools finds them. */
function deferredAmong(offered: readonly Offered[], { stateChanges }: History): Set<Offered> {
  const inForce = new Set(stateChanges.map(({ kind }) => kind));
  const isLoaded = ({ name }: Offered) =>
    inForce.has(`reference ${name}`) || inForce.has(`tool  ${name}`);
  return new Set(offered.filter((it) => it.definition.defer_loading === true && !isLoaded(it)));
}

/** `offered` is the estimate of all definitions, and `tools` what those that count come to. */
function partsOf(
  { request: { history }, cut }: Sent,
  total: number,
  { offered, tools }: { offered: number; tools: number },
  real: (tokens: number) => number,
): Contents["parts"] {
  const systemTokens = history.fixedTokens +
    sum(history.head.filter(({ author }) => author === "system"));
  const standing = cut ? cut.standingTokens : standingTokensIn(history);
  const pinnedTokens = sum(cut?.pinned.flatMap((at) => history.entries[at] ?? []) ?? []);
  const parts = {
    system: real(Math.max(0, systemTokens - offered)),
    tools,
    head: real(history.headTokens - systemTokens),
    standing_state: real(standing + pinnedTokens),
    summary: real(cut?.summaryTokens ?? 0),
    working_set: real(cut?.workingTokens ?? 0),
  };
  const rest = total - Object.values(parts).reduce((a, b) => a + b);
  return { ...parts, recent_turns: Math.max(0, rest) };
}

/** Before a cliff, standing state is still where the agent put it, among the turns. */
function standingTokensIn({ notes }: History): number {
  const standing = notes.filter(({ excerpt }) => excerpt.fate?.is === "state");
  return standing.reduce((sum, { excerpt }) => sum + length(excerpt.text), 0) / CHARS_PER_TOKEN;
}

interface Tooling {
  request: Reading;
  names: McpServers;
  tools: readonly ToolSize[];
  reached: readonly Reached[];
}

function serversOf(
  { request: { rows }, names, tools, reached }: Tooling,
  listed: Listed,
  all: readonly Listed[],
): McpServer[] {
  const serverOf = (it: Reached) => spelled("server" in it ? it.server : names.of(it.name));
  const callsByServer = Map.groupBy(reached, serverOf);
  const toolsByServer = Map.groupBy(tools, ({ server }) => server);
  // Turning a server off reaches all of an agent's conversations, and a subagent may have no name.
  const { agent } = listed.row;
  const sharing = all.filter(({ row }) => !agent || !row.agent || row.agent === agent);
  const usedAnywhere = new Set(sharing.flatMap(({ calls }) => calls?.reached ?? []).map(serverOf));
  const unlessUsed = beganUnseen(listed, all) ? "unknown" : "none";
  const mcp = rows.owners.find(({ identity }) => identity.name === agent)?.mcp;

  // An agent that defers definitions may not name a server at all before the model calls it.
  const called = mcp?.deferred ? reached.flatMap((it) => "name" in it ? it.name : []) : [];
  const onlyNamed = [...names.deferred, ...called].map((name) => names.of(name));
  const found = new Set([...toolsByServer.keys(), ...onlyNamed]);
  return [...found].filter(Boolean).map((name): McpServer => {
    const own = toolsByServer.get(name) ?? [];
    const calls = callsByServer.get(spelled(name))?.length ?? 0;
    return {
      name,
      name_is_guessed: names.isGuessed(name, own.map((tool) => tool.name)),
      tokens: sum(own),
      calls,
      use: calls > 0 ? "here" : usedAnywhere.has(spelled(name)) ? "elsewhere" : unlessUsed,
      turn_off: name === RECALL_SERVER ? "leave out --recall" : mcp?.turnOff(name),
    };
  }).sort((a, b) => b.tokens - a.tokens || a.name.localeCompare(b.name));
}

/** A call's arguments name a server as the settings do, but a tool's name may have `_` in places. */
function spelled(server: string): string {
  return server.replace(/\W/g, "_");
}

/** Whether a session had subagents, or a summary of its own, before this proxy first saw it. */
function beganUnseen({ row: own }: Listed, all: readonly Listed[]): boolean {
  const [first] = all
    .filter(({ row }) => row.role !== "side call" && row.agent === own.agent)
    .filter(({ row }) => own.session ? row.session === own.session : row.folder === own.folder)
    .flatMap(({ calls }) => calls ?? [])
    .sort((a, b) => a.since - b.since);
  return first?.beganUnseen ?? false;
}
