const SLICE_MS = 5;

/** Keeps a long computation from holding up other connections: `if (pace.due) await pace.rest()`. */
export class Pace {
  #since = performance.now();

  /** Whether this slice of work has had its time. */
  get due(): boolean {
    return performance.now() - this.#since > SLICE_MS;
  }

  /** Lets the event loop run. */
  async rest(): Promise<void> {
    // Deno serves no socket between immediates, and a timer takes a millisecond. Work that is done
    // on another thread comes back through the same queue as sockets do.
    await crypto.subtle.digest("SHA-1", new Uint8Array());
    this.#since = performance.now();
  }
}
