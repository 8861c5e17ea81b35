import type { Entry } from "./entry.ts";
import type { Excerpt } from "./excerpt.ts";

/** An excerpt and the position of its message. */
export interface Placed {
  at: number;
  excerpt: Excerpt;
}

/**
 * A conversation, indexed for the rule. Positions count from the end of the head, because clients
 * add and remove system messages there. Every index is in order of position.
 */
export class History {
  /** Everything before the model's first output. */
  readonly head: Entry[] = [];
  /** Everything from there on. */
  readonly entries: Entry[] = [];
  /** Where each run of model output starts, and so where a request once ended. */
  readonly replyStarts: number[] = [];
  /** Where a cut may fall: the reply starts, less those that would split a step. */
  readonly turnStarts: number[] = [];
  readonly instructions: Placed[] = [];
  readonly plans: Placed[] = [];
  /** Results that stand in a later reply than their call. */
  readonly lateResults: { call: number; result: number }[] = [];
  /** Lasting state being set, or ending. A call that is still running is such state. */
  readonly stateChanges: { at: number; kind: string; lasts: boolean }[] = [];
  #headTokens: number;
  #tokensBefore = [0];
  #running = new Set<string>();

  /** `fixedTokens` is the request without its messages: the system prompt, tools and options. */
  constructor(fixedTokens: number, entries: Iterable<Entry> = []) {
    this.#headTokens = fixedTokens;
    for (const entry of entries) this.append(entry);
  }

  /** The number of messages after the head. */
  get length(): number {
    return this.entries.length;
  }

  /** Estimated tokens of the system prompt, the tools and the head. */
  get headTokens(): number {
    return this.#headTokens;
  }

  /** Estimated tokens of the messages from `start` up to `end`. */
  tokens(start: number, end: number): number {
    return (this.#tokensBefore[end] ?? 0) - (this.#tokensBefore[start] ?? 0);
  }

  append(entry: Entry): void {
    const at = this.length;
    if (at === 0 && entry.author !== "model") {
      this.head.push(entry);
      this.#headTokens += entry.tokens;
      return;
    }
    if (entry.author === "model" && this.entries[at - 1]?.author !== "model") {
      this.replyStarts.push(at);
      this.turnStarts.push(at);
    }
    this.entries.push(entry);
    this.#tokensBefore.push(this.tokens(0, at) + entry.tokens);
    for (const excerpt of entry.excerpts) {
      if (excerpt.kind === "human") this.instructions.push({ at, excerpt });
      if (excerpt.plan !== undefined) this.plans.push({ at, excerpt });
    }
    for (const kind of entry.lasting) this.stateChanges.push({ at, kind, lasts: true });
    for (const answer of entry.answers) this.#link(at, answer);
  }

  #link(at: number, { id, distance, running }: Entry["answers"][number]): void {
    if (running) this.#running.add(id);
    if (running || (this.#running.size > 0 && this.#running.delete(id))) {
      this.stateChanges.push({ at, kind: `call ${id}`, lasts: running });
    }
    const call = at - distance;
    const replyStart = this.replyStarts.at(-1) ?? 0;
    if (call >= replyStart || call < 0) return;
    this.lateResults.push({ call, result: at });
    // A step that spills into the next reply is one turn. A call from further back is pinned
    // instead, or one background job would hold off every cliff.
    const spills = call >= (this.replyStarts.at(-2) ?? 0);
    if (spills && this.turnStarts.at(-1) === replyStart) this.turnStarts.pop();
  }
}

/** How many of the ascending positions are below `bound`. */
export function countBelow(positions: readonly number[], bound: number): number {
  let low = 0;
  let high = positions.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((positions[middle] ?? bound) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}
