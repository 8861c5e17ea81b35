// A message in terms that no provider and no agent owns. A dialect produces it, the agents' rows
// say what its pieces mean, and the rule reads nothing else.

import type { FileAction } from "./files/action.ts";

/** "user" is everything on the client's side of the conversation, tool results included. */
export type Author = "model" | "user" | "system";

export interface Call {
  kind: "call";
  id: string;
  name: string;
  /** Parsed arguments, or free text. */
  input: unknown;
  /** One line that a summary shows for it. */
  signature?: string;
  /** What it asks the user, whose answer means little without it. */
  question?: string;
  /** It only looks something up, or only edits files. Once it is old, the files' views say it all. */
  isChore?: boolean;
  /** What the agents' rows need to know of it when they read its result. */
  use?: unknown;
}

export interface Result {
  kind: "result";
  /** The id of the call that it answers. */
  id: string;
  /** The tool, where the result names it itself. Such a result may have no call. */
  name?: string;
  text: string;
  error?: boolean;
  /** More results for the same call will follow. */
  running?: boolean;
  /** The file, command or skill that it is about. */
  subject?: string;
  /** What an excerpt may repeat, where that is not `text`. Empty leaves only a marker. */
  shown?: string;
  /** The name by which a later pointer refers to it. */
  topic?: string;
  /** The parts after it say all that it says. */
  restated?: boolean;
  /** Its call is a chore. */
  isChore?: boolean;
}

export interface Attachment {
  kind: "attachment";
  /** What it is and how large, for the marker that replaces it. */
  label: string;
  tokens: number;
  /** Characters of base64 that `tokens` stands in for. */
  encodedChars: number;
  /** How many pages it has, if it is a document whose pages could be counted. */
  pages?: number;
  /** What stands for `tokens` where a document is weighed by its pages. Only a document has it. */
  documentTokens?: number;
  /** It stands inside a tool's result. */
  inResult?: boolean;
  /** It is one of its message's own images and documents, which `attachmentBlocks` gives. */
  isMedia?: boolean;
  /** The user attached it to a message. */
  isUsers?: boolean;
  /** The file that it came from, where the client says so. */
  path?: string;
}

export interface Prose {
  kind: "human" | "text" | "thinking";
  text: string;
}

/** Text from the client or from another agent. Without a fate it matters only for the moment. */
export interface Note {
  kind: "note";
  text: string;
  fate?: Fate;
  /** The role of its message, if that was a system or developer message. */
  role?: string;
  /** The tool in whose output it stood, where that tool could have written it. */
  foundIn?: string;
  /** The agent that sent it, and what a marker calls its message. */
  sender?: { name: string; label: string };
  /** Part of it is encrypted, so only its whole message can be kept. */
  sealed?: boolean;
  /** The API shows it to the model for one turn only. */
  expires?: boolean;
}

/** Why a text outlives the cliff that folds its turn. */
export type Fate = Standing | { is: "report"; name: string } | { is: "unknown" };

/** Something that the agent was told to do or be. It holds until it is replaced or ended. */
export interface Standing {
  is: "state";
  /** A later text on the same topic replaces it. */
  topic: string;
  /** What a summary calls it, such as "skill release". */
  name: string;
  /** Where the agent can read it again. */
  path?: string;
  /** Modes, rules, the goal and the task are the last to go. Skills and listings go first. */
  essential: boolean;
  /** It is a difference: it joins the earlier texts on its topic and replaces none. */
  adds?: boolean;
  /** It is a mode in which the agent reads and plans, and may not edit yet. */
  isPlanning?: boolean;
  /** Other topics that it ends. */
  ends?: readonly string[];
}

/** Text that only says that the model already has the latest text on `topic`. */
export interface Pointer {
  kind: "pointer";
  topic: string;
  text: string;
  /** The result that it stands in, if it is in one. */
  resultId?: string;
}

export type ListName = "tasks" | "running" | "files";

/** A change to one item of a list that the summary keeps. Fields left out stay as they were. */
export interface ListChange {
  kind: "item";
  list: ListName;
  id: string;
  text?: string;
  status?: string;
  removed?: boolean;
  /** It removes every item whose text starts with `id`. */
  removesAll?: boolean;
}

/** Something that happened to files. It stands with its call's result, or in the place of a notice. */
export interface FileUse {
  kind: "file";
  action: FileAction;
  /** The call's id; empty if there was no call. */
  id: string;
  /** The call in one short line, such as `git checkout -- a.ts`, for a summary to name as a cause. */
  by: string;
  /** The length of the result's own output, without the notes at its end. */
  chars: number;
}

export interface Sourced {
  /** Which of the dialect's own parts it was read from. Only the agents' rows set this. */
  source?: number;
}

export type Part =
  & (Call | Result | Attachment | Prose | Note | Pointer | ListChange | FileUse)
  & Sourced;

export interface Message {
  /** Undefined for an unknown kind of item, which stays with the one before it. */
  author: Author | undefined;
  parts: Part[];
  /** Kinds of lasting state that it sets. The newest message of each kind outlives every cliff. */
  lasting?: readonly string[];
  /** Kinds of lasting state that it refers to. It is valid only after a message that sets each. */
  needs?: readonly string[];
  /** The ids of calls that are still running and that made its own calls, as a program does. */
  callers?: readonly string[];
  /** It changes settings, and may not stand directly after another message that is an update. */
  isUpdate?: boolean;
  /** It is legal between any two turns, so it can be pinned without the rest of its turn. */
  standalone?: boolean;
  /** The client wrote it to ask something on the side, such as for a suggestion of a prompt. */
  isAside?: boolean;
  /** It stands for content that only the server has. */
  heldByServer?: boolean;
}
