import { Buffer } from "node:buffer";
import { hash } from "node:crypto";

export { decode, encode } from "../system/utf8.ts";

/** Bytes that `fetch` and `Response` accept as a body. */
export type Bytes = Uint8Array<ArrayBuffer>;

/** Whether two runs of bytes are the same. */
export const sameBytes = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;

/** The pieces end to end, in memory of its own. */
export function concat(pieces: readonly Uint8Array[]): Bytes {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/**
 * Frees the memory behind `bytes` now, emptying every view of it. The collector lets hundreds of
 * megabytes of dead bodies pile up, and fresh pages cost more than all else that a request does.
 */
export function release(bytes: Bytes | undefined): void {
  if (bytes && !bytes.buffer.detached) bytes.buffer.transfer(0);
}

/** Bytes that are released when the block that is `using` them ends. */
export function owned(bytes: Bytes): { bytes: Bytes } & Disposable {
  return { bytes, [Symbol.dispose]: () => release(bytes) };
}

/** SHA-256 in hex. */
export const sha256 = (data: string | Uint8Array): string => hash("sha256", data);
