// The working set: what the agent last saw and wrote of the files that it is working on.

import type { Cut } from "./cut.ts";
import { countBelow, type History } from "./history.ts";
import type { FileUse } from "./message.ts";

/** A read or an edit, at the position of its result. */
export interface PlacedUse {
  at: number;
  use: FileUse;
}

/** Only so many of the latest uses are looked at. */
const MOST_USES = 400;
/** A use counts half as much this many steps later. */
const HALF_LIFE_STEPS = 15;
const EDIT_WEIGHT = 2;
/** A use ten times as long is about half as likely to be kept: it holds more that may be needed. */
const SIZE_PENALTY = 0.3;

/**
 * The folded uses that fit in `cut.workingRoom`, in their order. The likeliest to be needed for
 * their size come first. Each is whole, and none is kept without the later edits of its file.
 */
export function workingSet(
  history: History,
  cut: Pick<Cut, "end" | "tailStart" | "pinned" | "workingRoom">,
): PlacedUse[] {
  if (cut.workingRoom <= 0) return [];
  const pinned = new Set(cut.pinned);
  const isFolded = ({ at }: PlacedUse) => at < cut.tailStart && !pinned.has(at);
  const uses = recentUses(history, cut.end);
  const offers = usesByFile(uses)
    .flatMap((ofOneFile) => offersFor(ofOneFile, history, cut.end))
    .filter(({ placed }) => isFolded(placed))
    .sort((a, b) => b.worth - a.worth);

  const kept = new Set<PlacedUse>();
  let tokensLeft = cut.workingRoom;
  for (const { placed, laterEdits } of offers) {
    const needed = [placed, ...laterEdits].filter((it) => isFolded(it) && !kept.has(it));
    const tokens = tokensOf(needed);
    if (tokens > tokensLeft) continue;
    tokensLeft -= tokens;
    for (const it of needed) kept.add(it);
  }
  return uses.filter((placed) => kept.has(placed));
}

/** Estimated tokens of these uses, as a summary shows them. */
export function tokensOf(uses: readonly PlacedUse[]): number {
  return uses.reduce((sum, { use }) => sum + use.tokens, 0);
}

/** The reads from `start` on of a file that the model has had before, and that `cut` took from it. */
export function rereads(history: History, cut: Cut, start: number): PlacedUse[] {
  const { fileUses, length } = history;
  const reads = fileUses.slice(countBelow(fileUses, start)).filter(({ use }) => !use.changes);
  if (reads.length === 0) return [];
  const recent = recentUses(history, length);
  // This runs for every request, and most reads are settled without the working set.
  let held: PlacedUse[] | undefined;
  const isKeptWhole = ({ at }: PlacedUse) => at >= cut.tailStart || cut.pinned.includes(at);
  const isHeld = (placed: PlacedUse) => (held ??= workingSet(history, cut)).includes(placed);
  return reads.filter((read) => {
    const earlier = usesByFile(namesakesOf(read, recent)).filter((uses) => uses.includes(read))
      .flat()
      .filter(({ at, use }) => at < start && !use.changes);
    const covering = earlier.filter(({ use }) =>
      use.range === undefined || use.range === read.use.range
    );
    // A part of the file that was not asked for in the same words may well have been seen.
    const seen = covering.length > 0 ? covering : earlier;
    return seen.length > 0 && !seen.some(isKeptWhole) && !seen.some(isHeld);
  });
}

function recentUses({ fileUses }: History, end: number): PlacedUse[] {
  const count = countBelow(fileUses, end);
  return fileUses.slice(Math.max(0, count - MOST_USES), count);
}

/** The uses that may be of the same files as `read`. */
function namesakesOf(read: PlacedUse, uses: readonly PlacedUse[]): PlacedUse[] {
  const names = read.use.paths.map(nameOf);
  const isNamesake = (path: string) => {
    for (const name of names) if (path.endsWith(name)) return true;
    return false;
  };
  return uses.filter(({ use }) => use.paths.some(isNamesake));
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Each file's uses, newest first. A relative path is taken for the longer one that ends in it. */
function usesByFile(oldestFirst: readonly PlacedUse[]): PlacedUse[][] {
  const uses = oldestFirst.toReversed();
  const pathsByName = Map.groupBy(new Set(uses.flatMap(({ use }) => use.paths)), nameOf);
  const byFile = new Map<string, PlacedUse[]>();
  for (const placed of uses) {
    for (const path of placed.use.paths) {
      const file = pathsByName.get(nameOf(path))?.find((other) => other.endsWith(`/${path}`)) ??
        path;
      byFile.getOrInsert(file, []).push(placed);
    }
  }
  return [...byFile.values()];
}

/** Each use of one file that no later one has made redundant, with what it is worth for its size. */
function offersFor(uses: readonly PlacedUse[], { replyStarts }: History, end: number) {
  const now = countBelow(replyStarts, end);
  const recency = (at: number) => 0.5 ** ((now - countBelow(replyStarts, at)) / HALF_LIFE_STEPS);
  const activity = uses.reduce(
    (sum, { at, use }) => sum + recency(at) * (use.changes ? EDIT_WEIGHT : 1),
    0,
  );
  const offers = [];
  const laterEdits: PlacedUse[] = [];
  const ranges = new Set<string | undefined>();
  for (const placed of uses) {
    const { changes, range, tokens } = placed.use;
    const worth = activity * Math.sqrt(recency(placed.at)) / tokens ** SIZE_PENALTY;
    if (changes || !ranges.has(range)) offers.push({ placed, worth, laterEdits: [...laterEdits] });
    if (range === undefined) break;
    if (changes) laterEdits.push(placed);
    else ranges.add(range);
  }
  return offers;
}
