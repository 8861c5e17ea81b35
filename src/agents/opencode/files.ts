// What opencode's tools do to files.

import { type JsonObject, objects, string } from "../../base/wire/json.ts";
import type { Read, Seen } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import {
  edited,
  type EditResults,
  editsFile,
  rangeOf,
  readsFile,
  replacement,
  searchesFile,
  wrote,
} from "../../core/conventions/file_calls.ts";
import {
  linesOf,
  numberedLines,
  type Numbering,
  seenFrom,
} from "../../core/conventions/file_text.ts";
import { runsCommand, type ShellOutput } from "../../core/conventions/shell_calls.ts";

const OPENS_FILE = /^(?:<path>[^\n]{1,1000}<\/path>\n<type>file<\/type>\n<content>\n?|<file>\n)/;
/** Older versions pad the number, and put a bar after it. */
const NUMBERING: Numbering = {
  prefix: /^(\d{1,10})[:|] /,
  isCut: (text) => text.length > 2000 && /\.\.\.(?: \(line truncated to \d+ chars\))?$/.test(text),
};

export function read(input: JsonObject): FileCall {
  const range = rangeOf(input.offset, input.limit);
  return readsFile({ path: string(input.filePath), range, seenIn: linesIn }, opensFile);
}

function opensFile(text: string): boolean {
  return OPENS_FILE.test(text);
}

function linesIn(output: string): Seen | undefined {
  const opening = OPENS_FILE.exec(output)?.[0];
  if (!opening) return undefined;
  // Every line of the file has a number, so the first blank one ends it.
  const [body = "", footer = ""] = output.slice(opening.length).split("\n\n", 2);
  return seenFrom(numberedLines(body, NUMBERING), footer.startsWith("(End of file"));
}

const EDIT_RESULTS: EditResults = {
  // Two of the three APIs have no mark for a result that is an error.
  verdictOn: (text) =>
    /^(?:Edit applied successfully|Wrote file successfully|$)/.test(text) ? "applied" : "failed",
};

/** `edit`, `multiedit` and `write`. */
export function edit(input: JsonObject): FileCall {
  const path = string(input.filePath);
  const edits = (Array.isArray(input.edits) ? objects(input.edits) : [input])
    .map((it) => replacement(it.oldString, it.newString, it.replaceAll === true));
  const action = "content" in input ? wrote(path, input.content) : edited(path, edits);
  return editsFile(path, action, EDIT_RESULTS);
}

const STOPPED =
  /(?:<\/(?:shell|bash)_metadata>|Tool execution (?:aborted|was interrupted\]))\s{0,4}$/;
const CUT = /^\.\.\.output truncated\.\.\.|\nThe tool call succeeded but the output was truncated/;

export function bash(input: JsonObject): FileCall {
  const folder = string(input.workdir) || undefined;
  return runsCommand(string(input.command), shellOutput, { folder });
}

/** opencode does not tell the model a command's exit code, so no result proves success. */
function shellOutput(text: string): ShellOutput {
  if (STOPPED.test(text.slice(-300))) return { status: "failed" };
  if (CUT.test(text)) return { status: "unknown" };
  return { status: "unknown", printed: text === "(no output)" ? "" : text };
}

const MATCH: Numbering = {
  prefix: /^ {2}Line (\d{1,10}): /,
  isCut: (text) => text.length > 2000,
};

export function grep(input: JsonObject): FileCall {
  const name = string(input.path).split(/[/\\]/).at(-1) ?? "";
  return searchesFile(input, matchesIn(name), hasMatches);
}

function hasMatches(text: string): boolean {
  return /^Found \d+ match/.test(text);
}

/** Some versions search the folder of the file that they are given. */
function matchesIn(name: string): Read["seenIn"] {
  return (output) => {
    const headings = linesOf(output).filter((line) => /^\S/.test(line) && line.endsWith(":"));
    const isAlone = headings.length === 1 && headings[0]?.split(/[/\\]/).at(-1) === `${name}:`;
    return isAlone ? seenFrom(numberedLines(output, MATCH)) : undefined;
  };
}
