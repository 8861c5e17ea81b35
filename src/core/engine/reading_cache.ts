import { type Bytes, release, sameBytes } from "../../base/wire/bytes.ts";
import { gathered, type JsonObject } from "../../base/wire/json.ts";
import type { Span } from "../../base/wire/spans.ts";
import type { Entry } from "../compaction/entry.ts";
import type { History } from "../compaction/history.ts";
import type { FileUse } from "../compaction/message.ts";
import type { Rows } from "../conventions/rows.ts";
import type { Dialect, Marker } from "../dialects/dialect.ts";

/** Where one message is in a body, counting from the start of the list, and how it is known again. */
export interface Slot extends Span {
  /** The hash chain up to and including this message. */
  hash: string;
  marker: Marker | undefined;
  /** Whether this message or an earlier one stands for items that only the server has. */
  heldByServer: boolean;
}

/** A body without its history: mostly the system prompt and the tools, which seldom change. */
export interface Envelope {
  before: Bytes;
  after: Bytes;
  /** Every top-level field but the history. */
  fields: JsonObject;
  /** Estimated tokens of those fields: at four characters each, and with their script weighed. */
  tokens: number;
  weighedTokens: number;
}

/** What entries depend on, beside their messages. */
export interface ReadUnder {
  settingsKey: string;
  rows: Rows;
}

/** What reading a body has shown. */
export interface Known extends ReadUnder {
  dialect: Dialect;
  /** How each block of its system prompt opens. */
  prompt: readonly string[];
  slots: readonly Slot[];
  history: History;
  envelope: Envelope;
}

export interface Cached extends Known {
  /** The cache's own copy of the list, with room to grow in place. */
  bytes: Bytes;
  /** Roughly what its entries hold. */
  entryBytes: number;
  addedAt: number;
}

/** An earlier history whose first `count` messages are the same bytes as a new one's. */
export interface Match {
  cached: Cached;
  count: number;
}

const MOST_HISTORIES = 1024;
/** Clients move cache markers among their last messages, so these may differ in a continuation. */
const RESTLESS_MESSAGES = 4;
/** With this little left to read, looking for a better match would take longer. */
const GOOD_ENOUGH_BYTES = 16 * 1024;
const IDLE_MS = 2 * 60 * 1000;
const GROWTH = 1.03;
const LEAST_SPARE_BYTES = 32 * 1024;
// What a message holds in the heap, fitted to snapshots of real sessions.
const ENTRY_BYTES = 350;
const EXCERPT_BYTES = 270;
/** A call keeps what is needed to read its result, such as its parsed command. */
const CALL_BYTES = 1000;
const BYTES_PER_CHAR = 2;

/** The last history of each recent conversation. Comparing bytes is far quicker than reading them. */
export class ReadingCache {
  /** Memory held, in bytes. */
  bytes = 0;
  /** Least recently added first. */
  #histories = new Set<Cached>();

  constructor(private readonly maxBytes: number) {}

  /** The history that shares most messages with `list`; with `under`, of those that were read so. */
  longestMatch(dialect: Dialect, list: Uint8Array, under?: ReadUnder): Match | undefined {
    let best: Match | undefined;
    for (const cached of [...this.#histories].reverse()) {
      if (cached.dialect !== dialect || (under && !wasReadUnder(cached, under))) continue;
      // One message says whether it can beat the best, so a shared opening is compared only once.
      const toBeat = best?.count ?? 0;
      const count = agree(cached, list, toBeat, toBeat + 1) ? sharedMessages(cached, list) : 0;
      if (count <= toBeat) continue;
      best = { cached, count };
      const unread = list.length - endOf(cached, count) - cached.envelope.after.length;
      if (unread < GOOD_ENOUGH_BYTES) break;
    }
    return best;
  }

  /**
   * The history of `count` messages whose hash chain ends in `hash`; the newest is best. Once a
   * longer one has taken its place, it is that one's opening.
   */
  ending(count: number, hash: string): Cached | undefined {
    const holders = [...this.#histories].filter(({ slots }) => slots[count - 1]?.hash === hash);
    const exact = holders.findLast(({ slots }) => slots.length === count);
    const longer = holders.at(-1);
    if (exact || !longer) return exact;
    const history = longer.history.opening(count, longer.history.fixedTokens);
    return { ...longer, slots: longer.slots.slice(0, count), history };
  }

  /** Adds a history. If it continues its match it takes that one's place, and only its end is copied. */
  add(known: Known, list: Uint8Array, match: Match | undefined): void {
    const replaced = match && this.#isContinued(match, known) ? match : undefined;
    // A side request leads nowhere, and its parent's text is what people will ask to see.
    if (replaced && known.history.endsAside) return;
    if (replaced) this.#remove(replaced.cached);
    const entryBytes = replaced
      ? replaced.cached.entryBytes + heldFrom(known, replaced.count) -
        heldFrom(replaced.cached, replaced.count)
      : heldFrom(known, 0);

    const reused = replaced && replaced.cached.bytes.length >= list.length ? replaced : undefined;
    if (!reused) release(replaced?.cached.bytes);
    const capacity = reused?.cached.bytes.length ??
      Math.ceil(list.length * GROWTH) + LEAST_SPARE_BYTES;
    const size = capacity + entryBytes + envelopeBytes(known.envelope);
    if (size > this.maxBytes) return;
    this.#makeRoom(size);

    const bytes = reused?.cached.bytes ?? new Uint8Array(capacity);
    const unchanged = reused ? endOf(known, reused.count) : 0;
    bytes.set(list.subarray(unchanged), unchanged);
    this.#histories.add({ ...known, bytes, entryBytes, addedAt: Date.now() });
    this.bytes += size;
  }

  /** As opposed to forked, or evicted while the new history was being read. */
  #isContinued({ cached, count }: Match, { slots }: Known): boolean {
    const last = cached.slots.length - 1;
    const onlyBytesDiffer = slots[last]?.hash === cached.slots[last]?.hash;
    return this.#histories.has(cached) && (onlyBytesDiffer || last - count < RESTLESS_MESSAGES);
  }

  #makeRoom(size: number): void {
    while (this.bytes + size > this.maxBytes || this.#histories.size >= MOST_HISTORIES) {
      const victim = this.#victim();
      if (!victim) return;
      this.#remove(victim);
      release(victim.bytes);
    }
  }

