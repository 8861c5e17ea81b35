import type { Usage } from "../dialects/dialect.ts";
import { pricesOf } from "../models/prices.ts";
import type { Database } from "../store/database.ts";
import { added, addToLedger, type LedgerRow, type Tally } from "../store/ledger.ts";
import { dayOf } from "../system/day.ts";
import type { SendEvent } from "./events.ts";

const BATCH_MS = 100;
/** Providers do not cache less than about this. */
const LEAST_REPEATED_TOKENS = 2048;

/** A request that has ended. */
export interface Outcome {
  event: SendEvent;
  usage: Usage | undefined;
  recovered: boolean;
}

/** Keeps the ledger, in batches and after each answer has ended. */
export class Accounts {
  /** All that this proxy has written to the ledger. */
  total: Tally = added();
  #waiting: Outcome[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #writing: Promise<void> = Promise.resolve();

  constructor(private readonly database: Database, private readonly shadow: boolean) {}

  record(outcome: Outcome): void {
    this.#waiting.push(outcome);
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** Writes all that has been recorded. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const batch = this.#waiting.splice(0);
    const write = () => this.#write(batch);
    return this.#writing = this.#writing.then(write, write);
  }

  async #write(batch: readonly Outcome[]): Promise<void> {
    const rows = new Map<string, LedgerRow>();
    for (const outcome of batch) {
      const { t, model } = outcome.event;
      const day = dayOf(new Date(t * 1000));
      const tally = added(rows.get(day + model)?.tally ?? {}, await tallyOf(outcome, this.shadow));
      rows.set(day + model, { day, mode: this.shadow ? "shadow" : "live", model, tally });
    }
    this.total = added(this.total, ...[...rows.values()].map(({ tally }) => tally));
    for (const row of rows.values()) await addToLedger(this.database, row);
  }
}

async function tallyOf(
  { event, usage, recovered }: Outcome,
  shadow: boolean,
): Promise<Partial<Tally>> {
  const counts = {
    requests: 1,
    cliffs: Number(event.kind === "compact"),
    recoveries: Number(recovered),
  };
  if (!usage) return { ...counts, unreported: 1 };
  const scale = usage.input / ((shadow ? event.est_in : event.est_out) || 1);
  const fresh = event.est_new * scale;
  const other = event.kind === "pass" ? usage : warmUsage(
    usage,
    (shadow ? event.est_out : event.est_in) * scale,
    shadow && event.kind === "compact" ? Infinity : fresh,
  );
  const price = await pricesOf(event.model, new Date(event.t * 1000));
  const [cost, otherCost] = [usage, other].map((it) => price?.(it)).map((it) =>
    it && it.input + it.output
  );
  const repeated = usage.input - fresh;
  const isSteady = (shadow || event.kind !== "compact") && repeated >= LEAST_REPEATED_TOKENS;
  return {
    ...counts,
    ...usage,
    ...{ cost, otherCost, otherInput: Math.round(other.input), unpriced: Number(!price) },
    ...(isSteady && { steady: 1, repeated, repeatedRead: usage.cacheRead }),
  };
}

/** The request that was not sent: `input` tokens, all but the `fresh` ones read from a warm cache. */
function warmUsage(actual: Usage, input: number, fresh: number): Usage {
  const unread = Math.min(input, fresh);
  // It pays for cache writes, and for long-lived ones, if the real request did.
  const cacheWrite = actual.cacheWrite > 0 ? unread : 0;
  const cacheWriteLong = actual.cacheWriteLong > 0 ? unread : 0;
  return { input, cacheRead: input - unread, cacheWrite, cacheWriteLong, output: actual.output };
}
