import type { Outcome } from "../engine/conversation.ts";
import { pricesOf } from "../models/prices.ts";
import type { Database } from "../store/database.ts";
import { added, dayOf, Ledger, type Tally } from "../store/ledger.ts";

const BATCH_MS = 100;
/** Providers do not cache less than about this. */
const LEAST_REPEATED_TOKENS = 2048;

/** Prices outcomes and adds them to the ledger, in batches and after each answer has ended. */
export class Accounts {
  /** All that this proxy has added to the ledger. */
  total: Tally = added();
  #ledger: Ledger;
  #waiting: Outcome[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #pricing: Promise<void> = Promise.resolve();

  constructor(database: Database) {
    this.#ledger = new Ledger(database);
  }

  record(outcome: Outcome): void {
    this.#waiting.push(outcome);
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** Hands the ledger all that has been recorded. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const batch = this.#waiting.splice(0);
    const enter = () => this.#enter(batch);
    return this.#pricing = this.#pricing.then(enter, enter);
  }

  async #enter(batch: readonly Outcome[]): Promise<void> {
    for (const outcome of batch) {
      const { time, mode, model } = outcome;
      const tally = added(await tallyOf(outcome));
      this.total = added(this.total, tally);
      this.#ledger.add({ day: dayOf(new Date(time)), mode, model, tally });
    }
  }
}

async function tallyOf(outcome: Outcome): Promise<Partial<Tally>> {
  const { usage, otherUsage = usage, repeated = 0 } = outcome;
  const counts = {
    requests: 1,
    cliffs: Number(outcome.cliff),
    recoveries: outcome.recoveries.length,
  };
  if (!usage || !otherUsage) return { ...counts, unreported: 1 };
  const price = await pricesOf(outcome.model, new Date(outcome.time));
  const [cost, otherCost] = [usage, otherUsage].map((it) => {
    const { input = 0, output = 0 } = price?.(it) ?? {};
    return input + output;
  });
  return {
    ...counts,
    ...usage,
    cost,
    otherCost,
    otherInput: Math.round(otherUsage.input),
    unpriced: Number(!price),
    ...(repeated >= LEAST_REPEATED_TOKENS &&
      { steady: 1, repeated, repeatedRead: usage.cacheRead }),
  };
}
