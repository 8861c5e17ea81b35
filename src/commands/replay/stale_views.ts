// Checks the files that a summary shows against what the recording goes on to read of them.

import { posix } from "node:path";
import { type FileEvent, type Sighting, splitAt } from "./file_events.ts";
import { compare, type Difference, hasWords, plain } from "./line_comparison.ts";

/** One file in one summary that a later read could check. It is stale if they differ. */
export interface CheckedView extends Difference {
  path: string;
}

/** What follows a summary. */
export interface Sequel {
  /** The events in the turns that were sent with it. */
  kept: readonly FileEvent[];
  /** Those after the cliff. */
  later: readonly FileEvent[];
}

export function isStale({ gone, unshown }: Difference): boolean {
  return gone.length + unshown.length > 0;
}

/** The files in `summary` that could be checked, each once. */
export function checkViews(summary: readonly FileEvent[], { kept, later }: Sequel): CheckedView[] {
  const checked: CheckedView[] = [];
  for (const [at, view] of summary.entries()) {
    if (view.is !== "seen") continue;
    const difference = checkView(view, { kept: [...summary.slice(at + 1), ...kept], later });
    if (!difference) continue;
    const known = checked.find(({ path }) => isSameFile(path, view.path));
    if (!known) checked.push({ path: view.path, ...difference });
    else if (!isStale(known)) Object.assign(known, difference);
  }
  return checked;
}

/** A read may cover only a part, so every read counts until the file may have changed. */
function checkView(view: Sighting, { kept, later }: Sequel): Difference | undefined {
  const explained = new ExplainedLines();
  let rest = view;
  let agreement: Difference | undefined;
  for (const [at, event] of [...kept, ...later].entries()) {
    if (event.path !== undefined && !isSameFile(event.path, view.path)) continue;
    if (event.is === "unsettled") break;
    if (event.is === "edited") {
      for (const text of event.texts) explained.addEdited(text);
      continue;
    }
    const difference = compare(rest, event, (line) => explained.has(line));
    if (at < kept.length) {
      // The request itself shows this read, which takes the view's place as far as it goes.
      explained.addLines(difference?.gone ?? []);
      rest = withGapsFor(event, rest);
    } else if (difference && isStale(difference)) return difference;
    else agreement ??= difference;
  }
  return agreement;
}

/** The view with a gap for each line that the read shows too. */
function withGapsFor(read: Sighting, view: Sighting): Sighting {
  const repeated = new Set(read.stretches.flat().map(plain).filter(hasWords));
  const isRepeated = (line: string) => repeated.has(plain(line));
  return { ...view, stretches: view.stretches.flatMap((lines) => splitAt(lines, isRepeated)) };
}

/** Lines that differ for a reason that the model can see, or that came after the cliff. */
class ExplainedLines {
  #lines = new Set<string>();
  #parts = new Set<string>();

  addLines(lines: readonly string[]): void {
    for (const line of lines) this.#lines.add(line);
  }

  /** An edit's first and last lines may be parts of the file's. */
  addEdited(text: string): void {
    const lines = text.split("\n").map(plain);
    this.addLines(lines);
    for (const end of [lines[0], lines.at(-1)]) if (end) this.#parts.add(end);
  }

  has(line: string): boolean {
    return this.#lines.has(line) || this.#parts.values().some((part) => line.includes(part));
  }
}

/** A relative path is taken for a longer one that ends in it. */
function isSameFile(a: string, b: string): boolean {
  const [shorter, longer] = a.length <= b.length ? [a, b] : [b, a];
  if (!longer.endsWith(posix.basename(shorter))) return false;
  const ending = posix.normalize(shorter).replace(/^(?:\.\.\/)+/, "");
  return longer === shorter || longer.endsWith(`/${ending}`);
}
