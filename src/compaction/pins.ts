import { countBelow, type History } from "./history.ts";
import type { InForce } from "./in_force.ts";

/**
 * The messages before `tailStart` that must stay in a request ending at `end`: the newest lasting
 * state of each kind, and the other half of every call or result that stays. Unless it stands
 * alone, a message is pinned with its whole turn, which is legal in front of any other turn.
 */
export function pinnedBefore(
  history: History,
  inForce: InForce,
  tailStart: number,
  end: number,
): number[] {
  const pinned = new Set<number>();
  const pin = (at: number) => {
    if (at >= tailStart || pinned.has(at)) return;
    if (history.entries[at]?.standalone) return void pinned.add(at);
    const turn = countBelow(history.turnStarts, at + 1);
    const turnEnd = history.turnStarts[turn] ?? tailStart;
    for (let other = history.turnStarts[turn - 1] ?? 0; other < turnEnd; other++) pinned.add(other);
  };

  inForce.lasting.forEach(pin);
  for (const { call } of history.lateResultsIn(tailStart, end)) pin(call);
  // A set's iterator also visits what is added on the way.
  for (const at of pinned) inForce.partners.get(at)?.forEach(pin);
  return [...pinned].sort((a, b) => a - b);
}
