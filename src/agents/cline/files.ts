// What the tools and notices of Cline and its forks say about files. An editor may format a file as
// it is saved, so an edit counts as applied only in Cline's own command line, which has none.

import { type JsonObject, objects, string } from "../../base/wire/json.ts";
import type { Read, Seen } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import {
  edited,
  type EditResults,
  editsFile,
  hasChanged,
  looksUp,
  rangeOf,
  readsFile,
  replacement,
  stringsIn,
} from "../../core/conventions/file_calls.ts";
import {
  countedFrom,
  linesOf,
  looksLikeFailure,
  numberedLines,
  type Numbering,
  seenFrom,
  withoutBlankEnd,
} from "../../core/conventions/file_text.ts";
import { runsCommand, type ShellOutput } from "../../core/conventions/shell_calls.ts";
import { argument, type Meaning, noticed } from "../../core/conventions/vocabulary.ts";

export const HEADING =
  /^\[([a-z]+(?:_[a-z]+){1,4}|skill)(?: (?:for|to|in) ([^]{1,900}?))?\] Result:(?:\n|$)/;
export const NOT_DONE =
  /^(?:The user denied|The tool execution failed|Missing value for|Error\b|Access to |\{"status":"(?:denied|error)")/;
export const SAVED_FILE = /Here is the full, updated content of the file/;
export const READ_AGAIN = /^\[(?:File already read|DUPLICATE READ)\] [^\n]*\n/;

/** Cline repeats the heading inside a native result. */
export function withoutHeading(text: string): string {
  return text.slice(HEADING.exec(text.slice(0, 1000))?.[0].length);
}

const NUMBERING: Numbering = {
  prefix: /^ {0,9}(\d{1,10}) \|(?: |$)/,
  isCut: (text) => text.length >= 2000,
};
/** Roo Code puts a few lines about the file above its numbered text. */
const OPENS_NUMBERED =
  /^(?:(?:File: |IMPORTANT: |\s?Status: |\s?To read |<)[^\n]*\n|\n){0,8} {0,9}\d{1,10} \| /;
const NO_TEXT = /^(?:Successfully read image|<files?>|File: )|\[FILE TRUNCATED: /;
const EXTRACTED = /\.(?:pdf|docx|xlsx|ipynb)$/i;

export function filesRead(input: JsonObject): string {
  return string(input.path) || objects(input.files).map(argument("path")).join(", ");
}

export function read(input: JsonObject): FileCall {
  const path = string(input.path);
  if (EXTRACTED.test(path)) return looksUp(input);
  const range = rangeOf(input.start_line, input.end_line, input.offset, input.limit);
  return readsFile({ path, range, seenIn: range ? numberedIn : wholeIn }, holdsText);
}

function bodyOf(text: string): string {
  return withoutHeading(text).replace(READ_AGAIN, "");
}

function holdsText(text: string): boolean {
  const body = bodyOf(text);
  if (OPENS_NUMBERED.test(body)) return true;
  return body !== "" && !NOT_DONE.test(body) && !NO_TEXT.test(body) && !looksLikeFailure(body);
}

function numberedIn(output: string): Seen | undefined {
  const body = bodyOf(output);
  if (!OPENS_NUMBERED.test(body)) return undefined;
  const endsFile = /\n\(File has \d+ lines total\.\)\s{0,4}$/.test(body.slice(-100));
  return seenFrom(withoutBlankEnd(numberedLines(body, NUMBERING)), endsFile);
}

/** Older versions give the file as it is. */
function wholeIn(output: string): Seen | undefined {
  if (!holdsText(output)) return undefined;
  return numberedIn(output) ?? seenFrom(countedFrom(1, linesOf(bodyOf(output))), true);
}

const savedIn: Read["seenIn"] = (output) => {
  const opening = /^<final_file_content path="[^\n]{1,1000}">\n/m.exec(output);
  const end = output.lastIndexOf("\n</final_file_content>");
  if (!opening || end < 0) return undefined;
  const text = output.slice(opening.index + opening[0].length, end);
  return seenFrom(countedFrom(1, linesOf(text)), true);
};

const SAVED: EditResults = {
  verdictOn: (text) => NOT_DONE.test(withoutHeading(text)) ? "failed" : "altered",
  snippet: SAVED_FILE,
  seenIn: savedIn,
};

/** The editor extensions' tools. Cline's results have the file as it was saved. */
export function edit(input: JsonObject): FileCall {
  const path = argument("path", "absolutePath", "file_path")(input);
  return editsFile(path, hasChanged([path]), SAVED);
}

const EDITOR_RESULTS: EditResults = {
  verdictOn(text) {
    const success = /"success":(true|false)\}\]?$/.exec(text.slice(-100))?.[1];
    if (success) return success === "true" ? "applied" : "failed";
    return NOT_DONE.test(text) || text.startsWith('{"error":') ? "failed" : "unknown";
  },
};

/** The command line's `editor`. Without old text it creates a file, or inserts at a line. */
export function editor(input: JsonObject): FileCall {
  const path = string(input.path);
  const isReplacement = Boolean(input.old_text) && typeof input.insert_line !== "number";
  const edits = isReplacement ? [replacement(input.old_text, input.new_text)] : [];
  return editsFile(path, edited(path, edits), EDITOR_RESULTS);
}

/** `execute_command` and `run_commands`. */
export function shell(input: JsonObject): FileCall {
  const script = stringsIn(input.command ?? input.commands).join("\n");
  return runsCommand(script, shellOutput, { folder: string(input.cwd) || undefined });
}

/** The output is what a terminal showed, which is no exact copy of a file and proves no success. */
function shellOutput(text: string): ShellOutput {
  const isDenied = /^(?:The user denied|\{"status":"denied")/.test(withoutHeading(text));
  return { status: isDenied ? "refused" : "failed" };
}

/** The files that the environment's details list as changed since the model last had them. */
export function recentlyModified(details: string): Meaning[] {
  const start = details.indexOf("\n# Recently Modified Files\n");
  if (start < 0) return [];
  const [section = ""] = details.slice(start + 1).split(/\n\n|\n<\//, 1);
  // The heading and a sentence come before the paths.
  return linesOf(section).slice(2).map((path) => noticed(path.trim()));
}
