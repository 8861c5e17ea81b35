// `read_files` of Cline's command line, whose one result is a JSON list with an outcome for each file.

import { type JsonObject, objects, parseEmbedded, string } from "../../base/wire/json.ts";
import type { Read } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import { lineNumber, looksUp, rangeOf } from "../../core/conventions/file_calls.ts";
import {
  linesOf,
  numberedLines,
  type Numbering,
  seenFrom,
} from "../../core/conventions/file_text.ts";
import { file } from "../../core/conventions/vocabulary.ts";

const NUMBERING: Numbering = {
  prefix: /^ {0,9}(\d{1,10}) \|(?: |$)/,
  isCut: (text) => text.endsWith(" [line truncated]"),
};
const FOOTER = /\n\n\[Showing lines \d+-\d+ of [^\n]{1,100}\]$/;
/** Each read parses the whole result, so their number is bounded. */
const MOST_FILES = 32;

export function readSeveral(input: JsonObject): FileCall {
  const lookUp = looksUp(input);
  if (lookUp.credentials) return lookUp;
  return readsEach(objects(input.files).slice(0, MOST_FILES).map(readOf));
}

function readOf({ path, start_line, end_line }: JsonObject, at: number): Read {
  const seenIn = linesIn(at, string(path), lineNumber(end_line) ?? Infinity);
  return { is: "read", path: string(path), range: rangeOf(start_line, end_line), seenIn };
}

function readsEach(reads: readonly Read[]): FileCall {
  return {
    only: "looks",
    after(text, failed) {
      const outcomes = failed ? [] : objects(parseEmbedded(text));
      return reads.filter(({ path }, at) => textOf(outcomes[at], path)).map((read) => file(read));
    },
  };
}

/** The numbered text in an outcome, if it has any and is about this path. */
function textOf({ query, result, success }: JsonObject = {}, path: string): string | undefined {
  const isAboutPath = path !== "" && (query === path || string(query).startsWith(`${path}:`));
  const text = string(result);
  return success === true && isAboutPath && NUMBERING.prefix.test(text) ? text : undefined;
}

function linesIn(at: number, path: string, lastAsked: number): Read["seenIn"] {
  return (output) => {
    const text = textOf(objects(parseEmbedded(output))[at], path) ?? "";
    const body = text.replace(FOOTER, "");
    const lines = numberedLines(body, NUMBERING);
    // A line with no number marks a cut, which may have split the lines beside it.
    if (lines.length !== linesOf(body).length) return undefined;
    return seenFrom(lines, body === text && (lines.at(-1)?.number ?? Infinity) < lastAsked);
  };
}
