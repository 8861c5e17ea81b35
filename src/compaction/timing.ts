// When to cut. Where to cut is the rule's business.

import type { Cut } from "./cut.ts";
import { countBelow } from "./history.ts";
import type { Rule } from "./rule.ts";

/** A policy: the cut to follow `cut` in a request that ends at `end`, if it is time for one. */
export type Timing = (rule: Rule, cut: Cut | undefined, end: number) => Cut | undefined;

/**
 * A history that can hardly be folded, such as one whose every result is late, would be gone
 * through again at each of its requests. Past this effort, earlier requests are skipped.
 */
const EFFORT_PER_MESSAGE = 32;
const FREE_EFFORT = 200_000;

/** Cuts when a request would pass the limit. */
export const bySize: Timing = (rule, cut, end) => {
  if (rule.fits(cut, end)) return undefined;
  // A retry gets the same bytes, unless its budget has shrunk since.
  if (cut?.end === end && !rule.hasLessRoomThanAt(cut)) return undefined;
  const next = rule.choose(cut, end);
  // A cliff costs the cache, so one that saves nothing is not made.
  return next && rule.size(next, end) < rule.size(cut, end) ? next : undefined;
};

/**
 * The cliffs that follow `cut` as the conversation grows from `seen` messages to all of them,
 * request by request. So a history seen for the first time gets the cuts of a live one. The last
 * request is always looked at, since its budget may not be the one that it was seen under.
 */
export function* cliffs(
  timing: Timing,
  rule: Rule,
  cut: Cut | undefined,
  seen: number,
): Generator<Cut> {
  const { replyStarts, length } = rule.history;
  let checkedTo = seen;
  for (const end of [...replyStarts.slice(countBelow(replyStarts, seen + 1)), length]) {
    if (end < length && rule.effort > FREE_EFFORT + EFFORT_PER_MESSAGE * end) continue;
    const isForced = cut && rule.orphansAResult(cut, checkedTo, end);
    const next = isForced ? rule.choose(cut, end) : timing(rule, cut, end);
    checkedTo = end;
    if (next) yield cut = next;
  }
}
