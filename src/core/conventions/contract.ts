// What an agent's conventions must say.

import type { JsonObject } from "../../base/wire/json.ts";
import type { Meaning, Meanings } from "./vocabulary.ts";

/**
 * One agent's rows. They are also tried on a client that is not identified, beside every other
 * agent's, so a row should be particular enough to be this agent's alone.
 */
export interface Conventions {
  identity: Identity;
  /** The agents whose rows it has as well, after its own. */
  extends?: readonly Conventions[];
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
  /** How a user's text opens if it is the client's own summary, and no row in `notes` says so. */
  ownSummary?: RegExp;
  /** The first row that matches wins. */
  notes: readonly NoteKind[];
  tools: readonly Tool[];
  mcp?: Mcp;
  /** The error code that makes it leave a message thread, and send its whole history from then on. */
  leavesThreadOn?: string;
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

/** How an agent offers the tools of MCP servers. */
export interface Mcp {
  /** Has the server as group 1 and the tool as group 2. A namespace comes first, and then `__`. */
  name: RegExp;
  /** Any other client's tool could match, so it holds only once the agent is identified. */
  isLoose?: boolean;
  /** What stands between server and tool, if either name may have it too. Group 1 is then a guess. */
  joiner?: string;
  /** Where the agent gives a server's name in full, as group 1. Global. */
  declared?: RegExp;
  /** Where it names a tool or a namespace whose definition it holds back, as group 1. Global. */
  deferred?: RegExp;
  /** The agent's own command or setting that turns a server off, with the name quoted for it. */
  turnOff(server: string): string;
}

/** How to tell that a request is an agent's, and what to call its conversation. */
export interface Identity {
  name: string;
  userAgent?: RegExp;
  /** Anchored with `^`. It sees how each block of the system prompt opens. */
  introduction?: RegExp;
  /** Where other clients borrow those two for a login: a header that only the agent itself sends. */
  proof?: string;
  /** It sees the JSON of the system prompt and the head, and has the path as group 1. */
  folder: RegExp;
  sessionHeaders?: readonly string[];
  threadHeaders?: readonly string[];
  /** Headers that only a subagent sends. */
  subagentHeaders?: readonly string[];
  /** Headers that name the session or thread that started a subagent. */
  parentHeaders?: readonly string[];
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
  /** Where not even the arguments tell the two apart: whether a result is in this tool's form. */
  claims?: (text: string) => boolean;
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
