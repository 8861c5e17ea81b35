import { type Bytes, encode } from "../../base/wire/bytes.ts";

const BACKLOG = 1024;
const MOST_WATCHERS = 64;
const QUIET_MS = 10_000;

/**
 * Server-sent events for any number of watchers. Each reads from one shared backlog at its own
 * pace, so a slow one loses events, holds no memory and delays nobody.
 */
export class Feed {
  #backlog: { name: string | undefined; data: object }[] = [];
  /** How many events have left the backlog. */
  #dropped = 0;
  #sends = 0;
  #watchers = new Set<{ wake?: () => void }>();
  #closed = false;

  get watchers(): number {
    return this.#watchers.size;
  }

  /** Publishes an event. Sends have no name; the last 1024 are kept, with the events among them. */
  publish(name: string | undefined, data: object): void {
    this.#backlog.push({ name, data });
    if (!name) this.#sends++;
    while (this.#sends > BACKLOG || this.#backlog.length > 6 * BACKLOG) {
      if (!this.#backlog.shift()?.name) this.#sends--;
      this.#dropped++;
    }
    for (const { wake } of this.#watchers) wake?.();
  }

  /** The backlog and then live events, or undefined if there are too many watchers. */
  watch(): ReadableStream<Bytes> | undefined {
    if (this.#watchers.size >= MOST_WATCHERS) return undefined;
    const watcher: { wake?: () => void } = {};
    this.#watchers.add(watcher);
    let read = 0;
    const unread = () => this.#backlog.slice(Math.max(0, read - this.#dropped));
    return new ReadableStream({
      start: (stream) => stream.enqueue(encode(": cliff\n\n")),
      pull: async (stream) => {
        if (unread().length === 0 && !this.#closed) {
          const { promise, resolve } = Promise.withResolvers<void>();
          const timer = setTimeout(watcher.wake = resolve, QUIET_MS);
          await promise;
          clearTimeout(timer);
        }
        if (!this.#watchers.has(watcher)) return;
        const text = unread().map(({ name, data }) =>
          `${name ? `event: ${name}\n` : ""}data: ${JSON.stringify(data)}\n\n`
        ).join("");
        read = this.#dropped + this.#backlog.length;
        stream.enqueue(encode(text || ": quiet\n\n"));
        if (this.#closed) stream.close();
      },
      cancel: () => {
        this.#watchers.delete(watcher);
        watcher.wake?.();
      },
    }, { highWaterMark: 0 });
  }

  /** Ends every watcher's stream. */
  close(): void {
    this.#closed = true;
    for (const { wake } of this.#watchers) wake?.();
  }
}
