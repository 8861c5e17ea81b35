import { setTimeout as sleep } from "node:timers/promises";

/** A rest takes about 2 ms, so a shorter slice would cost over an eighth of the time. */
const SLICE_MS = 16;

/** Keeps a long computation from holding up other connections: `if (slice.isUsedUp) await slice.rest()`. */
export class TimeSlice {
  #since = performance.now();

  /** Whether this slice of work has had its time. */
  get isUsedUp(): boolean {
    return performance.now() - this.#since > SLICE_MS;
  }

  /** Lets the event loop run. */
  async rest(): Promise<void> {
    // Deno looks at its sockets only while it waits. An immediate is no wait, and a trip to the
    // thread pool can be over before the wait begins.
    await sleep(0);
    this.#since = performance.now();
  }
}
