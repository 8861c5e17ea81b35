/** How long streams in flight get to finish after SIGTERM. */
export const DRAIN_SECONDS = 30;
