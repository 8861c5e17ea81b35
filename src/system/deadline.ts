import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 25;

/** What `within` gives when time runs out. */
export const LATE = Symbol("late");

/** The result of `work`, or `LATE` after `ms`. The work itself goes on. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | typeof LATE> {
  const late = Promise.withResolvers<typeof LATE>();
  const timer = setTimeout(() => late.resolve(LATE), ms);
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
