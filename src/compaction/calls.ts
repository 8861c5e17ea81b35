import type { Entry, KnownCall, Original } from "./entry.ts";
import type { Author } from "./message.ts";

/** Something in an earlier message, and how many messages back that stands from the next one. */
export interface Earlier<T> {
  distance: number;
  found: T;
}

/**
 * Finds what a new message refers back to: a result's call, or a pointer's original. Both are
 * nearly always close by, so older entries are indexed only on a miss, and none twice.
 */
export class CallIndex {
  #calls = new Map<string, { at: number; found: KnownCall }>();
  #originals = new Map<string, { at: number; found: Original }>();
  /** Entries from `#from` up to `#to` are indexed. */
  #from: number;
  #to: number;
  #headLength = 0;

  /** `entries` may grow, but must not shrink. */
  constructor(private readonly entries: readonly Entry[]) {
    this.#from = this.#to = entries.length;
  }

  /** Who wrote the message before the new one. */
  get lastAuthor(): Author | undefined {
    return this.entries.at(-1)?.author;
  }

  /** The nearest call with this id: some servers number their calls afresh in every step. */
  call(id: string): Earlier<KnownCall> | undefined {
    return this.#nearest(this.#calls, id);
  }

  /** The latest text on a topic, unless that is in the head, where no cliff can fold it. */
  original(topic: string): Earlier<Original> | undefined {
    const latest = this.#nearest(this.#originals, topic);
    const { entries } = this;
    while (this.#headLength < entries.length && entries[this.#headLength]?.author !== "model") {
      this.#headLength++;
    }
    return latest && entries.length - latest.distance >= this.#headLength ? latest : undefined;
  }

  #nearest<T>(index: Map<string, { at: number; found: T }>, key: string): Earlier<T> | undefined {
    while (this.#to < this.entries.length) this.#add(this.#to++);
    while (!index.has(key) && this.#from > 0) this.#add(--this.#from);
    const hit = index.get(key);
    return hit && { distance: this.entries.length - hit.at, found: hit.found };
  }

  #add(at: number): void {
    const keepNewest = <T>(index: Map<string, { at: number; found: T }>, key: string, found: T) => {
      if (at >= (index.get(key)?.at ?? 0)) index.set(key, { at, found });
    };
    const { calls = [], originals = [] } = this.entries[at] ?? {};
    for (const call of calls) keepNewest(this.#calls, call.id, call);
    for (const original of originals) keepNewest(this.#originals, original.topic, original);
  }
}
