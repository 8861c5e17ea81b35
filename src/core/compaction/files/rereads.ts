import type { Cut } from "../cut.ts";
import { countBelow, type History, type PlacedUse } from "../history.ts";
import { CHARS_PER_TOKEN } from "../text.ts";
import type { FileAction } from "./action.ts";
import { mayBeSame } from "./paths.ts";

/** Only so many of the latest uses are looked at. */
const MOST_USES = 400;
/** Source code as a JSON string is about this much longer, and its call takes about so much. */
const ESCAPING = 1.12;
const CALL_CHARS = 120;

/**
 * The calls from `start` on that read a file which the model has had before, and that `cut` took
 * from it. `isInSummary` says whether the summary's views hold what a use showed or wrote.
 */
export function rereads(
  { fileUses }: History,
  cut: Cut,
  start: number,
  isInSummary: (placed: PlacedUse) => boolean,
): { count: number; tokens: number } {
  const recent = fileUses.slice(-MOST_USES);
  const earlier = recent.slice(0, countBelow(recent, start));
  const isHeld = (placed: PlacedUse) =>
    placed.at >= cut.tailStart || cut.pinned.includes(placed.at) || isInSummary(placed);

  const isReread = ({ use: { action } }: PlacedUse) =>
    pathsShownBy(action).some((path) => {
      const isThatFile = (other: string) => mayBeSame(path, other);
      const seen = earlier.filter(({ use }) => pathsShownBy(use.action).some(isThatFile));
      if (seen.length === 0) return false;
      const written = earlier.filter(({ use }) =>
        use.action.is === "wrote" && isThatFile(use.action.path)
      );
      const covering = seen.filter(({ use }) => covers(use.action, action));
      // A part of the file that was not asked for in the same words may well have been seen.
      const sources = covering.length > 0 ? covering : seen;
      return !sources.some(isHeld) && !written.some(isHeld);
    });

  // An edit's result may show some lines, which the agent did not ask for.
  const edits = new Set(
    recent.filter(({ use }) => use.action.is === "edited").map(({ use }) => use.id),
  );
  const again = recent.slice(earlier.length).filter(({ use }) => !edits.has(use.id)).filter(
    isReread,
  );
  const charsByCall = new Map(again.map(({ at, use }) => [`${at} ${use.id}`, use.chars]));
  const chars = charsByCall.values().reduce((sum, it) => sum + it * ESCAPING + CALL_CHARS, 0);
  return { count: charsByCall.size, tokens: chars / CHARS_PER_TOKEN };
}

function pathsShownBy(action: FileAction): readonly string[] {
  if (action.is === "read") return [action.path];
  return action.is === "printed" ? action.paths : [];
}

function covers(earlier: FileAction, later: FileAction): boolean {
  if (earlier.is !== "read") return false;
  return earlier.range === undefined || (later.is === "read" && earlier.range === later.range);
}
