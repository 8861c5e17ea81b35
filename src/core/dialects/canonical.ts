import { isObject, type JsonObject, objects } from "../../base/wire/json.ts";
import type { Marker } from "./dialect.ts";

const MARKER_FIELDS = ["cache_control", "prompt_cache_breakpoint"];
const CONTENT_FIELDS = ["content", "output"];
/** Fields under which the API's own structure goes on. All else, such as a call's arguments, is data. */
const BLOCK_LISTS = [...CONTENT_FIELDS, "tool_calls", "tool_references", "tools"];
const BLOCK_HOLDERS = ["content", "source"];

/**
 * A message with sorted keys, no cache markers on its blocks, and a lone text block as its string.
 * Strings are prefixed by their length and not escaped, which would take longer than parsing them did.
 */
export class Canonical {
  /** Equal for equal values, and only for those. */
  text = "";
  /** The length of its compact JSON, before escaping. */
  chars = 0;

  constructor(value: unknown) {
    this.#add(value, true);
  }

  #add(value: unknown, isStructure: boolean): void {
    if (typeof value === "string") {
      this.text += `${value.length}"${value}`;
      this.chars += value.length + '""'.length;
    } else if (Array.isArray(value)) {
      this.#open("[", value.length);
      for (const element of value) this.#add(element, isStructure);
    } else if (isObject(value)) {
      const keys = Object.keys(value).filter((key) => !isStructure || !MARKER_FIELDS.includes(key))
        .sort();
      this.#open("{", keys.length);
      for (const key of keys) {
        const isContent = isStructure && CONTENT_FIELDS.includes(key);
        const member = isContent ? loneText(value[key]) ?? value[key] : value[key];
        const holdsBlocks = (Array.isArray(member) ? BLOCK_LISTS : BLOCK_HOLDERS).includes(key);
        this.#add(key, false);
        this.#add(member, isStructure && holdsBlocks);
      }
      this.chars += keys.length * ":".length;
    } else {
      const literal = String(value);
      this.text += `${literal},`;
      this.chars += literal.length;
    }
  }

  /** The count stands in for the commas and the closing bracket. */
  #open(bracket: string, members: number): void {
    this.text += members + bracket;
    this.chars += "[]".length + Math.max(0, members - 1);
  }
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
  let marker;
  for (const block of objects(holder.content ?? holder.output)) {
    marker = lastMarker(block) ?? marker;
  }
  return marker;
}

/** A block without its cache markers. A document's source may hold blocks that have their own. */
export function withoutMarkers(block: JsonObject): JsonObject {
  const bare = Object.fromEntries(
    Object.entries(block).filter(([key]) => !MARKER_FIELDS.includes(key)),
  );
  const { source } = block;
  if (!isObject(source) || !Array.isArray(source.content)) return bare;
  return { ...bare, source: { ...source, content: objects(source.content).map(withoutMarkers) } };
}
