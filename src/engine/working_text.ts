// The text of a working set. Entries hold none of it, so it is read from the request's own messages.

import { defused } from "../clients/notes.ts";
import { labelled } from "../compaction/lines.ts";
import type { Call, Part } from "../compaction/message.ts";
import type { PlacedUse } from "../compaction/working_set.ts";
import { decode } from "../wire/bytes.ts";
import { object } from "../wire/json.ts";
import type { ModelRequest } from "./conversation.ts";

const HEADING = "[The files being worked on, as they were last read and changed, oldest first:]";

/** The lines that close a summary: each edit's arguments, and each read's call and output. */
export function workingLines(request: ModelRequest, uses: readonly PlacedUse[]): string[] {
  const messages = new Map<number, Part[]>();
  const partsAt = (at: number) =>
    messages.getOrInsertComputed(
      at,
      () => request.dialect.read(object(JSON.parse(decode(request.bytesAt(at))))).parts,
    );
  const lines = uses.flatMap(({ at, use: { id, changes, chars, callDistance } }) => {
    const call = partsAt(at - callDistance).findLast((it): it is Call =>
      it.kind === "call" && it.id === id
    );
    const result = partsAt(at).find((it) => it.kind === "result" && it.id === id);
    if (!call || result?.kind !== "result") return [];
    const called = labelled("call", defused(`${call.name} ${spelledOut(call.input).join("\n")}`));
    // The notes that the client put at a result's end were for that moment.
    return changes
      ? [called]
      : [called, labelled("tool output", defused(result.text.slice(0, chars)))];
  });
  return lines.length === 0 ? [] : [HEADING, ...lines];
}

/** Arguments without JSON's escapes, so that the model can quote them in its next edit. */
function spelledOut(value: unknown, name?: string): string[] {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([key, inner]) =>
      spelledOut(inner, Array.isArray(value) ? name : key)
    );
  }
  const text = String(value);
  return [name === undefined ? text : `${name}:${text.includes("\n") ? "\n" : " "}${text}`];
}
