import { interpret } from "../clients/interpret.ts";
import { CallIndex } from "../compaction/calls.ts";
import { type Entry, entryOf } from "../compaction/entry.ts";
import { History } from "../compaction/history.ts";
import type { Part } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { CHARS_PER_TOKEN, length } from "../compaction/text.ts";
import { Canonical, lastMarker } from "../dialects/canonical.ts";
import type { Dialect, Marker } from "../dialects/dialect.ts";
import { Pace } from "../system/pace.ts";
import { type Bytes, concat, decode, sameBytes, sha256 } from "../wire/bytes.ts";
import { isObject, type JsonObject, object, parseWithinLimits } from "../wire/json.ts";
import { MOST_BLOCKS, MOST_MESSAGES, MOST_NEW_VALUES, TooComplexError } from "../wire/limits.ts";
import { type Element, findList, nextElement, skipSpace, type Span } from "../wire/spans.ts";
import type { ReadingCache } from "./reading_cache.ts";

/** One message of a request. Its span counts from the start of the list. */
export interface ReadMessage extends Span {
  entry: Entry;
  /** The hash chain up to and including this message. */
  hash: string;
  inHead: boolean;
  marker: Marker | undefined;
  /** Whether this message or an earlier one stands for items that only the server has. */
  heldByServer: boolean;
}

/** A request body, understood. */
export interface Reading {
  dialect: Dialect;
  body: Bytes;
  /** The inside of the history's brackets. */
  list: Span;
  messages: readonly ReadMessage[];
  history: History;
  envelope: Envelope;
}

/** A body without its history: mostly the system prompt and the tools, which seldom change. */
export interface Envelope {
  before: Bytes;
  after: Bytes;
  /** Every top-level field but the history. */
  fields: JsonObject;
  /** Estimated tokens of those fields. */
  tokens: number;
}

/** Stands in for the history while the rest of the body is parsed. */
const PLACEHOLDER = "\0history";

/**
 * Reads a body, parsing and hashing only the messages that `cache` has not seen. Throws unless it
 * is a JSON object whose history, if it has one, is a list of objects.
 */
export async function read(
  dialect: Dialect,
  body: Bytes,
  settings: RuleSettings,
  cache: ReadingCache,
): Promise<Reading> {
  const start = findList(body, dialect.listField);
  if (start === undefined) return withoutHistory(dialect, body);

  const match = cache.longestMatch(dialect, body.subarray(start));
  const { cached, count = 0 } = match ?? {};
  const messages = cached?.messages.slice(0, count) ?? [];
  const entries = cached?.history.head.concat(cached.history.entries).slice(0, count) ?? [];
  const earlier = new CallIndex(entries);
  const pace = new Pace();
  let after = start + (messages.at(-1)?.end ?? 0);
  let values = 0;
  for (let span; (span = nextElement(body, start, after)); after = span.end) {
    values += span.values;
    if (values > MOST_NEW_VALUES) {
      throw new TooComplexError(MOST_NEW_VALUES, "values in new messages");
    }
    if (messages.length === MOST_MESSAGES) throw new TooComplexError(MOST_MESSAGES, "messages");
    const { entry, identity, marker, ...own } = readMessage(dialect, body, span, earlier, settings);
    const previous = messages.at(-1) ?? { hash: "", inHead: true, heldByServer: false };
    const inHead = previous.inHead && entry.author !== "model";
    // Clients put today's date into the head's system messages.
    const isHashed = !inHead || entry.author !== "system";
    const hash = isHashed ? sha256(previous.hash + identity) : previous.hash;
    const heldByServer = previous.heldByServer || own.heldByServer;

    const [from, to] = [span.start - start, span.end - start];
    messages.push({ start: from, end: to, entry, hash, inHead, marker, heldByServer });
    entries.push(entry);
    if (pace.due) await pace.rest();
  }

  const list = { start, end: skipSpace(body, after) };
  const around = [body.subarray(0, list.start - 1), body.subarray(list.end + 1)] as const;
  const known = cached?.envelope;
  const envelope = known && sameBytes(known.before, around[0]) && sameBytes(known.after, around[1])
    ? known
    : readEnvelope(dialect, ...around);
  const history = cached?.history.opening(count, envelope.tokens) ?? new History(envelope.tokens);
  for (const entry of entries.slice(count)) history.append(entry);
  const reading = { dialect, body, list, messages, history, envelope };
  if (pace.due) await pace.rest();
  cache.add(reading, match);
  if (pace.due) await pace.rest();
  return reading;
}

function readEnvelope(dialect: Dialect, before: Uint8Array, after: Uint8Array): Envelope {
  const json = decode(before) + JSON.stringify(PLACEHOLDER) + decode(after);
  const { [dialect.listField]: history, ...fields } = object(parseWithinLimits(json));
  if (history !== PLACEHOLDER) throw new TypeError("the body has two histories");
  return { before: concat([before]), after: concat([after]), fields, tokens: tokensOf(json) };
}

/** The rule's entry for the message at `span`, and the text that identifies it. */
export function readMessage(
  dialect: Dialect,
  body: Uint8Array,
  span: Element,
  earlier: CallIndex,
  settings: RuleSettings,
): Pick<ReadMessage, "entry" | "marker" | "heldByServer"> & { identity: string; parts: Part[] } {
  const element: unknown = JSON.parse(decode(body.subarray(span.start, span.end)));
  if (!isObject(element)) throw new TypeError("a message is not an object");
  const item = dialect.read(element);
  if (item.parts.length > MOST_BLOCKS) {
    throw new TooComplexError(MOST_BLOCKS, "blocks in a message");
  }
  const { text, chars } = new Canonical(item.identity);
  const jsonChars = chars + span.lengthening + item.extraChars + ",".length;
  const message = interpret(item, earlier, settings);
  return {
    entry: entryOf(message, jsonChars, earlier, settings),
    identity: text,
    parts: message.parts,
    marker: lastMarker(element),
    heldByServer: item.heldByServer ?? false,
  };
}

/** The bytes of one message, or of the run from it to `last`. */
export function bytesOf({ body, list }: Reading, first: Span, last = first): Uint8Array {
  return body.subarray(list.start + first.start, list.start + last.end);
}

/** A Responses request may hold one string, or leave its history to the server. */
function withoutHistory(dialect: Dialect, body: Bytes): Reading {
  const text = decode(body);
  const fields = object(parseWithinLimits(text));
  if (typeof fields[dialect.listField] !== "string" && !dialect.heldByServer(fields)) {
    throw new TypeError("the body has no history");
  }
  const envelope = { before: concat([]), after: concat([]), fields, tokens: tokensOf(text) };
  const history = new History(envelope.tokens);
  return { dialect, body, list: { start: 0, end: 0 }, messages: [], history, envelope };
}

function tokensOf(json: string): number {
  return length(json) / CHARS_PER_TOKEN;
}
