import type { Cut } from "./cut.ts";
import type { Original } from "./entry.ts";
import { countBelow, type History } from "./history.ts";
import type { Pointer } from "./message.ts";
import { CHARS_PER_TOKEN, textTokens } from "./text.ts";

/** A pointer that is sent with its original's text in its place, because the cut folded that. */
export interface Restoration {
  at: number;
  pointer: Pointer;
  original: { at: number; source: Original["source"] };
  /** Estimated tokens that this adds. */
  tokens: number;
}

/** A source file's JSON is about this much longer than its text. */
const ESCAPING = 1.1;

/**
 * The pointers in a request ending at `end` that would point at nothing. A second pointer to the
 * same text needs no help: the first has brought it back.
 */
export function restorations(
  history: History,
  { tailStart, pinned }: Pick<Cut, "tailStart" | "pinned">,
  end: number,
): Restoration[] {
  const { pointers } = history;
  if (pointers.length === 0) return [];
  const between = (start: number, stop: number) =>
    pointers.slice(countBelow(pointers, start), countBelow(pointers, stop));
  const stays = (at: number) => at >= tailStart || pinned[countBelow(pinned, at)] === at;
  return [...pinned.flatMap((at) => between(at, at + 1)), ...between(tailStart, end)]
    .filter(({ at, reference }) => !stays(at - reference.lastSeen))
    .map(({ at, reference: { pointer, original: { distance, source } } }) => ({
      at,
      pointer,
      original: { at: at - distance, source },
      tokens: tokensOf(source, history, at - distance),
    }));
}

/** A text is taken to be as dense as the message that it is part of. */
function tokensOf(source: Original["source"], history: History, at: number): number {
  const { tokens = 0, guessedTokens = 0, media = [] } = history.entryAt(at) ?? {};
  const density = guessedTokens > 0 && media.length === 0 ? tokens / (tokens - guessedTokens) : 1;
  if ("text" in source) return textTokens(source.text) * density;
  return Math.min(source.chars * ESCAPING / CHARS_PER_TOKEN * density, history.tokens(at, at + 1));
}
