import { TimeSlice } from "../system/time_slice.ts";
import { type Bytes, concat, release } from "./bytes.ts";

const RESPONSE_BUFFER_BYTES = 16 * 1024;

/** A body over the size allowed. */
export class TooLargeError extends Error {
  override name = "TooLargeError";

  constructor(maxBytes: number) {
    super(`the body is over ${maxBytes} bytes`);
  }
}

/**
 * A request's whole body, or a `TooLargeError` as soon as it is known to pass `maxBytes`.
 * `arrayBuffer()` has no bound, and takes several times the body's size in memory.
 */
export async function readBody(request: Request, maxBytes: number): Promise<Bytes> {
  const declared = Number(request.headers.get("content-length"));
  if (declared > maxBytes) throw new TooLargeError(maxBytes);
  let whole: Bytes | undefined;
  const chunks: Bytes[] = [];
  const slice = new TimeSlice();
  let size = 0;
  for await (const chunk of request.body ?? []) {
    if (size + chunk.length > maxBytes) throw new TooLargeError(maxBytes);
    const start = size;
    size += chunk.length;
    if (declared === 0) chunks.push(chunk);
    // A body that has arrived by now comes in one piece.
    else if (chunk.length === declared) whole = chunk;
    else {
      (whole ??= new Uint8Array(declared)).set(chunk, start);
      release(chunk);
    }
    if (slice.isUsedUp) await slice.rest();
  }
  return whole?.subarray(0, size) ?? concat(chunks);
}

/** As much of a stream's reader as a relay needs. */
export interface ChunkReader {
  read(): Promise<{ value?: Bytes }>;
  cancel(): Promise<void>;
}

/**
 * Reads a response's body through one buffer. The usual reader takes a new 64 KiB for each event,
 * however short, and with many streams open those are most of the process's memory.
 */
export function frugalReader(body: ReadableStream<Bytes>): ChunkReader {
  const reader = body.getReader({ mode: "byob" });
  let buffer = new ArrayBuffer(RESPONSE_BUFFER_BYTES);
  return {
    async read() {
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done) return {};
      buffer = value.buffer;
      return { value: value.slice() };
    },
    cancel: () => reader.cancel(),
  };
}
