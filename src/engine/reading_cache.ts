import type { Dialect } from "../dialects/dialect.ts";
import { type Bytes, release, sameBytes } from "../wire/bytes.ts";
import type { Envelope, Reading, ReadMessage } from "./reading.ts";

/** A conversation's last history. `bytes` is the cache's own copy, with room to grow in place. */
interface Cached extends Omit<Reading, "body" | "list"> {
  bytes: Bytes;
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
/** What a message's entry holds beside the text of its excerpts, measured roughly. */
const ENTRY_BYTES = 700;

/** The last history of each recent conversation. Comparing bytes is far quicker than reading them. */
export class ReadingCache {
  /** Memory held, in bytes. */
  bytes = 0;
  /** Least recently added first. */
  #histories = new Set<Cached>();

  constructor(private readonly maxBytes: number) {}

  /** The history that shares most messages with the list that begins at `list`. */
  longestMatch(dialect: Dialect, list: Uint8Array): Match | undefined {
    let best: Match | undefined;
    for (const cached of [...this.#histories].reverse()) {
      // One message says whether it can beat the best, so a shared opening is compared only once.
      const decider = best?.count ?? 0;
      if (cached.dialect !== dialect || !agree(cached, list, decider, decider + 1)) continue;
      const count = sharedMessages(cached, list);
      if (count <= decider) continue;
      best = { cached, count };
      const known = (cached.messages[count - 1]?.end ?? 0) + cached.envelope.after.length;
      if (list.length - known < GOOD_ENOUGH_BYTES) break;
    }
    return best;
  }

  /** Adds a history. If it continues its match it takes that one's place, and only its end is copied. */
  add({ body, list: inside, ...kept }: Reading, match?: Match): void {
    const { messages, envelope } = kept;
    const list = body.subarray(inside.start, inside.end);
    const continues = match !== undefined && this.#histories.has(match.cached) &&
      match.cached.messages.length - match.count <= RESTLESS_MESSAGES;
    const old = continues ? this.#take(match.cached) : undefined;
    const inPlace = old && old.length >= list.length ? old : undefined;
    const capacity = inPlace?.length ?? Math.ceil(list.length * GROWTH) + LEAST_SPARE_BYTES;
    const entryBytes = old && match
      ? match.cached.entryBytes - bytesHeldBy(match.cached.messages.slice(match.count)) +
        bytesHeldBy(messages.slice(match.count))
      : bytesHeldBy(messages);
    const size = capacity + entryBytes + envelopeBytes(envelope);
    if (!inPlace) release(old);
    if (size > this.maxBytes) return;
    while (this.bytes + size > this.maxBytes || this.#histories.size >= MOST_HISTORIES) {
      const victim = this.#victim();
      if (victim) release(this.#take(victim));
    }
    const bytes = inPlace ?? new Uint8Array(capacity);
    const unchanged = inPlace && match ? messages[match.count - 1]?.end ?? 0 : 0;
    bytes.set(list.subarray(unchanged), unchanged);
    this.#histories.add({ ...kept, bytes, entryBytes, addedAt: Date.now() });
    this.bytes += size;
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

  #take(cached: Cached): Bytes {
    this.#histories.delete(cached);
    this.bytes -= cached.bytes.length + cached.entryBytes + envelopeBytes(cached.envelope);
    return cached.bytes;
  }
}

/** Whether messages `from` up to `to`, and the commas before them, stand unchanged in `list`. */
function agree({ bytes, messages }: Cached, list: Uint8Array, from: number, to: number): boolean {
  const [start, end] = [messages[from - 1]?.end ?? 0, messages[to - 1]?.end];
  if (end === undefined) return false;
  // Most candidates are told apart by one byte, which costs less than the views for a comparison.
  return bytes[end - 1] === list[end - 1] &&
    sameBytes(bytes.subarray(start, end), list.subarray(start, end));
}

/** Bisects, comparing each stretch that agrees only once. The first guess is a continuation. */
function sharedMessages(cached: Cached, list: Uint8Array): number {
  let shared = 0;
  let atMost = cached.messages.length;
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

function bytesHeldBy(messages: readonly ReadMessage[]): number {
  let size = messages.length * ENTRY_BYTES;
  for (const { entry } of messages) for (const { text } of entry.excerpts) size += text.length;
  return size;
}
