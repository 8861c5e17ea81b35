// What pi's tools do to files. It gives a file as it is, with no line numbers.

import { type JsonObject, objects, string } from "../../base/wire/json.ts";
import type { Edit, Read } from "../../core/compaction/files/action.ts";
import type { FileCall } from "../../core/conventions/client.ts";
import {
  edited,
  type EditResults,
  editsFile,
  lineNumber,
  mayWrite,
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
  // Copilot CLI's tool has the same name, and other results.
  if ("old_str" in input) return mayWrite(input);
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
