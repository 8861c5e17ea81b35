// The paths that a summary would otherwise lose. Without them the agent must search for a file again.

import type { Allocation, Sources } from "../allocation.ts";
import { mayBeSame, nameOf, resolved } from "../files/paths.ts";
import { clip } from "../text.ts";
import { oneLine } from "./lists.ts";
import { filesShown } from "./working_set.ts";

/** How many messages back calls and look-ups are searched, and how much of each. */
const MOST_MESSAGES = 600;
const MOST_CHARS = 8000;
const MOST_PATHS = 400;
/** The ellipsis is taken along, so that a path that was cut short is no path. */
const WORD = /[\w@~./[\]…-]{6,200}/g;
const ESCAPED_SPACE = /\\[nt]/g;
/** Its paths start with `a/` and `b/`, which are no folders. */
const DIFF_HEADER = /^(?:diff --git|---|\+\+\+) .*/gm;
const FILE_IN_A_FOLDER = /^(?!s?\/\/|s\/)[^]*\w\/[^]*\w\.[a-z]\w{0,5}$/i;

/** Those that the agent read or changed, then those that it named, then those that it was shown. */
export function otherPaths(sources: Sources, kept: Allocation): string[] {
  const { files, inForce } = sources;
  const shown = filesShown(kept);
  const known = files.newestFirst;
  const paths = known
    .filter((file) => !shown.has(file) && !file.lostTo && !file.notice)
    .map(({ path }) => path).filter((path) => !inForce.lists.files.has(path));

  const byName = Map.groupBy(known.map(({ path }) => path), nameOf);
  for (const path of mentioned(sources)) {
    if (paths.length >= MOST_PATHS) break;
    const namesakes = byName.getOrInsert(nameOf(path), []);
    if (namesakes.some((other) => mayBeSame(other, path))) continue;
    namesakes.push(path);
    paths.push(path);
  }
  return paths.map(oneLine);
}

/** The paths in folded calls and then in the results of look-ups, each newest first. */
function* mentioned({ history, cut, textAt }: Sources): Iterable<string> {
  const start = Math.max(0, cut.tailStart - MOST_MESSAGES);
  for (const wanted of ["calls", "look-ups"]) {
    for (let at = cut.tailStart - 1; at >= start; at--) {
      const reads = history.fileUsesAt(at).filter(({ use }) => use.action.is === "read");
      for (const { label, text, isChore, source } of history.entries[at]?.excerpts ?? []) {
        const isListing = isChore && label.startsWith("tool output") &&
          !reads.some(({ use }) => use.source === source);
        if (wanted === "calls" && label === "call") yield* pathsIn(text);
        if (wanted === "look-ups" && isListing) yield* pathsIn(textAt(at, source));
      }
    }
  }
}

function pathsIn(text: string): string[] {
  const plain = clip(text, MOST_CHARS).replace(ESCAPED_SPACE, " ")
    .replace(DIFF_HEADER, (header) => header.replace(/ [ab]\//g, " "));
  const words = new Set(plain.match(WORD));
  return [...words].filter((word) => FILE_IN_A_FOLDER.test(word)).map((word) => resolved(word));
}
