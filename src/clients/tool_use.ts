// Reads a call: which client's tool it is, what it is about, and the line that a summary shows.

import type { Call, FileUse, Result } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { CHARS_PER_TOKEN, clip } from "../compaction/text.ts";
import { gathered, isObject, type JsonObject, object, string } from "../wire/json.ts";
import type { Client, Meaning, Tool } from "./client.ts";
import { CLIENTS } from "./mod.ts";
import { listOf } from "./notes.ts";

const ROWS = CLIENTS.flatMap((client) => client.tools.map((tool) => ({ client, tool })));
const LOCATING_ARGUMENT = /path|^file(?:_?name)?$|^(?:command|cmd)s?$|^(?:pattern|query|url)$/i;
/** The patch format of OpenAI's models, which several clients take. */
const PATCHED_FILE = /(?<=\*\*\* )(?:Add|Update|Delete) File: [^\n\\"`]+/g;
const SUBJECT_CHARS = 4000;
const MOST_PATHS = 16;
/** Source code as a JSON string is at most about this much longer. */
const ESCAPING = 1.12;
const LABELS_CHARS = 60;

type Argument = [name: string, value: unknown];

/** What must be known of a call to read its result. It keeps none of the call's long arguments. */
export class ToolUse {
  readonly client?: Client;
  readonly tool?: Tool;
  readonly subject: string;
  readonly effects?: readonly Meaning[];
  readonly reads?: ReturnType<NonNullable<Tool["reads"]>>;
  /** About how long its arguments are. */
  readonly inputChars: number;
  /** If it changes a file, it gives that all its content. */
  readonly writesWhole: boolean;

  constructor(readonly name: string, input: JsonObject = {}) {
    const { client, tool } = ROWS.find(({ tool }) => isRowFor(tool, name, input)) ?? {};
    this.client = client;
    this.tool = tool;
    const subject = tool?.subject?.(input) ??
      string(locatingArguments(Object.entries(input))[0]?.[1]);
    this.subject = clip(subject, SUBJECT_CHARS);
    this.reads = tool?.reads?.(input, this.subject);
    this.inputChars = tool ? charsIn(input) : 0;
    this.writesWhole = typeof input.content === "string";
    if (tool?.called) this.effects = listOf(tool.called(input, this.subject));
  }

  hasFailed({ error, text }: Result): boolean {
    return error === true || this.tool?.failed?.test(text) === true;
  }

  /** What the call did to files, given its result and what that means. */
  fileUse(
    { id, text: { length: chars } }: Result,
    callDistance: number,
    meanings: readonly Meaning[],
  ): FileUse | undefined {
    const edited = gathered(
      meanings,
      (it) => it.is === "item" && it.change.list === "files" ? [it.change.id] : [],
    );
    const paths = (edited.length > 0 ? edited : this.reads?.paths ?? []).filter(Boolean).slice(
      0,
      MOST_PATHS,
    );
    if (paths.length === 0) return undefined;
    const changes = edited.length > 0 || this.reads?.changes === true;
    const part = edited.length > 0 && !this.writesWhole ? "a part" : this.reads?.range;
    const shownChars = this.inputChars + (changes ? 0 : chars);
    const tokens = (shownChars * ESCAPING + LABELS_CHARS) / CHARS_PER_TOKEN;
    return { kind: "file", id, callDistance, paths, changes, range: part, chars, tokens };
  }

  /** Whether only the client can have put a note after this output. */
  frames(output: string): boolean {
    const framed = this.tool?.framed ?? false;
    return typeof framed === "function" ? framed(output, this.subject) : framed;
  }
}

/** The call, with what the client files know of it. */
export function readCall(call: Call, { cmdMaxChars }: RuleSettings): Call {
  const { kind, id, name, input } = call;
  const use = new ToolUse(name, typeof input === "string" ? { text: input } : object(input));
  const question = use.tool?.asks ? signature(call, 0) : undefined;
  return { kind, id, name, input, use, question, signature: signature(call, cmdMaxChars) };
}

function charsIn(value: unknown): number {
  if (typeof value !== "object" || value === null) return String(value).length;
  let chars = 0;
  for (const [key, inner] of Object.entries(value)) chars += key.length + 3 + charsIn(inner);
  return chars;
}

function isRowFor(tool: Tool, name: string, input: JsonObject): boolean {
  const isNamed = typeof tool.name === "string"
    ? tool.name === name
    : tool.name.exec(name)?.[0] === name;
  return isNamed && (tool.takes === undefined || tool.takes in input);
}

/** One line: the tool's name and `max` characters of arguments, those that say where or what first. */
function signature({ name, input }: Call, max: number): string {
  const shown = typeof input === "string"
    ? shorten(input, max).replaceAll(/\r?\n/g, "\\n")
    : JSON.stringify(isObject(input) ? leadingArguments(input, max) : input) ?? "";
  return `${name} ${clip(shown, max)}`.trim();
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
function locatingArguments(all: readonly Argument[]): Argument[] {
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
  if (clipped === text || !text.includes("*** Begin Patch")) return clipped;
  return text.match(PATCHED_FILE)?.join(", ") ?? clipped;
}
