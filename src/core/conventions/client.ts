// The contract for a client file, and the words in which its rows are written.

import { type JsonObject, string } from "../../base/wire/json.ts";
import type { FileAction, Seen } from "../compaction/files/action.ts";
import type { Fate, ListChange, ListName, Standing } from "../compaction/message.ts";

/**
 * One agent's conventions. A request does not say reliably who sent it, and a recording may lack
 * the system prompt, so every client's rows are tried on every message. A row must therefore be
 * particular enough to be that client's alone.
 */
export interface Client {
  identity: Identity;
  /** Tags around the client's own text, which may share a block with the user's or end a result. */
  wrappers: readonly string[];
  /**
   * How a block of a user message opens if the client writes it anew, or leaves it out, on resume.
   * Such a block is sent, but is no part of its message's identity.
   */
  rebuilt?: RegExp;
  /** Where its system prompt names the folder that it starts in, as group 1. */
  startsIn?: RegExp;
  /** How a user's text opens if the client has added it to the history to ask something on the side. */
  sideRequests?: readonly RegExp[];
  /** The first row that matches wins. */
  notes: readonly NoteKind[];
  tools: readonly Tool[];
  /** How a result opens when the user refused the call. The user's own words are its first group, or else follow the match. */
  rejection?: RegExp;
  /** How a result opens when the client did not run the call, for whatever reason. */
  notRun?: RegExp;
  /** A command that asks nothing of the model, and the blocks around it that go when it goes. */
  housekeeping?: { command: RegExp; before: RegExp; after: RegExp };
  attaching?: Attaching;
  /** What the model's own text means, where the client acts on something in it. */
  said?: (text: string) => Meanings;
}

/** The blocks that a client puts around what is attached to a message. Group 1 is always a path. */
export interface Attaching {
  /** Says that the media after it are a tool's. */
  toolMedia?: RegExp;
  /** Stand directly around one attachment. */
  captionAbove?: RegExp;
  captionBelow?: RegExp;
  /** Comes later in the message, once for each attachment, in their order. */
  captionInList?: RegExp;
  /** Says that the next block is a file's text. */
  fileHeading?: RegExp;
  /** Holds a file's text, in the same block as the user's words. `opens` is global. */
  fileElement?: { opens: RegExp; closes: string };
}

/** How to name one of an agent's conversations. Nothing that is sent depends on this. */
export interface Identity {
  name: string;
  userAgent?: RegExp;
  /** These two see the JSON of the system prompt and the head. `folder` has the path as group 1. */
  introduction?: RegExp;
  folder: RegExp;
  sessionHeaders?: readonly string[];
  threadHeaders?: readonly string[];
  /** Headers that only a subagent sends. */
  subagentHeaders?: readonly string[];
}

/** The pattern for a path that follows `label` and ends with its line, inside a JSON string. */
export function pathAfter(label: string, ending = String.raw`\\n|"`): RegExp {
  return new RegExp(String.raw`${label}((?:[^"\\]|\\[^n]){1,1000}?)(?:${ending})`);
}

/** One kind of text that a client injects. */
export interface NoteKind {
  /** Anchored with `^`. It sees the note's first 1,000 characters, with its wrapper and without. */
  opens: RegExp;
  /**
   * Its last words, where it is one section of a system message. Without them a passing note ends
   * at the first blank line, and any other where the next known kind opens.
   */
  closes?: RegExp;
  /**
   * Where else it is believed, beside a system message and a wrapper: "block" is a whole text block
   * of a user message, and "agent" a message from another agent.
   */
  also?: "block" | "agent";
  /** `text` is the note as `opens` matched it, to its end. */
  means: Meanings | ((match: RegExpExecArray, text: string) => Meanings);
}

/** One of a client's tools. */
export interface Tool {
  /** A pattern must match the whole name. */
  name: string | RegExp;
  /** An argument by which it is told from another client's tool of the same name. */
  takes?: string;
  /**
   * Nobody but the client can start a line of the result with a wrapper: the client wrote all of
   * it, or numbered the lines. Only then does a note at its end speak with the client's authority.
   */
  framed?: boolean | ((output: string, subject: string) => boolean);
  /** How a result opens when the call failed. Only one API has a flag for that. */
  failed?: RegExp;
  /** It puts a question to the user. */
  asks?: boolean;
  /** The file, command or skill that a call is about. A call in free text is `{ text }`. */
  subject?: (input: JsonObject) => string;
  /** What a call does to files. A tool with no row may write; one whose row lacks this does not. */
  files?: (input: JsonObject) => FileCall | undefined;
  /** What a call does, once its result shows no error. */
  called?: (input: JsonObject, subject: string) => Meanings;
  /**
   * What a result without an error means. This is believed, so where the tool's output can start
   * the text, a row may only add: a report, a list's item, or `shown`.
   */
  answered?: (text: string, subject: string) => Meanings;
}

/** What one call does to files. `file_calls.ts` and `shell_calls.ts` make these. */
export interface FileCall {
  /** The one file that it reads or edits, if it is such a call. */
  path?: string;
  /** Set if it does nothing else, which makes it a chore. */
  only?: "looks" | "edits";
  /** Its subject is a command, which says enough without the tool's name. */
  isCommand?: boolean;
  /** It has no command where one was expected, so it may be another tool of the same name. */
  lacksCommand?: boolean;
  /** What to call it, where its subject would not do. */
  by?: string;
  /** Its result may have a secret in it. If it "writes", its arguments may too. */
  credentials?: "reads" | "writes";
  /** Where its result starts to show a file's new text. */
  snippet?: RegExp;
  /** Its actions and the files for the list of changed ones, given its result's own output. */
  after(text: string, failed: boolean): Meaning[];
}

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
export const setsPlan: Tool["called"] = (input) => plan(JSON.stringify(input));

/** The trimmed text inside the first `<tag>`, or nothing. */
export function inside(text: string, tag: string): string {
  const start = text.indexOf(`<${tag}>`);
  if (start < 0) return "";
  const end = text.indexOf(`</${tag}>`, start);
  return text.slice(start + `<${tag}>`.length, end < 0 ? undefined : end).trim();
}
