// What a message says, decoded. Only the dialect is asked, and not what the client files make of it.

import { isObject, type JsonObject } from "../../base/wire/json.ts";
import type { Call } from "../../core/compaction/message.ts";
import type { Dialect } from "../../core/dialects/dialect.ts";

/** One message, as the model would read it. */
export interface MessageText {
  isModels: boolean;
  calls: Call[];
  results: { id: string; text: string; error?: boolean }[];
  /** What the model said aloud. */
  prose: string[];
  /** Its prose, its calls' arguments and its results. */
  all: string[];
}

const decoded = new WeakMap<JsonObject, MessageText>();

/** Decodes a message once, however many plays look at it. */
export function textOf(dialect: Dialect, message: JsonObject): MessageText {
  const known = decoded.get(message);
  if (known) return known;
  const { author, parts } = dialect.read(message);
  const isModels = author === "model";
  const text: MessageText = { isModels, calls: [], results: [], prose: [], all: [] };
  for (const part of parts) {
    if (part.kind === "call") {
      text.calls.push(part);
      text.all.push(stringsIn(part.input).join("\n"));
    } else if (part.kind === "result") {
      text.results.push({ id: part.id, text: part.text, error: part.error });
      text.all.push(part.text, ...unwrapped(part.text));
    } else if ("text" in part && part.text) text.all.push(part.text);
    if (part.kind === "text" && part.text.trim()) text.prose.push(part.text);
  }
  decoded.set(message, text);
  return text;
}

/** Every string in a JSON value, however deep. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(stringsIn) : [];
}

/** Some clients wrap a tool's output in JSON, where its quotes and line ends are escaped. */
export function unwrapped(result: string): string[] {
  if (!result.startsWith('{"')) return [];
  try {
    return [stringsIn(JSON.parse(result)).join("\n")];
  } catch {
    return [];
  }
}