  /**
   * An idle history, or else any. Agents take turns, so among live ones the least recent is the
   * next to be needed, and evicting by age would make every request a cold one.
   */
  #victim(): Cached | undefined {
    const all = [...this.#histories];
    const idle = all.find(({ addedAt }) => Date.now() - addedAt > IDLE_MS);
    return idle ?? all[Math.floor(Math.random() * all.length)];
  }

  #remove(cached: Cached): void {
    this.#histories.delete(cached);
    this.bytes -= cached.bytes.length + cached.entryBytes + envelopeBytes(cached.envelope);
  }
}

export function wasReadUnder(known: Known, { settingsKey, rows }: ReadUnder): boolean {
  return known.settingsKey === settingsKey && known.rows === rows;
}

/** Where the first `count` messages end. */
function endOf({ slots }: Known, count: number): number {
  return slots[count - 1]?.end ?? 0;
}

/** Whether messages `from` up to `to`, and the commas before them, stand unchanged in `list`. */
function agree(cached: Cached, list: Uint8Array, from: number, to: number): boolean {
  if (to > cached.slots.length) return false;
  const [start, end] = [endOf(cached, from), endOf(cached, to)];
  // Most candidates are told apart by one byte, which costs less than the views for a comparison.
  return cached.bytes[end - 1] === list[end - 1] &&
    sameBytes(cached.bytes.subarray(start, end), list.subarray(start, end));
}

/** Bisects, comparing each stretch that agrees only once. The first guess is a continuation. */
function sharedMessages(cached: Cached, list: Uint8Array): number {
  let shared = 0;
  let atMost = cached.slots.length;
  let guess = Math.max(1, atMost - RESTLESS_MESSAGES);
  while (shared < atMost) {
    if (agree(cached, list, shared, guess)) shared = guess;
    else atMost = guess - 1;
    guess = (shared + atMost + 1) >>> 1;
  }
  return shared;
}

/** Its bytes, and about twice that parsed. */
function envelopeBytes({ before, after }: Envelope): number {
  return 3 * (before.length + after.length);
}

/** What the entries hold, after the first `count`. */
function heldFrom({ history }: Known, count: number): number {
  let size = 0;
  for (let at = count - history.head.length; at < history.length; at++) {
    size += heldBy(history.entryAt(at));
  }
  return size;
}

function heldBy(entry: Entry | undefined): number {
  if (!entry) return 0;
  const { excerpts, fileUses, calls } = entry;
  let chars = 0;
  for (const { text } of excerpts) chars += text.length;
  for (const text of gathered(fileUses, textsIn)) chars += text.length;
  return ENTRY_BYTES + (excerpts.length + fileUses.length) * EXCERPT_BYTES +
    calls.length * CALL_BYTES + chars * BYTES_PER_CHAR;
}

function textsIn({ action }: FileUse): readonly string[] {
  if (action.is === "wrote") return [action.text];
  if (action.is === "edited") return action.edits.flatMap((edit) => [edit.old, edit.new]);
  return action.is === "noticed" ? action.seen?.stretches.flatMap(({ lines }) => lines) ?? [] : [];
}
