import type { Transform } from "node:stream";
import { type Bytes, concat } from "./bytes.ts";
import { TooLargeError } from "./read.ts";

/** A body in a content encoding that cliff does not know. */
export class UnknownEncodingError extends Error {
  override name = "UnknownEncodingError";
}

type Zlib = typeof import("node:zlib");

const OPTIONS = { chunkSize: 256 * 1024 };
const DECODERS = new Map<string, (zlib: Zlib) => Transform>([
  ["gzip", (zlib) => zlib.createGunzip(OPTIONS)],
  ["x-gzip", (zlib) => zlib.createGunzip(OPTIONS)],
  ["deflate", (zlib) => zlib.createInflate(OPTIONS)],
  ["br", (zlib) => zlib.createBrotliDecompress(OPTIONS)],
  ["zstd", (zlib) => zlib.createZstdDecompress(OPTIONS)],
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

async function decoderFor(coding: string): Promise<Transform> {
  const create = DECODERS.get(coding);
  if (!create) throw new UnknownEncodingError(`unknown content encoding ${coding}`);
  return create(await import("node:zlib"));
}

/** Undoes the codings, giving up as soon as the result passes `maxBytes`. */
export async function decodeBody(
  body: Bytes,
  codings: readonly string[],
  maxBytes: number,
): Promise<Bytes> {
  for (const coding of codings) {
    const decoder = await decoderFor(coding);
    const chunks: Bytes[] = [];
    let size = 0;
    for await (const chunk of decoder.end(body) as AsyncIterable<Bytes>) {
      size += chunk.length;
      if (size > maxBytes) throw new TooLargeError(maxBytes);
      chunks.push(chunk);
    }
    body = concat(chunks);
  }
  return body;
}

/** Undoes the codings as the bytes arrive. */
export async function decodeStream(
  stream: ReadableStream<Bytes>,
  codings: readonly string[],
): Promise<ReadableStream<Bytes>> {
  for (const coding of codings) {
    const { Duplex } = await import("node:stream");
    const pair = Duplex.toWeb(await decoderFor(coding));
    stream = stream.pipeThrough(pair as unknown as TransformStream<Bytes, Bytes>);
  }
  return stream;
}
