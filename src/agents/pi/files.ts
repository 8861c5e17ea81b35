// What pi's tools do to files. It gives a file as it is, with no line numbers.

import { type JsonObject, objects, string } from "../../base/wire/json.ts";
import type { Edit, Read } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import {
  edited,
  type EditResults,
  editsFile,
  lineNumber,
  rangeOf,
  readsFile,
  replacement,
  searchesFile,
  wrote,
} from "../../core/conventions/file_calls.ts";
import {
  countedFrom,
  linesOf,
  looksLikeFailure,
  numberedLines,
  type Numbering,
  seenFrom,
} from "../../core/conventions/file_text.ts";
import { runsCommand, type ShellOutput } from "../../core/conventions/shell_calls.ts";

const NO_TEXT = /^(?:Read image file \[|\[Line \d+ is [^\n]{1,30}, exceeds )/;
const FOOTER =
  /\n\n\[(?:Showing lines \d+-\d+ of [^\n]{1,60}|\d+ more lines in file)\. Use offset=\d+ to continue\.\]$/;
/** Every edit is checked against every other. */
const MOST_EDITS = 64;

/** With an `@` before it, a path means the same to pi. */
function pathIn(input: JsonObject): string {
  return string(input.path).replace(/^@/, "");
}

export function read(input: JsonObject): FileCall {
  const seenIn = linesFrom(Math.max(1, lineNumber(input.offset) ?? 1));
  const range = rangeOf(input.offset, input.limit);
  return readsFile({ path: pathIn(input), range, seenIn }, holdsText);
}

function footerOf(text: string): string | undefined {
  return FOOTER.exec(text.slice(-200))?.[0];
}

function holdsText(text: string): boolean {
  return text !== "" && !NO_TEXT.test(text) && (Boolean(footerOf(text)) || !looksLikeFailure(text));
}

function linesFrom(start: number): Read["seenIn"] {
  return (output) => {
    if (!holdsText(output)) return undefined;
    const footer = footerOf(output);
    const lines = footer ? output.slice(0, -footer.length).split(/\r?\n/) : linesOf(output);
    return seenFrom(countedFrom(start, lines), !footer);
  };
}

const EDIT_RESULTS: EditResults = {
  // Two of the three APIs have no mark for a result that is an error.
  verdictOn: (text) => text.startsWith("Successfully ") ? "applied" : "failed",
};

/** `edit` and `write`. */
export function edit(input: JsonObject): FileCall {
  const path = pathIn(input);
  if ("content" in input) return editsFile(path, wrote(path, input.content), EDIT_RESULTS);
  const edits = [...objects(input.edits), ..."oldText" in input ? [input] : []]
    .map(({ oldText, newText }) => replacement(oldText, newText));
  return editsFile(path, edited(path, applyInOrder(edits) ? edits : []), EDIT_RESULTS);
}

/** pi matches each edit against the original, so one must not find its text in an earlier one's. */
function applyInOrder(edits: readonly (Edit | undefined)[]): boolean {
  return edits.length <= MOST_EDITS &&
    edits.every((edit, at) => !edits.slice(0, at).some((it) => it?.new.includes(edit?.old ?? "")));
}

const NOT_RUN = /^(?:Tool execution was blocked|Validation failed for tool)/;
const STOPPED =
  /(?:^|\n)Command (?:exited with code -?\d+|aborted|timed out after \d+ seconds)\s{0,4}$/;
const CUT = /\n\n\[Showing (?:lines|last) [^\n]{1,200}Full output: /;

export function bash(input: JsonObject): FileCall {
  return runsCommand(string(input.command), shellOutput, {});
}

/** Whether pi has said something of its own in a command's result. */
export function hasShellNotice(text: string): boolean {
  return shellOutput(text).printed === undefined;
}

/** An extension may have replaced the tool, so no result proves success. */
function shellOutput(text: string): ShellOutput {
  if (NOT_RUN.test(text)) return { status: "refused" };
  if (STOPPED.test(text.slice(-300))) return { status: "failed" };
  if (CUT.test(text)) return { status: "unknown" };
  return { status: "unknown", printed: text === "(no output)" ? "" : text };
}

const MATCH: Numbering = {
  prefix: /^[^\s:]{1,300}?[:-](\d{1,10})[:-] /,
  isCut: (text) => text.endsWith("... [truncated]"),
};

export function grep(input: JsonObject): FileCall {
  const name = string(input.path).split(/[/\\]/).at(-1) ?? "";
  return searchesFile(input, matchesIn(name), hasMatches);
}

export function hasMatches(text: string): boolean {
  return MATCH.prefix.test(text);
}

function matchesIn(name: string): Read["seenIn"] {
  return (output) => {
    const own = linesOf(output).filter((line) => line.startsWith(name));
    return seenFrom(numberedLines(own.join("\n"), MATCH));
  };
}
