// The words in which an agent's rows are written.

import { type JsonObject, string } from "../../base/wire/json.ts";
import type { FileAction, Seen } from "../compaction/files/action.ts";
import type { Fate, ListChange, ListName, Standing } from "../compaction/message.ts";

/** What a text means. Where a meaning has a `text`, that is kept in place of the whole. */
export type Meaning =
  | { is: "passing" }
  | { is: "words"; text: string }
  | (Fate & { text?: string })
  | { is: "output"; subject: string }
  | { is: "original"; topic: string }
  | { is: "pointer"; topic: string }
  | { is: "shown"; text: string }
  | { is: "item"; change: ListChange }
  | { is: "file"; action: FileAction; by?: string }
  | { is: "secret" }
  | { is: "herald"; next: Meaning | undefined };

export type Meanings = Meaning | readonly Meaning[];

type Details =
  & Partial<Pick<Standing, "name" | "path" | "adds" | "ends" | "isPlanning">>
  & { text?: string };

/** A reminder or a diagnostic, which is treated like tool output. */
export const PASSING: Meaning = { is: "passing" };

/** The output in this note, or else the message's next one, may have credentials in it. */
export const SECRET: Meaning = { is: "secret" };

/** The user's own words. */
export const words = (text: string): Meaning => ({ is: "words", text: text.trim() });

/** A mode, a rule, a goal or a task: standing state that is the last to go. */
export function directive(topic: string, details: Details = {}): Meaning {
  return { is: "state", topic, name: topic, essential: true, ...details };
}

/** A skill, a command's text or a listing: standing state that goes first when room is short. */
export function reference(topic: string, details: Details = {}): Meaning {
  return { is: "state", topic, name: topic, essential: false, ...details };
}

/** What a subagent found. */
export const report = (name: string, text?: string): Meaning => ({ is: "report", name, text });

/** A tool's output that arrives as a user's text block. */
export const output = (subject: string): Meaning => ({ is: "output", subject });

/** A result that a later `pointer` may stand for. Standing state is one by its topic already. */
export const original = (topic: string): Meaning => ({ is: "original", topic });

/** Text that only says that the model already has the latest text on this topic. */
export const pointer = (topic: string): Meaning => ({ is: "pointer", topic });

/** All that an excerpt may repeat of a result. With no text, it leaves only a marker. */
export const shown = (text = ""): Meaning => ({ is: "shown", text });

/**
 * Says what the message's next unwrapped text block is, since that block does not say so itself.
 * With no argument, it withdraws what was last said.
 */
export const herald = (next?: Meaning): Meaning => ({ is: "herald", next });

/** Adds an item to a list, or changes it. A change without `text` adds none. */
export function item(
  list: ListName,
  id: string,
  fields: Pick<ListChange, "text" | "status" | "removed" | "removesAll">,
): Meaning {
  return { is: "item", change: { kind: "item", list, id, ...fields } };
}

/** A file that the agent has changed. */
export const changed = (path: string): Meaning => item("files", path, { text: path });

/** Something that happened to files. `by` names the cause, where that is not the call itself. */
export const file = (action: FileAction, by?: string): Meaning => ({ is: "file", action, by });

/** The client's word that someone else has changed a file. */
export const noticed = (path: string, seen?: Seen): Meaning => file({ is: "noticed", path, seen });

/** The client's word on which folder the agent works in. */
export const entered = (path: string): Meaning => file({ is: "entered", path });

/** A shell or a subagent that goes on in the background. */
export function started(what: "shell" | "subagent", id: string, subject: string): Meaning {
  return item("running", id, { text: `${what} ${id}: ${subject}` });
}

/** The end of a shell or a subagent. */
export const finished = (id: string): Meaning => item("running", id, { removed: true });

/** The end of every shell, or of every subagent. */
export function allFinished(what: "shell" | "subagent"): Meaning {
  return item("running", `${what} `, { removesAll: true });
}

/** A whole plan or to-do list, which replaces the one before. */
export const plan = (text: string): Meaning => directive("plan", { text });

/** A tool's `subject`: the first of these arguments that a call has. */
export function argument(...names: string[]): (input: JsonObject) => string {
  return (input) => names.map((name) => string(input[name])).find(Boolean) ?? "";
}

/** For a tool whose arguments are the whole plan. */
export const setsPlan = (input: JsonObject): Meaning => plan(JSON.stringify(input));

/** The trimmed text inside the first `<tag>`, or nothing. */
export function inside(text: string, tag: string): string {
  const start = text.indexOf(`<${tag}>`);
  if (start < 0) return "";
  const end = text.indexOf(`</${tag}>`, start);
  return text.slice(start + `<${tag}>`.length, end < 0 ? undefined : end).trim();
}

/** The pattern for a path that follows `label` and ends with its line, inside a JSON string. */
export function pathAfter(label: string, ending = String.raw`\\n|"`): RegExp {
  return new RegExp(String.raw`${label}((?:[^"\\]|\\[^n]){1,1000}?)(?:${ending})`);
}

/**
 * A skill's text. The topic is its path, so that a file of the same name in another folder cannot
 * replace it.
 */
export function skillAt(path: string, details: { text?: string; adds?: boolean } = {}): Meaning {
  const name = path.split(/[/\\]/).at(-2) ?? path;
  return reference(`skill ${path}`, { name: `skill ${name}`, path, ...details });
}

/** For an agent with no tool for skills, what it means to have read `text` from `path`: a skill, or nothing. */
export function skillIfRead(path: string, text: string): Meaning[] {
  if (!/[/\\]SKILL\.md$/.test(path)) return [];
  // Without the front matter it is a later part of the file.
  return [skillAt(path, { adds: !/^---\r?\n\w/m.test(text.slice(0, 500)) })];
}
