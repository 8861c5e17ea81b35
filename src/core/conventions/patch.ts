// The patch format of OpenAI's models, which several agents give to them.

import { gathered, string } from "../../base/wire/json.ts";
import type { Edit, FileAction } from "../compaction/files/action.ts";
import { isCredentialFile } from "../compaction/files/credentials.ts";
import type { FileCall, Tool } from "./contract.ts";
import { afterEdit, hasChanged, type Verdict } from "./file_calls.ts";
import { linesOf } from "./file_text.ts";

const FILE_IN_PATCH = /\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n]{1,500})/g;
/** In a script a patch is a string, whose lines end at an escape or a quote. */
const FILE_IN_SCRIPT =
  /\*\*\* (?:(?:Add|Update|Delete) File|Move to): ((?:[^\n\\"`]|\\\\){1,500})/g;
const REFUSAL =
  /^(?:apply_patch\b|patch rejected|aborted|Exit code: [1-9]|Error\b|Failed\b|The user (?:rejected|denied|has specified)|The tool execution failed|\{"status":"(?:denied|error)")/;
/** How a failure shows in a header, or at the end of a result in JSON. */
const FAILED_HEADER = /^(?:Exit code: |Process exited with code )(?!0\n)/m;
const FAILED_JSON = /"metadata":\{"exit_code":(?!0)|"success":false\}\]?$/;
const APPLIED =
  /Success\. Updated the following files|Successfully applied patch|"success":true\}\]?$/;
const FILE_HEADING = /^\*\*\* (Add|Update|Delete) File: (.+)/;
const MOVE = "*** Move to: ";
const ABSOLUTE = /^(?:[/\\~]|[a-z]:)/i;

/** A patch, and the files that it names. */
export interface Patch {
  paths: readonly string[];
  actions: readonly FileAction[];
}

/** The files that a patch names, wherever in the text it stands. */
export function patchedFiles(text: string, inScript = false): string[] {
  if (!text.includes("*** Begin Patch")) return [];
  const matches = text.matchAll(inScript ? FILE_IN_SCRIPT : FILE_IN_PATCH);
  return [...new Set(Array.from(matches, ([, path = ""]) => path.trim()))];
}

/** A tool that takes a patch in the argument `takes`. */
export function patchTool(name: Tool["name"], takes: string): Tool {
  return {
    name,
    takes,
    failed: REFUSAL,
    subject: (input) => patchedFiles(string(input[takes])).join(", "),
    files: (input) => appliesPatch(readPatch(string(input[takes]))),
  };
}

/** A call that does nothing but apply this patch. */
export function appliesPatch({ paths, actions }: Patch, verdictOn = verdictOnPatch): FileCall {
  return {
    only: "edits",
    by: `apply_patch ${paths.join(", ")}`,
    credentials: paths.some(isCredentialFile) ? "writes" : undefined,
    after: (text, failed) => afterEdit(failed ? "failed" : verdictOn(text), paths, actions),
  };
}

export function verdictOnPatch(text: string): Verdict {
  const [opening, ending] = [text.slice(0, 300), text.slice(-300)];
  if (REFUSAL.test(opening) || FAILED_HEADER.test(opening) || FAILED_JSON.test(ending)) {
    return "failed";
  }
  return APPLIED.test(opening) || APPLIED.test(ending) ? "applied" : "unknown";
}

/** The path as the agent would spell it, if it is relative to `folder`. */
export function within(folder: string | undefined, path: string): string {
  return !folder || ABSOLUTE.test(path) ? path : `${folder.replace(/\/$/, "")}/${path}`;
}

/** What a patch does once it is applied in `folder`. */
export function readPatch(text: string, folder?: string): Patch {
  const sections: { verb: string; path: string; lines: string[] }[] = [];
  for (const line of linesOf(text)) {
    if (line.trimEnd() === "*** End Patch") break;
    const [, verb, path] = FILE_HEADING.exec(line) ?? [];
    if (verb && path) sections.push({ verb, path: within(folder, path.trim()), lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  const actions = gathered(sections, ({ verb, path, lines }) => {
    if (verb === "Update") return updated(path, lines, folder);
    return [verb === "Add" ? added(path, lines) : hasChanged([path])];
  });
  // A heading that is indented, or that follows the end, may count for the tool.
  const paths = patchedFiles(text).map((path) => within(folder, path));
  const read = new Set(gathered(actions, (it) => it.is === "moved" ? [it.to] : []));
  for (const { path } of sections) read.add(path);
  return { paths, actions: paths.every((path) => read.has(path)) ? actions : [hasChanged(paths)] };
}

function added(path: string, lines: readonly string[]): FileAction {
  if (!lines.every((line) => line.startsWith("+"))) return hasChanged([path]);
  return { is: "wrote", path, text: lines.map((line) => `${line.slice(1)}\n`).join("") };
}

function updated(path: string, lines: readonly string[], folder?: string): FileAction[] {
  const to = lines[0]?.startsWith(MOVE) ? lines[0].slice(MOVE.length).trim() : undefined;
  const edits = hunksIn(to === undefined ? lines : lines.slice(1));
  const actions: FileAction[] = [];
  if (!edits) actions.push(hasChanged([path]));
  else if (edits.length > 0) actions.push({ is: "edited", path, edits });
  if (to !== undefined) actions.push({ is: "moved", path, to: within(folder, to) });
  return actions;
}

/** Undefined if a line is none of a hunk's, such as `*** End of File`, which moves the match. */
function hunksIn(lines: readonly string[]): Edit[] | undefined {
  const hunks: { below?: string; old: string[]; new: string[] }[] = [{ old: [], new: [] }];
  for (const line of lines) {
    if (line.startsWith("@@")) {
      hunks.push({ below: line.slice("@@ ".length) || undefined, old: [], new: [] });
      continue;
    }
    const sign = line[0] ?? " ";
    if (!" +-".includes(sign)) return undefined;
    if (sign !== "+") hunks.at(-1)?.old.push(`${line.slice(1)}\n`);
    if (sign !== "-") hunks.at(-1)?.new.push(`${line.slice(1)}\n`);
  }
  const filled = hunks.filter((hunk) => hunk.old.length + hunk.new.length > 0);
  // Several `@@` lines in a row narrow the place down further than an edit can say.
  if (hunks.some((hunk) => hunk.below && hunk.old.length + hunk.new.length === 0)) return undefined;
  return filled.map(({ below, old, new: fresh }) => ({
    old: old.join(""),
    new: fresh.join(""),
    hunk: below === undefined ? {} : { below },
  }));
}
