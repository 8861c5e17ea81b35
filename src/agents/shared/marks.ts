// What a recording itself says that the agent was told. The audit looks for these texts, so nothing
// here may ask the rule or the client files what a message means.

import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { blocksOf } from "../../core/dialects/content.ts";

const INJECTED = /^<(?:system-reminder|session_context|hook_context)>/;
/** Built-in commands that ask nothing of the model, typed bare or as Claude Code wraps them. */
const HOUSEKEEPING = new RegExp(
  "^(?:<command-name>)?/(?:exit|quit|copy|clear|cost|usage|status|stats|context|model|effort|help|" +
    "config|theme|login|logout|resume|rename|export|doctor|mcp|permissions)" +
    String.raw`(?:</command-name>|(?: \S*)?$)`,
);

/** One thing in a message that later requests should hold. */
export interface Mark {
  kind: "instruction" | "state" | "report";
  /** A text, or the fields of a record, which are to be found in this order on one line. */
  content: string | readonly string[];
  /** State on the same topic is replaced, unless this one `adds` to it. */
  topic?: string;
  adds?: boolean;
  /** A skill or a listing, which is the first to go when state is over its budget. */
  yields?: boolean;
}

/** The user's own words. */
export const instruction = (content: string): Mark => ({ kind: "instruction", content });

/** Whether a user's text is a command to the client, and so no instruction. */
export const isHousekeeping = (text: string): boolean => HOUSEKEEPING.test(text);

/** What a subagent found. */
export const report = (content: string): Mark => ({ kind: "report", content });

/** Standing state. With no content it only ends what was in force on its topic. */
export function state(
  topic: string,
  content: Mark["content"],
  more: Pick<Mark, "adds" | "yields"> = {},
): Mark {
  return { kind: "state", topic, content, ...more };
}

/** A to-do list that replaces the one before: each item's `field` and status, as they were written. */
export function todoList(items: unknown, field: string): Mark {
  const fields = objects(items).flatMap((item) =>
    Object.keys(item).filter((key) => key === field || key === "status")
      .map((key) => string(item[key]))
  );
  return state("to-do list", fields);
}

/** The text between the first `<tag>` and the last `</tag>`, or nothing. */
export function tagged(text: string, tag: string): string {
  const [start, end] = [text.indexOf(`<${tag}>`), text.lastIndexOf(`</${tag}>`)];
  return start < 0 || end < start ? "" : text.slice(start + `<${tag}>`.length, end).trim();
}

/** The texts of a message, a block at a time. */
export function textsOf(message: unknown): string[] {
  const { content, parts } = object(message);
  return blocksOf(content ?? parts).map(({ text }) => string(text).trim()).filter(Boolean);
}

/** A system or developer message. A block replaces the last one with its tag; untagged ones add up. */
export function settingsIn(message: JsonObject): Mark[] {
  return textsOf(message).flatMap((text) => {
    const tag = /^<([\w -]+)>/.exec(text)?.[1];
    if (tag === "turn_aborted") return [];
    const yields = /^(?:skills|apps|plugins)_instructions$|^tools$/.test(tag ?? "");
    return state(tag ?? "untagged", text, { adds: !tag || tag === "tools", yields });
  });
}

/** For a format that marks nothing, the role says who spoke. */
export function marksByRole(message: JsonObject, userResults: boolean): Mark[] {
  if (message.role === "system" || message.role === "developer") return settingsIn(message);
  if (message.role !== "user" || userResults) return [];
  return textsOf(message).filter((text) => !INJECTED.test(text) && !isHousekeeping(text)).map(
    instruction,
  );
}
