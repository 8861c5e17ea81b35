// The patch format that Codex introduced, and that opencode and Cline's forks also give to GPT models.

import { type JsonObject, string } from "../wire/json.ts";
import { changed, type Tool } from "./client.ts";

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

/** A tool that takes a patch in the argument `takes`. */
export function patchTool(name: Tool["name"], takes: string): Tool {
  const files = (input: JsonObject) => patchedFiles(string(input[takes]));
  return {
    name,
    takes,
    failed: REFUSAL,
    subject: (input) => files(input).join(", "),
    called: (input) => files(input).map(changed),
  };
}
