import type { Decision } from "../compaction/cut.ts";
import { restorations } from "../compaction/pointers.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import type { Marker } from "../dialects/dialect.ts";
import { type Bytes, encode } from "../wire/bytes.ts";
import { spliceList } from "../wire/splice.ts";
import { edited, restored, trimmed } from "./edits.ts";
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

/** Splices a request under a decision. Only a message that must change is written anew. */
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
  const pointers = Map.groupBy(
    cut ? restorations(reading.history, cut, reading.history.length) : [],
    ({ at }) => messages[headLength + at],
  );
  const keep = (message: ReadMessage) => {
    const original = restored(reading, bytesOf(reading, message), pointers.get(message));
    const trim = trims.get(message);
    if (trim) return add(trimmed(reading, original, trim, userResults));
    const kept = strips(message) ? edited(original, dialect.withoutThinking) : original;
    thinkingBytes += original.length - (kept?.length ?? 0);
    add(kept);
  };

  let tail = messages;
  if (cut && summary) {
    const kept = layout(messages, headLength, cut, ({ entry }) => entry.author);
    const whole = summary.own.flatMap(({ at, isWhole }) =>
      isWhole && messages[headLength + at] || []
    );
    const marker = summaryMarker(messages.slice(0, headLength + cut.tailStart), {
      before: kept.before,
      after: [...kept.after, ...whole],
    });
    const host = remedies.joined && kept.before.at(-1)?.inHead && kept.before.at(-1);
    if (host && host.entry.author === "user") {
      kept.before.slice(0, -1).forEach(keep);
      add(edited(bytesOf(reading, host), (to) => dialect.userMessage(summary.text, marker, to)));
    } else {
      kept.before.forEach(keep);
      add(summary.message(dialect, marker));
    }
    const ownMessages = inOwnRoles(reading, summary, kept.after.at(-1));
    kept.after.slice(0, ownMessages.replacesLast ? -1 : undefined).forEach(keep);
    for (const bytes of ownMessages.bytes) add(bytes);
    tail = kept.tail;
  }
  const isEdited = (it: ReadMessage) => strips(it) || trims.has(it) || pointers.has(it);
  const untouchedFrom = tail.findLastIndex(isEdited) + 1;
  tail.slice(0, untouchedFrom).forEach(keep);
  const first = tail[untouchedFrom];
  add(first && bytesOf(reading, first, tail.at(-1)), tail.length - untouchedFrom);

  const body = spliceList(reading.body, reading.list, pieces);
  return { body, messages: count, thinkingTokens: thinkingBytes / CHARS_PER_TOKEN };
}

/** The notes that follow the summary in their own roles. `last` is the message before them. */
function inOwnRoles(reading: Reading, { own }: Summary, last: ReadMessage | undefined) {
  const { dialect, messages, history } = reading;
  const sourceOf = (at: number) => messages[history.head.length + at];
  const [first] = own;
  if (!first || sourceOf(first.at)?.entry.standalone) {
    const bytes = own.map(({ at, role, text, isWhole }) => {
      const source = isWhole && sourceOf(at);
      return source
        ? bytesOf(reading, source)
        : encode(JSON.stringify(dialect.systemMessage(role, text)));
    });
    return { bytes, replacesLast: false };
  }
  // Anthropic has one place for a system message: between the summary and the model's next reply.
  const text = own.map(({ text }) => text).join("\n\n");
  const message = last
    ? edited(bytesOf(reading, last), (to) => dialect.systemMessage(first.role, text, to))
    : encode(JSON.stringify(dialect.systemMessage(first.role, text)));
  return { bytes: [message], replacesLast: last !== undefined };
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
  const kept = new Set([...before, ...after]);
  if (marked.every((message) => kept.has(message))) return;
  return (after.find(({ marker }) => marker) ?? marked.at(-1))?.marker;
}
