// From a body's bytes to a request that the state machine can take.

import { TimeSlice } from "../../base/system/time_slice.ts";
import { type Bytes, concat, decode, sameBytes, sha256 } from "../../base/wire/bytes.ts";
import {
  isObject,
  type JsonObject,
  object,
  parseWithinLimits,
  valueAt,
  without,
} from "../../base/wire/json.ts";
import {
  MOST_BLOCKS,
  MOST_MESSAGES,
  MOST_NEW_VALUES,
  TooComplexError,
} from "../../base/wire/limits.ts";
import {
  type Element,
  findList,
  nextElement,
  skipSpace,
  type Span,
} from "../../base/wire/spans.ts";
import { type Entry, entryOf } from "../compaction/entry.ts";
import { History } from "../compaction/history.ts";
import { Lookback } from "../compaction/lookback.ts";
import type { Message } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { CHARS_PER_TOKEN, length } from "../compaction/text.ts";
import { scriptTokens } from "../compaction/weight.ts";
import type { Conventions } from "../conventions/contract.ts";
import { interpret } from "../conventions/interpret.ts";
import type { KnownAgents } from "../conventions/known_agents.ts";
import type { Rows } from "../conventions/rows.ts";
import { askedCacheMs } from "../dialects/cache_tier.ts";
import { Canonical, lastMarker } from "../dialects/canonical.ts";
import { withoutTexts } from "../dialects/content.ts";
import type { Dialect, Marker } from "../dialects/dialect.ts";
import { promptOpenings } from "../dialects/system_prompt.ts";
import type { EngineSettings, ModelRequest } from "./conversation.ts";
import {
  type Cached,
  type Envelope,
  type Match,
  type ReadingCache,
  type Slot,
  wasReadUnder,
} from "./reading_cache.ts";

/** A request that came as a body. */
export interface Reading extends ModelRequest {
  /** Every agent of which it shows a sign, the likeliest first. */
  agents: readonly Conventions[];
  body: Bytes;
  /** The inside of the history's brackets. */
  list: Span;
  /** One for each message, the head included. */
  slots: readonly Slot[];
  envelope: Envelope;
  /** It holds only the part of its history that the server does not. */
  heldByServer: boolean;
  /** The bytes of one message, or of the run from it to `last`. */
  bytesAt(at: number, last?: number): Uint8Array;
}

/** A body, and the path and the headers that it was posted with. */
export interface Posted {
  headers?: Headers;
  dialect: Dialect;
  path: string;
  body: Bytes;
}

/** Stands in for the history while the rest of the body is parsed. */
const PLACEHOLDER = "\0history";
const MOST_MODEL_CHARS = 200;
const NO_SLOT = { end: 0, hash: "", heldByServer: false };

/**
 * Reads a body, parsing and hashing only the messages that `cache` has not seen. Throws unless it
 * is a JSON object whose history, if it has one, is a list of objects.
 */
