import { countBelow, type History } from "./history.ts";

/**
 * The messages before `tailStart` that must stay in a request ending at `end`: the newest lasting
 * state of each kind, and the other half of every call or result that stays. Unless it stands
 * alone, a message is pinned with its whole turn, which is legal in front of any other turn.
 */
export function pinnedBefore(history: History, tailStart: number, end: number): number[] {
  const pinned = new Set<number>();
  const stays = (at: number) => at >= tailStart || pinned.has(at);
  const pin = (at: number) => {
    if (stays(at)) return;
    if (history.entries[at]?.standalone) return void pinned.add(at);
    const turn = countBelow(history.turnStarts, at + 1);
    const turnEnd = history.turnStarts[turn] ?? tailStart;
    for (let other = history.turnStarts[turn - 1] ?? 0; other < turnEnd; other++) pinned.add(other);
  };

  const newest = new Map<string, number>();
  for (const { at, kind, lasts } of history.stateChanges) {
    if (at >= end) break;
    if (lasts) newest.set(kind, at);
    else newest.delete(kind);
  }
  newest.forEach(pin);

  const pairs = history.lateResults.filter(({ result }) => result < end);
  for (let before = -1; before < pinned.size;) {
    before = pinned.size;
    for (const { call, result } of pairs) {
      if (stays(call) || stays(result)) [call, result].forEach(pin);
    }
  }
  return [...pinned].sort((a, b) => a - b);
}
