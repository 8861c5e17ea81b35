// Which lines of a file a pipeline prints, and how to find them in its output.

import type { Seen } from "../../compaction/files/action.ts";

/** From one line to another, both included. `to` may be Infinity. */
export interface Range {
  from: number;
  to: number;
}

export interface Selection {
  /** In order and apart; undefined if it depends on the file which lines they are. */
  ranges: readonly Range[] | undefined;
  /** What stands before each line: `nl`'s number and tab, or `grep -n`'s number and colon. */
  numbers?: "nl" | "grep";
  /** The filters that chose the lines, if `ranges` does not say. */
  filters?: string;
  /** No more lines than this are printed. */
  most: number;
}

export const WHOLE_FILE: Selection = { ranges: [{ from: 1, to: Infinity }], most: Infinity };

const NUMBERED = { nl: /^ *(\d+)(?:\t|$)/, grep: /^(\d+)[:-]/ };
const FILTERS_CHARS = 200;

const sizeOf = ({ from, to }: Range) => to - from + 1;
const countOf = (ranges: readonly Range[]) => ranges.reduce((sum, each) => sum + sizeOf(each), 0);

export function isWholeFile({ ranges }: Selection): boolean {
  return ranges?.[0]?.from === 1 && ranges[0].to === Infinity;
}

/** Stands for the part that was asked for; undefined for all of the file. */
export function labelOf(selection: Selection): string | undefined {
  if (isWholeFile(selection)) return undefined;
  const ranges = selection.ranges?.map(({ from, to }) => `${from}-${to === Infinity ? "" : to}`);
  return ranges?.join(",") ?? selection.filters;
}

/** After a filter whose choice of lines depends on the file. */
export function filtered(selection: Selection, filter: string, most = Infinity): Selection {
  const filters = `${labelOf(selection) ?? ""} ${filter}`.trim().slice(0, FILTERS_CHARS);
  return { ...selection, ranges: undefined, filters, most: Math.min(most, selection.most) };
}

/** After a filter that keeps these of its input's lines; undefined if they cannot be placed. */
export function narrowed(selection: Selection, kept: readonly Range[]): Selection | undefined {
  const [only, ...others] = selection.ranges ?? [];
  if (only && others.length === 0) {
    const ranges = kept
      .map(({ from, to }) => ({
        from: only.from + from - 1,
        to: Math.min(only.to, only.from + to - 1),
      }))
      .filter(({ from, to }) => from <= to);
    return ranges.length > 0 ? { ...selection, ranges, most: countOf(ranges) } : undefined;
  }
  if (!selection.numbers) return undefined;
  return filtered(selection, kept.map(({ from, to }) => `${from}-${to}`).join(), countOf(kept));
}

function numberedIn(lines: readonly string[], numbers: "nl" | "grep"): Seen | undefined {
  const stretches: { start: number; lines: string[] }[] = [];
  let last = 0;
  for (const line of lines) {
    if (numbers === "grep" && line === "--") continue;
    const match = NUMBERED[numbers].exec(line);
    const number = Number(match?.[1]);
    if (!match || number <= last) return undefined;
    if (number > last + 1 || last === 0) stretches.push({ start: number, lines: [] });
    stretches.at(-1)?.lines.push(line.slice(match[0].length));
    last = number;
  }
  return { stretches };
}

function laidOut(lines: readonly string[], ranges: readonly Range[]): Seen {
  const stretches = [];
  let taken = 0;
  for (const range of ranges) {
    if (taken >= lines.length) break;
    stretches.push({ start: range.from, lines: lines.slice(taken, taken + sizeOf(range)) });
    taken += sizeOf(range);
  }
  return { stretches };
}

/** The file's last line, if the output stops inside a range that was asked for. */
function endOf({ stretches }: Seen, ranges: readonly Range[]): number | undefined {
  const last = stretches.at(-1);
  if (last?.start === undefined) return undefined;
  const end = last.start + last.lines.length - 1;
  return ranges.some(({ from, to }) => from <= end && end < to) ? end : undefined;
}

/** Whether a client may have trimmed blank lines from each end of some output. */
export interface Trimmed {
  start: boolean;
  end: boolean;
}

/** The file's lines, from the lines that were printed; undefined if they cannot be these. */
export function seenIn(
  lines: readonly string[],
  selection: Selection,
  trimmed: Trimmed,
): Seen | undefined {
  const { ranges, numbers, most } = selection;
  if (lines.length === 0 || lines.length > most) return undefined;
  if (numbers) {
    const seen = numberedIn(lines, numbers);
    const lineCount = seen && ranges && endOf(seen, ranges);
    return seen && lineCount ? { ...seen, lineCount } : seen;
  }
  if (!ranges) return { stretches: [{ lines }] };
  // Too few lines mean that the file ended, unless blank ones were trimmed.
  const isShort = lines.length < most && !isWholeFile(selection);
  if (isShort && trimmed.start && ranges[0]?.from !== 1) {
    return ranges.length === 1 ? { stretches: [{ lines }] } : undefined;
  }
  const seen = laidOut(lines, ranges);
  const lineCount = isShort && trimmed.end ? undefined : endOf(seen, ranges);
  return lineCount ? { ...seen, lineCount } : seen;
}
