import type { Message } from "../compaction/message.ts";
import type { JsonObject } from "../wire/json.ts";

export type Provider = "anthropic" | "openai";

/** Tokens as a provider reported them. */
export interface Usage {
  /** The whole prompt, cached or not. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, at a higher price. */
  cacheWriteLong: number;
  output: number;
}

/** A cache marker, as the field that puts it on a block. */
export type Marker = JsonObject;

/** One element of a request's history. */
export interface Item extends Message {
  /** The element without what a client may change at will, apart from cache markers. */
  identity: JsonObject;
  /** JSON characters that are sent but that the canonical form of `identity` lacks. */
  extraChars: number;
  /** It stands for content that only the server has. */
  heldByServer?: boolean;
}

/** One API: its messages as neutral items, and the few ways in which cliff writes to it. */
export interface Dialect {
  name: string;
  provider: Provider;
  /** How the path of its POST ends. */
  endpoint: string;
  /** The top-level field that holds the history. */
  listField: string;

  read(element: JsonObject): Item;
  /** Whether the request carries only the new turn. `fields` is the body without its history. */
  heldByServer(fields: JsonObject): boolean;
  /** The most tokens that the request lets the model write. */
  outputAllowance(fields: JsonObject): number | undefined;

  /** A user message holding `text`, or `existing` with `text` added to its end. */
  userMessage(text: string, marker?: Marker, existing?: JsonObject): JsonObject;
  /**
   * A system or developer message holding `text`. Where two may not stand side by side, `existing`
   * is the one that is there already, and takes the text at its end.
   */
  systemMessage(role: string, text: string, existing?: JsonObject): JsonObject;
  /** The element without its thinking; undefined if nothing else was in it. */
  withoutThinking(element: JsonObject): JsonObject | undefined;
  /** The element with `edit` applied to the text of its tool results. */
  editResults(element: JsonObject, edit: (text: string, callId: string) => string): JsonObject;
  /** The element with a marker in the place of each image and document. */
  withoutAttachments(element: JsonObject): JsonObject;

  /** The usage object in a response or a stream event. */
  usageIn(payload: JsonObject): unknown;
  /** The usage objects of one response, merged, in neutral terms. */
  usage(reported: JsonObject): Usage | undefined;
  /** An error body that this API's clients can show. */
  error(type: string, message: string): JsonObject;
}
