// What a decision keeps of a request and what it drops, for someone who wants to look. It is worked
// out from the text on demand, so it costs nothing while nobody does.

import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Cut, Decision } from "../compaction/cut.ts";
import type { Excerpt } from "../compaction/excerpt.ts";
import type { Call, Part } from "../compaction/message.ts";
import { restorations } from "../compaction/pointers.ts";
import { renderSummary } from "../compaction/summary.ts";
import { CHARS_PER_TOKEN, length } from "../compaction/text.ts";
import { qualified } from "../conventions/rows.ts";
import type { ModelRequest } from "./conversation.ts";
import { droppedMedia } from "./media.ts";
import { messageAt, textsOf } from "./texts.ts";

/** One piece of a message. */
export interface Item {
  /** Its message's index in the request, or -1 if it is beside the messages. */
  message: number;
  /** Its index in that message. */
  part: number;
  kind:
    | "user"
    | "assistant"
    | "thinking"
    | "call"
    | "output"
    | "note"
    | "attachment"
    | "system"
    | "tool";
  /** What it is, such as the tool and the file. */
  label: string;
  /** The call's id, for a call or its output. */
  id?: string;
  text: string;
  /** A call's arguments as they read. Its `text` has them as JSON. */
  arguments?: string;
}

const MOST_PATH_CHARS = 200;
const KINDS = { human: "user", text: "assistant", thinking: "thinking", note: "note" } as const;

/** Every item of a request, by whether the model has all of it. */
export function itemsOf(
  request: ModelRequest,
  decision: Decision,
): { kept: Item[]; dropped: Item[] } {
  const { cut, remedies } = decision;
  const dropsMedia = Map.groupBy(droppedMedia(request, decision), ({ at }) => at);
  const { history, dialect } = request;
  const inForce = remedies.original ? undefined : cut;
  const restored = inForce ? restorations(history, inForce, history.length) : [];
  const whole = new Set([...inForce?.pinned ?? [], ...restored.map(({ original }) => original.at)]);
  const trimmed = new Set(remedies.original ? [] : remedies.trims.map(({ at }) => at));
  const isCarried = inForce ? carriedBy(request, inForce) : () => false;
  const callLabels = new Map<string, string>();
  const [kept, dropped]: [Item[], Item[]] = [[], []];

  for (let at = -history.head.length; at < history.length; at++) {
    const isSent = at < 0 || at >= (inForce?.tailStart ?? 0) || whole.has(at);
    let toDrop = dropsMedia.get(at)?.length ?? 0;
    const excerpts = Map.groupBy(history.entryAt(at)?.excerpts ?? [], ({ source }) => source);
    for (const [source, part] of dialect.read(messageAt(request, at)).parts.entries()) {
      const own = excerpts.get(source) ?? [];
      if (part.kind === "call") callLabels.set(part.id, own[0]?.text ?? part.name);
      const item = itemOf(part, { message: history.head.length + at, part: source }, callLabels);
      if (!item || item.text.trim() === "") continue;
      const isDropped = part.kind === "attachment" && part.tokens > 0 && toDrop-- > 0;
      const isTrimmed = isDropped ||
        trimmed.has(at) && (item.kind === "output" || item.kind === "attachment");
      const isKept = !isTrimmed && (isSent || isCarried(item, own, at));
      (isKept ? kept : dropped).push(item);
    }
  }
  return { kept, dropped };
}

