// What every view says about requests that pass through.

import type { PassthroughReason } from "../engine/conversation.ts";

/** Both are clauses, short enough for a status line. */
export interface Explanation {
  why: string;
  cure: string;
}

const EXPLANATIONS: Record<PassthroughReason, Explanation> = {
  unreadable: {
    why: "the body could not be read",
    cure: "check that the client speaks the API that it posts to, or upgrade cliff",
  },
  too_complex: {
    why: "the body has more parts than cliff reads",
    cure: "use the agent's own compaction, or start a new conversation",
  },
  unknown_encoding: {
    why: "the body's encoding is unknown",
    cure: "turn off the client's compression of requests",
  },
  server_history: {
    why: "the provider holds the history",
    cure: "set the client to send its whole history with each request",
  },
  internal_error: {
    why: "cliff failed",
    cure: "restart cliff, and report the error in its log",
  },
  rewrite_refused: {
    why: "the provider refused cliff's rewrite but accepted the original",
    cure: "run `cliff cut` to try again, or use the agent's own compaction",
  },
};

/** A proxy of another version may give a reason that this one does not know. */
export function explain(reason: string): Explanation {
  return Object.hasOwn(EXPLANATIONS, reason)
    ? EXPLANATIONS[reason as PassthroughReason]
    : { why: reason, cure: "see the proxy's log" };
}

/** Such as "not being compacted, because cliff failed; restart cliff, and report…". */
export function notBeingCompacted(reason: string): string {
  const { why, cure } = explain(reason);
  return `not being compacted, because ${why}; ${cure}`;
}

/** Such as "conversation 3f9a1c (Codex)". */
export function conversationCalled({ id, agent }: { id: string; agent: string }): string {
  return `conversation ${id.slice(0, 6)}${agent && ` (${agent})`}`;
}
