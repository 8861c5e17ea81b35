// A file's bytes, whether it is plain or in gzip or zstd.

import { Buffer } from "node:buffer";
import { pipeline, Readable, type Transform } from "node:stream";
import { createGunzip, createZstdDecompress } from "node:zlib";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { type Bytes, concat } from "../../base/wire/bytes.ts";
import { zstdFrames } from "./zstd_frames.ts";

const MOST_WHOLE_BYTES = 2 ** 30;
const OPTIONS = { chunkSize: 256 * 1024 };
const GZIP_MAGIC = "1f8b";
const ZSTD_MAGIC = "28b52ffd";

/** A file's unpacked bytes, a piece at a time. It may be a pipe, so nothing is read twice. */
export async function* unpacked(path: string): AsyncGenerator<Bytes> {
  try {
    const rest = (await Deno.open(path)).readable.values();
    const { value: first = new Uint8Array() } = await rest.next();
    const chunks = rejoined(first, rest);
    const opening = Buffer.from(first.subarray(0, 4)).toString("hex");
    if (opening.startsWith(GZIP_MAGIC)) yield* decoded(chunks, createGunzip(OPTIONS));
    else if (opening === ZSTD_MAGIC) {
      for await (const frame of zstdFrames(chunks)) {
        yield* decoded(frame, createZstdDecompress(OPTIONS));
      }
    } else yield* chunks;
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${causeOf(error)}`);
  }
}

async function* rejoined(first: Bytes, rest: AsyncIterable<Bytes>): AsyncGenerator<Bytes> {
  yield first;
  yield* rest;
}

function decoded(chunks: AsyncIterable<Uint8Array>, decoder: Transform): AsyncIterable<Bytes> {
  // An error at either stage ends the last with it, so the callback has nothing to do.
  return pipeline(Readable.from(chunks), decoder, () => {});
}

/** All of a file's unpacked bytes. */
export async function readUnpacked(path: string): Promise<Bytes> {
  const chunks = [];
  let size = 0;
  for await (const chunk of unpacked(path)) {
    size += chunk.length;
    if (size > MOST_WHOLE_BYTES) throw new UserError(`cannot read ${path}: it is over 1 GiB`);
    chunks.push(chunk);
  }
  return concat(chunks);
}
