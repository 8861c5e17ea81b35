// The code that a tool call writes: by a file-writing tool, a here-document or a redirection.

import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Call } from "../../core/compaction/message.ts";
import type { Hunk } from "./candidate.ts";

/** A hunk that may take the place of all earlier ones in its file. */
export interface Write extends Hunk {
  replaces: boolean;
}

const WORD = String.raw`"[^"\n]+"|'[^'\n]+'|[^\s;|&<>()]+`;
/** All the spaces or none: a run that two parts of a pattern could share is tried in every split. */
const SPACES = " +(?! )";
const REDIRECTION = new RegExp(String.raw`(?:(?<![\d&>-])>(>?)|\btee${SPACES}(-a )?) *(${WORD})`);
const HERE_DOCUMENT = /(?<!<)<<-? *\\?['"]?([A-Za-z_][\w.-]*)['"]?/;
const ARITHMETIC = /\(\([^)]*/g;
/** Plain words match even with no redirection after them, so that they are read only once. */
const PRINTED = new RegExp(
  String.raw`\b(?:echo|printf)${SPACES}(?:-\w+${SPACES})?((?:${WORD})(?= *>)|[\w ]+) *(>[^;&|]*)?`,
  "g",
);

/** The word that ends a command's here-document. In arithmetic, `<<` is a shift. */
const delimiterIn = (command: string) => HERE_DOCUMENT.exec(command.replace(ARITHMETIC, "(("))?.[1];
const linesOf = (text: string) => text === "" ? [] : text.replace(/\n$/, "").split(/\r?\n/);
const unquoted = (word: string) => word.replace(/^(['"])(.*)\1$/s, "$2");
const firstOf = (fields: JsonObject, ...names: string[]) =>
  names.map((name) => fields[name]).find((value) => typeof value === "string") as
    | string
    | undefined;

/** What one call writes. */
export function writesOf({ input }: Call): Write[] {
  if (typeof input === "string") return writesInScript(input);
  const fields = object(input);
  const file = firstOf(fields, "file_path", "filePath", "path");
  if (file === undefined) {
    const script = fields.command ?? fields.cmd ?? fields.keystrokes ?? fields.input ??
      fields.patchText;
    return writesInScript(string(Array.isArray(script) ? script.at(-1) : script));
  }
  const content = firstOf(fields, "content", "file_text");
  if (content !== undefined) {
    return [{ file, added: linesOf(content), deleted: [], replaces: true }];
  }
  return [fields, ...objects(fields.edits)].flatMap((edit) => {
    const after = firstOf(edit, "new_string", "newString", "new_str", "newText");
    const before = firstOf(edit, "old_string", "oldString", "old_str", "oldText") ?? "";
    return after === undefined
      ? []
      : [{ file, added: linesOf(after), deleted: linesOf(before), replaces: false }];
  });
}

/** What a shell script, or a patch in Codex's form, writes. */
function writesInScript(script: string): Write[] {
  if (script.includes("*** Begin Patch")) return writesInPatch(script);
  const writes: Write[] = [];
  const write = (command: string, added: string[]) => {
    const [, appends, teeAppends, target] = REDIRECTION.exec(command) ?? [];
    if (!target || target.startsWith("/dev/")) return;
    writes.push({ file: unquoted(target), added, deleted: [], replaces: !appends && !teeAppends });
  };
  const lines = linesOf(script);
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const delimiter = delimiterIn(line);
    if (delimiter === undefined) {
      for (const [, text = "", rest = ""] of line.matchAll(PRINTED)) {
        write(rest, linesOf(unquoted(text.trimEnd()).replaceAll("\\n", "\n")));
      }
      continue;
    }
    const start = at + 1;
    do at++; while (at < lines.length && lines[at]?.trim() !== delimiter);
    // A here-document for an interpreter is run, not written.
    const command = line.split(/&&|;/).find(delimiterIn) ?? "";
    if (/\b(?:cat|tee)\b/.test(command)) write(command, lines.slice(start, at));
  }
  return writes;
}

function writesInPatch(patch: string): Write[] {
  const writes: Write[] = [];
  // In Codex's code mode the patch is a string inside a script.
  const text = patch.includes("Begin Patch\\n") ? patch.replaceAll("\\n", "\n") : patch;
  for (const line of linesOf(text)) {
    const [, action, file] = /^\*\*\* (Add|Update|Delete) File: (.+)/.exec(line) ?? [];
    const last = writes.at(-1);
    if (file) writes.push({ file, added: [], deleted: [], replaces: action !== "Update" });
    else if (line.startsWith("+")) last?.added.push(line.slice(1));
    else if (line.startsWith("-")) last?.deleted.push(line.slice(1));
    else if (line.startsWith("@@") && last && last.added.length + last.deleted.length > 0) {
      writes.push({ file: last.file, added: [], deleted: [], replaces: false });
    }
  }
  return writes;
}
