// The kinds of tool, by what they do to files. A client's row builds its `files` from these.
//
// An entry keeps what they return, closures included. So each takes only what it must remember,
// and never a call's whole input.

import { count, gathered, type JsonObject, string } from "../../base/wire/json.ts";
import type { Edit, FileAction, Read } from "../compaction/files/action.ts";
import { isCredentialFile } from "../compaction/files/credentials.ts";
import type { FileCall } from "./contract.ts";
import { pathsIn } from "./shell/mod.ts";
import { changed, file, type Meaning } from "./vocabulary.ts";

const LOOK_UP: FileCall = { only: "looks", after: () => [] };
const SECRET_LOOK_UP: FileCall = { ...LOOK_UP, credentials: "reads" };
const PLACE_ARGUMENT = /path|^(?:file|files|glob|include)$/i;
const HAS_EXTENSION = /\w\.[a-z]\w{0,9}$/i;

/** What an edit's result says happened. A failed edit has changed nothing. */
export type Verdict = "applied" | "altered" | "failed" | "unknown";

/** Every string in a call's arguments. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null
    ? gathered(Object.values(value), stringsIn)
    : [];
}

/** Whether an argument that says where to work names a credential file. */
function pointsAtCredentials(input: JsonObject): boolean {
  return Object.entries(input).some(([name, value]) =>
    PLACE_ARGUMENT.test(name) &&
    stringsIn(value).some((path) => isCredentialFile(path.replace(/\*{1,2}$/, "")))
  );
}

/** For a search or a listing, whose result is no file's text. */
export function looksUp(input: JsonObject): FileCall {
  return pointsAtCredentials(input) ? SECRET_LOOK_UP : LOOK_UP;
}

/** A line's number in an argument. Some tools take one that is written as a string. */
export function lineNumber(value: unknown): number | undefined {
  return count(typeof value === "string" ? Number(value) : value);
}

/** Stands for the part of a file that these arguments ask for. */
export function rangeOf(...bounds: unknown[]): string | undefined {
  const isWhole = bounds.every((bound) => bound === undefined || bound === null);
  return isWhole ? undefined : JSON.stringify(bounds);
}

/** A read of one file. `holdsText` can tell from a result's opening that it shows none. */
export function readsFile(
  read: Omit<Read, "is">,
  holdsText: (text: string) => boolean = Boolean,
): FileCall {
  if (read.path === "") return LOOK_UP;
  if (isCredentialFile(read.path)) return SECRET_LOOK_UP;
  return {
    only: "looks",
    path: read.path,
    after: (text, failed) => failed || !holdsText(text) ? [] : [file({ is: "read", ...read })],
  };
}

const NOT_AS_LAST_SEEN =
  /^[^\n]{0,600}?(?:has been (?:unexpectedly )?modified since|File does not exist|File not found|no file was found|ENOENT)/;

/** What a read or an edit that came to nothing shows: its file may not be as it was last seen. */
export function afterNothing({ path }: FileCall, text: string): Meaning[] {
  // Word of an empty file may be a note of the client's, which leaves no output.
  if (!path || !(text === "" || NOT_AS_LAST_SEEN.test(text))) return [];
  return [file(hasChanged([path]), "something unseen, as a later read or edit of it showed")];
}

/** A search that numbers its lines, which is a read if it was given just one file. */
export function searchesFile(
  input: JsonObject,
  seenIn: Read["seenIn"],
  holdsText: (text: string) => boolean,
): FileCall {
  const path = string(input.path);
  if (!HAS_EXTENSION.test(path.slice(-20))) return looksUp(input);
  return readsFile({ path, range: `search ${string(input.pattern)}`, seenIn }, holdsText);
}

export function hasChanged(paths: readonly string[], isCertain = true): FileAction {
  return { is: "changed", paths, isCertain };
}

/** A file's whole new text, if the argument is one. */
export function wrote(path: string, text: unknown): FileAction {
  return typeof text === "string" ? { is: "wrote", path, text } : hasChanged([path]);
}

/** One replacement, if the arguments make one. */
export function replacement(old: unknown, fresh: unknown, everywhere = false): Edit | undefined {
  if (typeof old !== "string" || typeof fresh !== "string") return undefined;
  return everywhere ? { old, new: fresh, everywhere } : { old, new: fresh };
}

/** Replacements in their order. In every client, one with no old text creates the file. */
export function edited(path: string, edits: readonly (Edit | undefined)[]): FileAction {
  const [first] = edits;
  if (edits.length === 1 && first?.old === "") return wrote(path, first.new);
  const usable = edits.filter((edit): edit is Edit => Boolean(edit?.old));
  const isUsable = first !== undefined && usable.length === edits.length;
  return isUsable ? { is: "edited", path, edits: usable } : hasChanged([path]);
}

/** What a result means for a call that was to change these files by these actions. */
export function afterEdit(
  verdict: Verdict,
  paths: readonly string[],
  actions: readonly FileAction[],
): Meaning[] {
  if (verdict === "failed" || paths.length === 0) return [];
  const done = verdict === "applied" ? actions : [hasChanged(paths, verdict === "altered")];
  return [...paths.map(changed), ...done.map((action) => file(action))];
}

/** How one client's edit tools answer. */
export interface EditResults {
  verdictOn(text: string): Verdict;
  /** Where a result starts to show the file's new text. */
  snippet?: RegExp;
  /** The file's lines in that snippet, if they can be placed. */
  seenIn?: Read["seenIn"];
}

/** An edit or a write of one file. */
export function editsFile(path: string, action: FileAction, results: EditResults): FileCall {
  const { verdictOn, snippet, seenIn } = results;
  return {
    only: "edits",
    path,
    snippet,
    credentials: isCredentialFile(path) ? "writes" : undefined,
    after(text, failed) {
      const verdict = failed || path === "" ? "failed" : verdictOn(text);
      const meanings = afterEdit(verdict, [path], [action]);
      if (verdict === "failed" || !seenIn || !snippet?.test(text)) return meanings;
      return [...meanings, file({ is: "read", path, range: "the edited lines", seenIn })];
    },
  };
}

/** Says that any of these may have been changed. */
export function named(paths: readonly string[], by?: string): Meaning[] {
  return paths.length > 0 ? [file({ is: "named", paths }, by)] : [];
}

function mayChange(paths: readonly string[], credentials?: FileCall["credentials"]): FileCall {
  return { credentials, after: () => named(paths) };
}

/** For a tool of which nothing is known. Even if it fails, it may have written what it was told of. */
export function mayWrite(input: JsonObject): FileCall {
  const paths = pathsIn(stringsIn(input).join("\n"));
  const isSecret = pointsAtCredentials(input) || paths.some(isCredentialFile);
  return mayChange(paths, isSecret ? "writes" : undefined);
}

/** For a message to a subagent, which may change the files that it is told of. */
export function instructs(input: JsonObject): FileCall {
  return mayChange(pathsIn(stringsIn(input).join("\n")));
}

/** For a subagent whose report is the result. It may have changed the files that either names. */
export function delegates(input: JsonObject): FileCall {
  return reportsOn(pathsIn(stringsIn(input).join("\n")));
}

function reportsOn(inPrompt: readonly string[]): FileCall {
  return { after: (text) => named([...new Set([...inPrompt, ...pathsIn(text)])]) };
}

/** The same, unless the argument `kind` names one of the agents that cannot write. */
export function delegatesUnless(kind: string, readOnly: RegExp) {
  return (input: JsonObject) => readOnly.test(string(input[kind])) ? undefined : delegates(input);
}
