// What the user has asked of a conversation. An order stands until a request has carried it out.

import type { Decision } from "../compaction/cut.ts";
import { UserError } from "../system/errors.ts";

export type Order = "cut" | "hold" | "release" | "undo" | "undo all";

export interface Orders {
  /** Undefined until the user has said. */
  hold?: boolean;
  /** The next request is to be a cliff. */
  cut?: boolean;
  /** How many cliffs the next request is to take back. */
  undo?: number;
}

/** Tells a conversation from a later one with the same id: the hash of its first messages. */
export interface Anchor {
  depth: number;
  hash: string;
}

/** What giving an order takes of a conversation's latest request. It holds no text. */
export interface Steerable {
  id: string;
  anchor: Anchor;
  headHash: string;
  decision: Decision;
  /** Estimated tokens of the request as it came and as it was sent, and real ones for each of those. */
  wholeTokens: number;
  sentTokens: number;
  scale: number;
  /** The most real tokens that the model is known to take. */
  window: number | undefined;
}

/** What the next request will be, once it has taken cliffs back. Sizes are real tokens. */
export interface Undoing {
  cliffs: number;
  tokens: number;
  /** How much larger than the last request that is. */
  addedTokens: number;
}

/** The orders with one more. Throws a `UserError` that says why, if it cannot be carried out. */
export function withOrder(orders: Orders, order: Order, latest?: Steerable): Orders {
  switch (order) {
    case "cut":
      return { ...orders, cut: true, undo: undefined };
    case "hold":
    case "release":
      return { ...orders, hold: order === "hold" };
  }
  const pending = orders.undo ?? 0;
  if (!latest || pending >= cliffsIn(latest.decision)) {
    throw new UserError("there is no cliff to take back");
  }
  const undo = order === "undo" ? pending + 1 : cliffsIn(latest.decision);
  const { tokens } = undoing(latest, undo);
  if (latest.window !== undefined && tokens > latest.window) {
    const [size, window] = [tokens, latest.window].map((it) => it.toLocaleString("en-US"));
    throw new UserError(
      `that history has about ${size} tokens, and the model takes only ${window}`,
    );
  }
  return { hold: true, undo };
}

export function undoing(latest: Steerable, cliffs: number): Undoing {
  const { decision, wholeTokens, sentTokens, scale } = latest;
  const size = wholeTokens - (decision.earlier?.at(-cliffs)?.removedTokens ?? 0);
  const real = (tokens: number) => Math.round(tokens * scale);
  return { cliffs, tokens: real(size), addedTokens: real(size - sentTokens) };
}

/** Only the latest cuts are remembered. Before those stands the whole history. */
function cliffsIn({ cut, earlier = [], remedies }: Decision): number {
  return cut && !remedies.original ? earlier.length + 1 : 0;
}
