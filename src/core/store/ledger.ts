import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { statOf } from "../../base/system/paths.ts";
import type { Reason } from "../compaction/cut.ts";
import { type Database, isLocked, openStore } from "./database.ts";

// ["usage", day, mode, model] → Tally

/** Sums over requests. Tokens are as the provider reported them, and costs in dollars. */
export type Tally = ReturnType<typeof emptyTally>;

function emptyTally() {
  return {
    requests: 0,
    cliffs: 0,
    /** Cliffs by reason. Rows from before reasons were kept have none, so these can sum to less. */
    sizeCliffs: 0,
    coldCliffs: 0,
    paidCliffs: 0,
    overflowCliffs: 0,
    askedCliffs: 0,
    recoveries: 0,
    /** Requests with no reported usage. */
    unreported: 0,
    /** Requests with usage, but to a model with no known price. */
    unpriced: 0,
    input: 0,
    cacheRead: 0,
    cacheWrite: 0,
    output: 0,
    cost: 0,
    /** Estimated: without cliff, or for shadow mode with it. */
    otherCost: 0,
    otherInput: 0,
    /** Reads of something that a cliff had dropped, and their tokens. */
    rereads: 0,
    rereadTokens: 0,
    /** Estimated: the part of `otherCost` that is there only because of re-reads. */
    rereadCost: 0,
    /** Calls of the recall tool. */
    recalls: 0,
    /** The unpriced requests' prompts at the usual cache prices, in tokens of plain input. */
    plainTokens: 0,
    /** Its estimated counterpart, as for `otherCost` but with re-reads already taken off. */
    otherPlainTokens: 0,
    /** Requests between cliffs: how many, the tokens that they repeated, and those read from cache. */
    steady: 0,
    repeated: 0,
    repeatedRead: 0,
  };
}

/** The field of a tally that counts the cliffs with each reason. */
export const CLIFF_COUNTS = {
  "size": "sizeCliffs",
  "cold cache": "coldCliffs",
  "paid": "paidCliffs",
  "overflow": "overflowCliffs",
  "asked": "askedCliffs",
} as const satisfies Record<Reason, keyof Tally>;

/** One day's use of one model. */
export interface LedgerRow {
  day: string;
  mode: "live" | "shadow";
  model: string;
  tally: Tally;
}

const KEPT_FOR_MS = 400 * 24 * 60 * 60 * 1000;
const MOST_MODELS_A_DAY = 64;
const OTHER_MODELS = "(other models)";
const READ_MS = 10_000;

/** What cliff saved, or in shadow mode would have, before re-reads. Negative is a loss. */
export function savingBeforeRereads({ cost, otherCost }: Tally, mode: LedgerRow["mode"]): number {
  return mode === "live" ? otherCost - cost : cost - otherCost;
}

/** The same, less what re-reads cost. */
export function savingOf(tally: Tally, mode: LedgerRow["mode"]): number {
  return savingBeforeRereads(tally, mode) - tally.rereadCost;
}

/** The sum of some tallies. */
export function added(...tallies: Partial<Tally>[]): Tally {
  const total = emptyTally();
  for (const key of Object.keys(total) as (keyof Tally)[]) {
    for (const tally of tallies) total[key] += tally[key] ?? 0;
  }
  return total;
}

/** The local day of a moment, as YYYY-MM-DD. */
export function dayOf(time: Date): string {
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** Adds to the rows in the background, each in one transaction, so that processes can share them. */
export class Ledger {
  #unwritten = new Map<string, LedgerRow>();

  constructor(private readonly database: Database) {}

  add(row: LedgerRow): void {
    this.#holdBack(row);
    this.database.writeSoon(this.#write, 0);
  }

  #holdBack(row: LedgerRow): void {
    const name = [row.day, row.mode, row.model].join();
    this.#unwritten.set(name, {
      ...row,
      tally: added(this.#unwritten.get(name)?.tally ?? {}, row.tally),
    });
  }

  #write = async (kv: Deno.Kv): Promise<void> => {
    for (const name of [...this.#unwritten.keys()]) {
      const row = this.#unwritten.get(name);
      if (!row || !this.#unwritten.delete(name)) continue;
      try {
        while (!await addToRow(kv, row));
      } catch (error) {
        if (isLocked(error)) this.#holdBack(row);
        throw error;
      }
    }
  };
}

async function addToRow(kv: Deno.Kv, { day, mode, model, tally }: LedgerRow): Promise<boolean> {
  const prefix = ["usage", day, mode];
  let old = await kv.get<Tally>([...prefix, model]);
  const others = old.value
    ? []
    : await Array.fromAsync(kv.list({ prefix }, { limit: MOST_MODELS_A_DAY }));
  if (others.length === MOST_MODELS_A_DAY) old = await kv.get<Tally>([...prefix, OTHER_MODELS]);
  const sum = added(old.value ?? {}, tally);
  return (await kv.atomic().check(old).set(old.key, sum, { expireIn: KEPT_FOR_MS }).commit()).ok;
}

/** The rows from day `since` on, oldest first. A store that does not exist has none. */
export async function readLedger(path: string, since: string): Promise<LedgerRow[]> {
  if (!statOf(path)) return [];
  const read = async () => {
    using kv = await openStore(path, { isForWriting: false });
    return await Array.fromAsync(kv.list<Tally>({ prefix: ["usage"], start: ["usage", since] }));
  };
  const unusable = (cause: string) => new UserError(`store unusable: ${cause} (${path})`);
  const entries = await within(READ_MS, read()).catch((error) =>
    Promise.reject(unusable(causeOf(error)))
  );
  if (entries === TIMED_OUT) throw unusable("another process holds its lock");
  return entries.map((
    { key: [, day, mode, model], value },
  ) => ({ day, mode, model, tally: added(value) } as LedgerRow));
}
