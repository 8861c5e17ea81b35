import type { Database } from "./database.ts";

// ["orders", conversation] → what the user has asked of it

const KEPT_FOR_MS = 90 * 24 * 60 * 60 * 1000;

/** One record for each conversation that has been given an order. */
export class OrderStore<Orders> {
  constructor(private readonly database: Database) {}

  async of(conversation: string): Promise<Orders | undefined> {
    const stored = await this.database.read((kv) => kv.get<Orders>(["orders", conversation]));
    return stored?.value ?? undefined;
  }

  /** Resolves once that is durable, or overdue. */
  save(conversation: string, orders: Orders): Promise<void> {
    return this.database.write((kv) =>
      kv.set(["orders", conversation], orders, { expireIn: KEPT_FOR_MS })
    );
  }
}