export async function read(
  posted: Posted,
  settingsFor: (model: string) => EngineSettings,
  cache: ReadingCache,
  knownAgents: KnownAgents,
): Promise<Reading> {
  const { dialect, body, headers } = posted;
  const start = findList(body, dialect.listPath);
  if (start === undefined) return withoutHistory(posted, settingsFor, knownAgents);

  const slice = new TimeSlice();
  let match = cache.longestMatch(dialect, body.subarray(start));
  let { elements, list } = await elementsAfter(match, body, start, slice);
  const envelope = envelopeAround(list, posted, match?.cached.envelope);
  const settings = settingsFor(modelOf(posted, envelope));
  const prompt = match?.cached.envelope === envelope
    ? match.cached.prompt
    : promptOpenings(dialect, envelope.fields, () => firstMessage(body, start));
  const { agents, rows: ownRows } = knownAgents.identify({ headers, prompt });
  const rows = knownAgents.rowsUnder(settings.rule, ownRows);
  const under = { settingsKey: settings.key, rows };
  if (match && !wasReadUnder(match.cached, under)) {
    // Entries hold excerpts, which other settings or rows would have made otherwise.
    match = cache.longestMatch(dialect, body.subarray(start), under);
    ({ elements } = await elementsAfter(match, body, start, slice));
  }

  const slots = match?.cached.slots.slice(0, match.count) ?? [];
  const fixedTokens = settings.rule.weighsDenseText ? envelope.weighedTokens : envelope.tokens;
  const history = match?.cached.history.opening(match.count, fixedTokens) ??
    new History(fixedTokens);
  const earlier = new Lookback(history);
  for (const element of elements) {
    const { entry, identity, marker, message } = readMessage(
      dialect,
      body,
      element,
      earlier,
      settings.rule,
      rows,
    );
    const previous = slots.at(-1) ?? NO_SLOT;
    const hash = sha256(previous.hash + identity);
    const unshortened = dialect.isShortened?.(message) && entryIn(match, slots.length, hash);
    // The model has read all of a skill or a report, so a summary goes on showing all of it.
    history.append(unshortened ? withNotesOf(unshortened, entry) : entry);
    // Clients put today's date into the head's system messages.
    const isHashed = history.length > 0 || entry.author !== "system";
    slots.push({
      start: element.start - start,
      end: element.end - start,
      hash: isHashed ? hash : previous.hash,
      marker,
      heldByServer: previous.heldByServer || message.heldByServer === true,
    });
    if (slice.isUsedUp) await slice.rest();
  }

  const known = { ...under, dialect, prompt, slots, history, envelope };
  cache.add(known, body.subarray(list.start, list.end), match);
  if (slice.isUsedUp) await slice.rest();
  return readingOf(posted, { settings, agents, rows, list, slots, history, envelope });
}

function firstMessage(body: Bytes, listStart: number): JsonObject {
  const element = nextElement(body, listStart, listStart);
  return object(element && JSON.parse(decode(body.subarray(element.start, element.end))));
}

/** The entry that the matched history has for its message `index`, if that is the same message. */
function entryIn(match: Match | undefined, index: number, hash: string): Entry | undefined {
  if (match?.cached.slots[index]?.hash !== hash) return undefined;
  const { history } = match.cached;
  return history.entryAt(index - history.head.length);
}

function withNotesOf({ excerpts, originals }: Entry, entry: Entry): Entry {
  return excerpts.some(({ fate }) => fate) ? { ...entry, excerpts, originals } : entry;
}

/** Where each message is that follows the match, and where the list ends. Nothing is parsed yet. */
async function elementsAfter(
  match: Match | undefined,
  body: Bytes,
  start: number,
  slice: TimeSlice,
) {
  const known = match?.count ?? 0;
  const elements: Element[] = [];
  let after = start + (match?.cached.slots[known - 1]?.end ?? 0);
  let values = 0;
  for (let element; (element = nextElement(body, start, after)); after = element.end) {
    values += element.values;
    if (values > MOST_NEW_VALUES) {
      throw new TooComplexError(MOST_NEW_VALUES, "values in new messages");
    }
    if (known + elements.push(element) > MOST_MESSAGES) {
      throw new TooComplexError(MOST_MESSAGES, "messages");
    }
    if (slice.isUsedUp) await slice.rest();
  }
  return { elements, list: { start, end: skipSpace(body, after) } };
}

function envelopeAround(
  list: Span,
  { dialect, body }: Posted,
  known: Envelope | undefined,
): Envelope {
  const [before, after] = [body.subarray(0, list.start - 1), body.subarray(list.end + 1)];
  if (known && sameBytes(known.before, before) && sameBytes(known.after, after)) return known;
  const json = decode(before) + JSON.stringify(PLACEHOLDER) + decode(after);
  const whole = object(parseWithinLimits(json));
  if (valueAt(whole, dialect.listPath) !== PLACEHOLDER) {
    throw new TypeError("the body has two histories");
  }
  const fields = without(whole, dialect.listPath);
  return { before: concat([before]), after: concat([after]), fields, ...sizeOf(json, whole) };
}

