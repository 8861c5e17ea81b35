// What Claude Code's tools and notices say about files.

import { count, type JsonObject, objects, string } from "../../base/wire/json.ts";
import type { Edit, Read, Seen } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import {
  delegates,
  edited,
  type EditResults,
  editsFile,
  hasChanged,
  looksUp,
  rangeOf,
  readsFile,
  replacement,
  searchesFile,
  wrote,
} from "../../core/conventions/file_calls.ts";
import {
  numberedLines,
  type Numbering,
  seenFrom,
  withoutBlankEnd,
} from "../../core/conventions/file_text.ts";
import { runsCommand, type ShellOutput } from "../../core/conventions/shell_calls.ts";
import { entered, file, type Meaning, noticed } from "../../core/conventions/vocabulary.ts";

/** Older versions cut a line, and a read with no limit, at this length without saying so. */
const SILENT_CUT = 2000;
/** A last line that is blank loses its tab where the text is trimmed. */
const NUMBERING: Numbering = {
  prefix: /^ {0,10}(\d{1,10})(?:[\t→]|$)/,
  isCut: ({ length }) => length === SILENT_CUT,
};
const SEARCH_NUMBERING: Numbering = {
  prefix: /^(\d{1,10})[:-]/,
  isCut: (text) => text.startsWith("[Omitted long "),
};
const OPENS_NUMBERED =
  /^(?:<system-reminder>[^\n]{0,1000}<\/system-reminder>\n{1,2})? {0,10}\d{1,10}[\t→]/;
