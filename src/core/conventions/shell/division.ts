// Divides a script's output between the commands that printed it, where that can be done for certain.

import type { Seen } from "../../compaction/files/action.ts";
import { seenIn, type Selection, type Trimmed } from "./selection.ts";

/** One command's part of the output; undefined if it is not a file's lines. */
export type Share = Selection | undefined;

/** The output is each group's shares in turn, with a separator between one group and the next. */
export interface Layout {
  groups: readonly (readonly Share[])[];
  separators: readonly string[];
  /** The programs that ran, whose complaints may stand anywhere in the output. */
  programs: readonly string[];
  /** A program may have failed although the script succeeded. */
  mayHideFailure: boolean;
  /** The output's first line may have lost its indentation. */
  trimsIndent: boolean;
}

const SHELL_COMPLAINT =
  /^(?:\S{0,40}\/)?(?:(?:ba|z|da)?sh|\(eval\)):(?:\d+:|\w+:\d+:| line \d+:| \d+:)/;
const GIT_COMPLAINT = /^(?:fatal|error|warning): /;
const REASON =
  /no such file|is a directory|not a directory|permission denied|not permitted|not found|binary file|write error|broken pipe|illegal byte/i;
const SHELLS = ["sh", "bash", "zsh"];

function isComplaint(line: string, { programs, mayHideFailure }: Layout): boolean {
  if (!line.includes(":")) return false;
  if (SHELL_COMPLAINT.test(line)) return true;
  if (programs.includes("git") && GIT_COMPLAINT.test(line)) return true;
  // A complaint is glued to the line before it if that has no line end.
  if (REASON.test(line)) return [...programs, ...SHELLS].some((name) => line.includes(`${name}: `));
  return mayHideFailure && programs.some((name) => line.startsWith(`${name}: `));
}

export function hasComplaint(output: string, layout: Layout): boolean {
  return output.split("\n").some((line) => isComplaint(line, layout));
}

/** The text between the separators; undefined if one is missing, or may be a file's own line. */
function betweenSeparators(output: string, separators: readonly string[]): string[] | undefined {
  const texts: string[] = [];
  let start = 0;
  for (const separator of separators) {
    const at = output.indexOf(separator, start);
    if (at < 0) return undefined;
    texts.push(output.slice(start, at));
    start = at + separator.length;
  }
  texts.push(output.slice(start));

  // The division is the only one if a search from the other end finds the same places.
  let end = output.length;
  for (const [index, separator] of [...separators.entries()].reverse()) {
    const at = end - (texts[index + 1]?.length ?? 0) - separator.length;
    if (output.lastIndexOf(separator, end - separator.length) !== at) return undefined;
    end = at;
  }
  return texts;
}

function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

function divideGroup(text: string, shares: readonly Share[], trimmed: Trimmed) {
  const lines = linesOf(text);
  const [only] = shares;
  if (only && shares.length === 1) return [seenIn(lines, only, trimmed)];
  // With no separator, the division is certain only if each has printed all that it could.
  const total = shares.reduce((sum, share) => sum + (share?.most ?? Infinity), 0);
  if (total !== lines.length) return shares.map(() => undefined);
  return shares.map((share) => share && seenIn(lines.splice(0, share.most), share, trimmed));
}

/** Puts back the white space that a client trimmed from a separator at either end of the output. */
function untrimmed(output: string, { groups, separators }: Layout): string {
  const first = groups[0]?.length === 0 ? separators[0] : undefined;
  const last = groups.at(-1)?.length === 0 ? separators.at(-1) : undefined;
  let text = output;
  if (last && !text.endsWith(last)) text = text.trimEnd() + last.slice(last.trimEnd().length);
  if (first && !text.startsWith(first)) {
    text = first.slice(0, first.length - first.trimStart().length) + text.trimStart();
  }
  return text;
}

function withoutFirstLine(seen: Seen): Seen | undefined {
  const [first, ...others] = seen.stretches;
  if (!first) return undefined;
  const rest = { start: first.start && first.start + 1, lines: first.lines.slice(1) };
  const stretches = rest.lines.length > 0 ? [rest, ...others] : others;
  return stretches.length > 0 ? { ...seen, stretches } : undefined;
}

/** What each share shows, in order. */
export function divide(output: string, layout: Layout): (Seen | undefined)[] {
  const { groups, separators } = layout;
  const texts = hasComplaint(output, layout)
    ? undefined
    : betweenSeparators(untrimmed(output, layout), separators);
  // Output that still has its last line end has not been trimmed.
  const isTrimmed = !output.endsWith("\n");
  return groups.flatMap((shares, index) => {
    const text = texts?.[index];
    if (text === undefined) return shares.map(() => undefined);
    const start = isTrimmed && index === 0;
    const end = isTrimmed && index === groups.length - 1;
    const seen = divideGroup(text, shares, { start, end });
    // A line's number shields its indentation.
    if (start && layout.trimsIndent && seen[0] && !shares[0]?.numbers) {
      seen[0] = withoutFirstLine(seen[0]);
    }
    return seen;
  });
}
