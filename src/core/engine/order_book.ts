import { LRUCache } from "lru-cache";
import type { OrderStore } from "../store/orders.ts";
import type { Orders } from "./orders.ts";

const MOST_CONVERSATIONS = 16_384;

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
