import assert from "node:assert/strict";
import zlib from "node:zlib";
import { decode, encode, release } from "../../src/base/wire/bytes.ts";
import { decodeBody } from "../../src/base/wire/encoding.ts";
import { TooLargeError } from "../../src/base/wire/read.ts";

const ENCODERS = {
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  br: zlib.brotliCompressSync,
  zstd: zlib.zstdCompressSync,
};

for (const [coding, compress] of Object.entries(ENCODERS)) {
  Deno.test(`a ${coding} body is decoded up to the limit, into memory that can be freed`, async () => {
    for (const size of [2, 1_000_000, 0, 5]) {
      const text = "a".repeat(size);
      const body = compress(encode(text));
      const decoded = await decodeBody(body, [coding], size || 1);
      assert.equal(decode(decoded), text);
      assert.equal(decoded.buffer.byteLength, size);
      release(decoded);
      if (size > 0) await assert.rejects(decodeBody(body, [coding], size - 1), TooLargeError);
    }
  });
}
