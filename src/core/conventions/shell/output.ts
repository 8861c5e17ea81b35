// Turns what a script prints into reads of files. The functions in them outlive the script, so they
// are made here, from copies of the little that they need.

import type { FileAction, Printed, Read } from "../../compaction/files/action.ts";
import { divide, hasComplaint, type Layout, type Share } from "./division.ts";
import { mixed, type Piece } from "./effect.ts";
import type { Findings } from "./findings.ts";
import { detached } from "./path_words.ts";
import { labelOf, type Selection } from "./selection.ts";

/** Each read divides the whole output, so their number is bounded. */
const MOST_PIECES = 64;
const SEPARATOR_CHARS = 500;

function copyOf(selection: Selection): Selection {
  return { ...selection, filters: selection.filters && detached(selection.filters) };
}

/** Joins texts that follow each other. One that is blank or long is no use as a separator. */
function withSeparators(pieces: readonly Piece[]): Piece[] {
  const joined: Piece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (piece.is !== "text" || last?.is !== "text") joined.push(piece);
    else joined[joined.length - 1] = { is: "text", text: last.text + piece.text };
  }
  const isUseless = (text: string) => text.length > SEPARATOR_CHARS || text.trim() === "";
  return joined.map((piece) => piece.is === "text" && isUseless(piece.text) ? mixed([]) : piece);
}

function layoutOf(pieces: readonly Piece[], findings: Findings, trimsIndent: boolean): Layout {
  const groups: Share[][] = [[]];
  const separators: string[] = [];
  for (const piece of pieces) {
    if (piece.is === "text") {
      separators.push(detached(piece.text));
      groups.push([]);
    } else {
      groups.at(-1)?.push(piece.is === "lines" ? copyOf(piece.selection) : undefined);
    }
  }
  const programs = [...findings.programs].map(detached);
  return { groups, separators, programs, mayHideFailure: findings.mayHideFailure, trimsIndent };
}

function readOf(path: string, selection: Selection, layout: Layout, share: number): Read {
  const range = labelOf(selection);
  const read: Read = { is: "read", path, seenIn: (output) => divide(output, layout)[share] };
  return range === undefined ? read : { ...read, range };
}

/** `shares` are those with text of the files. If reads have taken them all, nothing is left. */
function printedOf(paths: readonly string[], layout: Layout, shares: readonly number[]): Printed {
  const textIn = (output: string) => {
    if (output.trim() === "" || hasComplaint(output, layout)) return undefined;
    const seen = divide(output, layout);
    return shares.every((share) => seen[share]) ? undefined : output;
  };
  return { is: "printed", paths, textIn };
}

/** The script's changes, with its reads in their places among them. */
export function withReads(
  output: readonly Piece[],
  findings: Findings,
  trimsIndent: boolean,
): FileAction[] {
  const all = mixed(output);
  if (all.is !== "other" || all.paths.length === 0) return findings.actions;

  const pieces = output.length > MOST_PIECES ? [all] : withSeparators(output);
  const layout = layoutOf(pieces, findings, trimsIndent);
  const shares = pieces.filter((piece) => piece.is !== "text");
  const placed: { at: number; action: FileAction }[] = [];
  const withFileText: number[] = [];
  for (const [share, piece] of shares.entries()) {
    if (piece.is === "lines" || piece.paths.length > 0) withFileText.push(share);
    if (piece.is !== "lines") continue;
    const selection = copyOf(piece.selection);
    placed.push({ at: piece.at, action: readOf(piece.path, selection, layout, share) });
  }
  if (shares.length > 1 || placed.length === 0) {
    // It is as old as its oldest part, so that any change after that part outdates it.
    placed.push({ at: all.at, action: printedOf(all.paths, layout, withFileText) });
  }
  // The sort is stable, so a read stays before the change that has its number.
  return [...placed, ...findings.actions.map((action, at) => ({ at, action }))]
    .sort((one, other) => one.at - other.at)
    .map(({ action }) => action);
}
