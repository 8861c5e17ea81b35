// Who may ask for dropped output, and whose they get.

import { LRUCache } from "lru-cache";
import { newSecret } from "../../base/system/secret.ts";
import { isObject, type JsonObject, string, tryParse } from "../../base/wire/json.ts";
import type { Conversations, Listed } from "../monitor/conversations.ts";
import { RECALL_NAME } from "./names.ts";

const MOST_WAITING_CALLS = 1024;

/** What a proxy keeps under `--recall`. */
export class Recall {
  /** It opens the recall route and no other, since an agent's shell may see it. */
  readonly token = newSecret();
  /** Whether any agent has connected. */
  wasReached = false;
  /** For each call that the agent has yet to make, the conversations whose model asked for it. */
  #waiting = new LRUCache<string, Set<string>>({ max: MOST_WAITING_CALLS });

  constructor(private readonly conversations: Conversations) {}

  /** Notes the calls of the tool in one event of a conversation's response. */
  overhear(conversation: string, event: string): void {
    if (!event.includes(RECALL_NAME)) return;
    for (const id of callIdsIn(tryParse(event))) {
      this.#waiting.set(id, (this.#waiting.get(id) ?? new Set<string>()).add(conversation));
    }
  }

  /** The conversation that made a call with this MCP `_meta`, unless that is in any doubt. */
  callerOf(meta: JsonObject): Listed | undefined {
    // Codex names its thread.
    if (meta.threadId) {
      return this.conversations.all().find(({ row }) =>
        row.thread === meta.threadId && row.role !== "side call"
      );
    }
    // Claude Code names only the call. Some gateways give every conversation the same ids.
    const callId = string(meta["claudecode/toolUseId"]);
    const [conversation, another] = this.#waiting.get(callId) ?? [];
    this.#waiting.delete(callId);
    return conversation && !another ? this.conversations.get(conversation) : undefined;
  }
}

/** A call is a field of a stream's event, or an element of a field of a whole response. */
function callIdsIn(payload: unknown): string[] {
  if (!isObject(payload)) return [];
  return Object.values(payload).flat().filter(isObject)
    .filter(({ name }) => name === RECALL_NAME)
    .map(({ id }) => string(id)).filter(Boolean);
}
