// An agent's `/compact` or `/clear` starts a new conversation, which to its user is the same one
// going on. This tells which it takes over from, and what it takes over.

import type { History } from "../compaction/history.ts";
import type { Order, Orders } from "../engine/orders.ts";
import type { ConversationName } from "./private_answers.ts";

/** In tokens. A short system prompt can halve by losing a few lines. */
const LEAST_ERRAND_LOSS = 1000;

/** What succession takes of a conversation. */
export interface Named {
  row: ConversationName;
  /** Estimated tokens of its system prompt and tools. */
  preambleTokens: number;
}

export function preambleTokensOf({ fixedTokens, head }: History): number {
  return head.reduce((sum, it) => sum + (it.author === "system" ? it.tokens : 0), fixedTokens);
}

export function isSameThread(a: ConversationName, b: ConversationName): boolean {
  return a.session !== "" && a.session === b.session && a.thread === b.thread;
}

/** Whether one agent has gone on to a session that is new, as after `/clear`. */
export function isFreshStart(earlier: ConversationName, later: ConversationName): boolean {
  return later.session !== "" && later.agent === earlier.agent;
}

/**
 * The name of a conversation that opens in the thread of an earlier one. With a fraction of that
 * one's system prompt and tools it is an errand, such as a web search, and continues nothing.
 */
export function nameAfter(
  earlier: Named,
  own: ConversationName,
  history: History,
): ConversationName {
  const lost = earlier.preambleTokens - preambleTokensOf(history);
  const isErrand = history.length === 0 &&
    lost > Math.max(LEAST_ERRAND_LOSS, earlier.preambleTokens / 2);
  const { agent, folder, task } = earlier.row;
  const name = { ...own, agent: own.agent || agent, folder: own.folder || folder };
  if (isErrand || own.role === "side call") return { ...name, role: "side call" };
  // A head that has lost the folder opens with the agent's summary, and not with the task.
  return own.folder ? name : { ...name, task: task || own.task };
}

/** The orders to give a successor. It has no cliff to take back, so of an undo only the hold is left. */
export function ordersHandedOn({ hold, cut }: Orders): Order[] {
  return [...hold ? ["hold" as const] : [], ...cut ? ["cut" as const] : []];
}
