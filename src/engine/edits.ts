// The few ways in which a kept message can differ from the client's bytes.

import type { Trim } from "../compaction/cut.ts";
import type { Restoration } from "../compaction/pointers.ts";
import { clipMiddle } from "../compaction/text.ts";
import { editText } from "../dialects/content.ts";
import { decode, encode } from "../wire/bytes.ts";
import { type JsonObject, object, parseKeepingNumbers } from "../wire/json.ts";
import { bytesOf, type Reading } from "./reading.ts";

/** The message after `edit`: the very same bytes if that changed nothing. */
export function edited(
  bytes: Uint8Array,
  edit: (element: JsonObject) => JsonObject | undefined,
): Uint8Array | undefined {
  const element = object(parseKeepingNumbers(decode(bytes)));
  const result = edit(element);
  if (!result) return undefined;
  const json = JSON.stringify(result);
  return json === JSON.stringify(element) ? bytes : encode(json);
}

/** A message with the middle cut out of each of its results that is too long. */
export function trimmed(
  { dialect }: Reading,
  bytes: Uint8Array,
  { keepChars, dropsAttachments }: Pick<Trim, "keepChars" | "dropsAttachments">,
  userResults: boolean,
): Uint8Array {
  const trim = (text: string) => clipMiddle(text, keepChars);
  return edited(bytes, (element) => {
    const result = dialect.editResults(
      dropsAttachments ? dialect.withoutAttachments(element) : element,
      trim,
    );
    const isOutput = userResults && result.role === "user";
    return isOutput ? { ...result, content: editText(result.content, trim) } : result;
  }) ?? bytes;
}

/** A message with the original in the place of each of these pointers. */
export function restored(
  reading: Reading,
  bytes: Uint8Array,
  restorations: readonly Restoration[] = [],
): Uint8Array {
  if (restorations.length === 0) return bytes;
  const restore = (element: JsonObject, { pointer, original }: Restoration) => {
    const swap = (text: string) => text.replace(pointer.text, () => textOf(reading, original));
    return pointer.resultId === undefined
      ? { ...element, content: editText(element.content, swap) }
      : reading.dialect.editResults(
        element,
        (text, id) => id === pointer.resultId ? swap(text) : text,
      );
  };
  return edited(bytes, (element) => restorations.reduce(restore, element)) ?? bytes;
}

function textOf(reading: Reading, { at, source }: Restoration["original"]): string {
  if ("text" in source) return source.text;
  const message = reading.messages[reading.history.head.length + at];
  const element = message && JSON.parse(decode(bytesOf(reading, message)));
  const result = reading.dialect.read(object(element)).parts
    .find((part) => part.kind === "result" && part.id === source.resultId);
  // The notes that the client put at its end were for that moment.
  return result?.kind === "result" ? result.text.slice(0, source.chars) : "";
}
