import { isObject, type JsonObject, objects } from "../wire/json.ts";
import type { Marker } from "./dialect.ts";

const MARKER_FIELDS = ["cache_control", "prompt_cache_breakpoint"];
const CONTENT_FIELDS = ["content", "output"];

/** JSON with sorted keys, no cache markers, and a lone text block as its string. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  let members = "";
  for (const key of Object.keys(value).sort()) {
    if (MARKER_FIELDS.includes(key) || value[key] === undefined) continue;
    const member = CONTENT_FIELDS.includes(key) ? loneText(value[key]) ?? value[key] : value[key];
    members += `${members && ","}${JSON.stringify(key)}:${canonical(member)}`;
  }
  return `{${members}}`;
}

/** The text of content that is one string, or one block with nothing but text in it. */
export function loneText(content: unknown): string | undefined {
  if (typeof content === "string") return content;
  const block: unknown = Array.isArray(content) && content.length === 1 ? content[0] : undefined;
  if (!isObject(block) || typeof block.text !== "string") return undefined;
  const plain = Object.keys(block)
    .every((key) => key === "type" || key === "text" || MARKER_FIELDS.includes(key));
  return plain ? block.text : undefined;
}

/** The last cache marker on a message or its blocks. A tool's arguments are not searched. */
export function lastMarker(holder: JsonObject): Marker | undefined {
  const field = MARKER_FIELDS.find((field) => isObject(holder[field]));
  if (field) return { [field]: holder[field] };
  return objects(holder.content ?? holder.output).map(lastMarker).findLast(Boolean);
}
