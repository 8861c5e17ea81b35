import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LATE, within } from "../system/deadline.ts";
import { causeOf } from "../system/errors.ts";
import type { Log } from "../system/log.ts";
import { makePrivateFolder } from "../system/paths.ts";
import { requireIntact } from "./integrity.ts";

/** The path of a store that lives only as long as its process. */
export const IN_MEMORY = ":memory:";

/** The layout of keys and values. A store that states a higher one is left alone. */
const FORMAT = 1;
const DEADLINE_MS = 250;
const REOPEN_AFTER_MS = 5000;
/** Operations that may queue behind another process's lock before more are dropped. */
const MOST_OVERDUE = 256;

/** Deno KV, made unable to fail a request or to hold one up for more than 250 ms. It opens on first use. */
export class Database {
  /** Why the store cannot be used at present. */
  problem: string | undefined;
  #kv: Promise<Deno.Kv> | undefined;
  #reopenAt = Infinity;
  #overdue = 0;
  #closed = false;
  #pending = new Set<Promise<unknown>>();

  constructor(readonly path: string, private readonly log: Log) {}

  /** The result of `operation`, or undefined if the store is broken or slow. */
  async attempt<T>(operation: (kv: Deno.Kv) => Promise<T>): Promise<T | undefined> {
    if (this.#overdue >= MOST_OVERDUE) return undefined;
    if (!this.#kv || Date.now() > this.#reopenAt) this.#kv = this.#open();
    const work = this.#kv.then((kv) => this.#onceUnlocked(() => operation(kv)))
      .catch((error) => this.#report(causeOf(error)));
    this.#pending.add(work);
    work.then(() => this.#pending.delete(work));
    // While one operation waits for a lock the next would too, so nobody waits for it.
    const result = this.#overdue > 0 ? LATE : await within(DEADLINE_MS, work);
    if (result !== LATE) return result;
    const problem = `no answer within ${DEADLINE_MS} ms (locked by another process?)`;
    this.#report(problem);
    this.#overdue++;
    work.then(() => {
      if (--this.#overdue === 0 && this.problem === problem) this.problem = undefined;
    });
  }

  /** Like `attempt`, for a write: one that succeeds shows that the store has recovered. */
  async write(operation: (kv: Deno.Kv) => Promise<unknown>): Promise<void> {
    await this.attempt(async (kv) => {
      await operation(kv);
      this.problem = undefined;
    });
  }

  /** Gives unfinished writes a moment, then closes the file. */
  async close(): Promise<void> {
    const settled = Promise.all(this.#pending).then(() => this.#kv).catch(() => undefined);
    const kv = await within(4 * DEADLINE_MS, settled);
    this.#closed = true;
    if (kv !== LATE) kv?.close();
  }

  #open(): Promise<Deno.Kv> {
    this.#reopenAt = Infinity;
    const opening = this.#onceUnlocked(() => openStore(this.path));
    opening.then(() => this.problem = undefined, (error) => {
      this.#reopenAt = Date.now() + REOPEN_AFTER_MS;
      this.#report(causeOf(error));
    });
    return opening;
  }

  /** A transaction that reads before it writes does not wait for another process's lock: it fails. */
  async #onceUnlocked<T>(operation: () => Promise<T>): Promise<T> {
    for (let pause = 1;; pause = Math.min(2 * pause, DEADLINE_MS)) {
      try {
        return await operation();
      } catch (error) {
        if (this.#closed || !causeOf(error).includes("database is locked")) throw error;
        await sleep(pause * Math.random());
      }
    }
  }

  #report(problem: string): undefined {
    if (problem !== this.problem) this.log.warn(`store unusable: ${problem}`);
    this.problem = problem;
  }
}

/** Opens the store at `path` unless it is damaged, creating it for this user alone if need be. */
export async function openStore(path: string): Promise<Deno.Kv> {
  if (path !== IN_MEMORY) {
    // An absolute path also keeps Deno from taking a URL for a remote database.
    path = resolve(path);
    makePrivateFolder(dirname(path));
    // SQLite gives its journal files the mode of this one.
    Deno.openSync(path, { append: true, create: true, mode: 0o600 }).close();
    await requireIntact(path);
  }
  const kv = await Deno.openKv(path);
  try {
    const { value: format } = await kv.get(["format"]);
    if (format === null) await kv.set(["format"], FORMAT);
    else if (format !== FORMAT) throw new Error(`its format, ${format}, is from a newer cliff`);
    return kv;
  } catch (error) {
    kv.close();
    throw error;
  }
}
