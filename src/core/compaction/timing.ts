// When to cut. Where to cut is the rule's business.

import type { Cut, Reason } from "./cut.ts";
import { countBelow } from "./history.ts";
import type { Rule } from "./rule.ts";

/** A new cut, and why it is time for one. */
export interface Cliff {
  cut: Cut;
  reason: Reason;
}

/** A policy: the cliff to follow `cut` in a request that ends at `end`, if it is time for one. */
export type Timing = (rule: Rule, cut: Cut | undefined, end: number) => Cliff | undefined;

/**
 * A history that can hardly be folded, such as one whose every result is late, would be gone
 * through again at each of its requests. Past this effort, earlier requests are skipped.
 */
const EFFORT_PER_MESSAGE = 32;
const FREE_EFFORT = 200_000;
/** About how much of the room a cliff frees, and so how far apart cliffs by size are. */
const FREED_SHARE = 3 / 4;

/** Cuts when a request would pass the limit. */
export const bySize: Timing = (rule, cut, end) => {
  if (rule.fits(cut, end)) return undefined;
  // A retry gets the same bytes, unless its budget has shrunk since.
  if (cut?.end === end && !rule.hasLessRoomThanAt(cut)) return undefined;
  return ifItSaves(rule, cut, rule.choose(cut, end));
};

/** A cliff costs the cache, so one that saves nothing is not made. */
function ifItSaves(rule: Rule, cut: Cut | undefined, next: Cut | undefined): Cliff | undefined {
  const saves = next && rule.size(next, next.end) < rule.size(cut, next.end);
  return saves ? { cut: next, reason: "size" } : undefined;
}

/** Cuts at the present request, because the user has asked for it; before that, by `usual`. */
export function asked(usual: Timing): Timing {
  return (rule, cut, end) => {
    const next = end === rule.history.length ? rule.choose(cut, end) : undefined;
    const foldsATurn = next && next.tailStart > (cut?.tailStart ?? 0);
    return foldsATurn ? { cut: next, reason: "asked" } : usual(rule, cut, end);
  };
}

/** Makes no cliff at the present request, but those by `usual` that earlier ones would have made. */
export function beforeNow(usual: Timing): Timing {
  return (rule, cut, end) => end < rule.history.length ? usual(rule, cut, end) : undefined;
}

/** Makes no cliff. */
export const never: Timing = () => undefined;

/**
 * Where several cliffs by size have come due since `seen` messages, only the last. Its place is
 * judged from the messages' sizes, so no summary is drafted for the others. It is not simply put at
 * the present request: the agent would lose the recent turns that a live conversation still has.
 */
export function lastCliffDue(rule: Rule, cut: Cut | undefined, seen: number): Cliff | undefined {
  const { history, history: { turnStarts }, settings: { keepRecent }, budget } = rule;
  const growth = (rule.limit(cut) / budget.scale - rule.base(cut)) * FREED_SHARE;
  const due: number[] = [];
  for (const end of turnStarts.slice(countBelow(turnStarts, seen + 1))) {
    if (history.tokens(due.at(-1) ?? Math.max(0, seen), end) > growth) due.push(end);
  }
  const [previous, last] = due.slice(-2);
  if (previous === undefined || last === undefined) return undefined;
  const previousTail = turnStarts[countBelow(turnStarts, previous) - keepRecent] ?? 0;
  const next = rule.choose({ tailStart: Math.max(previousTail, cut?.tailStart ?? 0) }, last);
  return ifItSaves(rule, cut, next);
}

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
): Generator<Cliff> {
  const { replyStarts, length } = rule.history;
  let checkedTo = seen;
  for (const end of [...replyStarts.slice(countBelow(replyStarts, seen + 1)), length]) {
    if (end < length && rule.effort > FREE_EFFORT + EFFORT_PER_MESSAGE * end) continue;
    // A result that has outlived its call needs that call back, whatever the timing.
    const mended: Cut | undefined = cut && rule.orphansAResult(cut, checkedTo, end)
      ? rule.choose(cut, end)
      : undefined;
    const cliff: Cliff | undefined = mended
      ? { cut: mended, reason: "size" }
      : timing(rule, cut, end);
    checkedTo = end;
    if (!cliff) continue;
    cut = cliff.cut;
    yield cliff;
  }
}
