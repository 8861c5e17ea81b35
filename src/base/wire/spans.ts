// Finds where JSON values begin and end without parsing them. Only the punctuation between the
// elements of the list is checked here: whoever uses a span parses it, and that checks the rest.

import { decode } from "../system/utf8.ts";
import { MOST_VALUES, TooComplexError } from "./limits.ts";

/** Byte offsets, the end exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** An element of a list. */
export interface Element extends Span {
  /**
   * What to add to the JavaScript length of its strings to get their code points as compact JSON:
   * the same however the sender chose to escape them.
   */
  lengthening: number;
  /** About how many values are inside it. */
  values: number;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const SLASH = 0x2f;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const LETTER_U = 0x75;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
/** The first byte of a code point that takes two UTF-16 units. */
const ASTRAL = 0xf0;
/** Bytes that need no attention inside a string. */
const PLAIN = new Uint8Array(256).map((_, byte) =>
  Number(byte !== QUOTE && byte !== BACKSLASH && byte < ASTRAL)
);

/** The offset just past the `[` of the list that these fields lead to, or undefined if there is none. */
export function findList(bytes: Uint8Array, path: readonly string[], from = 0): number | undefined {
  const [field, ...below] = path;
  let at = skipSpace(bytes, from);
  if (bytes[at] !== OPEN_OBJECT) return undefined;
  let values = 0;
  do {
    const keyStart = skipSpace(bytes, at + 1);
    if (bytes[keyStart] !== QUOTE) return undefined;
    const keyEnd = scanValue(bytes, keyStart).end;
    const valueStart = skipSpace(bytes, past(COLON, bytes, skipSpace(bytes, keyEnd)));
    const key: unknown = JSON.parse(decode(bytes.subarray(keyStart, keyEnd)));
    if (key === field && below.length > 0) return findList(bytes, below, valueStart);
    if (key === field && bytes[valueStart] === OPEN_LIST) return valueStart + 1;
    const value = scanValue(bytes, valueStart);
    values += 1 + value.values;
    if (values > MOST_VALUES) throw new TooComplexError(MOST_VALUES, "values beside the history");
    at = skipSpace(bytes, value.end);
  } while (bytes[at] === COMMA);
  return undefined;
}

/**
 * The element that follows offset `after` in the list that opens at `listStart`, or undefined at
 * the list's end. `after` is `listStart` or the end of an element.
 */
export function nextElement(
  bytes: Uint8Array,
  listStart: number,
  after: number,
): Element | undefined {
  let start = skipSpace(bytes, after);
  if (bytes[start] === CLOSE_LIST) return undefined;
  if (after > listStart) start = skipSpace(bytes, past(COMMA, bytes, start));
  return scanValue(bytes, start);
}

/** The offset of the first byte at or after `at` that is not JSON white space. */
export function skipSpace(bytes: Uint8Array, at: number): number {
  while (isSpace(bytes[at])) at++;
  return at;
}

function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;
}

function past(expected: number, bytes: Uint8Array, at: number): number {
  if (bytes[at] === expected) return at + 1;
  throw new SyntaxError(`expected "${String.fromCharCode(expected)}" at byte ${at}`);
}

/** The value that begins at `start`. Throws as soon as it is known to hold too many others. */
export function scanValue(bytes: Uint8Array, start: number): Element {
  const size = bytes.length;
  let depth = 0;
  let lengthening = 0;
  let values = 0;
  for (let at = start; at < size; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < size; at++) {
        const inner = bytes[at] ?? 0;
        if (PLAIN[inner]) continue;
        if (inner === QUOTE) break;
        lengthening += inner === BACKSLASH ? escapeLengthening(bytes, ++at) : -1;
      }
      if (depth === 0 && at < size) return { start, end: at + 1, lengthening, values };
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      depth++;
      if (++values > MOST_VALUES) throw new TooComplexError(MOST_VALUES, "values in one place");
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (depth <= 1) return { start, end: at + depth, lengthening, values };
      depth--;
    } else if (depth === 0 && (byte === COMMA || isSpace(byte))) {
      return { start, end: at, lengthening, values };
    } else if (byte === COMMA && ++values > MOST_VALUES) {
      throw new TooComplexError(MOST_VALUES, "values in one place");
    }
  }
  throw new SyntaxError(`unterminated value at byte ${start}`);
}

/** For the escape whose letter is at `at`. */
function escapeLengthening(bytes: Uint8Array, at: number): number {
  if (bytes[at] !== LETTER_U) return bytes[at] === SLASH ? 0 : 1;
  const unit = parseInt(String.fromCharCode(...bytes.subarray(at + 1, at + 5)), 16);
  const isHighSurrogate = unit >= 0xd800 && unit < 0xdc00;
  return isHighSurrogate ? -1 : unit < 0x20 ? "u0000".length : 0;
}
