import { TimeSlice } from "../system/time_slice.ts";
import { type Bytes, concat, release } from "./bytes.ts";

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
  const whole = declared > 0 ? new Uint8Array(declared) : undefined;
  const chunks: Bytes[] = [];
  const slice = new TimeSlice();
  let size = 0;
  for await (const chunk of request.body ?? []) {
    if (size + chunk.length > maxBytes) throw new TooLargeError(maxBytes);
    if (whole) whole.set(chunk, size);
    else chunks.push(chunk);
    size += chunk.length;
    if (whole) release(chunk);
    if (slice.isUsedUp) await slice.rest();
  }
  return whole?.subarray(0, size) ?? concat(chunks);
}
