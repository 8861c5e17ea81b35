// Token counts as recordings have them: some in quotes, and some that no provider can have reported.

import { isObject, type JsonObject, object } from "../../base/wire/json.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import type { Recorded } from "./transcript.ts";

/** Ten times the largest window of any model. */
export const MOST_TOKENS = 100_000_000;
/** Prices, times and tiers stand beside the counts. */
const COUNT_FIELD =
  /tokens$|TokenCount$|^(?:input|output|total|cached|thoughts|cacheRead|cacheWrite|read|write)$/i;
const DETAILS_FIELD = /^cache(?:_creation)?$|_details$/;

/** What `read` makes of a usage record. One absurd count discredits the whole of it. */
export function recordedUsage(
  reported: unknown,
  read: (counts: JsonObject) => Usage | undefined,
): Pick<Recorded, "usage" | "hasAbsurdCount"> {
  let hasAbsurdCount = false;
  const withNumbers = (fields: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(fields).map(([name, value]) => {
        if (DETAILS_FIELD.test(name) && isObject(value)) return [name, withNumbers(value)];
        if (!COUNT_FIELD.test(name) || value === null || value === undefined) return [name, value];
        const tokens = unquoted(value);
        hasAbsurdCount ||= !(Number.isInteger(tokens) && tokens >= 0 && tokens <= MOST_TOKENS);
        return [name, tokens];
      }),
    );
  const counts = withNumbers(object(reported));
  return hasAbsurdCount ? { hasAbsurdCount } : { usage: read(counts) };
}

/** A number, in quotes or not. Anything else is NaN. */
export function unquoted(value: unknown): number {
  if (typeof value === "number") return value;
  return typeof value === "string" && value.trim() !== "" ? Number(value) : NaN;
}
