// What the rule knows about agents' tools.

import type { Call } from "./message.ts";
import { clip } from "./text.ts";

const PLAN_TOOL = /^(?:todowrite|update_plan)$/i;
/** Codex's code mode calls its tools from a script. */
const SCRIPTED_PLAN = /\btools\.update_plan\(/;
const QUESTION_TOOL = /^(?:AskUserQuestion|request_user_input|question)$/;
const LOCATING_ARGUMENT = /path|^file(?:_?name)?$|^(?:command|cmd)s?$|^(?:pattern|query|url)$/i;
const PATCHED_FILE = /(?<=\*\*\* )(?:Add|Update|Delete) File: [^\n\\"`]+/g;

/** Whether the tool's result is the user's own answer. */
export function asksTheUser(tool: string): boolean {
  return QUESTION_TOOL.test(tool);
}

/** The whole plan or to-do list that a call sets, if it sets one. */
export function planOf({ name, input }: Call): string | undefined {
  if (typeof input !== "string") return PLAN_TOOL.test(name) ? JSON.stringify(input) : undefined;
  return PLAN_TOOL.test(name) || SCRIPTED_PLAN.test(input) ? input : undefined;
}

/** One line: the tool's name and `max` characters of arguments, those that say where or what first. */
export function signature({ name, input }: Call, max: number): string {
  const shown = typeof input === "string"
    ? shorten(input, max).replaceAll(/\r?\n/g, "\\n")
    : JSON.stringify(leadingArguments(input, max)) ?? "";
  return `${name} ${clip(shown, max)}`.trim();
}

function leadingArguments(input: unknown, max: number): unknown {
  if (typeof input !== "object" || input === null || Array.isArray(input)) return input;
  const entries = Object.entries(input).map(([key, value]): [string, unknown] => [
    key,
    typeof value === "string" ? shorten(value, max) : value,
  ]);
  const locating = entries.filter(([key]) => LOCATING_ARGUMENT.test(key))
    .sort(([, a], [, b]) => String(a).length - String(b).length);
  return Object.fromEntries([...locating, ...entries]);
}

/** A patch names its files between their contents, so a long one is reduced to the names. */
function shorten(text: string, max: number): string {
  const clipped = clip(text, max);
  if (clipped === text || !text.includes("*** Begin Patch")) return clipped;
  return text.match(PATCHED_FILE)?.join(", ") ?? clipped;
}
