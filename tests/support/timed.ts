// A proxy and a provider on one clock, which only the test moves.

import { startRig } from "./cliff.ts";
import { filler } from "./conversation.ts";

export const MINUTE = 60_000;
/** It has a price, and a window of 200k. */
export const MODEL = "claude-sonnet-4-5";
/** About 5,000 tokens. */
export const BIG = { calls: [{ result: filler(18_000) }] };

/** A proxy with no flags, and a provider whose cache lasts `cacheMs`. */
export function startTimed(cacheMs = 5 * MINUTE, settings = {}, options = {}) {
  let time = Date.now();
  const clock = () => time;
  const rig = startRig(settings, { clock, cacheMs, ...options }, { clock });
  return {
    ...rig,
    wait: (minutes) => time += minutes * MINUTE,
    async work(talk, steps, step = BIG) {
      for (let n = 0; n < steps; n++) await rig.forward(talk.step(step));
      return talk;
    },
    reasons: async () => (await rig.status()).cliffs_by_reason,
  };
}
