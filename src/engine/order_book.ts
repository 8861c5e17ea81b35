import { LRUCache } from "lru-cache";
import type { OrderStore } from "../store/orders.ts";
import type { Anchor, Orders } from "./orders.ts";

export interface StoredOrders {
  orders: Orders;
  anchor: Anchor;
}

const MOST_CONVERSATIONS = 16_384;
const NO_ORDERS: StoredOrders = { orders: {}, anchor: { depth: 0, hash: "" } };

/**
 * Orders by conversation. They are apart from its states, of which each request makes a new one, so
 * that neither an answer under way nor a rewind can lose them.
 */
export class OrderBook {
  #known = new LRUCache<string, StoredOrders>({ max: MOST_CONVERSATIONS });

  constructor(private readonly store?: OrderStore<StoredOrders>) {}

  /** Reads what another process, or an earlier one, has stored. */
  async refresh(id: string): Promise<void> {
    const before = this.#known.get(id);
    const stored = await this.store?.of(id);
    if (this.#known.get(id) === before) this.#known.set(id, stored ?? before ?? NO_ORDERS);
  }

  has(id: string): boolean {
    return this.#known.has(id);
  }

  /** The orders under an id, if they were given to the conversation that has these hashes. */
  of(id: string, hashAt: (depth: number) => string): Orders {
    const { orders, anchor } = this.#known.get(id) ?? NO_ORDERS;
    return hashAt(anchor.depth) === anchor.hash ? orders : {};
  }

  /** They hold at once, and are durable once this resolves. */
  async set(id: string, stored: StoredOrders): Promise<void> {
    this.#known.set(id, stored);
    await this.store?.save(id, stored);
  }
}
