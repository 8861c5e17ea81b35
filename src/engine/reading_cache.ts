import type { Dialect } from "../dialects/dialect.ts";
import { sameBytes } from "../wire/bytes.ts";
import { bytesOf, type Reading } from "./reading.ts";

/** An earlier request whose first `count` messages are the same bytes as a new one's. */
export interface Match {
  reading: Reading;
  count: number;
}

const MOST_READINGS = 1024;
/** Clients move cache markers among their last messages, so these may differ in a continuation. */
const RESTLESS_MESSAGES = 4;
/** What an entry holds beside the text of its excerpts, measured roughly. */
const ENTRY_BYTES = 400;

/** The last request of each recent conversation. Comparing bytes is 200 times quicker than reading. */
export class ReadingCache {
  /** Memory held, in bytes. */
  bytes = 0;
  /** Sizes by reading, least recently added first. */
  #sizes = new Map<Reading, number>();

  constructor(private readonly maxBytes: number) {}

  /** The reading that shares most messages with the list that begins at `list`. */
  longestMatch(dialect: Dialect, list: Uint8Array): Match | undefined {
    let best: Match | undefined;
    for (const reading of [...this.#sizes.keys()].reverse()) {
      // One message says whether it can beat the best, so a shared opening is compared only once.
      const decider = best?.count ?? 0;
      if (reading.dialect !== dialect || !agree(reading, list, decider, decider + 1)) continue;
      const count = sharedMessages(reading, list);
      if (count > decider) best = { reading, count };
    }
    return best;
  }

  /** Adds a reading, in place of its match if it continues that conversation. */
  add(reading: Reading, match: Match | undefined): void {
    if (match && match.reading.messages.length - match.count <= RESTLESS_MESSAGES) {
      this.#remove(match.reading);
    }
    const size = sizeOf(reading);
    if (size > this.maxBytes) return;
    this.#sizes.set(reading, size);
    this.bytes += size;
    for (const oldest of this.#sizes.keys()) {
      if (this.bytes <= this.maxBytes && this.#sizes.size <= MOST_READINGS) break;
      this.#remove(oldest);
    }
  }

  #remove(reading: Reading): void {
    this.bytes -= this.#sizes.get(reading) ?? 0;
    this.#sizes.delete(reading);
  }
}

/** Whether messages `from` up to `to`, and the commas before them, stand unchanged in `list`. */
function agree(reading: Reading, list: Uint8Array, from: number, to: number): boolean {
  const end = reading.messages[to - 1]?.end;
  if (end === undefined) return false;
  const start = reading.messages[from - 1]?.end ?? 0;
  return sameBytes(bytesOf(reading, { start, end }), list.subarray(start, end));
}

/** Bisects, comparing each stretch that agrees only once. */
function sharedMessages(reading: Reading, list: Uint8Array): number {
  let shared = 0;
  let atMost = reading.messages.length;
  while (shared < atMost) {
    const middle = (shared + atMost + 1) >>> 1;
    if (agree(reading, list, shared, middle)) shared = middle;
    else atMost = middle - 1;
  }
  return shared;
}

function sizeOf({ body, list, messages }: Reading): number {
  const parsedFields = body.length - (list.end - list.start);
  let size = body.length + parsedFields + messages.length * ENTRY_BYTES;
  for (const { entry } of messages) for (const { text } of entry.excerpts) size += text.length;
  return size;
}
