import type { Entry, Reference } from "./entry.ts";
import type { Excerpt } from "./excerpt.ts";
import type { FileUse, ListChange, Sourced } from "./message.ts";

/** An excerpt and the position of its message. */
export interface Placed {
  at: number;
  excerpt: Excerpt;
}

/** A use of files, the position of its message, and how many uses came before it. */
export interface PlacedUse {
  at: number;
  order: number;
  use: FileUse & Sourced;
}

/** Lasting state being set, or ending. A call that is still running is such state. */
interface StateChange {
  at: number;
  kind: string;
  lasts: boolean;
}

/**
 * A conversation, indexed for the rule. Positions count from the end of the head, because clients
 * add and remove system messages there. Every index is in order of position.
 */
export class History {
  /** Everything before the model's first output. */
  readonly head: Entry[] = [];
  /** Everything from there on. */
  entries: Entry[] = [];
  /** Where each run of model output starts, and so where a request once ended. */
  replyStarts: number[] = [];
  /** Where a cut may fall: the reply starts, less those that would split a step. */
  turnStarts: number[] = [];
  instructions: Placed[] = [];
  /** What the user attached to those. */
  attachments: Placed[] = [];
  /** What the model said to end a turn. */
  replies: Placed[] = [];
  /** Excerpts with a fate: standing state, reports and unknown notes. */
  notes: Placed[] = [];
  listChanges: { at: number; change: ListChange }[] = [];
  fileUses: PlacedUse[] = [];
  pointers: { at: number; reference: Reference }[] = [];
  /** Results that stand in a later reply than their call. */
  lateResults: { at: number; call: number }[] = [];
  stateChanges: StateChange[] = [];
  #headTokens: number;
  #tokensBefore = [0];
  #inForce = new Set<string>();

  /** `fixedTokens` is the request without its messages: the system prompt, tools and options. */
  constructor(readonly fixedTokens: number, entries: Iterable<Entry> = []) {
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

  /** Estimated tokens of the whole request. */
  get totalTokens(): number {
    return this.#headTokens + this.tokens(0, this.length);
  }

  /** Whether the client has added a question of its own since the model's last output. */
  get endsAside(): boolean {
    return this.entries.slice(this.replyStarts.at(-1)).some(({ isAside }) => isAside);
  }

  /** The entry at a position. The head's positions are negative. */
  entryAt(at: number): Entry | undefined {
    return at < 0 ? this.head[this.head.length + at] : this.entries[at];
  }

  /** Estimated tokens of the messages from `start` up to `end`. */
  tokens(start: number, end: number): number {
    return (this.#tokensBefore[end] ?? 0) - (this.#tokensBefore[start] ?? 0);
  }

  fileUsesAt(at: number): PlacedUse[] {
    return this.fileUses.slice(countBelow(this.fileUses, at), countBelow(this.fileUses, at + 1));
  }

  /** The late results among the messages from `start` up to `end`. */
  lateResultsIn(start: number, end: number): History["lateResults"] {
    const { lateResults } = this;
    return lateResults.slice(countBelow(lateResults, start), countBelow(lateResults, end));
  }

  /**
   * A new history of the first `count` messages, the head included. It copies the indexes, which
   * is many times quicker than visiting every entry again.
   */
  opening(count: number, fixedTokens: number): History {
    const copy = new History(fixedTokens, this.head.slice(0, count));
    const length = Math.max(0, count - this.head.length);
    // Whether a reply starts a turn depends on its results, so the last one is indexed afresh.
    const end = this.replyStarts.findLast((start) => start <= length) ?? 0;
    const isKept = ({ at }: { at: number }) => at < end;
    copy.entries = this.entries.slice(0, end);
    copy.#tokensBefore = this.#tokensBefore.slice(0, end + 1);
    copy.replyStarts = upToLast(this.replyStarts, (start) => start < end);
    copy.turnStarts = upToLast(this.turnStarts, (start) => start < end);
    copy.instructions = upToLast(this.instructions, isKept);
    copy.attachments = upToLast(this.attachments, isKept);
    copy.replies = upToLast(this.replies, isKept);
    copy.notes = upToLast(this.notes, isKept);
    copy.listChanges = upToLast(this.listChanges, isKept);
    copy.fileUses = upToLast(this.fileUses, isKept);
    copy.pointers = upToLast(this.pointers, isKept);
    copy.lateResults = upToLast(this.lateResults, isKept);
    for (const change of upToLast(this.stateChanges, isKept)) copy.#change(change);
    for (const entry of this.entries.slice(end, length)) copy.append(entry);
    return copy;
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
    if (entry.author !== "model") this.#noteReply(at - 1);
    this.entries.push(entry);
    this.#tokensBefore.push(this.tokens(0, at) + entry.tokens);
    for (const excerpt of entry.excerpts) {
      if (excerpt.kind === "human") this.instructions.push({ at, excerpt });
      if (excerpt.attachment) this.attachments.push({ at, excerpt });
      if (excerpt.fate) this.notes.push({ at, excerpt });
    }
    for (const change of entry.listChanges) this.listChanges.push({ at, change });
    for (const use of entry.fileUses) this.fileUses.push({ at, order: this.fileUses.length, use });
    for (const reference of entry.references) this.pointers.push({ at, reference });
    for (const kind of entry.lasting) this.#change({ at, kind, lasts: true });
    for (const answer of entry.answers) this.#link(at, answer);
  }

  /** Where the model's output ends at `last`, its words since its last call ended the turn. */
  #noteReply(last: number): void {
    const endsTheTurn = (entry: Entry | undefined) => entry?.author === "model" && !entry.awaits;
    let first = last + 1;
    while (endsTheTurn(this.entries[first - 1])) first--;
    for (let at = first; at <= last; at++) {
      for (const excerpt of this.entries[at]?.excerpts ?? []) {
        if (excerpt.label === "assistant") this.replies.push({ at, excerpt });
      }
    }
  }

  #change(change: StateChange): void {
    this.stateChanges.push(change);
    if (change.lasts) this.#inForce.add(change.kind);
    else this.#inForce.delete(change.kind);
  }

  #link(at: number, { id, distance, running }: Entry["answers"][number]): void {
    const kind = `call ${id}`;
    if (running || this.#inForce.has(kind)) this.#change({ at, kind, lasts: running });
    const call = at - distance;
    const replyStart = this.replyStarts.at(-1) ?? 0;
    if (call >= replyStart || call < 0) return;
    this.lateResults.push({ at, call });
    // A step that spills into the next reply is one turn. A call from further back is pinned
    // instead, or one background job would hold off every cliff.
    const spills = call >= (this.replyStarts.at(-2) ?? 0);
    if (spills && this.turnStarts.at(-1) === replyStart) this.turnStarts.pop();
  }
}

function upToLast<T>(index: readonly T[], isKept: (item: T) => boolean): T[] {
  return index.slice(0, index.findLastIndex(isKept) + 1);
}

/** How many of the ascending positions are below `bound`. */
export function countBelow(positions: readonly (number | { at: number })[], bound: number): number {
  let low = 0;
  let high = positions.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const position = positions[middle] ?? bound;
    if ((typeof position === "number" ? position : position.at) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}
