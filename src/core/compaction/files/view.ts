// What is known of one file's text: runs of lines, with gaps between them.

import type { PlacedUse } from "../history.ts";
import type { Edit, Seen } from "./action.ts";

export interface Line {
  text: string;
  /** The use that last showed or wrote it. */
  from: PlacedUse;
}

/** Lines that follow each other. Without a `start`, the first and the last may be parts of lines. */
export interface Run {
  start?: number;
  lines: Line[];
}

/** Where an edit's old text stands in a run, in characters of the run's text. */
interface Match {
  run: Run;
  text: string;
  offset: number;
}

// Beyond these a view is given up, so that the work of an edit is bounded.
const MOST_RUNS = 200;
const MOST_LINES = 20_000;
const MOST_OLD_CHARS = 30_000;
/** Fewer lines in a row are the same by chance. */
const LEAST_OVERLAP = 6;

/** It may forget lines, but never holds one that an edit has replaced or a read has contradicted. */
export class View {
  /** In the file's order, as far as that is known. */
  runs: Run[] = [];
  lineCount: number | undefined;

  /** An output has shown these lines. */
  see({ stretches, lineCount }: Seen, from: PlacedUse): void {
    const added = stretches.filter(({ lines }) => lines.length > 0)
      .map(({ start, lines }) => ({ start, lines: lines.map((text) => ({ text, from })) }));
    if (added.length > MOST_RUNS) return this.#forget();
    const hasAnotherLength = lineCount !== undefined &&
      this.runs.some((run) => (endOf(run) ?? 0) > lineCount + 1);
    // Something has changed the file unseen, so none of the older lines can be trusted.
    if (hasAnotherLength || added.some((run) => this.#contradicts(run))) this.#forget();
    for (const run of added) this.#add(run);
    this.lineCount = lineCount ?? this.lineCount;
    const lastKnown = Math.max(0, ...this.runs.map((run) => (endOf(run) ?? 0) - 1));
    if (lastKnown > (this.lineCount ?? Infinity)) this.lineCount = undefined;
    this.#tidy();
  }

  /** The file now holds exactly this text. */
  write(text: string, from: PlacedUse): void {
    const lines = linesOf(text, from);
    this.runs = [{ start: 1, lines }];
    this.lineCount = lines.length;
    this.#tidy();
  }

  /** The file now ends in this text. */
  append(text: string, from: PlacedUse): void {
    const lines = linesOf(text, from);
    const start = this.lineCount === undefined ? undefined : this.lineCount + 1;
    this.runs.push({ start, lines });
    if (this.lineCount !== undefined) this.lineCount += lines.length;
    this.#tidy();
  }

  /** The edits of one call, which has succeeded. */
  edit(edits: readonly Edit[], from: PlacedUse): void {
    let cursor = 0;
    for (const edit of edits) {
      if (edit.old === "" && edit.hunk) this.append(edit.new, from);
      else if (edit.old === "" || edit.old.length > MOST_OLD_CHARS) this.#forget();
      else cursor = this.#replace(withUnixLineEnds(edit), cursor, from);
      this.#tidy();
    }
  }

  /** Whether it has every line of the file. */
  get isWhole(): boolean {
    const [run, another] = this.runs;
    return !another && run?.start === 1 && run.lines.length === this.lineCount;
  }

  #forget(): void {
    this.runs = [];
    this.lineCount = undefined;
  }

  #contradicts({ start, lines }: Run): boolean {
    if (start === undefined) return false;
    return this.runs.some((old) => {
      if (old.start === undefined) return false;
      const shift = start - old.start;
      return lines.some(({ text }, index) => (old.lines[index + shift]?.text ?? text) !== text);
    });
  }

