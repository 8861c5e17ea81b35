// What a decision keeps of a request and what it drops, for someone who wants to look. It is worked
// out from the text on demand, so it costs nothing while nobody does.

import type { Decision } from "../compaction/cut.ts";
import type { Call, Part } from "../compaction/message.ts";
import { restorations } from "../compaction/pointers.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import { decode } from "../wire/bytes.ts";
import { type JsonObject, object, objects, string } from "../wire/json.ts";
import type { ModelRequest } from "./conversation.ts";
import type { Summary } from "./summary.ts";

/** One piece of a message. */
export interface Item {
  /** Its message's index in the request. */
  message: number;
  kind: "user" | "assistant" | "thinking" | "call" | "output" | "note" | "attachment";
  /** What it is, such as the tool and the file. */
  label: string;
  /** The call's id, for a call or its output. */
  id?: string;
  text: string;
}

const KINDS = { human: "user", text: "assistant", thinking: "thinking", note: "note" } as const;

/** Every item of a request, by whether the model has all of it. */
export function itemsOf(
  request: ModelRequest,
  { cut, remedies }: Decision,
  summary: Summary | undefined,
): { kept: Item[]; dropped: Item[] } {
  const { history, dialect } = request;
  const inForce = remedies.original ? undefined : cut;
  const restored = inForce ? restorations(history, inForce, history.length) : [];
  const whole = new Set([...inForce?.pinned ?? [], ...restored.map(({ original }) => original.at)]);
  const trimmed = new Set(remedies.original ? [] : remedies.trims.map(({ at }) => at));
  const carried = [summary?.text, ...summary?.own.map(({ text }) => text) ?? []].join("\n");
  const callLabels = new Map<string, string>();
  const [kept, dropped]: [Item[], Item[]] = [[], []];

  for (let at = -history.head.length; at < history.length; at++) {
    const isSent = at < 0 || at >= (inForce?.tailStart ?? 0) || whole.has(at);
    const lines = history.entryAt(at)?.excerpts.filter(({ label }) => label === "call") ?? [];
    for (const part of dialect.read(messageAt(request, at)).parts) {
      if (part.kind === "call") callLabels.set(part.id, lines.shift()?.text ?? part.name);
      const item = itemOf(part, history.head.length + at, callLabels);
      if (!item || item.text.trim() === "") continue;
      const isTrimmed = trimmed.has(at) && (item.kind === "output" || item.kind === "attachment");
      if (isSent && !isTrimmed) kept.push(item);
      else if (isTrimmed || !isCarried(part, item, carried)) dropped.push(item);
    }
  }
  return { kept, dropped };
}

function messageAt(request: ModelRequest, at: number): JsonObject {
  return object(JSON.parse(decode(request.bytesAt(at))));
}

function itemOf(part: Part, message: number, callLabels: Map<string, string>): Item | undefined {
  switch (part.kind) {
    case "call":
    case "result": {
      const label = callLabels.get(part.id) ?? "a tool";
      return part.kind === "call"
        ? { message, kind: "call", label, id: part.id, text: argumentsOf(part) }
        : { message, kind: "output", label, id: part.id, text: part.text };
    }
    case "attachment":
      return { message, kind: "attachment", label: part.label, text: `(${part.label})` };
    case "human":
    case "text":
    case "thinking":
    case "note":
      return { message, kind: KINDS[part.kind], label: KINDS[part.kind], text: part.text };
  }
}

function argumentsOf({ input }: Call): string {
  return typeof input === "string" ? input : JSON.stringify(input) ?? "";
}

/** A summary writes a call's arguments in another order, or without their escapes. */
function isCarried(part: Part, item: Item, carried: string): boolean {
  if (part.kind !== "call") return carried.includes(item.text.trim());
  if (!item.label.endsWith("…")) return carried.includes(item.label);
  const values = typeof part.input === "string" ? [part.input] : Object.values(object(part.input));
  return values.every((value) => typeof value !== "object" && carried.includes(String(value)));
}

/** One tool's definition. */
export interface Offered {
  name: string;
  server: string;
  /** Estimated. */
  tokens: number;
  isInHead: boolean;
}

/** The tools that a request offers, beside its history or in its head. */
export function toolsOf(request: ModelRequest, fields: JsonObject): Offered[] {
  const { head } = request.history;
  const inHead = head.flatMap((_, index) => objects(messageAt(request, index - head.length).tools));
  const offered = (tool: JsonObject, isInHead: boolean, namespace = ""): Offered[] => {
    const name = string(tool.name ?? object(tool.function).name ?? tool.type);
    const members = objects(tool.tools ?? tool.functionDeclarations);
    if (members.length > 0) return members.flatMap((member) => offered(member, isInHead, name));
    const server = /^mcp__(.+?)(?:__|$)/.exec(namespace || name)?.[1] ?? string(tool.server_label);
    return [{ name, server, tokens: JSON.stringify(tool).length / CHARS_PER_TOKEN, isInHead }];
  };
  return [
    ...objects(fields.tools).flatMap((tool) => offered(tool, false)),
    ...inHead.flatMap((tool) => offered(tool, true)),
  ];
}
