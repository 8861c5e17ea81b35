// The contract between the walk of a script and the knowledge about programs.

import type { Selection } from "./selection.ts";
import { unknown, type Word } from "./words.ts";

/** A part of what a command prints. `at` is how many actions came before it. */
export type Piece =
  | { is: "text"; text: string; isHeredoc?: boolean }
  | { is: "lines"; path: string; selection: Selection; at: number }
  /** Anything else. It has text of the files at `paths`. */
  | { is: "other"; paths: readonly string[]; at: number };

/** One program, with its arguments. */
export interface Call {
  name: string;
  args: readonly Word[];
  /** What it is given on its standard input. */
  input: readonly Piece[];
  /** All of a file, as a piece of output. */
  open(file: Word): Piece;
}

export interface Effect {
  /**
   * `lookUp`: it changes nothing. `quiet`: it prints only its `output`, and errors that start with
   * its name. `noisy`: it may print anything, at any time.
   */
  kind: "lookUp" | "quiet" | "noisy";
  /** What it prints; by default, something that is no file's text. */
  output?: readonly Piece[];
  /** Files that it has changed if it succeeded. */
  changes?: readonly Word[];
  mayChange?: readonly Word[];
  moves?: readonly { from: Word; to: Word }[];
  /** Files that it copies its input to. */
  tees?: { files: readonly Word[]; appends: boolean };
  /** Nothing is known of it, so it may write to any file that it names. */
  isUnknown?: boolean;
  /** The arguments that may be files, where others are plainly not, such as a search's pattern. */
  files?: readonly Word[];
  printsSecrets?: boolean;
  /** Commands that it runs any number of times. */
  runs?: readonly (readonly Word[])[];
}

export type Program = (call: Call) => Effect;

/** Every file, whichever folder the command is in. */
export const WHOLE_TREE: Word = { text: "", is: "glob", paths: undefined };
/** Some files, but nobody knows which. */
export const ANY_FILE: Word = unknown("");

export const LOOKS_UP: Effect = { kind: "lookUp" };
export const LEAVES_FILES_ALONE: Effect = { kind: "noisy" };
export const REWRITES_TREE: Effect = { kind: "noisy", changes: [WHOLE_TREE] };
export const MAY_CHANGE_ANY: Effect = { kind: "noisy", mayChange: [ANY_FILE] };
export const UNKNOWN: Effect = { kind: "noisy", isUnknown: true };

/** Output that is made from these pieces, in a way that is not followed. */
export function mixed(pieces: readonly Piece[]): Piece {
  const [first] = pieces;
  if (first?.is === "other" && pieces.length === 1) return first;
  const paths = new Set<string>();
  let at = Infinity;
  for (const piece of pieces) {
    if (piece.is === "text") continue;
    for (const path of piece.is === "lines" ? [piece.path] : piece.paths) paths.add(path);
    at = Math.min(at, piece.at);
  }
  return { is: "other", paths: [...paths], at };
}

/** The text of these pieces, if all of it is known. */
export function textOf(pieces: readonly Piece[]): string | undefined {
  const texts = pieces.flatMap((piece) => piece.is === "text" ? [piece.text] : []);
  return texts.length === pieces.length ? texts.join("") : undefined;
}

/** A table of programs from rows that may each name several. */
export function table<Row>(rows: Record<string, Row>): ReadonlyMap<string, Row> {
  return new Map(
    Object.entries(rows).flatMap(([names, row]) => names.split(" ").map((name) => [name, row])),
  );
}
