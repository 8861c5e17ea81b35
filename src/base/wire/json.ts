import { encode } from "../system/utf8.ts";
import { MOST_VALUES } from "./limits.ts";
import { scanValue, skipSpace } from "./spans.ts";

/** A parsed JSON object, of which nothing more is known. */
export type JsonObject = Record<string, unknown>;

/** Whether a parsed value is an object, as opposed to an array or a scalar. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is an object, else an empty one. */
export function object(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The objects in a value that should be a list of them. */
export function objects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** Like `flatMap`, which V8 does not optimise, for code that runs for every message. */
export function gathered<T, U>(list: readonly T[], itemsFor: (item: T) => readonly U[]): U[] {
  const all: U[] = [];
  for (const item of list) {
    for (const made of itemsFor(item)) all.push(made);
  }
  return all;
}

/** The value if it is a string, else the empty one. */
export function string(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The value if it is a count, else undefined. */
export function count(value: unknown): number | undefined {
  return typeof value === "number" && value >= 0 && Number.isFinite(value) ? value : undefined;
}

/** The parsed text, or undefined if it is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Parses text from a request, unless it holds so many values that parsing would stall the proxy. */
export function parseWithinLimits(text: string): unknown {
  if (text.length > MOST_VALUES) {
    const bytes = encode(text);
    scanValue(bytes, skipSpace(bytes, 0));
  }
  return JSON.parse(text);
}

/** JSON that a model or a tool wrote inside a request; undefined if it is not JSON or is too complex. */
export function parseEmbedded(text: string): unknown {
  try {
    return parseWithinLimits(text);
  } catch {
    return undefined;
  }
}

// JSON source text access is in V8 but not yet in TypeScript's library.
const exact = JSON as unknown as {
  rawJSON(source: string): unknown;
  parse(
    text: string,
    reviver: (key: string, value: unknown, context: { source: string }) => unknown,
  ): unknown;
};

/** Parses for editing: numbers are opaque, and `JSON.stringify` writes them back as they came. */
export function parseKeepingNumbers(text: string): unknown {
  return exact.parse(
    text,
    (_key, value, { source }) => typeof value === "number" ? exact.rawJSON(source) : value,
  );
}

/** What these fields lead to, from the top of a value. */
export function valueAt(value: unknown, path: readonly string[]): unknown {
  return path.reduce((holder, field) => object(holder)[field], value);
}

/** A copy without what these fields lead to. */
export function without(holder: JsonObject, [field = "", ...below]: readonly string[]): JsonObject {
  const { [field]: value, ...rest } = holder;
  return below.length === 0 ? rest : { ...rest, [field]: without(object(value), below) };
}
