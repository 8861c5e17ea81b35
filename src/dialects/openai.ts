// What OpenAI's two APIs have in common.

import { count, type JsonObject, object } from "../wire/json.ts";
import type { Usage } from "./dialect.ts";

/** Usage where the prompt's count includes its cached part. */
export function inclusiveUsage(
  input: unknown,
  details: JsonObject,
  output: unknown,
): Usage | undefined {
  const prompt = count(input);
  return prompt === undefined ? undefined : {
    input: prompt,
    cacheRead: count(details.cached_tokens) ?? 0,
    cacheWrite: count(details.cache_write_tokens) ?? 0,
    cacheWriteLong: 0,
    output: count(output) ?? 0,
  };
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
