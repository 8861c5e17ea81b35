const SLICE_MS = 10;

/** Keeps a long computation from holding up other connections: `if (pace.due) await pace.rest()`. */
export class Pace {
  #since = performance.now();

  /** Whether this slice of work has had its time. */
  get due(): boolean {
    return performance.now() - this.#since > SLICE_MS;
  }

  /** Lets the event loop run. */
  async rest(): Promise<void> {
    // Only a timer makes Deno look at its sockets; an immediate does not.
    await new Promise((resolve) => setTimeout(resolve));
    this.#since = performance.now();
  }
}
