// What each recorded reply shows that the agent needed: the lines that it edited, and the names
// that it used. Only what it can have had from the conversation counts.

import type { Transcript } from "../../agents/shared/transcript.ts";
import { isObject, type JsonObject } from "../../base/wire/json.ts";
import type { Call } from "../../core/compaction/message.ts";
import { type MessageText, stringsIn, textOf } from "./message_text.ts";

/** A text that a reply repeats from earlier in the conversation. */
export interface Need {
  text: string;
  /** The last message that held it, counted from the first of the recorded history. */
  heldAt: number;
}

/** A call that changes text which the conversation had shown. */
export interface Edit {
  path: string | undefined;
  anchors: Need[];
}

/** What one reply needed. */
export interface Needs {
  edits: Edit[];
  names: Need[];
}

/** Shorter lines, such as "});", are everywhere. */
const LEAST_ANCHOR_CHARS = 20;
const OLD_TEXT_FIELD = /^old_?(?:string|str|text)$/i;
const PATCH = /^\*\*\* Update File: (.*)/m;

const WORD = /[\w@.\/-]{7,}/g;
const PATH = /\w\/.*\.\w+$|\/.+\/./;
const HASH = /^(?=.*\d)(?=.*[a-f])[\da-f-]{7,}$/;
const THREE_WORDS =
  /[a-z\d](?:[A-Z]|_[a-zA-Z])\w*?[a-z\d](?:[A-Z]|_[a-zA-Z])|[A-Z\d]_[A-Z\d]+_[A-Z]/;
/** Anything longer is data, and would make the patterns slow. */
const MOST_NAME_CHARS = 300;

const workedOut = new WeakMap<Transcript, Needs[]>();

/** The needs of each step's reply. They are the same under every policy, so they are found once. */
export function needsOf(transcript: Transcript): Needs[] {
  const known = workedOut.get(transcript);
  if (known) return known;
  const { steps, dialect } = transcript;
  const read = (messages: JsonObject[]) => messages.map((message) => textOf(dialect, message));
  const history: MessageText[] = [];
  const needs = steps.map((step, index) => {
    history.length = Math.min(history.length, step.keep);
    for (const text of read(step.added)) history.push(text);
    const next = steps[index + 1];
    // A rewind takes the reply with it.
    const following = !next ? transcript.unsent : next.keep < history.length ? [] : next.added;
    return needsOfCalls(read(following).flatMap(({ calls }) => calls), history);
  });
  workedOut.set(transcript, needs);
  return needs;
}

function needsOfCalls(calls: readonly Call[], history: readonly MessageText[]): Needs {
  const seenEarlier = (texts: string[]) =>
    [...new Set(texts)].flatMap((text) => {
      const heldAt = history.findLastIndex(({ all }) => all.some((it) => it.includes(text)));
      return heldAt < 0 ? [] : [{ text, heldAt }];
    });
  const edits = calls.map(({ input }) => ({
    path: editedPath(input),
    anchors: seenEarlier(anchorsIn(input)),
  }));
  return {
    edits: edits.filter(({ anchors }) => anchors.length > 0),
    names: seenEarlier(calls.flatMap(({ input }) => stringsIn(input).flatMap(namesIn))),
  };
}

/** The lines that must be in a file for a call's edit to apply. */
export function anchorsIn(input: unknown): string[] {
  return oldLinesIn(input, "").map((line) => line.trim())
    .filter((line) => line.length >= LEAST_ANCHOR_CHARS);
}

function oldLinesIn(value: unknown, field: string): string[] {
  if (isObject(value) || Array.isArray(value)) {
    return Object.entries(value).flatMap(([name, inner]) => oldLinesIn(inner, name));
  }
  if (typeof value !== "string") return [];
  if (OLD_TEXT_FIELD.test(field)) return value.split("\n");
  if (!PATCH.test(value)) return [];
  return value.split("\n").filter((line) => /^[ -]/.test(line)).map((line) => line.slice(1));
}

function editedPath(input: unknown): string | undefined {
  const named = isObject(input) ? input.file_path ?? input.filePath ?? input.path : undefined;
  return typeof named === "string" ? named : PATCH.exec(stringsIn(input).join("\n"))?.[1];
}

/** Paths, hashes, and identifiers of three words or more: what nobody could guess. */
function namesIn(text: string): string[] {
  return (text.match(WORD) ?? []).filter((word) => word.length <= MOST_NAME_CHARS)
    .map((word) => word.replace(/\.+$/, ""))
    .flatMap((word) =>
      PATH.test(word) || HASH.test(word)
        ? [word]
        : word.split(/\W/).filter((identifier) => THREE_WORDS.test(identifier))
    );
}
