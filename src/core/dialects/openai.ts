// What OpenAI's two APIs have in common.

import { count, isObject, type JsonObject, object } from "../../base/wire/json.ts";
import type { Message } from "../compaction/message.ts";
import type { Usage } from "./dialect.ts";

/** By `service_tier`. "priority" is the older name of fast mode. */
const SPEEDS = new Map<unknown, Usage["speed"]>([
  ["fast", "fast"],
  ["priority", "fast"],
  ["ultrafast", "ultrafast"],
  ["flex", "flex"],
]);

/** Usage where the prompt's count includes its cached part. */
export function inclusiveUsage(
  input: unknown,
  details: JsonObject,
  output: unknown,
  serviceTier?: unknown,
): Usage | undefined {
  const prompt = count(input);
  const speed = SPEEDS.get(serviceTier);
  return prompt === undefined ? undefined : {
    input: prompt,
    cacheRead: count(details.cached_tokens) ?? 0,
    // The second name is DashScope's.
    cacheWrite: count(details.cache_write_tokens ?? details.cache_creation_input_tokens) ?? 0,
    cacheWriteLong: count(object(details.cache_write_tokens_details).ttl_12h_tokens) ?? 0,
    output: count(output) ?? 0,
    ...(speed && { speed }),
  };
}

/** A usage object with the tier that served the request, which is reported beside it. */
export function withServiceTier(usage: unknown, { service_tier }: JsonObject): unknown {
  return usage && service_tier ? { ...object(usage), service_tier } : usage;
}

/** An error body. */
export function openaiError(type: string, message: string): JsonObject {
  return { error: { message, type, param: null, code: type } };
}

/** An image's address, which is a string or an object that holds one. */
export function imageUrl(block: JsonObject): string {
  const url = object(block.image_url).url ?? block.image_url;
  return typeof url === "string" ? url : "";
}

/** A `configuration_update`. Each setting in it, such as `reasoning.effort`, lasts on its own. */
export function asUpdate(update: JsonObject): Pick<Message, "lasting" | "isUpdate"> {
  const { type: _type, id: _id, internal_chat_message_metadata_passthrough: _, ...groups } = update;
  const lasting = Object.entries(groups).flatMap(([group, value]) =>
    (isObject(value) ? Object.keys(value) : [""]).map((setting) => `update ${group}.${setting}`)
  );
  return { lasting, isUpdate: true };
}
