// Turns a decision into bytes. Only a message that must change is written anew.

import { type Bytes, concat, encode } from "../../base/wire/bytes.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import type { Cut } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import { openingPositions } from "../compaction/pins.ts";
import { type Restoration, restorations } from "../compaction/pointers.ts";
import type { Marker } from "../dialects/dialect.ts";
import type { Send } from "./conversation.ts";
import { edited, restored, trimmed, withStaleThinking } from "./edits.ts";
import { droppedMedia } from "./media.ts";
import type { Reading } from "./reading.ts";
import type { Summary } from "./summary_cache.ts";

const COMMA = encode(",");

/** The history of a request under a decision, as slices of the client's bytes wherever it can be. */
export class Rewrite {
  /** How many messages it has. */
  messages = 0;
  /** Each is a message, or a run of messages with their commas. */
  #pieces: Uint8Array[] = [];
  /** How to write each kept message that must change, by position. */
  #edits = new Map<number, (bytes: Uint8Array) => Uint8Array>();
  #pointers: Map<number, Restoration[]>;
  #endsInSystemMessage = false;

  constructor(
    private readonly reading: Reading,
    { decision, summary }: Pick<Send, "decision" | "summary">,
  ) {
    const { history, dialect } = reading;
    const { cut, remedies } = decision;
    this.#pointers = Map.groupBy(
      cut ? restorations(history, cut, history.length) : [],
      ({ at }) => at,
    );
    for (const at of withStaleThinking(history, decision)) {
      this.#edits.set(at, (bytes) => edited(bytes, dialect.withoutThinking));
    }
    for (const trim of remedies.trims) {
      this.#edits.set(trim.at, (bytes) => trimmed(reading, bytes, trim));
    }
    for (const [at, { length }] of Map.groupBy(droppedMedia(reading, decision), ({ at }) => at)) {
      const trim = this.#edits.get(at) ?? ((bytes) => bytes);
      const drop = (message: JsonObject) => dialect.withoutAttachments(message, length);
      this.#edits.set(at, (bytes) => trim(edited(bytes, drop)));
    }

    if (cut && summary) this.#writeOpening(cut, summary, dialect.joinsSummary || remedies.joined);
    this.#writeTail(cut ? cut.tailStart : -history.head.length);
  }

  /** The whole body. Every byte outside the history is the client's. */
  splice(): Bytes {
    const { body, list } = this.reading;
    const listed = this.#pieces.flatMap((piece, index) => index === 0 ? [piece] : [COMMA, piece]);
    return concat([body.subarray(0, list.start), ...listed, body.subarray(list.end)]);
  }

  /** The head, the pinned messages, the summary, and the notes that keep their own role. */
  #writeOpening(cut: Cut, summary: Summary, joined: boolean): void {
    const { history } = this.reading;
    const { before, after } = aroundTheSummary(history, cut);
    const sentWhole = summary.own.filter(({ isWhole }) => isWhole).map(({ at }) => at);
    const marker = this.#inheritedMarker(cut, before, [...after, ...sentWhole]);
    const host = joined && canJoin(history, cut) ? before.pop() : undefined;
    for (const at of before) this.#keep(at);
    this.#add(
      host === undefined
        ? summary.message(this.reading, marker)
        : edited(this.#kept(host), (to) => summary.joinedTo(to, this.reading, marker)),
    );
    this.#writeSystemMessages(after, summary);
    this.#endsInSystemMessage = after.length > 0 || summary.own.length > 0;
  }

  #writeSystemMessages(kept: number[], { own }: Summary): void {
    const { history, dialect, bytesAt } = this.reading;
    const written = (role: string, text: string) =>
      encode(JSON.stringify(dialect.systemMessage(role, text)));
    const [first] = own;
    if (!first || history.entryAt(first.at)?.standalone) {
      for (const at of kept) this.#keep(at);
      for (const { at, role, text, isWhole } of own) {
        this.#add(isWhole ? bytesAt(at) : written(role, text));
      }
      return;
    }
    // Anthropic has one place for a system message: between the summary and the model's next reply.
    const text = own.map(({ text }) => text).join("\n\n");
    const host = kept.pop();
    for (const at of kept) this.#keep(at);
    this.#add(
      host === undefined
        ? written(first.role, text)
        : edited(bytesAt(host), (to) => dialect.systemMessage(first.role, text, to)),
    );
  }

  /** All that follows the last edited message is one slice. */
  #writeTail(start: number): void {
    const { length } = this.reading.history;
    let untouched = start;
    for (const at of [...this.#edits.keys(), ...this.#pointers.keys()]) {
      untouched = Math.max(untouched, at + 1);
    }
    for (let at = start; at < untouched; at++) this.#keep(at);
    if (untouched < length) {
      this.#add(this.reading.bytesAt(untouched, length - 1), length - untouched);
    }
  }

  #keep(at: number): void {
    const written = this.#kept(at);
    if (written.length === 0) return this.#fillGap(at);
    this.#add(written);
    this.#endsInSystemMessage = this.reading.history.entryAt(at)?.author === "system";
  }

  #kept(at: number): Uint8Array {
    const bytes = restored(this.reading, at, this.#pointers.get(at));
    return this.#edits.get(at)?.(bytes) ?? bytes;
  }

  /** A reply that was all thinking is gone, but a system message may need one to follow it. */
  #fillGap(at: number): void {
    const { history, dialect: { blankReply } } = this.reading;
    const isReplyOver = history.entryAt(at + 1)?.author !== "model";
    if (!blankReply || !this.#endsInSystemMessage || !isReplyOver) return;
    this.#add(encode(JSON.stringify(blankReply)));
    this.#endsInSystemMessage = false;
  }

  #add(piece: Uint8Array, messages = 1): void {
    if (piece.length === 0) return;
    this.#pieces.push(piece);
    this.messages += messages;
  }

  /**
   * The summary inherits a cache marker when one was folded away. Long-lived markers must precede
   * short-lived ones, so it takes the lifetime of a neighbour in the client's own order.
   */
  #inheritedMarker(cut: Cut, before: number[], after: number[]): Marker | undefined {
    const { slots, history: { head } } = this.reading;
    const markerAt = (at: number) => slots[head.length + at]?.marker;
    const kept = new Set([...before, ...after]);
    let last;
    let isAnyFolded = false;
    for (let at = -head.length; at < cut.tailStart; at++) {
      const marker = slots[head.length + at]?.marker;
      if (!marker) continue;
      last = marker;
      isAnyFolded ||= !kept.has(at);
    }
    return isAnyFolded ? after.map(markerAt).find(Boolean) ?? last : undefined;
  }
}

/** Whether the summary directly follows a user's message of the head, and so could be part of it. */
export function canJoin(history: History, cut: Cut): boolean {
  const last = aroundTheSummary(history, cut).before.at(-1) ?? 0;
  return last < 0 && history.entryAt(last)?.author === "user";
}

/**
 * The positions of the head and the pinned messages. The summary follows the last that is not a
 * system message, because Anthropic wants those between a user's message and the model's, and
 * ignores what precedes a compaction block.
 */
function aroundTheSummary(history: History, cut: Cut): { before: number[]; after: number[] } {
  const before = openingPositions(history, cut.pinned);
  const last = before.findLastIndex((at) => history.entryAt(at)?.author !== "system");
  return { before, after: last < 0 ? [] : before.splice(last + 1) };
}
