import type { Earlier, EarlierMessages, KnownCall, Original } from "./entry.ts";
import type { History } from "./history.ts";
import type { Author } from "./message.ts";

/**
 * Finds what a new message refers back to: a result's call, or a pointer's original. Both are
 * nearly always close by, so older entries are indexed only on a miss, and none twice.
 */
export class Lookback implements EarlierMessages {
  #calls = new Map<string, { at: number; found: KnownCall[] }>();
  /** How many results each id of each message has had, by `answerKey`. */
  #answered = new Map<string, number>();
  #originals = new Map<string, { at: number; found: Original }>();
  /** Entries from `#from` up to `#to` are indexed. */
  #from: number;
  #to: number;

  /** `history` may grow, but must not shrink. Nothing in its head is a call, or can be folded. */
  constructor(private readonly history: History) {
    this.#from = this.#to = history.length;
  }

  /** The model has not spoken yet. */
  get isInHead(): boolean {
    return this.history.length === 0;
  }

  /** Who wrote the message before the new one. */
  get lastAuthor(): Author | undefined {
    return this.history.entryAt(this.history.length - 1)?.author;
  }

  /**
   * The nearest call with this id: some servers number their calls afresh in every step. Others
   * give parallel calls one id, and then each result answers the next of them, or else the last.
   * `skipped` counts the results with this id that come earlier in the new message.
   */
  call(id: string, skipped = 0): Earlier<KnownCall> | undefined {
    const nearest = this.#nearest(this.#calls, id);
    if (!nearest) return undefined;
    const { distance, found: alike } = nearest;
    const answered = this.#answered.get(answerKey(this.history.length - distance, id)) ?? 0;
    const found = alike[Math.min(answered + skipped, alike.length - 1)];
    return found && { distance, found };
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
    const { calls = [], answers = [], originals = [] } = this.history.entries[at] ?? {};
    for (const [id, alike] of Map.groupBy(calls, ({ id }) => id)) {
      keepNewest(this.#calls, id, alike);
    }
    for (const { id, distance } of answers) {
      const key = answerKey(at - distance, id);
      this.#answered.set(key, (this.#answered.get(key) ?? 0) + 1);
    }
    for (const original of originals) keepNewest(this.#originals, original.topic, original);
  }
}

function answerKey(callAt: number, id: string): string {
  return `${callAt} ${id}`;
}
