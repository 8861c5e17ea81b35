// What Copilot CLI's tools do to files. It gives a file as it is, with no line numbers.

import { type JsonObject, string } from "../../base/wire/json.ts";
import type { Read } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import {
  edited,
  type EditResults,
  editsFile,
  lineNumber,
  rangeOf,
  readsFile,
  replacement,
  wrote,
} from "../../core/conventions/file_calls.ts";
import {
  countedFrom,
  linesOf,
  looksLikeFailure,
  seenFrom,
} from "../../core/conventions/file_text.ts";
import { appliesPatch, patchedFiles, readPatch } from "../../core/conventions/patch.ts";
import { runsCommand, type ShellOutput } from "../../core/conventions/shell_calls.ts";

const TOO_LARGE = /^(?:File|Output) too large to read at once \(/;
/** Other clients have a `view` too, which numbers its lines, perhaps under a heading. */
const NUMBERED = /^(?:[^\n]{0,1000}:\n)? {0,8}\d{1,10}[.:\t|→]/;
const CUT_SHORT = /\n\n\[Output truncated\. Use view_range=[^\n]{1,300}\]$/;

export function view(input: JsonObject): FileCall {
  const bounds = Array.isArray(input.view_range) ? input.view_range : [];
  const range = rangeOf(...bounds);
  const seenIn = linesFrom(Math.max(1, lineNumber(bounds[0]) ?? 1), range === undefined);
  // A folder's listing looks like a text, but never closes with a line end as a file nearly always does.
  const isFile = (text: string) =>
    range !== undefined || text.endsWith("\n") || CUT_SHORT.test(text.slice(-400));
  return readsFile(
    { path: string(input.path), range, seenIn },
    (it) => holdsText(it) && isFile(it),
  );
}

function holdsText(text: string): boolean {
  return text !== "" && !TOO_LARGE.test(text) && !NUMBERED.test(text) && !looksLikeFailure(text);
}

function linesFrom(start: number, isWhole: boolean): Read["seenIn"] {
  return (output) => {
    const footer = CUT_SHORT.exec(output.slice(-400))?.[0];
    // It cuts in the middle of a line.
    const lines = footer ? linesOf(output.slice(0, -footer.length)).slice(0, -1) : linesOf(output);
    return seenFrom(countedFrom(start, lines), isWhole && !footer);
  };
}

const EDIT_RESULTS: EditResults = {
  // Two of the three APIs have no mark for a result that is an error.
  verdictOn: (text) =>
    /^(?:Created file |File [^\n]{1,1000} updated with changes)/.test(text) ? "applied" : "failed",
};

export function create(input: JsonObject): FileCall {
  const path = string(input.path);
  return editsFile(path, wrote(path, input.file_text), EDIT_RESULTS);
}

export function edit(input: JsonObject): FileCall {
  const path = string(input.path);
  return editsFile(path, edited(path, [replacement(input.old_str, input.new_str)]), EDIT_RESULTS);
}

export function patch(input: JsonObject): FileCall {
  return appliesPatch(
    readPatch(string(input.text)),
    (text) => isPatched(text) ? "applied" : "unknown",
  );
}

export const patchedPaths = (input: JsonObject) => patchedFiles(string(input.text)).join(", ");

export const isPatched = (text: string) => /^(?:Added|Modified|Deleted) \d+ file\(s\): /.test(text);

const ENDED = /<(?:shellId: (\S{1,100}) completed|exited) with exit code (-?\d{1,10})>$/;
const GOES_ON =
  /<command (?:started in [^\n]{0,40}?with|with) (?:shellId|id): ([^\s>]{1,100})[^\n]{0,300}>$/;

export function bash(input: JsonObject): FileCall {
  return runsCommand(string(input.command), shellOutput, {});
}

/** The shell whose end a result reports. */
export const endedShell = (text: string) => ENDED.exec(text.slice(-200))?.[1];

/** The shell that a result leaves running. */
export const runningShell = (text: string) => GOES_ON.exec(text.slice(-500))?.[1];

export function hasShellStatus(text: string): boolean {
  return /<(?:exited|shellId:|command with id)[^\n]{1,200}>\s{0,4}$/.test(text.slice(-300)) ||
    Boolean(runningShell(text));
}

function shellOutput(text: string): ShellOutput {
  const [footer, , code] = ENDED.exec(text.slice(-200)) ?? [];
  if (!footer) return { status: runningShell(text) ? "failed" : "unknown" };
  const status = code === "0" ? "succeeded" : "failed";
  return TOO_LARGE.test(text) ? { status } : { status, printed: text.slice(0, -footer.length) };
}
