import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 25;

/** What `within` gives when time runs out. */
export const TIMED_OUT = Symbol("timed out");

/** The result of `work`, or `TIMED_OUT` after `ms`. The work itself goes on. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | typeof TIMED_OUT> {
  const late = Promise.withResolvers<typeof TIMED_OUT>();
  const timer = setTimeout(() => late.resolve(TIMED_OUT), ms);
  try {
    return await Promise.race([work, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}

/** Whether `check` comes true within `ms`. */
export async function comesTrue(ms: number, check: () => unknown): Promise<boolean> {
  for (const deadline = Date.now() + ms; !await check(); await sleep(POLL_MS)) {
    if (Date.now() > deadline) return false;
  }
  return true;
}

/** How long streams in flight get to finish after SIGTERM. */
export const DRAIN_SECONDS = 30;
