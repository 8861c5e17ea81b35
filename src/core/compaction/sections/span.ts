// The lines for the turns that a cliff summarises, beyond what the sections keep of them.

import type { Sources, SpanLine } from "../allocation.ts";
import type { History, Placed } from "../history.ts";
import { AT_SENTENCES, length } from "../text.ts";

export const SPAN_LABELS = ["assistant", "thinking", "call", "tool", "client"];
/** Prose is capped at this at the first shrinking step. */
export const SHRUNK_PROSE_CHARS = 300;
/** Look-ups and edits before so many of the last calls are left out. */
const RECENT_CALLS = 10;

export function spanLines(sources: Sources): SpanLine {
  const { history, files, cut, settings, labelled } = sources;
  const hasViews = cut.workingRoom > 0;
  // The agent can only ask for an output again by the id in its marker.
  const keepsChores = !hasViews || settings.markersHaveIds;
  const choresFrom = keepsChores ? 0 : startOfRecentCalls(history, cut.spanStart, cut.end);
  const marker = (label: string) => ({ text: labelled(label), isWhole: false });

  return ({ at, excerpt }) => {
    const { kind, label, text, fate, isPartial, source } = excerpt;
    if (at < choresFrom && belongsToChore(history, { at, excerpt })) return undefined;
    // State that is not carried has been replaced, or has a marker; a part of it would mislead.
    if (fate?.is === "state") return marker(`${label}, omitted`);
    const isStale = !isPartial && kind === "fixed" &&
      history.fileUsesAt(at).some((placed) =>
        placed.use.source === source &&
        (hasViews ? files.isOutdated(placed) : files.isDisturbed(placed))
      );
    if (isStale) return marker(`${label} omitted: ${length(text)} characters, now out of date`);
    const isCapped = kind === "prose" && (cut.rung > 0 || fate?.is === "unknown");
    const shown = isCapped ? AT_SENTENCES.end(text, SHRUNK_PROSE_CHARS) : text;
    return { text: labelled(label, shown), isWhole: shown === text && !excerpt.attachment };
  };
}

/** A client's passing reminder at the end of a result goes when the result does. */
function belongsToChore({ entries }: History, { at, excerpt }: Placed): boolean {
  if (excerpt.isChore) return true;
  if (excerpt.label !== "client note" || excerpt.fate) return false;
  return entries[at]?.excerpts.some((it) => it.isChore && it.source === excerpt.source) ?? false;
}

function startOfRecentCalls({ entries }: History, start: number, end: number): number {
  let at = end;
  for (let calls = 0; at > start && calls < RECENT_CALLS;) {
    calls += entries[--at]?.calls.length ?? 0;
  }
  // Calls that are made together can be messages of their own.
  while (at > start && entries[at - 1]?.author === "model") at--;
  return at;
}
