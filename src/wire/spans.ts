// Finds where JSON values begin and end without parsing them. Only the punctuation between the
// elements of the list is checked here: whoever uses a span parses it, and that checks the rest.

import { decode } from "./bytes.ts";

/** Byte offsets, the end exclusive. */
export interface Span {
  start: number;
  end: number;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** The offset just past the `[` of a top-level field's list, or undefined if it has no list. */
export function findList(bytes: Uint8Array, field: string): number | undefined {
  let at = skipSpace(bytes, 0);
  if (bytes[at] !== OPEN_OBJECT) return undefined;
  do {
    const keyStart = skipSpace(bytes, at + 1);
    if (bytes[keyStart] !== QUOTE) return undefined;
    const keyEnd = stringEnd(bytes, keyStart);
    const valueStart = skipSpace(bytes, past(COLON, bytes, skipSpace(bytes, keyEnd)));
    const key: unknown = JSON.parse(decode(bytes.subarray(keyStart, keyEnd)));
    if (key === field && bytes[valueStart] === OPEN_LIST) return valueStart + 1;
    at = skipSpace(bytes, valueEnd(bytes, valueStart));
  } while (bytes[at] === COMMA);
  return undefined;
}

/**
 * The element that follows offset `after` in the list that opens at `listStart`, or undefined at
 * the list's end. `after` is `listStart` or the end of an element.
 */
export function nextElement(bytes: Uint8Array, listStart: number, after: number): Span | undefined {
  let start = skipSpace(bytes, after);
  if (bytes[start] === CLOSE_LIST) return undefined;
  if (after > listStart) start = skipSpace(bytes, past(COMMA, bytes, start));
  return { start, end: valueEnd(bytes, start) };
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

function stringEnd(bytes: Uint8Array, start: number): number {
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) return at + 1;
    if (byte === BACKSLASH) at++;
  }
  throw new SyntaxError(`unterminated string at byte ${start}`);
}

function valueEnd(bytes: Uint8Array, start: number): number {
  let depth = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      at = stringEnd(bytes, at) - 1;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      depth++;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (depth === 0) return at;
      if (--depth === 0) return at + 1;
    } else if (depth === 0 && (byte === COMMA || isSpace(byte))) {
      return at;
    }
  }
  throw new SyntaxError(`unterminated value at byte ${start}`);
}
