// What the tools of Gemini CLI do to files, and those of Qwen Code, most of which have the same names.

import { count, type JsonObject, string } from "../../base/wire/json.ts";
import type { Read, Seen } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import {
  edited,
  type EditResults,
  editsFile,
  looksUp,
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
  withoutBlankEnd,
} from "../../core/conventions/file_text.ts";
import { ranByUser, runsCommand, type ShellOutput } from "../../core/conventions/shell_calls.ts";
import type { Meaning } from "../../core/conventions/vocabulary.ts";

const RULES_START = "\n\n--- Newly Discovered Project Context ---\n";
const RULES_END = "\n--- End Project Context ---";
const UNTRUSTED = /^<untrusted_context[^>\n]{0,200}>\n/;
/** What is left of a long result, or of an old one. */
const CUT =
  /^(?:<tool_output_masked>|<persisted-output>|Output too large\. Showing|Tool output was too large)|\n\.{3} \[(?:Tool output collapsed|CONTENT TRUNCATED)/;
const NO_TEXT =
  /^(?:Binary content |Cannot display content of|\[File [^\n]{1,500} unchanged since last read|<system-reminder>)/;
const MEDIA = /\.(?:pdf|ipynb|png|jpe?g|gif|webp|bmp|mp[34]|wav)$/i;
/** Gemini CLI's heading for a part of a file, and then Qwen Code's. */
const PART =
  /^\s?(?:IMPORTANT: The file content has been truncated\.\nStatus: )?Showing lines (\d+)-(\d+) of (at least )?(\d+) total lines\.\n(?:Action: [^\n]*\n\n--- FILE CONTENT \(truncated\) ---\n|\n---\n\n)/;

/** Where the rule files start that come with the first result from their folder; else -1. */
export function folderRulesAt(text: string): number {
  return text.endsWith(RULES_END) ? text.lastIndexOf(RULES_START) : -1;
}

/** The tool's own output; undefined if the client has cut it. */
function ownOutput(text: string): string | undefined {
  const rulesAt = folderRulesAt(text);
  const own = rulesAt < 0 ? text : text.slice(0, rulesAt);
  const [opening, closing] = [UNTRUSTED.exec(own)?.[0], "\n</untrusted_context>"];
  const inner = opening && own.endsWith(closing) ? own.slice(opening.length, -closing.length) : own;
  return CUT.test(inner) ? undefined : inner;
}

const isCut = (line: string) => line.endsWith("... [truncated]");

export function read(input: JsonObject): FileCall {
  const path = string(input.file_path);
  if (MEDIA.test(path)) return looksUp(input);
  // The last two are what older versions, and Qwen Code, call a range.
  const range = rangeOf(input.start_line, input.end_line, input.offset, input.limit);
  return readsFile({ path, range, seenIn: linesIn }, holdsText);
}

function holdsText(text: string): boolean {
  const own = ownOutput(text);
  return own !== undefined && own !== "" && !NO_TEXT.test(own) &&
    (PART.test(own) || !looksLikeFailure(own));
}

/** Whatever was asked for, anything less than the whole file has a heading. */
function linesIn(output: string): Seen | undefined {
  if (!holdsText(output)) return undefined;
  const own = ownOutput(output) ?? "";
  const [heading, first, last, isEstimate, total] = PART.exec(own) ?? [];
  if (!heading) return seenFrom(countedFrom(1, linesOf(own), isCut), true);
  const lines = countedFrom(Number(first), own.slice(heading.length).split(/\r?\n/), isCut);
  const endsFile = !isEstimate && last === total && lines.at(-1)?.number === Number(last);
  const asked = lines.filter(({ number }) => number <= Number(last));
  return seenFrom(endsFile ? withoutBlankEnd(asked) : asked, endsFile);
}

const EDITED =
  /^(?:Successfully (?:modified|created|overwrote)|Created new file|The file: [^\n]{1,1000} has been updated)/;
const ALTERED =
  /(?:User|The confirmation step) modified the `\w{1,20}` content|User modified the `content`|Applied fuzzy match at line/;
const PLACED_SNIPPET = /Showing lines (\d+)-(\d+) of \d+ from the edited file:\n\n---\n\n/;

/** Only Qwen Code says where in the file its snippet is. */
const snippetIn: Read["seenIn"] = (output) => {
  const own = ownOutput(output) ?? "";
  const match = PLACED_SNIPPET.exec(own);
  if (!match) return undefined;
  const lines = countedFrom(Number(match[1]), own.slice(match.index + match[0].length).split("\n"));
  return lines.at(-1)?.number === Number(match[2]) ? seenFrom(withoutBlankEnd(lines)) : undefined;
};

const GEMINI_RESULTS: EditResults = {
  // Chat Completions has no mark for a result that is an error.
  verdictOn(text) {
    if (!EDITED.test(text)) return "failed";
    return ALTERED.test(text) ? "altered" : "applied";
  },
  snippet: / ?Here is the updated code:\n/,
};
const QWEN_RESULTS: EditResults = { ...GEMINI_RESULTS, snippet: PLACED_SNIPPET, seenIn: snippetIn };

function editWith(input: JsonObject, results: EditResults): FileCall {
  const path = string(input.file_path);
  if ("content" in input) return editsFile(path, wrote(path, input.content), results);
  const everywhere = input.allow_multiple === true || input.replace_all === true ||
    (count(input.expected_replacements) ?? 1) > 1;
  const edit = replacement(input.old_string, input.new_string, everywhere);
  return editsFile(path, edited(path, [edit]), results);
}

/** `replace` and `write_file`. */
export const edit = (input: JsonObject): FileCall => editWith(input, GEMINI_RESULTS);

/** Qwen Code's `edit`. */
export const qwenEdit = (input: JsonObject): FileCall => editWith(input, QWEN_RESULTS);

const NOT_RUN =
  /^(?:\[Operation Cancelled\] Reason: User (?:denied|did not allow)|Tool execution (?:for [^\n]{1,100} )?denied|Command (?:rejected|is not allowed))/;
/** Qwen Code, like Gemini CLI's older versions, gives every field. */
const ALL_FIELDS =
  /\nError: \(none\)\nExit Code: 0\nSignal: (?:\(none\)|0)\n(?:Background PIDs: .*\n)?Process Group PGID: .*$/;
const FAILURE_FIELD = /\n(?:Exit Code|Signal): .{1,40}(?:\n[A-Z][\w ]{1,30}: .*){0,3}$/;
const LAST_FIELDS = /(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+$/;
const FIELDS_CHARS = 400;

export function shell(input: JsonObject): FileCall {
  const folder = string(input.dir_path ?? input.directory) || undefined;
  return runsCommand(string(input.command), shellOutput, { folder, trimsIndent: true });
}

function shellOutput(text: string): ShellOutput {
  const own = ownOutput(text);
  if (own === undefined) return { status: "unknown" };
  if (NOT_RUN.test(own)) return { status: "refused" };
  const opening = /^Output: |\nDirectory: .*\nOutput: |^Directory: .*\nOutput: /.exec(own);
  const ending = own.slice(-FIELDS_CHARS);
  const allFields = ALL_FIELDS.exec(ending)?.[0];
  const hasSucceeded = own.startsWith("Output: ") ? !FAILURE_FIELD.test(ending) : allFields;
  if (!opening || !hasSucceeded) return { status: "failed" };
  const fields = allFields ?? LAST_FIELDS.exec(ending)?.[0] ?? "";
  const printed = own.slice(opening.index + opening[0].length, own.length - fields.length);
  return { status: "succeeded", printed: printed === "(empty)" ? "" : printed };
}

/** A command that the user ran. Its backticks and backslashes come escaped. */
export function usersCommand(text: string): Meaning[] {
  const [quoted = "", result = ""] = text.split("\n```\n\nThis produced the following result:", 2);
  const command = quoted.slice(quoted.indexOf("```sh\n") + "```sh\n".length);
  const hasFailed = /^\n```\nCommand (?:exited with|was cancelled|terminated by)/.test(result);
  return ranByUser(command.replace(/\\([\\`])/g, "$1"), !hasFailed);
}
