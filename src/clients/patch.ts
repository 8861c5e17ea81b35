// The patch format that Codex introduced, and that opencode and Cline's forks also give to GPT models.

import { changed, type Meaning } from "./client.ts";

const FILE_IN_PATCH = /\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n]{1,500})/g;
/** In a script a patch is a string, whose lines end at an escape or a quote. */
const FILE_IN_SCRIPT =
  /\*\*\* (?:(?:Add|Update|Delete) File|Move to): ((?:[^\n\\"`]|\\\\){1,500})/g;
const REFUSAL =
  /^(?:apply_patch\b|patch rejected|aborted|Exit code: [1-9]|Error\b|Failed\b|The user (?:rejected|denied|has specified)|The tool execution failed|\{"status":"(?:denied|error)")/;

/** The files that a patch names, wherever in the text it stands. */
export function patchedFiles(text: string, inScript = false): string[] {
  if (!text.includes("*** Begin Patch")) return [];
  const matches = text.matchAll(inScript ? FILE_IN_SCRIPT : FILE_IN_PATCH);
  return [...new Set(Array.from(matches, ([, path = ""]) => path.trim()))];
}

/** A patch tool's `subject`. */
export const patchSubject = (patch: string): string => patchedFiles(patch).join(", ");

/** A patch tool's `answered`. Two of the three APIs have no mark for a result that is an error. */
export function patchApplied(text: string, subject: string): Meaning[] {
  return REFUSAL.test(text) || !subject ? [] : subject.split(", ").map(changed);
}
