// Turns what a tool printed into a file's lines.

import type { Seen, Stretch } from "../compaction/files/action.ts";

/** A line as a tool shows it. Without `text` it is a gap: a mark, or a line that the tool cut. */
export interface NumberedLine {
  number: number;
  text?: string;
}

/** How a tool shows a file's lines. */
export interface Numbering {
  /** Anchored with `^`. It matches what stands before a line's text, and group 1 is the number. */
  prefix: RegExp;
  isCut?: (text: string) => boolean;
}

/** A text's lines. The line end at its close starts no other. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** The lines of an output that have a number. */
export function numberedLines(output: string, { prefix, isCut }: Numbering): NumberedLine[] {
  const numbered: NumberedLine[] = [];
  for (const line of linesOf(output)) {
    const match = prefix.exec(line);
    if (!match) continue;
    const text = line.slice(match[0].length);
    numbered.push({ number: Number(match[1]), text: isCut?.(text) ? undefined : text });
  }
  return numbered;
}

/** Lines that follow each other from `start`, given their numbers. */
export function countedFrom(
  start: number,
  lines: readonly string[],
  isCut?: Numbering["isCut"],
): NumberedLine[] {
  return lines.map((text, at) => ({ number: start + at, text: isCut?.(text) ? undefined : text }));
}

/** Many tools number the nothing after a file's last line end, which looks like a blank line. */
export function withoutBlankEnd(lines: NumberedLine[]): NumberedLine[] {
  return lines.at(-1)?.text === "" ? lines.slice(0, -1) : lines;
}

/** What these lines show of a file, if anything. `endsFile` says that no line follows the last. */
export function seenFrom(lines: readonly NumberedLine[], endsFile = false): Seen | undefined {
  const stretches: Stretch[] = [];
  let current: string[] = [];
  let next: number | undefined;
  for (const { number, text } of lines) {
    if (text === undefined) continue;
    if (number !== next) stretches.push({ start: number, lines: current = [] });
    current.push(text);
    next = number + 1;
  }
  if (stretches.length === 0) return undefined;
  return endsFile ? { stretches, lineCount: lines.at(-1)?.number } : { stretches };
}

const WORDS_OF_FAILURE =
  /\b(?:error|E[A-Z]{4,8}:|denied|not found|cannot|could not|does not|is a directory|must|invalid|failed|cancell?ed|aborted|blocked|ignored|exceeds|beyond|permission)/i;

/**
 * For a tool that returns a file as it is, in an API with no flag for errors. A file nearly always
 * closes with a line end, and a message does not.
 */
export function looksLikeFailure(output: string): boolean {
  const [firstLine = ""] = output.slice(0, 500).split("\n", 1);
  return !output.endsWith("\n") && WORDS_OF_FAILURE.test(firstLine);
}
