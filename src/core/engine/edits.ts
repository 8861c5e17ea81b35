// The few ways in which a kept message can differ from the client's bytes.

import { decode, encode } from "../../base/wire/bytes.ts";
import { type JsonObject, object, parseKeepingNumbers } from "../../base/wire/json.ts";
import type { Decision, Trim } from "../compaction/cut.ts";
import { restatedRead } from "../compaction/files/restated.ts";
import type { History } from "../compaction/history.ts";
import type { Pointer } from "../compaction/message.ts";
import type { Restoration } from "../compaction/pointers.ts";
import { clipMiddle } from "../compaction/text.ts";
import { editText } from "../dialects/content.ts";
import type { ModelRequest } from "./conversation.ts";
import { messageAt, textsOf } from "./texts.ts";

/** The message after `edit`: the very same bytes if that changed nothing, and none if it removed it. */
export function edited(
  bytes: Uint8Array,
  edit: (element: JsonObject) => JsonObject | undefined,
): Uint8Array {
  const element = object(parseKeepingNumbers(decode(bytes)));
  const result = edit(element);
  const json = result ? JSON.stringify(result) : "";
  return json === JSON.stringify(element) ? bytes : encode(json);
}

/** A message with the middle cut out of each of its results that is too long. */
export function trimmed(
  { dialect, settings }: ModelRequest,
  bytes: Uint8Array,
  { keepChars, dropsAttachments }: Pick<Trim, "keepChars" | "dropsAttachments">,
): Uint8Array {
  const trim = (text: string) => clipMiddle(text, keepChars);
  return edited(bytes, (element) => {
    const bare = dropsAttachments ? dialect.withoutAttachments(element) : element;
    const result = dialect.editResults(bare, trim);
    const isOutput = settings.rule.userResults && result.role === "user";
    return isOutput ? { ...result, content: editText(result.content, trim) } : result;
  });
}

/** The message at a position, with the original in the place of each of these pointers. */
export function restored(
  request: ModelRequest,
  at: number,
  restorations: readonly Restoration[] = [],
): Uint8Array {
  if (restorations.length === 0) return request.bytesAt(at);
  const restore = (element: JsonObject, restoration: Restoration) => {
    const { pointer } = restoration;
    const swap = (text: string) => text.replace(pointer.text, () => textOf(request, restoration));
    const swapInResult = (text: string, id: string) => id === pointer.resultId ? swap(text) : text;
    return pointer.resultId === undefined
      ? { ...element, content: editText(element.content, swap) }
      : request.dialect.editResults(element, swapInResult);
  };
  return edited(request.bytesAt(at), (element) => restorations.reduce(restore, element));
}

/** Every request until the next cliff asks again, and the answer depends only on earlier messages. */
const restatements = new WeakMap<Pointer, string | undefined>();

function textOf(request: ModelRequest, { at, pointer, original }: Restoration): string {
  const { source } = original;
  if ("text" in source) return source.text;
  const read = { at: original.at, id: source.resultId };
  const restated = restatements.getOrInsertComputed(
    pointer,
    () => restatedRead(request.history, textsOf(request), read, at),
  );
  if (restated !== undefined) return restated;
  const { parts } = request.dialect.read(messageAt(request, original.at));
  const result = parts.find((part) => part.kind === "result" && part.id === source.resultId);
  // The notes that the client put at its end were for that moment.
  return result?.kind === "result" ? result.text.slice(0, source.chars) : "";
}

/** The positions of the kept messages that a decision sends without their thinking. */
export function withStaleThinking({ entries }: History, { cut, remedies }: Decision): number[] {
  if (remedies.thinkingBefore === 0) return [];
  const kept = [...cut?.pinned ?? []];
  for (let at = cut?.tailStart ?? 0; at < remedies.thinkingBefore; at++) kept.push(at);
  const trimmedAt = new Set(remedies.trims.map(({ at }) => at));
  return kept.filter((at) =>
    at < remedies.thinkingBefore && entries[at]?.author === "model" && !trimmedAt.has(at)
  );
}

/** How many bytes of thinking a decision takes out. */
export function thinkingBytes(request: ModelRequest, decision: Decision): number {
  return withStaleThinking(request.history, decision).reduce((sum, at) => {
    const bytes = request.bytesAt(at);
    return sum + bytes.length - edited(bytes, request.dialect.withoutThinking).length;
  }, 0);
}
