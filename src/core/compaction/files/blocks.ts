// A view in pieces small enough to rank, and those pieces written out again with their gaps marked.

import { countBelow, type History } from "../history.ts";
import { textTokens } from "../text.ts";
import type { KnownFile } from "./file.ts";
import type { Line, Run, View } from "./view.ts";

/** Some lines of one run of a file's view. */
export interface Block {
  file: KnownFile;
  view: View;
  run: Run;
  /** Where its first line is in the run. */
  index: number;
  lines: readonly Line[];
  tokens: number;
  /** The agent wrote some of it, or a notice showed it as changed. */
  wasChanged: boolean;
}

const LEAST_LINES = 20;
const MOST_LINES = 40;
const ELSEWHERE = "[… not shown; what follows may stand before or after this …]";
/** Counted with every block, so that stray lines do not outrank whole passages. */
const LABEL_TOKENS = 150;
/** A shorter line, such as `return err`, is in many blocks. */
export const TELLING_CHARS = 24;

/** The lines of a view that `isWanted` picks, in blocks that end at a blank line where they can. */
export function blocksOf(file: KnownFile, view: View, isWanted: (line: Line) => boolean): Block[] {
  const blocks: Block[] = [];
  const { editedLines } = file;
  const isChanged = ({ text, from: { use: { action } } }: Line) =>
    (action.is !== "read" && action.is !== "printed") ||
    (text.trim().length >= TELLING_CHARS && editedLines.has(text));
  for (const run of view.runs) {
    let index = 0;
    const close = (end: number) => {
      const lines = run.lines.slice(index, end);
      const text = lines.map((line) => line.text).join("\n");
      if (lines.length > 0) {
        blocks.push({
          file,
          view,
          run,
          index,
          lines,
          tokens: textTokens(text),
          wasChanged: lines.some(isChanged),
        });
      }
    };
    for (const [at, line] of run.lines.entries()) {
      const count = at + 1 - index;
      const isFull = count >= MOST_LINES || (count >= LEAST_LINES && line.text.trim() === "");
      if (isWanted(line) && !isFull) continue;
      close(isWanted(line) ? at + 1 : at);
      index = at + 1;
    }
    close(run.lines.length);
  }
  return blocks;
}

/**
 * The logarithm of how likely the agent is to need a file again, up to a constant. These weights
 * and those of `worthOf` were fitted to which lines agents went on to edit in recorded sessions.
 */
export function interestIn(file: KnownFile, now: number, stepSeen = file.step): number {
  const { reads, edits } = file.activity(now);
  return 0.4 * Math.log1p(edits) + 0.15 * Math.log1p(reads) - 0.33 * Math.log1p(now - stepSeen) +
    (file.wasCreated ? 0.9 : 0) - (/\.mdx?$/i.test(file.path) ? 0.5 : 0);
}

/** The same for one block, for each of its tokens. */
export function worthOf(block: Block, history: History, now: number): number {
  const { file, view, run, lines, tokens, wasChanged } = block;
  const seenAt = Math.max(...lines.map(({ from }) => from.at));
  const length = view.lineCount ?? (run.start ?? 0) + run.lines.length;
  return interestIn(file, now, countBelow(history.replyStarts, seenAt)) -
    0.2 * Math.log1p(length) - 0.4 * Math.log(tokens + LABEL_TOKENS) + (wasChanged ? 0.7 : 0);
}

/** Some blocks of one view, in the file's order, with a marker for all that lies around them. */
export function withGaps(blocks: readonly Block[]): string {
  const { runs = [], lineCount } = blocks[0]?.view ?? {};
  const inOrder = blocks.toSorted((a, b) =>
    runs.indexOf(a.run) - runs.indexOf(b.run) || a.index - b.index
  );
  const texts = [];
  let previous: Block | undefined;
  let nextLine: number | undefined = 1;
  for (const block of inOrder) {
    const { run, index, lines } = block;
    const start = run.start === undefined ? undefined : run.start + index;
    const follows = previous?.run === run && previous.index + previous.lines.length === index;
    if (!follows && (start === undefined || start !== nextLine)) {
      const isElsewhere = start === undefined && previous !== undefined && previous.run !== run;
      texts.push(isElsewhere ? ELSEWHERE : gap(nextLine, start));
    }
    for (const { text } of lines) texts.push(text);
    previous = block;
    nextLine = start === undefined ? undefined : start + lines.length;
  }
  const end = lineCount === undefined ? undefined : lineCount + 1;
  if (end === undefined || nextLine !== end) texts.push(gap(nextLine, end));
  return texts.join("\n");
}

function gap(start: number | undefined, end: number | undefined): string {
  if (start === undefined || end === undefined || end <= start) return "[… not shown …]";
  return `[… lines ${start}-${end - 1} not shown …]`;
}
