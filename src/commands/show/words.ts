// What the terminal and the page call the pieces of a conversation.

import { printable } from "../../base/terminal/printable.ts";
import type { Reason } from "../../core/compaction/cut.ts";
import type { Contents, ConversationRow, ListedItem } from "../../core/monitor/private_answers.ts";
import { patternFor } from "../../core/monitor/search.ts";

export const PART_NAMES: Record<keyof Contents["parts"], string> = {
  system: "system prompt",
  tools: "tool definitions",
  head: "task and opening notes",
  standing_state: "standing state",
  summary: "summary",
  working_set: "working set",
  recent_turns: "recent turns",
};

/** Each reason in full, where there is space for more than a word or two. */
export const WHY_A_CLIFF: Record<Reason, string> = {
  "size": "it reached the limit",
  "cold cache": "the cache was cold anyway",
  "paid": "compacting had become cheaper",
  "overflow": "the provider refused the size",
  "asked": "you asked",
};

export const lastCliffTitle = ({ shadow }: ConversationRow): string =>
  shadow ? "Last would-be cliff" : "Last cliff";

/** What the two sides of a conversation are called. Shadow mode drops nothing. */
export const sidesOf = ({ shadow }: ConversationRow) =>
  shadow
    ? { kept: "The model would have", dropped: "Would be dropped" }
    : { kept: "The model has", dropped: "Dropped" };

/** A text that cliff wrote for the model. `id` stays the same from one cliff to the next. */
export interface Written {
  id: string;
  title: string;
  text: string;
}

/** The summary and the notes that follow it; with a `query`, those that hold it. */
export function writtenBy({ summary, notes }: Contents, query = ""): Written[] {
  const carried = notes.map(({ role, text }, at) => (
    { id: `note-${at}`, title: `Instructions kept as a ${printable(role, 20)} message`, text }
  ));
  return [{ id: "summary", title: "Summary", text: summary }, ...carried]
    .filter(({ text }) => text && patternFor(query).test(text));
}

/** What an item is beyond its kind. A call is its tool and its first argument, without the JSON. */
export function labelOf({ kind, label }: ListedItem): string {
  if (label === kind) return "";
  const [, tool, escaped] = /^(\S+) (?:[{[]|"\w+":)+"((?:[^"\\]|\\.)*)/.exec(label) ?? [];
  if (!escaped) return label;
  // The label may end inside an escape, so it cannot be parsed.
  const argument = escaped.replace(/\\(["\\nrt])/g, (_, it) => /[nrt]/.test(it) ? " " : it);
  const isLongPath = /^(?:\/[^\s/]+){4,}$/.test(argument);
  return `${tool} ${isLongPath ? `…/${argument.split("/").slice(-3).join("/")}` : argument}`;
}
