import type { EventReader, OnEvent } from "../../base/wire/events.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import type { Message } from "../compaction/message.ts";

export type Provider = "anthropic" | "openai";

/** Tokens as a provider reported them. */
export interface Usage {
  /** The whole prompt, cached or not. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour or more, at a higher price. */
  cacheWriteLong: number;
  output: number;
  /** Set if the request was served faster or slower than usual, at another price. */
  speed?: "fast" | "ultrafast" | "flex";
}

/** A cache marker, as the field that puts it on a block. */
export type Marker = JsonObject;

/** What a user message that cliff writes holds beside its text. */
export interface UserMessageOptions {
  /** Goes on the text's block. */
  marker?: Marker;
  /** The message to add to. Its own content comes first. */
  existing?: JsonObject;
  /** Blocks from `attachmentBlocks`. They go just before the text. */
  attachments?: readonly JsonObject[];
}

/** How an API's responses are framed, and what their events mean. */
export interface Stream {
  reader(onEvent: OnEvent): EventReader;
  /** Matches the JSON of every event that has usage, so that no other needs parsing. */
  hasUsage: RegExp;
  /** Matches the JSON of an event that shows the server prompting the model again, as for its own tools. */
  startsARound?: RegExp;
  /** Whether the event only says that an answer is coming. A refusal can still follow it. */
  isOpening(event: JsonObject, name?: string): boolean;
  /** The error that the event reports, if it is a failure. */
  errorIn(event: JsonObject, name?: string): unknown;
}

/** One API: its paths, its messages in neutral terms, its responses, and how cliff writes to it. */
export interface Dialect {
  name: string;
  provider: Provider | "google";
  /** Matches the path of its POST and the paths below that, with what is below as group 1. */
  paths: RegExp;
  /** The path to send to, where clients leave out part of it. */
  upstreamPath?(path: string): string;
  /** The fields that lead to the history, from the top of the body. */
  listPath: readonly [string, ...string[]];
  /** Its turns must alternate, so the summary is always part of the user's first message. */
  joinsSummary?: boolean;
  /** `identify` leaves results' text out, so the same messages can give another summary. */
  resultsMayShrink?: boolean;
  /** Whether the client says that it has shortened a result in this message. */
  isShortened?(message: Message): boolean;
  stream: Stream;

  read(element: JsonObject): Message;
  /**
   * The element without what a client may change at will, apart from cache markers, and the JSON
   * characters that are sent but that the canonical form of that lacks.
   */
  identify(element: JsonObject): { stable: JsonObject; extraChars: number };
  /** The model that a request names. `fields` is the body without its history. */
  modelOf(fields: JsonObject, path: string): string;
  /** Whether the request offers the model any tool. */
  hasTools(fields: JsonObject, head: readonly Pick<Message, "lasting">[]): boolean;
  /** Whether the request carries only the new turn. */
  heldByServer(fields: JsonObject): boolean;
  /** The most tokens that the request lets the model write. */
  outputAllowance(fields: JsonObject): number | undefined;
  /** The window that the request asks for in place of the usual one, in tokens. */
  askedWindow?(fields: JsonObject, headers?: Headers): number | undefined;

  /**
   * The element's own images, documents and audio, without cache markers: one block for each part
   * that `read` marks `isMedia`, in the same order.
   */
  attachmentBlocks(element: JsonObject): JsonObject[];

  /** A user message that ends in `text`. */
  userMessage(text: string, options?: UserMessageOptions): JsonObject;
  /**
   * A system or developer message holding `text`. Where two may not stand side by side, `existing`
   * is the one that is there already, and takes the text at its end.
   */
  systemMessage(role: string, text: string, existing?: JsonObject): JsonObject;
  /** The element without its thinking; undefined if nothing else was in it. */
  withoutThinking(element: JsonObject): JsonObject | undefined;
  /** Stands for a reply that was all thinking, where a system message must precede a reply. */
  blankReply?: JsonObject;
  /** The element with `edit` applied to the text of its tool results. */
  editResults(element: JsonObject, edit: (text: string, callId: string) => string): JsonObject;
  /** The element with a marker in the place of each image and document, or of the first `count`. */
  withoutAttachments(element: JsonObject, count?: number): JsonObject;

  /** The usage object in a response or a stream event. */
  usageIn(payload: JsonObject): unknown;
  /** The usage objects of one response, merged, in neutral terms. */
  usage(reported: JsonObject): Usage | undefined;
  /** An error body that this API's clients can show. */
  error(type: string, message: string): JsonObject;
}
