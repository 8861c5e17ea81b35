import { promisify } from "node:util";
import { type Bytes, concat } from "./bytes.ts";
import { TooLargeError } from "./read.ts";

/** A body in a content encoding that cliff does not know. */
export class UnknownEncodingError extends Error {
  override name = "UnknownEncodingError";
}

/** Names in `node:zlib`, which is loaded only once something is encoded. */
interface Decoder {
  whole: "gunzip" | "inflate" | "brotliDecompress" | "zstdDecompress";
  streaming: `create${Capitalize<Decoder["whole"]>}`;
}

const OPTIONS = { chunkSize: 256 * 1024 };
const DECODERS = new Map<string, Decoder>([
  ["gzip", { whole: "gunzip", streaming: "createGunzip" }],
  ["x-gzip", { whole: "gunzip", streaming: "createGunzip" }],
  ["deflate", { whole: "inflate", streaming: "createInflate" }],
  ["br", { whole: "brotliDecompress", streaming: "createBrotliDecompress" }],
  ["zstd", { whole: "zstdDecompress", streaming: "createZstdDecompress" }],
]);

/** The codings that a `content-encoding` header names, in the order in which to undo them. */
export function codingsOf(headers: Headers): string[] {
  return (headers.get("content-encoding") ?? "").toLowerCase().split(",")
    .map((coding) => coding.trim())
    .filter((coding) => coding !== "" && coding !== "identity")
    .reverse();
}

/** Whether every one of the codings can be undone. */
export function canDecode(codings: readonly string[]): boolean {
  return codings.every((coding) => DECODERS.has(coding));
}

function decoderFor(coding: string): Decoder {
  const decoder = DECODERS.get(coding);
  if (!decoder) throw new UnknownEncodingError(`unknown content encoding ${coding}`);
  return decoder;
}

/** Undoes the codings, giving up as soon as the result passes `maxBytes`. */
export async function decodeBody(
  body: Bytes,
  codings: readonly string[],
  maxBytes: number,
): Promise<Bytes> {
  for (const coding of codings) {
    const zlib = await import("node:zlib");
    const decode = promisify<Bytes, object, Uint8Array>(zlib[decoderFor(coding).whole]);
    const decoded = await decode(body, { ...OPTIONS, maxOutputLength: maxBytes }).catch((error) => {
      throw error.code === "ERR_BUFFER_TOO_LARGE" ? new TooLargeError(maxBytes) : error;
    });
    body = inOwnMemory(decoded);
  }
  return body;
}

/** A small `Buffer` may be a view of a shared pool, which its owner must not release. */
function inOwnMemory(bytes: Uint8Array): Bytes {
  const { buffer, length } = bytes;
  return length > 0 && length === buffer.byteLength
    ? new Uint8Array(buffer as ArrayBuffer)
    : concat([bytes]);
}

/** Undoes the codings as the bytes arrive. */
export async function decodeStream(
  stream: ReadableStream<Bytes>,
  codings: readonly string[],
): Promise<ReadableStream<Bytes>> {
  for (const coding of codings) {
    const { Duplex } = await import("node:stream");
    const zlib = await import("node:zlib");
    const pair = Duplex.toWeb(zlib[decoderFor(coding).streaming](OPTIONS));
    stream = stream.pipeThrough(pair as unknown as TransformStream<Bytes, Bytes>);
  }
  return stream;
}
