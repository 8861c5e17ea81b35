import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { statOf } from "../../base/system/paths.ts";
import { priceNote } from "../models/prices.ts";
import { added, type Mode, pricedRequests, type Tally } from "../tally/tally.ts";
import { type Database, isLocked, openStore } from "./database.ts";

// ["usage", day, mode, model] → Tally

/** One day's use of one model. */
export interface LedgerRow {
  day: string;
  mode: Mode;
  model: string;
  tally: Tally;
}

const KEPT_FOR_MS = 400 * 24 * 60 * 60 * 1000;
const BATCH_MS = 100;
const READ_MS = 10_000;

/** A client can name any model, so past this many they share one row. */
export const MOST_MODELS = 64;
export const OTHER_MODELS = "(other models)";

/** The sum of the rows in one mode. */
export function totalOf(rows: readonly LedgerRow[], mode: Mode): Tally {
  return added(...rows.filter((row) => row.mode === mode).map(({ tally }) => tally));
}

/** The sums of the rows in one mode, for each day or model in the order of its first row. */
export function totalsBy(
  by: "day" | "model",
  rows: readonly LedgerRow[],
  mode: Mode,
): [name: string, tally: Tally][] {
  const groups = Map.groupBy(rows.filter((row) => row.mode === mode), (row) => row[by]);
  return [...groups].map(([name, group]) => [name, totalOf(group, mode)]);
}

/** Adds to the rows in the background, each in one transaction, so that processes can share them. */
export class Ledger {
  #unwritten = new Map<string, LedgerRow>();

  constructor(private readonly database: Database) {}

  add(row: LedgerRow): void {
    this.#holdBack(row);
    this.database.writeSoon(this.#write, BATCH_MS);
  }

  #holdBack(row: LedgerRow): void {
    const name = [row.day, row.mode, row.model].join();
    this.#unwritten.set(name, {
      ...row,
      tally: added(this.#unwritten.get(name)?.tally, row.tally),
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
    : await Array.fromAsync(kv.list({ prefix }, { limit: MOST_MODELS }));
  if (others.length === MOST_MODELS) old = await kv.get<Tally>([...prefix, OTHER_MODELS]);
  const sum = added(old.value ? await upToDate(old.value, mode, model) : {}, tally);
  return (await kv.atomic().check(old).set(old.key, sum, { expireIn: KEPT_FOR_MS }).commit()).ok;
}

/** A stored tally, with what earlier releases did not count worked out from what they did. */
async function upToDate(stored: Partial<Tally>, mode: Mode, model: string): Promise<Tally> {
  const tally = added(stored);
  if (stored.notSent !== undefined) return tally;
  const { input, otherInput } = tally;
  return {
    ...tally,
    notSent: mode === "live" ? otherInput - input : input - otherInput,
    borrowed: await priceNote(model) ? pricedRequests(tally) : 0,
  };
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
  return await Promise.all(entries.map(async ({ key, value }) => {
    const [, day, mode, model] = key as [string, string, Mode, string];
    return { day, mode, model, tally: await upToDate(value, mode, model) };
  }));
}
