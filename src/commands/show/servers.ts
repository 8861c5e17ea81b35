// What the terminal and the page say of a conversation's MCP servers.

import { brief, counted, percent, whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { table } from "../../base/terminal/table.ts";
import type { Contents, McpServer } from "../../core/monitor/private_answers.ts";

/** Providers refuse a tool with a longer name, so a real server's is never cut short. */
const NAME_CHARS = 128;
const WITHOUT_CALLS = { elsewhere: "elsewhere", unknown: "none seen", none: "never" };

export const SERVER_HEADING = ["", "tokens", "calls"];

/** The servers that take up room, and that nothing has called. */
export function unusedAmong(servers: readonly McpServer[]): McpServer[] {
  return servers.filter(({ use, tokens }) => use === "none" && tokens > 0);
}

export function serverRow({ name, name_is_guessed, tokens, calls, use }: McpServer): string[] {
  return [
    printable(name, NAME_CHARS) + (name_is_guessed ? " *" : ""),
    tokens > 0 ? whole(tokens) : "deferred",
    use === "here" ? whole(calls) : WITHOUT_CALLS[use],
  ];
}

/** What the words in the servers' rows mean, for those that occur. */
export function serverNotes(servers: readonly McpServer[]): string[] {
  const notes: [(server: McpServer) => boolean, string][] = [
    [
      ({ tokens }) => tokens === 0,
      "Deferred: its tools' definitions cost nothing until the model asks for them.",
    ],
    [
      ({ use }) => use === "elsewhere",
      "Elsewhere: it was called by a subagent, before /compact, or in another conversation.",
    ],
    [
      ({ use }) => use === "unknown",
      "None seen: it may have been called by a subagent or before /compact, before cliff started.",
    ],
    [
      ({ name_is_guessed }) => name_is_guessed,
      "* This name is taken from its tools' names. Your agent's settings may spell it differently.",
    ],
  ];
  return notes.filter(([applies]) => servers.some(applies)).map(([, note]) => note);
}

/** Which servers to turn off and how, if any. `total` is the size of the latest request. */
export function adviceOn(servers: readonly McpServer[], total: number) {
  const unused = unusedAmong(servers);
  if (unused.length === 0) return undefined;
  const tokens = unused.reduce((sum, { tokens }) => sum + tokens, 0);
  return {
    text: `Your agent has not called ${counted(unused.length, "MCP server")} so far. Turning ${
      unused.length === 1 ? "it" : "them"
    } off would take ${brief(tokens)} tokens off every request, which is ${
      percent(tokens, total)
    } of the latest one.`,
    steps: unused.map((server) => ({
      server: `${serverRow(server)[0]} (${brief(server.tokens)} tokens)`,
      how: printable(server.turn_off ?? "", 5 * NAME_CHARS),
    })),
  };
}

/** `show`'s paragraphs on the servers. */
export function serversShown({ servers = [] }: Contents, total: number): string[] {
  if (servers.length === 0) return [];
  const rows = table(SERVER_HEADING.with(0, "MCP server"), servers.map(serverRow));
  const advice = adviceOn(servers, total);
  const steps = advice?.steps.map(({ server, how }) => `  ${server}${how && `: ${how}`}`) ?? [];
  return [
    [rows, ...serverNotes(servers)].join("\n"),
    ...advice ? [[advice.text, ...steps].join("\n")] : [],
  ];
}
