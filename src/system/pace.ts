const SLICE_MS = 8;

/** Keeps a long computation from holding up other connections: `if (pace.due) await pace.rest()`. */
export class Pace {
  #since = performance.now();

  /** Whether this slice of work has had its time. */
  get due(): boolean {
    return performance.now() - this.#since > SLICE_MS;
  }

  /** Lets the event loop run. */
  async rest(): Promise<void> {
    // Deno looks at its sockets only while it waits. An immediate is no wait, and a timer takes
    // 2 ms; a trip to the thread pool is a real wait and a short one.
    await Deno.stat("/");
    this.#since = performance.now();
  }
}
