// The one line that a summary shows for a call.

import { isObject, type JsonObject } from "../../base/wire/json.ts";
import type { Call } from "../compaction/message.ts";
import { clip } from "../compaction/text.ts";

const LOCATING_ARGUMENT = /path|^file(?:_?name)?$|^(?:command|cmd)s?$|^(?:pattern|query|url)$/i;
/** The patch format of OpenAI's models, which several clients take. */
const PATCHED_FILE = /(?<=\*\*\* )(?:Add|Update|Delete) File: [^\n\\"`]+/g;

type Argument = [name: string, value: unknown];

/** The tool's name and `max` characters of arguments, those that say where or what first. */
export function signature({ name, input }: Pick<Call, "name" | "input">, max: number): string {
  const shown = typeof input === "string"
    ? shorten(input, max).replaceAll(/\r?\n/g, "\\n")
    : JSON.stringify(isObject(input) ? leadingArguments(input, max) : input) ?? "";
  return `${name} ${clip(shown, max)}`.trim();
}

/** An edit's signature with none of the file's text: only the arguments that name files. */
export function signatureWithoutText({ name, input }: Call, max: number): string {
  if (!isObject(input)) return signature({ name, input: filesInPatch(input) ?? "" }, max);
  const naming = Object.entries(input).flatMap(([key, value]): Argument[] => {
    const files = /path/i.test(key) ? value : filesInPatch(value);
    return files === undefined ? [] : [[key, files]];
  });
  return signature({ name, input: Object.fromEntries(naming) }, max);
}

function filesInPatch(value: unknown): string | undefined {
  const text = [value].flat().find((it) =>
    typeof it === "string" && it.includes("*** Begin Patch")
  );
  return typeof text === "string" ? text.match(PATCHED_FILE)?.join(", ") : undefined;
}

function leadingArguments(input: JsonObject, max: number): JsonObject {
  const shortened = Object.entries(input).map(([key, value]): Argument => [
    key,
    typeof value === "string" ? shorten(value, max) : value,
  ]);
  // A key keeps the place where it first came.
  return Object.fromEntries([...locatingArguments(shortened), ...shortened]);
}

/** The arguments that say where or what, shortest first. */
export function locatingArguments(all: readonly Argument[]): Argument[] {
  const locating = all.filter(([key]) => LOCATING_ARGUMENT.test(key));
  if (locating.length < 2) return locating;
  const size = (value: unknown) =>
    (typeof value === "string" ? value : JSON.stringify(value)).length;
  return locating
    .map((argument) => ({ argument, size: size(argument[1] ?? null) }))
    .sort((a, b) => a.size - b.size)
    .map(({ argument }) => argument);
}

/** A patch names its files between their contents, so a long one is reduced to the names. */
function shorten(text: string, max: number): string {
  const clipped = clip(text, max);
  return clipped === text ? text : filesInPatch(text) ?? clipped;
}