/** The message at `element`, its entry, and the text that identifies it. */
export function readMessage(
  dialect: Dialect,
  body: Uint8Array,
  element: Element,
  earlier: Lookback,
  settings: RuleSettings,
  rows: Rows,
): { message: Message; entry: Entry; identity: string; marker: Marker | undefined } {
  const source = decode(body.subarray(element.start, element.end));
  const json: unknown = JSON.parse(source);
  if (!isObject(json)) throw new TypeError("a message is not an object");
  const plain = dialect.read(json);
  if (plain.parts.length > MOST_BLOCKS) {
    throw new TooComplexError(MOST_BLOCKS, "blocks in a message");
  }
  const message = interpret(plain, earlier, settings, rows);
  const { stable, extraChars } = dialect.identify(json);
  const { rest, chars: rebuiltChars } = withoutTexts(stable, (text) => rows.isRebuilt(text));
  const { text, chars } = new Canonical(rest);
  const jsonChars = chars + element.lengthening + extraChars + rebuiltChars + ",".length;
  const entry = entryOf(
    message,
    { text: unescaped(source, json), chars: jsonChars },
    earlier,
    settings,
  );
  return { message, entry, identity: text, marker: lastMarker(json) };
}

/** A Responses request may hold one string, or leave its history to the server. */
function withoutHistory(
  posted: Posted,
  settingsFor: (model: string) => EngineSettings,
  knownAgents: KnownAgents,
): Reading {
  const { dialect, body, headers } = posted;
  const text = decode(body);
  const fields = object(parseWithinLimits(text));
  if (typeof valueAt(fields, dialect.listPath) !== "string" && !dialect.heldByServer(fields)) {
    throw new TypeError("the body has no history");
  }
  const envelope = { before: concat([]), after: concat([]), fields, ...sizeOf(text, fields) };
  const prompt = promptOpenings(dialect, fields, () => ({}));
  return readingOf(posted, {
    ...knownAgents.identify({ headers, prompt }),
    settings: settingsFor(modelOf(posted, envelope)),
    list: { start: 0, end: 0 },
    slots: [],
    history: new History(envelope.tokens),
    envelope,
  });
}

/** A request that the cache still has. Its bytes are the cache's own, so it must not be kept. */
export function recalled(cached: Cached, model: string, settings: EngineSettings): Reading {
  const { dialect, bytes: body } = cached;
  const list = { start: 0, end: body.length };
  return {
    ...readingOf({ dialect, path: "", body }, { ...cached, agents: [], settings, list }),
    model,
  };
}

function readingOf(
  posted: Posted,
  parts: Pick<Reading, "settings" | "agents" | "rows" | "list" | "slots" | "history" | "envelope">,
): Reading {
  const { dialect, body } = posted;
  const { list, slots, history, envelope } = parts;
  const slotAt = (at: number) => slots[history.head.length + at] ?? { start: 0, end: 0 };
  return {
    ...parts,
    dialect,
    body,
    model: modelOf(posted, envelope),
    outputAllowance: dialect.outputAllowance(envelope.fields),
    askedWindow: dialect.askedWindow?.(envelope.fields, posted.headers),
    askedCacheMs: askedCacheMs(envelope.fields, slots.findLast(({ marker }) => marker)?.marker),
    heldByServer: dialect.heldByServer(envelope.fields) || slots.at(-1)?.heldByServer === true,
    hashAt: (depth) => slots[history.head.length + depth - 1]?.hash ?? "",
    bytesAt: (at, last = at) =>
      body.subarray(list.start + slotAt(at).start, list.start + slotAt(last).end),
  };
}

function modelOf({ dialect, path }: Posted, { fields }: Envelope): string {
  return dialect.modelOf(fields, path).slice(0, MOST_MODEL_CHARS).toWellFormed();
}

function sizeOf(source: string, value: unknown): Pick<Envelope, "tokens" | "weighedTokens"> {
  const tokens = length(source) / CHARS_PER_TOKEN;
  const text = unescaped(source, value);
  const script = scriptTokens(text, { weighsDenseText: true });
  return { tokens, weighedTokens: script > 0 ? length(text) / CHARS_PER_TOKEN + script : tokens };
}

/** The JSON of a value with its characters written out, whether or not the sender escaped them. */
function unescaped(source: string, value: unknown): string {
  return source.includes("\\u") ? JSON.stringify(value) : source;
}
