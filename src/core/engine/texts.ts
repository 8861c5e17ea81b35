// Entries hold no tool output, so what the rule needs of that is read from the request's own messages.

import { decode } from "../../base/wire/bytes.ts";
import { type JsonObject, object } from "../../base/wire/json.ts";
import type { Texts } from "../compaction/allocation.ts";
import type { Part } from "../compaction/message.ts";
import type { Rows } from "../conventions/rows.ts";
import type { Dialect } from "../dialects/dialect.ts";

/** A request's messages, as they came. */
export interface Messages {
  dialect: Dialect;
  /** The rows by which they were read. */
  rows: Rows;
  /** The JSON of the message at a position. */
  bytesAt(at: number): Uint8Array;
}

/** The message at a position. */
export function messageAt(request: Messages, at: number): JsonObject {
  return object(JSON.parse(decode(request.bytesAt(at))));
}

export function textsOf(request: Messages): Texts {
  // One message can hold the results of many calls.
  const messages = new Map<number, Part[]>();
  const partsAt = (at: number) =>
    messages.getOrInsertComputed(at, () => request.dialect.read(messageAt(request, at)).parts);
  const textAt = (at: number, source = -1) => {
    const part = partsAt(at)[source];
    return part && "text" in part ? part.text ?? "" : "";
  };
  return {
    textAt,
    // The notes that the client put at a result's end were for that moment.
    outputOf: ({ at, use }) => textAt(at, use.source).slice(0, use.chars),
    defused: (text) => request.rows.notes.defused(text),
  };
}
