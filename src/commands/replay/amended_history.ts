// A recorded history with turns put into it that the recording does not have.

import { sha256 } from "../../base/wire/bytes.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import type { Entry } from "../../core/compaction/entry.ts";
import { History } from "../../core/compaction/history.ts";
import { Lookback } from "../../core/compaction/lookback.ts";
import { type MessageText, textOf } from "./message_text.ts";
import { readAfter, resultsIn, type Script, type ScriptStep, type Source } from "./script.ts";

/** Follows a script's steps, and keeps positions and hashes true around the added turns. */
export class AmendedHistory {
  history: History;
  /** The script as a player must see it: its `sourceOf` knows this history's entries. */
  readonly script: Script;
  /** The recorded messages in it, without the added ones. */
  readonly recorded: MessageText[] = [];
  /** How many messages stand before each of those. */
  #places: number[] = [];
  #sources = new Map<Entry | undefined, Source>();
  #earlier: Lookback;

  constructor(private readonly original: Script) {
    this.history = new History(original.fixedTokens);
    this.#earlier = new Lookback(this.history);
    this.script = {
      ...original,
      sourceOf: (entry) => this.#sources.get(entry) ?? original.sourceOf(entry),
    };
  }

  /** The number of messages, the head included. */
  get count(): number {
    return this.history.head.length + this.history.length;
  }

  /** The position in `history` of a recorded message. The head's are negative. */
  positionOf(recordedAt: number): number {
    return (this.#places[recordedAt] ?? 0) - this.history.head.length;
  }

  /** Goes on to a recorded request, and gives that with its `keep` counted in this history. */
  advance(step: ScriptStep): ScriptStep {
    if (step.keep < this.recorded.length) this.#rewind(step.keep);
    const keep = this.count;
    for (const entry of step.added) this.#addRecorded(entry);
    return { ...step, keep };
  }

  /** Adds a message that was never recorded, at `weight` times its size, and gives its tokens. */
  insert(message: JsonObject, weight: number): number {
    const { entry: read, identity, message: { parts } } = this.#read(message);
    const entry = { ...read, tokens: read.tokens * weight };
    const results = resultsIn(entry, parts);
    this.#append(entry, { message, marks: [], inHead: false, hash: identity, results });
    return entry.tokens;
  }

  #rewind(keep: number): void {
    const count = (this.#places[keep - 1] ?? -1) + 1;
    this.history = this.history.opening(count, this.original.fixedTokens);
    this.#earlier = new Lookback(this.history);
    this.#places.length = this.recorded.length = keep;
  }

  #addRecorded(entry: Entry): void {
    const source = this.original.sourceOf(entry);
    const isAmended = this.count > this.recorded.length;
    // An entry refers back by distance, which an added turn may have changed.
    const isStale = entry.references.length > 0 ||
      entry.answers.some(({ distance }) =>
        this.#places[this.#places.length - distance] !== this.count - distance
      );
    this.#places.push(this.count);
    this.recorded.push(textOf(this.original.dialect, source.message));
    if (!isAmended) this.history.append(entry);
    else this.#append(isStale ? this.#read(source.message).entry : entry, source);
  }

  /** Chains the source's hash to this history's, so that the engine tells the branches apart. */
  #append(entry: Entry, source: Source): void {
    const last = this.script.sourceOf(this.history.entryAt(this.history.length - 1));
    this.#sources.set(entry, { ...source, hash: sha256(last.hash + source.hash) });
    this.history.append(entry);
  }

  #read(message: JsonObject) {
    return readAfter(this.#earlier, message, this.original);
  }
}
