import type { Decision } from "../compaction/cut.ts";
import { CHARS_PER_TOKEN, clipMiddle } from "../compaction/text.ts";
import { editText } from "../dialects/content.ts";
import type { Marker } from "../dialects/dialect.ts";
import { type Bytes, decode, encode } from "../wire/bytes.ts";
import { type JsonObject, object, parseKeepingNumbers } from "../wire/json.ts";
import { spliceList } from "../wire/splice.ts";
import { layout } from "./layout.ts";
import { bytesOf, type Reading, type ReadMessage } from "./reading.ts";
import type { Summary } from "./summaries.ts";

/** A body to send in place of the client's. */
export interface Rewrite {
  body: Bytes;
  messages: number;
  /** Estimated tokens of thinking that a remedy took out. */
  thinkingTokens: number;
}

/** Splices a request under a decision. Only a message that a remedy edits is written anew. */
export function rewrite(
  reading: Reading,
  headLength: number,
  { cut, remedies }: Decision,
  summary: Summary | undefined,
  userResults: boolean,
): Rewrite {
  const { dialect, messages } = reading;
  const pieces: Uint8Array[] = [];
  let count = 0;
  let thinkingBytes = 0;
  const add = (piece: Uint8Array | undefined, messagesInIt = 1) => {
    if (!piece) return;
    pieces.push(piece);
    count += messagesInIt;
  };

  const boundUpTo = messages[headLength + remedies.thinkingBefore - 1]?.end ?? 0;
  const trims = new Map(remedies.trims.map((trim) => [messages[headLength + trim.at], trim]));
  const strips = ({ entry, end }: ReadMessage) => entry.author === "model" && end <= boundUpTo;
  const keep = (message: ReadMessage) => {
    const keepChars = trims.get(message)?.keepChars;
    if (keepChars) return add(trimmed(reading, message, keepChars, userResults));
    const original = bytesOf(reading, message);
    const kept = strips(message) ? edited(original, dialect.withoutThinking) : original;
    thinkingBytes += original.length - (kept?.length ?? 0);
    add(kept);
  };

  let tail = messages;
  if (cut && summary) {
    const kept = layout(messages, headLength, cut, ({ entry }) => entry.author);
    const marker = summaryMarker(messages.slice(0, headLength + cut.tailStart), kept);
    const host = remedies.joined && kept.before.at(-1)?.inHead && kept.before.at(-1);
    if (host && host.entry.author === "user") {
      kept.before.slice(0, -1).forEach(keep);
      add(edited(bytesOf(reading, host), (to) => dialect.userMessage(summary.text, marker, to)));
    } else {
      kept.before.forEach(keep);
      add(summary.message(dialect, marker));
    }
    kept.after.forEach(keep);
    tail = kept.tail;
  }
  const untouchedFrom = tail.findLastIndex((message) => strips(message) || trims.has(message)) + 1;
  tail.slice(0, untouchedFrom).forEach(keep);
  const first = tail[untouchedFrom];
  add(first && bytesOf(reading, first, tail.at(-1)), tail.length - untouchedFrom);

  const body = spliceList(reading.body, reading.list, pieces);
  return { body, messages: count, thinkingTokens: thinkingBytes / CHARS_PER_TOKEN };
}

/** A message with the middle cut out of each of its results that is over `keepChars`. */
export function trimmed(
  reading: Reading,
  message: ReadMessage,
  keepChars: number,
  userResults: boolean,
): Uint8Array | undefined {
  const trim = (text: string) => clipMiddle(text, keepChars);
  return edited(bytesOf(reading, message), (element) => {
    const result = reading.dialect.editResults(element, trim);
    const isOutput = userResults && result.role === "user";
    return isOutput ? { ...result, content: editText(result.content, trim) } : result;
  });
}

/** The message after `edit`: the very same bytes if that changed nothing. */
function edited(
  bytes: Uint8Array,
  edit: (element: JsonObject) => JsonObject | undefined,
): Uint8Array | undefined {
  const element = object(parseKeepingNumbers(decode(bytes)));
  const result = edit(element);
  if (!result) return undefined;
  const json = JSON.stringify(result);
  return json === JSON.stringify(element) ? bytes : encode(json);
}

/**
 * The summary inherits a marker when one was folded away. Long-lived markers must precede
 * short-lived ones, so it takes the lifetime of a neighbour in the client's own order.
 */
function summaryMarker(
  beforeTail: readonly ReadMessage[],
  { before, after }: { before: ReadMessage[]; after: ReadMessage[] },
): Marker | undefined {
  const marked = beforeTail.filter(({ marker }) => marker);
  if (marked.every((message) => before.includes(message) || after.includes(message))) return;
  return (after.find(({ marker }) => marker) ?? marked.at(-1))?.marker;
}
