// Entries hold no tool output, so what the rule needs of that is read from the request's own messages.

import { defused } from "../clients/notes.ts";
import type { Texts } from "../compaction/allocation.ts";
import type { Part } from "../compaction/message.ts";
import { decode } from "../wire/bytes.ts";
import { type JsonObject, object } from "../wire/json.ts";
import type { ModelRequest } from "./conversation.ts";

/** The message at a position. */
export function messageAt(request: ModelRequest, at: number): JsonObject {
  return object(JSON.parse(decode(request.bytesAt(at))));
}

export function textsOf(request: ModelRequest): Texts {
  // One message can hold the results of many calls.
  const messages = new Map<number, Part[]>();
  const partsAt = (at: number) =>
    messages.getOrInsertComputed(at, () => request.dialect.read(messageAt(request, at)).parts);
  return {
    outputOf({ at, use: { source = -1, chars } }) {
      const part = partsAt(at)[source];
      // The notes that the client put at a result's end were for that moment.
      return part && "text" in part ? part.text?.slice(0, chars) ?? "" : "";
    },
    defused,
  };
}
