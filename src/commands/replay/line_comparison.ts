// Compares two texts of one file. A view has no line numbers, so they are lined up by their words.

import type { Sighting } from "./file_events.ts";

/** How a read differs from a view. */
export interface Difference {
  /** Lines that the view shows, and that the file does not have there. */
  gone: string[];
  /** Lines of the file in a place where the view shows neither them nor a gap. */
  unshown: string[];
}

/** Fewer lines in common could be chance, or in a part of a file, a look-alike of another part. */
const LEAST_SHARED_LINES = { whole: 3, part: 12, mixed: 12 };
/** Tools shorten longer lines. */
const MOST_LINE_CHARS = 1000;

/** A line as it is compared. Indentation is left out, since numbering can disturb it. */
export function plain(line: string): string {
  return line.trim().replaceAll("&lt;", "<");
}

/** Blank lines and lone brackets are everywhere, and tell nothing. */
export function hasWords(line: string): boolean {
  return /[\p{L}\d]/u.test(line);
}

/** Undefined if the read says nothing about the view. Lines that `isExcused` count in neither. */
export function compare(
  view: Sighting,
  read: Sighting,
  isExcused: (line: string) => boolean,
): Difference | undefined {
  const counts = (line: string) =>
    hasWords(line) && line.length <= MOST_LINE_CHARS && !isExcused(line);
  const linesOf = ({ stretches }: Sighting) =>
    stretches.map((lines) => lines.map(plain).filter(counts)).filter(({ length }) => length > 0);
  const [shown, actual] = [linesOf(view), linesOf(read)];
  const least = LEAST_SHARED_LINES[read.extent];
  const found = shown.flatMap((ours) =>
    actual.flatMap((theirs) => overlap(ours, theirs, least) ?? [])
  );
  if (read.extent === "whole" && view.extent !== "mixed" && shown.length > 0) {
    const gone = absentFrom(actual.flat(), shown);
    // A relative path that shares so little with the file may mean another of the same name.
    const isSameFile = view.path === read.path || gone.length <= shown.flat().length / 2;
    if (isSameFile) found.push({ gone, unshown: [] });
  }
  if (found.length === 0) return undefined;
  return {
    gone: [...new Set(found.flatMap(({ gone }) => gone))],
    unshown: [...new Set(found.flatMap(({ unshown }) => unshown))],
  };
}

function absentFrom(file: readonly string[], stretches: readonly string[][]): string[] {
  const lines = new Set(file);
  const text = file.join("\n");
  return stretches.flatMap((stretch) =>
    stretch.filter((line, at) => {
      const mayBePart = at === 0 || at === stretch.length - 1;
      return mayBePart ? !text.includes(line) : !lines.has(line);
    })
  );
}

/**
 * The difference where two stretches cover the same place. Code repeats itself, so they are taken
 * to do that only if they agree at both ends of what they have in common.
 */
function overlap(
  shown: readonly string[],
  actual: readonly string[],
  leastShared: number,
): Difference | undefined {
  const pairs = anchors(shown, actual);
  const [first, last] = [pairs[0], pairs.at(-1)];
  if (!first || !last || pairs.length < leastShared) return undefined;
  const agreesToAnEnd = ([ours, theirs]: Pair, step: number) => {
    while (shown[ours] !== undefined && shown[ours] === actual[theirs]) {
      ours += step;
      theirs += step;
    }
    const [line, other] = [shown[ours], actual[theirs]];
    if (line === undefined || other === undefined) return true;
    // The line next to a gap may be a part of one.
    return shown[ours + step] === undefined && other.includes(line);
  };
  if (!agreesToAnEnd(first, -1) || !agreesToAnEnd(last, 1)) return undefined;
  const ours = shown.slice(first[0], last[0] + 1);
  const theirs = actual.slice(first[1], last[1] + 1);
  return { gone: without(ours, theirs), unshown: without(theirs, ours) };
}

type Pair = readonly [shown: number, actual: number];

/** Where the lines stand that each text has just once, as far as they come in the same order. */
function anchors(shown: readonly string[], actual: readonly string[]): Pair[] {
  const theirs = uniquePlaces(actual);
  const pairs: Pair[] = [];
  for (const [line, at] of uniquePlaces(shown)) {
    const other = theirs.get(line) ?? -1;
    if (other > (pairs.at(-1)?.[1] ?? -1)) pairs.push([at, other]);
  }
  return pairs;
}

function uniquePlaces(lines: readonly string[]): Map<string, number> {
  const places = new Map<string, number>();
  const repeated = new Set<string>();
  for (const [at, line] of lines.entries()) {
    if (places.has(line)) repeated.add(line);
    else places.set(line, at);
  }
  for (const line of repeated) places.delete(line);
  return places;
}

function without(lines: readonly string[], others: readonly string[]): string[] {
  const excluded = new Set(others);
  return lines.filter((line) => !excluded.has(line));
}
