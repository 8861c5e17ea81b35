import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { statOf } from "../../base/system/paths.ts";
import { added, type Mode, type Tally } from "../tally/tally.ts";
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

/** The local day of a moment, as YYYY-MM-DD. */
export function dayOf(time: Date): string {
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** The first of the last `days` local days, today included. */
export function firstOfLast(days: number): string {
  const date = new Date();
  date.setDate(date.getDate() - (days - 1));
  return dayOf(new Date(Math.max(0, date.getTime() || 0)));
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
  const sum = added(upToDate(old.value ?? {}, mode), tally);
  return (await kv.atomic().check(old).set(old.key, sum, { expireIn: KEPT_FOR_MS }).commit()).ok;
}

/** Earlier releases did not store the tokens not sent, but did store both inputs. */
function upToDate(stored: Partial<Tally>, mode: Mode): Tally {
  const { input, otherInput } = added(stored);
  const notSent = mode === "live" ? otherInput - input : input - otherInput;
  return added({ notSent, ...stored });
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
  return entries.map(({ key, value }) => {
    const [, day, mode, model] = key as [string, string, Mode, string];
    return { day, mode, model, tally: upToDate(value, mode) };
  });
}