  /** The new run takes the place of what it overlaps. */
  #add(added: Run): void {
    const texts = new Set(added.lines.map(({ text }) => text));
    const rest = this.runs.flatMap((run) => {
      const arePlaced = run.start !== undefined && added.start !== undefined;
      return arePlaced ? outside(run, added) : withoutOverlap(run, texts);
    }).filter(({ lines }) => lines.length > 0);
    const next = rest.findIndex(({ start }) => (start ?? 0) > (added.start ?? Infinity));
    this.runs = rest.toSpliced(next < 0 ? rest.length : next, 0, added);
  }

  /** Gives where the next hunk's search starts, in a view of the whole file. */
  #replace(edit: Edit, cursor: number, from: PlacedUse): number {
    const wasWhole = this.isWhole;
    const matches = this.runs.flatMap((run) => matchesIn(run, edit, wasWhole ? cursor : 0));
    const [first] = matches;
    if (wasWhole && first) {
      const isAmbiguous = matches.length > 1 && !edit.hunk && !edit.everywhere;
      if (isAmbiguous) this.#forget();
      else this.#splice(edit.everywhere ? matches : [first], edit, from);
      return first.offset + edit.new.length;
    }
    // The tool matched more loosely than this does, or the file has changed unseen.
    if (wasWhole) this.#forget();
    const isSettled = first && matches.length === 1 && !edit.everywhere;
    if (isSettled && first.run.start !== undefined) this.#replaceInPlace(first, edit, from);
    else this.#replaceSomewhere(matches, edit, from);
    return 0;
  }

  #replaceInPlace(match: Match, edit: Edit, from: PlacedUse): void {
    // A run that has no place may hold a part of the same text.
    this.runs = this.runs.flatMap((run) => run.start === undefined ? untouched(run, edit) : [run]);
    this.#splice([match], edit, from);
  }

  /** The edit's line number is not known, so neither are the numbers of the lines after it. */
  #replaceSomewhere(matches: readonly Match[], edit: Edit, from: PlacedUse): void {
    const isAmbiguous = matches.length > 1 && !edit.everywhere;
    const spliced = Map.groupBy(isAmbiguous ? [] : matches, ({ run }) => run);
    const lineCount = this.lineCount;
    this.runs = this.runs.flatMap((run) => {
      const inRun = spliced.get(run);
      if (!inRun) return matches.length === 0 && resembles(run, edit) ? [] : untouched(run, edit);
      return [{ start: run.start, lines: replacedIn(inRun, edit, from) }];
    });
    if (spliced.size === 0) this.runs.push({ lines: linesOf(edit.new, from) });
    const growth = lineBreaksIn(edit.new) - lineBreaksIn(edit.old);
    if (growth === 0) return;
    for (const run of this.runs) if (run.start !== 1) run.start = undefined;
    this.lineCount = edit.everywhere || lineCount === undefined ? undefined : lineCount + growth;
  }

  /** Replaces matches that are all in one run, whose place is known. */
  #splice(matches: readonly Match[], edit: Edit, from: PlacedUse): void {
    const run = matches[0]?.run;
    if (!run) return;
    const lines = replacedIn(matches, edit, from);
    const growth = lines.length - run.lines.length;
    run.lines = lines;
    for (const other of this.runs) {
      if (other.start !== undefined && other.start > (run.start ?? 0)) other.start += growth;
    }
    if (this.lineCount !== undefined) this.lineCount += growth;
  }

  /** Joins runs that meet, and removes empty ones. */
  #tidy(): void {
    const runs: Run[] = [];
    let placed: Run | undefined;
    for (const run of this.runs) {
      if (run.lines.length === 0) continue;
      if (run.start === undefined) runs.push(run);
      else if (placed && endOf(placed) === run.start) placed.lines = placed.lines.concat(run.lines);
      else runs.push(placed = run);
    }
    const whole = runs.find(({ start, lines }) => start === 1 && lines.length === this.lineCount);
    this.runs = whole ? [whole] : runs;
    const lines = this.runs.reduce((sum, run) => sum + run.lines.length, 0);
    if (this.runs.length > MOST_RUNS || lines > MOST_LINES) this.#forget();
  }
}

/** The number of the line after a run. */
export function endOf({ start, lines }: Run): number | undefined {
  return start === undefined ? undefined : start + lines.length;
}

function linesOf(text: string, from: PlacedUse): Line[] {
  const texts = text.split(/\r?\n/);
  if (texts.at(-1) === "") texts.pop();
  return texts.map((text) => ({ text, from }));
}

function textOf({ lines }: Run): string {
  return lines.map(({ text }) => `${text}\n`).join("");
}

function lineBreaksIn(text: string): number {
  return text.split("\n").length - 1;
}

function withUnixLineEnds(edit: Edit): Edit {
  const unix = (text: string) => text.replaceAll("\r\n", "\n");
  return { ...edit, old: unix(edit.old), new: unix(edit.new) };
}

function sliced({ start, lines }: Run, from: number, to?: number): Run {
  return { start: start === undefined ? undefined : start + from, lines: lines.slice(from, to) };
}

