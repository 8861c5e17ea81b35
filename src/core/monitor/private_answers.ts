// What the private routes give. Unlike status and events, these hold conversation text.

import type { Reason } from "../compaction/cut.ts";
import type { Item } from "../engine/contents.ts";
import type { MissCause } from "../models/prompt_cache.ts";
import type { Tally } from "../tally/tally.ts";
import type { Streak } from "./events.ts";

/** What a conversation is called. */
export interface ConversationName {
  /** Such as "Claude Code"; empty for a client that is not known. */
  agent: string;
  /** The project's folder, if the agent tells the model of one. */
  folder: string;
  /** The opening words of what the user first asked. */
  task: string;
  role: "main" | "subagent" | "side call";
  /** The agent's own id for its session, and for the thread in it, if it sends them. */
  session: string;
  thread: string;
  /** The session or thread that started a subagent, if the agent names it. */
  parent?: string;
}

/** One request. Sizes are calibrated tokens. */
export interface Point {
  /** Epoch seconds. */
  t: number;
  sent: number;
  /** As the agent sent it. */
  uncut: number;
  limit: number;
  cliff?: Reason;
  /** Why the provider did not read it from its cache, if it did not. */
  miss?: MissCause;
}

/** `GET /__cliff__/conversations` gives a list of these, the most recently active first. */
export interface ConversationRow extends ConversationName {
  /** The `sid` of its events. */
  id: string;
  model: string;
  /** Epoch seconds. */
  last_active: number;
  /** All its requests since this proxy started. An earlier release gives none: see `figuresOfRow`. */
  tally?: Tally;
  /** Those that have a point, which leaves out side requests and any that cliff could not read. */
  requests: number;
  cliffs: number;
  /** Set if it had a cliff before this proxy started, which `cliffs` leaves out. */
  earlier_cliffs?: true;
  /** The provider's latest error, until a request succeeds. `t` is epoch seconds. */
  last_error?: { t: number; message: string };
  /** Of its latest request. */
  tokens: number;
  tokens_uncut: number;
  limit: number;
  last_cliff: { t: number; reason: Reason } | null;
  tokens_not_sent: number;
  /** Estimated US dollars, since this proxy started; null for a model with no price. */
  saving: number | null;
  /** That saving as a share of the cost without cliff; null while there is no such cost. */
  saving_share: number | null;
  /** Whether a subscription pays for it, so that dollars mean little. */
  subscription: boolean;
  held: boolean;
  cut_pending: boolean;
  /** How many cliffs its next request will take back. */
  undo_pending: number;
  /** Set in shadow mode, where sizes, cliffs and the saving are what would have been. */
  shadow?: true;
  /** Set while it is not being compacted. Its sizes are then old, or 0 if none was ever known. */
  not_compacted?: Streak;
  /** Its latest requests, oldest first. */
  points: Point[];
}

/** What taking cliffs back will do. Sizes are calibrated tokens. */
export interface Undo {
  cliffs: number;
  /** The size of the next request, and how much larger than the last that is. */
  tokens: number;
  added_tokens: number;
  /** Estimated US dollars more: for the next request, and for each one after it. */
  cost: { once: number; each_step: number } | null;
}

/** `POST /__cliff__/conversations/ID/ORDER`. */
export interface Steered extends ConversationRow {
  undo?: Undo;
}

/** An item without its text, which is `chars` long. `n` counts from 1 in its list. */
export interface ListedItem extends Omit<Item, "text" | "arguments"> {
  n: number;
  chars: number;
  preview: string;
  /** The same as it reads: with no JSON escapes and no colour codes. */
  snippet?: string;
}

export type ListName = "kept" | "dropped" | "preamble";

/** What the model has now. */
export interface Contents {
  /** Calibrated tokens. They add up to the request's size. */
  parts: Record<
    "system" | "tools" | "head" | "standing_state" | "summary" | "working_set" | "recent_turns",
    number
  >;
  /** Empty before the first cliff. */
  summary: string;
  /** Standing state that follows the summary as system or developer messages. */
  notes: { role: string; text: string }[];
  /** The messages that are sent whole: the head, those pinned, and the recent turns. */
  kept: ListedItem[];
  dropped: ListedItem[];
  /** The system prompt, where it is no message, and the tools' definitions. */
  preamble?: ListedItem[];
  /** With `?q=`: whether that text is anywhere in what the provider was last sent. */
  has_text?: boolean;
  /** Both have the largest first. */
  tools: ToolSize[];
  servers?: McpServer[];
}

/** One tool's definition, and how often this conversation has called it. */
export interface ToolSize {
  name: string;
  /** The MCP server's name, or empty. */
  server: string;
  tokens: number;
  calls: number;
  /** The provider keeps it from the model until that asks for it, so it has no tokens. */
  deferred?: true;
}

export interface McpServer {
  name: string;
  /** The request does not show for certain what the agent's settings call it. */
  name_is_guessed: boolean;
  /** Of its tools' definitions; 0 if all are deferred. */
  tokens: number;
  /** In this conversation. */
  calls: number;
  /**
   * Where it has been called. "elsewhere" is any other conversation of the agent, such as a
   * subagent's. It is "unknown" if calls may have been made before the proxy started.
   */
  use: "here" | "elsewhere" | "none" | "unknown";
  /** The agent's own command or setting, if the agent is known. */
  turn_off?: string;
}

/** `GET /__cliff__/conversations/ID`. With `?q=`, the lists have only items that hold that. */
export interface ConversationDetail extends ConversationRow {
  /** Null while the text has been evicted from memory. It returns with the next request. */
  contents: Contents | null;
}

/** What to tell someone who asks for text that has been evicted. */
export const EVICTED =
  "its text is no longer in the proxy's memory; it returns with the conversation's next request";
