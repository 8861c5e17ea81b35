import { type Database, deepestIn, type DepthRange } from "./database.ts";

// ["state", family, depth, hash] → a conversation's state after its latest request

/** `family` stands for the settings, the upstream and the head; `hash` covers `depth` messages more. */
export type StateKey = readonly [family: string, depth: number, hash: string];

const KEPT_FOR_MS = 30 * 24 * 60 * 60 * 1000;
/** Deno KV takes 1,000 changes in one transaction. */
const CHANGES_PER_WRITE = 500;
const MOST_WAITING = 16_384;

/** One record for each conversation, written in the background. Only the latest of each is written. */
export class StateStore<State> {
  /** What has yet to be written. No state means that the record is to go. */
  #changes = new Map<string, { key: StateKey; state?: State }>();

  constructor(private readonly database: Database) {}

  /** The deepest state in the range whose hash is the history's own there. */
  deepest(family: string, range: DepthRange): Promise<State | undefined> {
    return this.database.read((kv) => deepestIn<State>(kv, ["state", family], range));
  }

  /** Files a conversation's state in the place of the one that it follows. */
  replace(previous: StateKey, key: StateKey, state: State): void {
    this.#changes.set(previous.join(), { key: previous });
    this.#changes.set(key.join(), { key, state });
    // A store that cannot be written must not fill the memory.
    for (const name of this.#changes.keys().take(Math.max(0, this.#changes.size - MOST_WAITING))) {
      this.#changes.delete(name);
    }
    this.database.writeSoon(this.#write);
  }

  #write = async (kv: Deno.Kv): Promise<void> => {
    const batch = [...this.#changes.entries().take(CHANGES_PER_WRITE)];
    const transaction = kv.atomic();
    for (const [, { key, state }] of batch) {
      if (state === undefined) transaction.delete(["state", ...key]);
      else transaction.set(["state", ...key], state, { expireIn: KEPT_FOR_MS });
    }
    await transaction.commit();
    for (const [name, change] of batch) {
      if (this.#changes.get(name) === change) this.#changes.delete(name);
    }
    if (batch.length === CHANGES_PER_WRITE) this.database.writeSoon(this.#write, 0);
  };
}
