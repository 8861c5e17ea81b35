import type { Earlier, EarlierMessages, KnownCall, Original } from "./entry.ts";
import type { History } from "./history.ts";
import type { Author } from "./message.ts";

/**
 * Finds what a new message refers back to: a result's call, or a pointer's original. Both are
 * nearly always close by, so older entries are indexed only on a miss, and none twice.
 */
export class Lookback implements EarlierMessages {
  #calls = new Map<string, { at: number; found: KnownCall }>();
  #originals = new Map<string, { at: number; found: Original }>();
  /** Entries from `#from` up to `#to` are indexed. */
  #from: number;
  #to: number;

  /** `history` may grow, but must not shrink. Nothing in its head is a call, or can be folded. */
  constructor(private readonly history: History) {
    this.#from = this.#to = history.length;
  }

  /** Who wrote the message before the new one. */
  get lastAuthor(): Author | undefined {
    return this.history.entryAt(this.history.length - 1)?.author;
  }

  /** The nearest call with this id: some servers number their calls afresh in every step. */
  call(id: string): Earlier<KnownCall> | undefined {
    return this.#nearest(this.#calls, id);
  }

  /** The latest text on a topic. */
  original(topic: string): Earlier<Original> | undefined {
    return this.#nearest(this.#originals, topic);
  }

  #nearest<T>(index: Map<string, { at: number; found: T }>, key: string): Earlier<T> | undefined {
    const { length } = this.history;
    while (this.#to < length) this.#add(this.#to++);
    while (!index.has(key) && this.#from > 0) this.#add(--this.#from);
    const hit = index.get(key);
    return hit && { distance: length - hit.at, found: hit.found };
  }

  #add(at: number): void {
    const keepNewest = <T>(index: Map<string, { at: number; found: T }>, key: string, found: T) => {
      if (at >= (index.get(key)?.at ?? 0)) index.set(key, { at, found });
    };
    const { calls = [], originals = [] } = this.history.entries[at] ?? {};
    for (const call of calls) keepNewest(this.#calls, call.id, call);
    for (const original of originals) keepNewest(this.#originals, original.topic, original);
  }
}
