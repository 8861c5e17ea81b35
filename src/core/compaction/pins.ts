// Which folded messages stay whole, and how they stand together without breaking a provider's rules.

import { countBelow, type History } from "./history.ts";
import type { InForce } from "./in_force.ts";

/**
 * The messages before `tailStart` that must stay in a request ending at `end`: the newest lasting
 * state of each kind, what any message that stays refers to, and the other half of every call or
 * result that stays. Unless it stands alone, a message is pinned with its whole turn, which is legal
 * in front of any other turn.
 */
export function pinnedBefore(
  history: History,
  inForce: InForce,
  tailStart: number,
  end: number,
): number[] {
  const pinned = new Set<number>();
  const pinTurn = (at: number) => {
    const turn = countBelow(history.turnStarts, at + 1);
    const turnEnd = history.turnStarts[turn] ?? tailStart;
    for (let other = history.turnStarts[turn - 1] ?? 0; other < turnEnd; other++) pinned.add(other);
  };
  const pin = (at: number) => {
    if (at >= tailStart || pinned.has(at)) return;
    if (history.entries[at]?.standalone) pinned.add(at);
    else pinTurn(at);
  };

  inForce.lasting.forEach(pin);
  for (const { call } of history.lateResultsIn(tailStart, end)) pin(call);
  for (let at = tailStart; at < end; at++) referredTo(history, inForce, at).forEach(pin);
  while (true) {
    // A set's iterator also visits what is added on the way.
    for (const at of pinned) {
      inForce.partners.get(at)?.forEach(pin);
      referredTo(history, inForce, at).forEach(pin);
    }
    const positions = [...pinned].sort((a, b) => a - b);
    // A turn opens with the model's output, which parts two updates that must both stay.
    const crowded = positions.find((at, index) => {
      const previous = positions[index - 1] ?? -1;
      return areJoinedUpdates(history, previous, at) && !replaces(history, at, previous);
    });
    if (crowded === undefined) return positions;
    pinTurn(crowded);
  }
}

/** The positions of the head and the pinned messages, less each update that the next replaces. */
export function openingPositions(history: History, pinned: readonly number[]): number[] {
  const positions = [...history.head.map((_, index) => index - history.head.length), ...pinned];
  return positions.filter((at, index) => {
    const next = positions[index + 1];
    return next === undefined ||
      !(areJoinedUpdates(history, at, next) && replaces(history, next, at));
  });
}

/**
 * The earlier messages that one refers to, where the newest of that kind comes too late for it. The
 * oldest serves, since the one just before it may refer to another in its turn, and so on to the start.
 */
function referredTo(history: History, { lasting, firstSet }: InForce, at: number): number[] {
  return (history.entries[at]?.needs ?? []).flatMap((kind) => {
    const [oldest = at, newest = at] = [firstSet.get(kind), lasting.get(kind)];
    return oldest < at && newest >= at ? [oldest] : [];
  });
}

/** Whether these are two updates that the client kept apart. */
function areJoinedUpdates(history: History, earlier: number, later: number): boolean {
  return later > earlier + 1 && [earlier, later].every((at) => history.entryAt(at)?.isUpdate);
}

/** Whether the later update sets all that the earlier one does, and that one says nothing else. */
function replaces(history: History, later: number, earlier: number): boolean {
  const { lasting = [], excerpts = [] } = history.entryAt(earlier) ?? {};
  return excerpts.length === 0 &&
    lasting.every((kind) => history.entryAt(later)?.lasting.includes(kind));
}
