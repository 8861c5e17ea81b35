// Deno's zstd decoder stops without a word after the first frame, and at an end that comes too
// soon. So frames are delimited here, by their headers (RFC 8878, section 3.1.1), and decoded there.

import { Buffer } from "node:buffer";

const MAGIC = 0xfd2fb528;
const SINGLE_SEGMENT = 0x20;
const HAS_CHECKSUM = 0x04;
const REPEATED_BYTE_BLOCK = 1;

/** Each frame's bytes. One must be read to its end before the next is asked for. */
export async function* zstdFrames(
  chunks: AsyncIterator<Uint8Array>,
): AsyncGenerator<AsyncGenerator<Uint8Array>> {
  let pending = Buffer.alloc(0);

  async function has(count: number): Promise<boolean> {
    while (pending.length < count) {
      const { done, value } = await chunks.next();
      if (done) return false;
      pending = Buffer.concat([pending, value]);
    }
    return true;
  }

  async function take(count: number): Promise<Buffer> {
    if (!await has(count)) throw new Error("unexpected end of file");
    const taken = pending.subarray(0, count);
    pending = pending.subarray(count);
    return taken;
  }

  async function* frame(): AsyncGenerator<Uint8Array> {
    const opening = await take(5);
    if (opening.readUInt32LE(0) !== MAGIC) {
      throw new Error("what follows its zstd data is not zstd");
    }
    const flags = opening.readUInt8(4);
    yield Buffer.concat([opening, await take(restOfHeader(flags))]);
    for (let isLast = false; !isLast;) {
      const header = await take(3);
      const fields = header.readUIntLE(0, 3);
      isLast = (fields & 1) === 1;
      const size = (fields >> 1 & 3) === REPEATED_BYTE_BLOCK ? 1 : fields >> 3;
      const checksum = isLast && flags & HAS_CHECKSUM ? 4 : 0;
      yield Buffer.concat([header, await take(size + checksum)]);
    }
  }

  try {
    while (await has(1)) yield frame();
  } finally {
    await chunks.return?.();
  }
}

/** The bytes that give the window, the dictionary and the content's size. */
function restOfHeader(flags: number): number {
  const window = flags & SINGLE_SEGMENT ? 0 : 1;
  const dictionary = [0, 1, 2, 4][flags & 3] ?? 0;
  const contentSize = [1 - window, 2, 4, 8][flags >> 6] ?? 0;
  return window + dictionary + contentSize;
}
