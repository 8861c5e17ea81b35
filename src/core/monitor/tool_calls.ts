// Which tools a conversation has called. Their names are noted as requests go by, since a finished
// subagent's text, or the text from before an agent's own summary, does not stay in memory.

import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Excerpt } from "../compaction/excerpt.ts";
import type { Call } from "../compaction/message.ts";
import { qualified } from "../conventions/rows.ts";
import type { ModelRequest } from "../engine/conversation.ts";
import { messageAt } from "../engine/texts.ts";

/** A tool that a call reached: by its whole name, or by the MCP server that the call names. */
export type Reached = { name: string } | { server: string };

const MOST_NAME_CHARS = 200;
const MOST_NOTED = 1000;
/** How a script calls a tool, in Codex's and pi's code modes. */
const IN_SCRIPT = /\btools(?:\.(\w+)|\[["']([\w.-]+)["']\])/g;
/** Tools that call the one which is named in their arguments. */
const BRIDGES = new Set(["tool_call"]);

/** The tools that one conversation has reached in any of its requests. */
export class CallsSeen {
  /** Whether its first request showed only the outcome of earlier work, and not the calls. */
  readonly beganUnseen: boolean;
  #reached = new Map<string, Reached>();
  #length = 0;

  /** `since` is the number of its first request's event. */
  constructor(readonly since: number, { history, rows }: ModelRequest) {
    const standsForWork = ({ fate, text }: Excerpt) =>
      fate?.is === "report" || (fate?.is === "state" && fate.topic === "earlier summary") ||
      rows.owners.some(({ ownSummary }) => ownSummary?.test(text));
    this.beganUnseen = [...history.head, ...history.entries]
      .some(({ excerpts }) => excerpts.some(standsForWork));
  }

  get reached(): Reached[] {
    return [...this.#reached.values()];
  }

  note(request: ModelRequest): void {
    const { length, replyStarts } = request.history;
    // After a rewind the latest reply is new, although the history is no longer.
    for (const it of reachedIn(request, Math.min(this.#length, replyStarts.at(-1) ?? 0))) {
      const key = JSON.stringify(it);
      if (key.length < MOST_NAME_CHARS && this.#reached.size < MOST_NOTED) {
        this.#reached.set(key, it);
      }
    }
    this.#length = length;
  }
}

/** What each call reached, from the message at `start` on. */
export function* reachedIn(request: ModelRequest, start = 0): Generator<Reached> {
  const { history, dialect } = request;
  for (let at = start; at < history.length; at++) {
    if (!history.entries[at]?.calls.length) continue;
    const message = messageAt(request, at);
    for (const part of dialect.read(message).parts) {
      if (part.kind === "call") yield* reachedBy(part, message);
    }
  }
}

function* reachedBy({ id, name, input }: Call, message: JsonObject): Generator<Reached> {
  yield { name: qualified(name, string(message.namespace)) };

  const given = object(input);
  if (BRIDGES.has(name)) yield { name: string(given.name) };
  const script = typeof input === "string" ? input : string(given.code);
  for (const [, plain, quoted = ""] of script.matchAll(IN_SCRIPT)) yield { name: plain ?? quoted };

  // A provider may call the server itself, and an agent has tools that read any server's resources.
  const block = objects(message.content).find((it) => it.id === id);
  const inArguments = /mcp_?(?:tool|resource)/i.test(name) && (given.server ?? given.server_name);
  const server = string(message.server_label ?? block?.server_name ?? inArguments);
  if (server) yield { server };
}
