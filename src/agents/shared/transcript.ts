import { home } from "../../base/system/paths.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import type { Conventions } from "../../core/conventions/contract.ts";
import type { Dialect, Usage } from "../../core/dialects/dialect.ts";
import type { Mark } from "./marks.ts";

/** What a recording says about one request. */
export interface Recorded {
  /** With its size, this tells it from other requests. A fork's copy of it has the same. */
  id?: string;
  /** It was made in another session, and counts there. Here it only leads up to later ones. */
  isCopy?: boolean;
  model?: string;
  usage?: Usage;
  /** Its usage was left out, since no provider can have reported it. */
  hasAbsurdCount?: boolean;
  /** It still holds results that the client had shortened by then. */
  lacksARewrite?: boolean;
  /** Epoch milliseconds. */
  time?: number;
  /** The calibration that a live proxy used for it. */
  scale?: number;
}

/** One request: the first `keep` messages of the one before, and then `added`. */
export interface Step extends Recorded {
  keep: number;
  added: JsonObject[];
  /** False for a last request whose reply is not in the recording. */
  replied: boolean;
}

/** One recorded conversation, in the form of one of the APIs. */
export class Transcript {
  readonly steps: Step[] = [];
  /** The history as it stands. */
  readonly messages: JsonObject[] = [];
  /** Estimated tokens of the system prompt and tools, as far as they were recorded. */
  fixedTokens = 0;
  /** Its user messages are a scaffold's command output. */
  userResults = false;
  /** Transcripts with the same thread are successive requests, saved one to a file. */
  thread: string | undefined;
  /** What each message told the agent, in a format that says so. Otherwise only roles do. */
  marks: Map<JsonObject, Mark[]> | undefined;
  /** Whose log it is from. */
  agent: Conventions | undefined;
  /** How each block of the system prompt opens, in a recorded request. */
  prompt: readonly string[] = [];
  #sent = 0;

  /** `part` tells it from the others in its file. */
  constructor(readonly dialect: Dialect, readonly part = "") {}

  /** Notes that the history as it stands was sent. */
  request(recorded: Recorded = {}, replied = true): Step {
    const step = { ...recorded, keep: this.#sent, added: this.messages.slice(this.#sent), replied };
    this.#sent = this.messages.length;
    this.steps.push(step);
    return step;
  }

  /** Notes what one of its messages told the agent. */
  mark(message: JsonObject, marks: readonly Mark[]): void {
    this.marks ??= new Map();
    const all = this.marks.get(message) ?? [];
    for (const mark of marks) all.push(mark);
    this.marks.set(message, all);
  }

  /** Drops all but the first `length` messages, as a rewind does. */
  rewind(length: number): void {
    this.messages.length = length;
    this.#sent = Math.min(this.#sent, length);
  }

  /** How many of its messages the last request carried. */
  get sent(): number {
    return this.#sent;
  }

  /** The messages that no request has carried yet. */
  get unsent(): JsonObject[] {
    return this.messages.slice(this.#sent);
  }

  /** Adds a message, noting a request before it if it starts a reply. */
  append(message: JsonObject, recorded?: Recorded): void {
    const isModels = (it?: JsonObject) => it && this.dialect.read(it).author === "model";
    if (isModels(message) && !isModels(this.messages.at(-1))) this.request(recorded);
    this.messages.push(message);
  }
}

/** A folder to search, and the names of the transcripts in it. */
export interface SessionFolder {
  path: string;
  /** It sees a file's whole path. */
  names: RegExp;
}

/** The names of files of JSON lines, packed or not. */
export const JSON_LINES = /\.jsonl(?:\.gz|\.zst)?$/;

/** The folder that a variable names, if it is set. */
export function folderIn(variable: string): string | undefined {
  return Deno.env.get(variable)?.replace(/^~(?=\/|$)/, () => home()) || undefined;
}

/** One way of recording conversations. */
export interface Format {
  name: string;
  /** Whether a record, which is a line of JSON or a whole JSON file, is in this format and no other. */
  recognises(record: JsonObject): boolean;
  /** Where its sessions are saved, whether or not the folders exist. */
  folders?(): SessionFolder[];
  /** The log that this file is a note on, or was copied to. A folder with both gives only the log. */
  logBeside?(path: string): string | undefined;
}

/** A format in which each record is a conversation. */
export interface DocumentFormat extends Format {
  /** `skip` is called for each message of an unknown type. */
  read(record: JsonObject, skip: () => void): Transcript;
}

/** A format with a line for each event in one agent's session. */
export interface LogFormat extends Format {
  /** Whether the client wrote this line. Its kinds of bookkeeping grow with every release. */
  isOwn(line: JsonObject): boolean;
  /** The part of another log that a log with this first line goes on from. */
  baseOf?(first: JsonObject): Base | undefined;
  open(): Reader;
}

/** The opening lines of a log. */
export interface Base {
  /** How the name of its file ends, before the extension. */
  id: string;
  includes(line: JsonObject): boolean;
}

/** Takes a file's records in order, and keeps no conversation once it has handed it over. */
export interface Reader {
  /** The conversations that this record ends. */
  add(record: JsonObject): Transcript[];
  /** Those that the end of the file ends. */
  end(): Transcript[];
}

/** A field that should be a string or a number, as text. A template would throw on some objects. */
export function scalar(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** A timestamp in text as epoch milliseconds. */
export function timeOf(text: unknown): number | undefined {
  return (typeof text === "string" && Date.parse(text)) || undefined;
}
