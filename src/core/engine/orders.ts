// What the user has asked of a conversation. An order stands until a request has carried it out.

import { LRUCache } from "lru-cache";
import { UserError } from "../../base/system/errors.ts";
import type { Decision } from "../compaction/cut.ts";
import type { OrderStore } from "../store/orders.ts";

export type Order = "cut" | "hold" | "release" | "undo" | "undo all";

const MOST_UNDONE = 256;
const MOST_CONVERSATIONS = 16_384;

export interface Orders {
  /** Undefined until the user has said. */
  hold?: boolean;
  /** The next request is to be a cliff. */
  cut?: boolean;
  /** How many cliffs the next request is to take back. */
  undo?: number;
  /** The cliffs that were taken back. They stay so, also for a rewind to a request that had one. */
  undone?: readonly string[];
}

/** What giving an order takes of a conversation's latest request. It holds no text. */
export interface Steerable {
  id: string;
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
      return { ...orders, cut: true, undo: undefined, undone: pendingLeftOut(orders) };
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
  const taken = cliffsOf(latest.decision).slice(pending, undo);
  return { hold: true, undo, undone: [...orders.undone ?? [], ...taken].slice(-MOST_UNDONE) };
}

/** How many of a decision's latest cliffs have been taken back. */
export function undoneIn(decision: Decision, undone: readonly string[] = []): number {
  const cliffs = cliffsOf(decision);
  const standing = cliffs.findIndex((cliff) => !undone.includes(cliff));
  return standing < 0 ? cliffs.length : standing;
}

/** An order to cut withdraws an undo that no request has carried out. */
function pendingLeftOut({ undone = [], undo = 0 }: Orders): readonly string[] {
  return undone.slice(0, undone.length - undo);
}

/** What tells each of a decision's cliffs from any other of its conversation, newest first. */
function cliffsOf({ cut, cliff, earlier = [] }: Decision): string[] {
  if (!cut) return [];
  return [...earlier, { cut, cliff }].map((it) => `${it.cut.tailStart} ${it.cliff?.time}`)
    .reverse();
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

/**
 * Orders by conversation. They are apart from its states, of which each request makes a new one, so
 * that neither an answer under way nor a rewind can lose them.
 */
export class OrderBook {
  #known = new LRUCache<string, Orders>({ max: MOST_CONVERSATIONS });

  constructor(private readonly store?: OrderStore<Orders>) {}

  /** Reads what another process, or an earlier one, has stored. */
  async refresh(id: string): Promise<void> {
    const before = this.#known.get(id);
    const stored = await this.store?.of(id);
    if (this.#known.get(id) === before) this.#known.set(id, stored ?? before ?? {});
  }

  has(id: string): boolean {
    return this.#known.has(id);
  }

  of(id: string): Orders {
    return this.#known.get(id) ?? {};
  }

  /** They hold at once, and are durable once this resolves. */
  async set(id: string, orders: Orders): Promise<void> {
    this.#known.set(id, orders);
    await this.store?.save(id, orders);
  }

  /** Gives any orders under one id to another. */
  async move(from: string, to: string): Promise<void> {
    await this.refresh(from);
    const orders = this.of(from);
    if (Object.keys(orders).length === 0) return;
    await Promise.all([this.set(to, { ...this.of(to), ...orders }), this.set(from, {})]);
  }
}