/** A test for whether a cut's summary has all of an item: in its excerpts, or in a file's view. */
function carriedBy(request: ModelRequest, cut: Cut) {
  const { history, settings } = request;
  const { whole, uses } = renderSummary(history, textsOf(request), cut, settings.rule);
  const shown = new Set(whole.map(({ excerpt }) => excerpt));
  const inViews = new Set(uses.map(({ at, use: { id, action } }) => {
    const isWritten = action.is === "edited" || action.is === "wrote";
    const distance = history.entries[at]?.answers.find((answer) => answer.id === id)?.distance ?? 0;
    return isWritten ? `call ${at - distance} ${id}` : `output ${at} ${id}`;
  }));
  return ({ kind, id, text }: Item, excerpts: readonly Excerpt[], at: number): boolean => {
    if (inViews.has(`${kind} ${at} ${id}`)) return true;
    // A call's line has its name, and then as much of its arguments as it may.
    const hasAll = (it: Excerpt) => kind === "call" ? it.text.length > text.length : !it.isPartial;
    return excerpts.length > 0 && excerpts.every((it) => shown.has(it) && hasAll(it));
  };
}

function itemOf(
  part: Part,
  place: Pick<Item, "message" | "part">,
  callLabels: Map<string, string>,
): Item | undefined {
  switch (part.kind) {
    case "call":
    case "result": {
      const label = callLabels.get(part.id) ?? "a tool";
      return part.kind === "call"
        ? {
          ...place,
          kind: "call",
          label,
          id: part.id,
          text: argumentsOf(part),
          arguments: asText(part.input),
        }
        : { ...place, kind: "output", label, id: part.id, text: part.text };
    }
    case "attachment":
      return { ...place, kind: "attachment", label: part.label, text: `(${part.label})` };
    case "human":
    case "text":
    case "thinking":
    case "note":
      return { ...place, kind: KINDS[part.kind], label: KINDS[part.kind], text: part.text };
  }
}

function argumentsOf({ input }: Call): string {
  return typeof input === "string" ? input : JSON.stringify(input) ?? "";
}

/** A JSON value as lines of `path: value`, with nothing escaped. */
export function asText(value: unknown): string {
  const lines = [];
  // No recursion, since a model can nest its arguments as deeply as it likes.
  const pending: [path: string, value: unknown][] = [["", value]];
  for (let next; (next = pending.pop());) {
    const [path, it] = next;
    if (typeof it === "object" && it !== null && !isCommand(it)) {
      for (const [key, member] of Object.entries(it).reverse()) {
        pending.push([path ? `${path}.${key}`.slice(-MOST_PATH_CHARS) : key, member]);
      }
    } else {
      const text = isCommand(it) ? it.join(" ") : String(it ?? "");
      lines.push(path ? `${path}:${text.includes("\n") ? "\n" : " "}${text}` : text);
    }
  }
  return lines.join("\n");
}

/** A list of words, as some agents give a command. */
function isCommand(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((it) => typeof it === "string");
}

/** One tool's definition. */
export interface Offered {
  name: string;
  /** With its server's namespace, if it has one. */
  wholeName: string;
  server: string;
  /** Estimated. */
  tokens: number;
  isInHead: boolean;
  definition: JsonObject;
}

/** The tools that a request offers, beside its history or in its head. */
export function toolsOf(request: ModelRequest, fields: JsonObject): Offered[] {
  const { head } = request.history;
  const inHead = head.flatMap((_, index) => objects(messageAt(request, index - head.length).tools));
  const offered = (tool: JsonObject, isInHead: boolean, namespace = ""): Offered[] => {
    const name = string(tool.name ?? object(tool.function).name ?? tool.type);
    const members = objects(tool.tools ?? tool.functionDeclarations);
    if (members.length > 0) return members.flatMap((member) => offered(member, isInHead, name));
    const server = request.rows.mcpTool(name, namespace)?.server ??
      string(tool.server_label ?? tool.mcp_server_name);
    const tokens = length(JSON.stringify(tool)) / CHARS_PER_TOKEN;
    return [{
      name,
      wholeName: qualified(name, namespace),
      server,
      tokens,
      isInHead,
      definition: tool,
    }];
  };
  return [
    // Behind a Google login, the request is wrapped.
    ...objects(fields.tools ?? object(fields.request).tools).flatMap((tool) =>
      offered(tool, false)
    ),
    ...inHead.flatMap((tool) => offered(tool, true)),
  ];
}
