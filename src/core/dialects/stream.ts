import { eventsOrJson } from "../../base/wire/events.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import type { Stream } from "./dialect.ts";

/** A stream of server-sent events that each have a type. A gateway may send `{error}` in any. */
export function typedEvents(openings: readonly string[], failures: readonly string[]): Stream {
  const typeOf = (event: JsonObject, name?: string) => string(event.type ?? name);
  return {
    reader: eventsOrJson,
    hasUsage: /"usage":\s*\{/,
    isOpening: (event, name) => openings.includes(typeOf(event, name)),
    errorIn(event, name) {
      if (!failures.includes(typeOf(event, name)) && !event.error) return undefined;
      // A failed response repeats the request's instructions, which must not be taken for the error.
      return object(event.response).error ?? event.error ?? event;
    },
  };
}
