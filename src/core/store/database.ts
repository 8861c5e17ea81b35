import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { causeOf } from "../../base/system/errors.ts";
import type { Log } from "../../base/system/log.ts";
import { makePrivateFolder, statePath } from "../../base/system/paths.ts";
import { requireIntact } from "./integrity.ts";

/** The path of a store that lives only as long as its process. */
export const IN_MEMORY = ":memory:";

/** The layout of keys and values. A store that states a higher one is left alone. */
const FORMAT = 2;
/** The longest that a request waits for the store. */
const DEADLINE_MS = 250;
/** How long a write may be put off, to be joined by later ones. */
const COALESCE_MS = 300;
const CLOSING_MS = 2000;
const REOPEN_AFTER_MS = 5000;
/** Urgent writes that may queue behind another process's lock before the oldest are dropped. */
const MOST_QUEUED = 4096;

type Operation<T = unknown> = (kv: Deno.Kv) => Promise<T>;

/** The store that `--store` names, or the default one. */
export function storePath(chosen: string | undefined): string {
  return chosen ?? statePath("store.db");
}

/**
 * Deno KV, made unable to fail a request or to hold one up for more than 250 ms. It opens on first
 * use. Writes are made one at a time, so that this process never contends with itself.
 */
export class Database {
  /** Why the store cannot be used at present. */
  problem: string | undefined;
  #kv: Promise<Deno.Kv> | undefined;
  #reopenAt = Infinity;
  #closed = false;
  /** Operations that have taken longer than the deadline, and are still going. */
  #overdue = 0;
  #urgent: Operation[] = [];
  #due = new Set<Operation>();
  #putOff = new Map<Operation, ReturnType<typeof setTimeout>>();
  #writing: Promise<void> | undefined;

  constructor(readonly path: string, private readonly log: Log) {}

  /** The result of `operation`, or undefined if the store is broken or slow. */
  async read<T>(operation: Operation<T>): Promise<T | undefined> {
    return await this.#waitFor(this.#run(operation));
  }

  /** Writes ahead of all that was put off. Resolves once that is durable, or overdue. */
  async write(operation: Operation): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#urgent.push((kv) => operation(kv).then(() => resolve()));
    if (this.#urgent.length > MOST_QUEUED) this.#urgent.shift();
    await this.#waitFor(Promise.race([promise, this.#writing ??= this.#writeAll()]));
  }

  /** Runs `operation` within a moment, once however often it is asked for until then. */
  writeSoon(operation: Operation, delayMs = COALESCE_MS): void {
    if (this.#closed || this.#putOff.has(operation) || this.#due.has(operation)) return;
    this.#putOff.set(operation, setTimeout(() => this.#makeDue(operation), delayMs));
  }

  /** Gives unfinished writes a moment, then closes the file. */
  async close(): Promise<void> {
    const finish = async () => {
      while (this.#putOff.size > 0 || this.#writing) {
        for (const operation of this.#putOff.keys()) this.#makeDue(operation);
        await this.#writing;
      }
      return await this.#kv?.catch(() => undefined);
    };
    const kv = await within(CLOSING_MS, finish());
    this.#closed = true;
    this.#putOff.forEach(clearTimeout);
    if (kv !== TIMED_OUT) kv?.close();
  }

  #makeDue(operation: Operation): void {
    clearTimeout(this.#putOff.get(operation));
    this.#putOff.delete(operation);
    this.#due.add(operation);
    this.#writing ??= this.#writeAll();
  }

  async #writeAll(): Promise<void> {
    for (let next; (next = this.#urgent.shift() ?? this.#due.values().next().value);) {
      const write = next;
      this.#due.delete(write);
      // A write that succeeds shows that the store has recovered.
      await this.#run((kv) => write(kv).then(() => this.problem = undefined));
    }
    this.#writing = undefined;
  }

  /** While one operation waits for a lock the next would too, so nobody waits for it. */
  async #waitFor<T>(work: Promise<T>): Promise<T | undefined> {
    const result = this.#overdue > 0 ? TIMED_OUT : await within(DEADLINE_MS, work);
    return result === TIMED_OUT ? undefined : result;
  }

  async #run<T>(operation: Operation<T>): Promise<T | undefined> {
    if (this.#closed) return undefined;
    if (!this.#kv || Date.now() > this.#reopenAt) this.#kv = this.#open();
    const work = this.#kv.then((kv) => this.#onceUnlocked(() => operation(kv)))
      .catch((error) => this.#report(causeOf(error)));
    if (!await isStuck(work)) return await work;
    const problem = `no answer within ${DEADLINE_MS} ms (locked by another process?)`;
    this.#report(problem);
    this.#overdue++;
    const result = await work;
    if (--this.#overdue === 0 && this.problem === problem) this.problem = undefined;
    return result;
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
        if (this.#closed || !isLocked(error)) throw error;
        await sleep(pause * Math.random());
      }
    }
  }

  #report(problem: string): undefined {
    if (problem !== this.problem) this.log.warn(`store unusable: ${problem}`);
    this.problem = problem;
  }
}

/** Whether an operation failed only because another process is writing. It is then run again. */
export function isLocked(error: unknown): boolean {
  return causeOf(error).includes("database is locked");
}

/**
 * Whether `work` outlasts the deadline. That is counted in turns of the event loop as well as in
 * time, because a process that is busy with requests is slow to hear from a store that is fine.
 */
async function isStuck(work: Promise<unknown>): Promise<boolean> {
  const turns = 20;
  for (let turn = 0; turn < turns; turn++) {
    if (await within(DEADLINE_MS / turns, work) !== TIMED_OUT) return false;
  }
  return true;
}

/** The depths at which a record of a history's may be, and that history's hash at each. */
export interface DepthRange {
  from: number;
  to: number;
  hashAt(depth: number): string;
}

/** The deepest of the records `[...prefix, depth, hash]` that is in the range and is the history's. */
export async function deepestIn<T>(
  kv: Deno.Kv,
  prefix: readonly string[],
  { from, to, hashAt }: DepthRange,
): Promise<T | undefined> {
  const selector = { start: [...prefix, from], end: [...prefix, to + 1] };
  for await (const { key, value } of kv.list<T>(selector, { reverse: true })) {
    if (key.at(-1) === hashAt(Number(key.at(-2)))) return value;
  }
}

/** Opens the store at `path` unless it is damaged, creating it for this user alone if need be. */
export async function openStore(path: string, { isForWriting = true } = {}): Promise<Deno.Kv> {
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
    // Format 2 adds conversations' states, and fields to cuts that have defaults. Nothing moves.
    const isEarlier = format === null || format === 1;
    if (!isEarlier && format !== FORMAT) {
      throw new Error(`its format, ${format}, is from a newer cliff`);
    }
    if (isEarlier && isForWriting) await kv.set(["format"], FORMAT);
    return kv;
  } catch (error) {
    kv.close();
    throw error;
  }
}
