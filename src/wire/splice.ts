import { type Bytes, concat, encode } from "./bytes.ts";
import type { Span } from "./spans.ts";

const SEPARATOR = encode(",");

/**
 * The body with the inside of one list replaced. Each piece is an element, or a run of elements
 * with their commas. Every byte outside the list is kept.
 */
export function spliceList(body: Uint8Array, inside: Span, pieces: readonly Uint8Array[]): Bytes {
  return concat([
    body.subarray(0, inside.start),
    ...pieces.flatMap((piece, index) => index === 0 ? [piece] : [SEPARATOR, piece]),
    body.subarray(inside.end),
  ]);
}