/** The parts of a run before and after another. Both have a place. */
function outside(run: Run, other: Run): Run[] {
  const before = (other.start ?? 0) - (run.start ?? 0);
  const after = before + other.lines.length;
  if (after <= 0 || before >= run.lines.length) return [run];
  return [sliced(run, 0, Math.max(0, before)), sliced(run, Math.max(0, after))];
}

/** A run with no place overlaps another where its ends, or several lines in a row, are the other's too. */
function withoutOverlap(run: Run, texts: ReadonlySet<string>): Run[] {
  if (run.start !== undefined) return [run];
  const parts: Run[] = [];
  let lastNew = -Infinity;
  for (const [index, line] of run.lines.entries()) {
    if (texts.has(line.text)) continue;
    if (index - lastNew > LEAST_OVERLAP) parts.push({ lines: [line] });
    else parts.at(-1)?.lines.push(...run.lines.slice(lastNew + 1, index + 1));
    lastNew = index;
  }
  return parts;
}

function matchesIn(run: Run, { old, hunk }: Edit, cursor: number): Match[] {
  const text = textOf(run);
  const anchor = hunk?.below ? text.indexOf(hunk.below, cursor) : -1;
  const matches = [];
  for (let offset = Math.max(cursor, anchor); (offset = text.indexOf(old, offset)) >= 0;) {
    const counts = !hunk || offset === 0 || text[offset - 1] === "\n";
    if (counts) matches.push({ run, text, offset });
    offset += counts ? old.length : 1;
  }
  return matches;
}

/** A run's lines with each match replaced. A line that stays the same keeps its origin. */
function replacedIn(matches: readonly Match[], edit: Edit, from: PlacedUse): Line[] {
  const { run: { lines: before }, text } = matches[0] ?? { run: { lines: [] }, text: "" };
  let result = "";
  let done = 0;
  for (const { offset } of matches) {
    result += text.slice(done, offset) + edit.new;
    done = offset + edit.old.length;
  }
  const after = linesOf(result + text.slice(done), from);
  const shorter = Math.min(before.length, after.length);
  let opening = 0;
  while (opening < shorter && before[opening]?.text === after[opening]?.text) opening++;
  let ending = 0;
  const endsAlike = () => before.at(-1 - ending)?.text === after.at(-1 - ending)?.text;
  while (opening + ending < shorter && endsAlike()) ending++;

  const between = new Map(before.slice(opening, before.length - ending).map((it) => [it.text, it]));
  return [
    ...before.slice(0, opening),
    ...after.slice(opening, after.length - ending).map((line) => between.get(line.text) ?? line),
    ...before.slice(before.length - ending),
  ];
}

/**
 * What is left of a run in which an edit was not applied, less every line that it may have changed:
 * the old text can stand in the run, reach into it from a gap, or hold all of it.
 */
function untouched(run: Run, { old }: Edit): Run[] {
  const text = textOf(run).slice(0, -1);
  if (old.includes(text)) return [];
  const linesIn = (part: string) => part === "" ? 0 : lineBreaksIn(part.replace(/\n$/, "")) + 1;
  const [first, last] = [text.indexOf(old), text.lastIndexOf(old)];
  const opening = linesIn(text.slice(0, overlapOf(old, text)));
  const ending = linesIn(text.slice(text.length - overlapOf(text, old)));
  const end = run.lines.length - ending;
  if (first < 0) return [sliced(run, opening, end)];
  const firstLine = lineBreaksIn(text.slice(0, first));
  const afterLast = linesIn(text.slice(0, last + old.length));
  return [
    sliced(run, opening, Math.min(end, firstLine)),
    sliced(run, Math.max(opening, afterLast), end),
  ];
}

/** Whether a run has the old text but for its spacing and quotes, which some tools let differ. */
function resembles(run: Run, { old }: Edit): boolean {
  const bare = (text: string) => text.replace(/[^\p{L}\d]+/gu, "");
  return bare(old) !== "" && bare(textOf(run)).includes(bare(old));
}

/** The length of the longest end of `left` with which `right` starts. */
function overlapOf(left: string, right: string): number {
  for (let length = Math.min(left.length, right.length); length > 0; length--) {
    const meets = left[left.length - length] === right[0] && left.at(-1) === right[length - 1];
    if (meets && left.endsWith(right.slice(0, length))) return length;
  }
  return 0;
}
