import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";

/** Bytes that `fetch` and `Response` accept as a body. */
export type Bytes = Uint8Array<ArrayBuffer>;

const encoder = new TextEncoder();
// A byte-order mark is not JSON, so it must reach the parser rather than vanish.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Text as UTF-8. */
export const encode = (text: string): Bytes => encoder.encode(text);

/** UTF-8 as text. */
export const decode = (bytes: Uint8Array): string => decoder.decode(bytes);

/** Whether two runs of bytes are the same. */
export const sameBytes = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;

/** The pieces, end to end. */
export const concat = (pieces: readonly Uint8Array[]): Bytes => Buffer.concat(pieces);

/** SHA-256 in hex. */
export const sha256 = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex");