const PARTIAL = /^<system-reminder>\[Truncated/;

export function read(input: JsonObject): FileCall {
  const path = string(input.file_path);
  if (/\.(?:ipynb|pdf)$/i.test(path)) return looksUp(input);
  const range = rangeOf(input.offset, input.limit);
  // A limit that is no number may have been taken for one.
  const limit = input.limit === undefined ? undefined : count(input.limit) ?? 0;
  return readsFile({ path, range, seenIn: linesUpTo(limit) }, mayShowTheFile);
}

/** Text with no numbers gives no view, but its excerpt must still go when the file changes. */
function mayShowTheFile(text: string): boolean {
  return opensNumbered(text) || !/^(?:$|<|File |Wasted call|Warning|Error)/.test(text);
}

function opensNumbered(text: string): boolean {
  return OPENS_NUMBERED.test(text);
}

function linesUpTo(limit: number | undefined): Read["seenIn"] {
  return (output) => {
    if (!opensNumbered(output)) return undefined;
    const lines = numberedLines(output, NUMBERING);
    // Some versions count from 0 if that is the offset.
    if (lines[0]?.number === 0) { for (const line of lines) line.number++; }
    const isShort = limit === undefined ? lines.length !== SILENT_CUT : lines.length < limit;
    const endsFile = isShort && !PARTIAL.test(output);
    return seenFrom(endsFile ? withoutBlankEnd(lines) : lines, endsFile);
  };
}

export function grep(input: JsonObject): FileCall {
  const showsLines = input.output_mode === "content" && input["-n"] !== false && !input["-o"];
  return showsLines ? searchesFile(input, matchesIn, opensWithMatch) : looksUp(input);
}

function opensWithMatch(text: string): boolean {
  return SEARCH_NUMBERING.prefix.test(text);
}

function matchesIn(output: string): Seen | undefined {
  return opensWithMatch(output) ? seenFrom(numberedLines(output, SEARCH_NUMBERING)) : undefined;
}

/** The numbered lines of a snippet or a notice, which never prove where the file ends. */
function snippetIn(text: string): Seen | undefined {
  return seenFrom(withoutBlankEnd(numberedLines(text, NUMBERING)));
}

const SNIPPET = / ?Here's the result of running `cat -n` on a snippet/;
const EDITED =
  /^(?:The file [^\n]{1,1000} has been (?:updated|overwritten)|File created successfully|Applied \d+ edits? to |(?:Updated|Inserted|Deleted) cell )/;
const ALTERED = /^[^\n]{0,1200}(?:The user modified your proposed|\(saved in the cloud workspace)/;
const MODIFIED_BEFORE = /^[^\n]{0,1400}\(note: the file had been modified on disk since you last/;

const EDIT_RESULTS: EditResults = {
  verdictOn(text) {
    if (!EDITED.test(text)) return "unknown";
    return ALTERED.test(text) ? "altered" : "applied";
  },
  snippet: SNIPPET,
  seenIn: (output) => snippetIn(output.slice(output.search(SNIPPET))),
};

/** `Edit`, `MultiEdit` and `Write`. */
export function edit(input: JsonObject): FileCall {
  const path = string(input.file_path);
  const edits = (Array.isArray(input.edits) ? objects(input.edits) : [input]).map(replacementIn);
  const action = "content" in input ? wrote(path, input.content) : edited(path, edits);
  return withNotice(path, editsFile(path, action, EDIT_RESULTS));
}

/** An edit's result may say that someone else had changed the file before it. */
function withNotice(path: string, call: FileCall): FileCall {
  return {
    ...call,
    after(text, failed) {
      const own = call.after(text, failed);
      return own.length > 0 && MODIFIED_BEFORE.test(text) ? [noticed(path), ...own] : own;
    },
  };
}

function replacementIn({ old_string, new_string, replace_all }: JsonObject): Edit | undefined {
  // A deletion takes the line end after it too, if there is one. Only the file can tell.
  if (new_string === "" && !string(old_string).endsWith("\n")) return undefined;
  return replacement(old_string, new_string, replace_all === true || replace_all === "true");
}

export function editNotebook(input: JsonObject): FileCall {
  const path = string(input.notebook_path);
  return editsFile(path, hasChanged([path]), EDIT_RESULTS);
}

const UNFINISHED =
  /^(?:Exit code -?\d|Error: |Command (?:running in|did not complete|was m|timed out|failed)|\[Request interrupted|Interrupted by user)/;
const ABORTED = /<error>Command was aborted before completion<\/error>\s{0,4}$/;
const CUT =
  /^<persisted-output>|^\.\.\. \[\d+ (?:lines|characters) truncated\] \.\.\.$|^\[?Output truncated \(/m;
const NO_OUTPUT = /^\((?:\w{1,20} completed with no output|No content|no content)\)$/;
const FOLDER_RESET = /^Shell cwd was reset to (.{1,1000})$/;
const FILES_MODIFIED =
  /^\[This command modified \d+ files? you've previously read: (.{1,5000}?)(?: and \d+ more)?\. Call Read before editing\.\]$/;

/** A command's own output, and the lines that Claude Code put after it. */
function splitOffTrailers(text: string): { own: string; trailers: string[] } {
  const trailers: string[] = [];
  let own = text.trimEnd();
  while (own !== "") {
    const start = own.lastIndexOf("\n") + 1;
    const line = own.slice(start);
    if (!FOLDER_RESET.test(line) && !FILES_MODIFIED.test(line)) break;
    trailers.push(line);
    own = own.slice(0, start).trimEnd();
  }
  return { own, trailers };
}

function shellOutput(text: string): ShellOutput {
  const { own } = splitOffTrailers(text);
  if (UNFINISHED.test(own) || ABORTED.test(own.slice(-100))) return { status: "failed" };
  if (CUT.test(own)) return { status: "succeeded" };
  return { status: "succeeded", printed: NO_OUTPUT.test(own) ? "" : own };
}

export function bash(input: JsonObject): FileCall {
  const keepsFolder = input.run_in_background !== true;
  return withTrailers(runsCommand(string(input.command), shellOutput, { keepsFolder }));
}

function withTrailers(call: FileCall): FileCall {
  return {
    ...call,
    after(text, failed) {
      const own = call.after(text, failed);
      return [...own, ...splitOffTrailers(text).trailers.flatMap((line) => trailer(line, own))];
    },
  };
}

/** What a line after a command's output adds to the command's own meanings. */
function trailer(line: string, own: readonly Meaning[]): Meaning[] {
  const folder = FOLDER_RESET.exec(line)?.[1];
  if (folder) return [entered(folder)];
  const written = new Set(own.flatMap(nameWritten));
  const modified = FILES_MODIFIED.exec(line)?.[1]?.split(", ") ?? [];
  const unexplained = modified.filter((path) => !written.has(baseName(path)));
  return unexplained.length > 0 ? [file(hasChanged(unexplained))] : [];
}

function nameWritten(meaning: Meaning): string[] {
  if (meaning.is !== "file") return [];
  const { action } = meaning;
  return action.is === "wrote" || action.is === "edited" ? [baseName(action.path)] : [];
}

function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** `Monitor`, whose command goes on in the background. */
export function monitor(input: JsonObject): FileCall {
  const call = runsCommand(string(input.command), stillRunning);
  return { ...call, only: undefined };
}

function stillRunning(): ShellOutput {
  return { status: "failed" };
}

const NO_PROMPT = delegates({});

/** `TaskOutput` and `Skill`, whose result is a subagent's report only if it says so. */
export const MAY_REPORT: FileCall = {
  after: (text, failed) =>
    /<task_type>\w{0,30}_agent<|^Skill "[^\n]{1,200}" completed \(forked/.test(text.slice(0, 500))
      ? NO_PROMPT.after(text, failed)
      : [],
};

/** The client's word that a file has changed, with the lines around the changes if they are few. */
export function notice(path: string, text: string): Meaning {
  return noticed(path, snippetIn(text));
}

/** The folder that a note on the environment names. An update goes on to say what it was. */
export function folderIn(note: string): Meaning[] {
  const line = /^ - Primary working directory: (.{1,2000})$/m.exec(note)?.[1];
  return line ? [entered(line.split(" (was ", 1)[0] ?? line)] : [];
}
