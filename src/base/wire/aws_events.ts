// AWS's binary framing, `application/vnd.amazon.eventstream`. A frame is its length, its headers'
// length, a checksum, the headers, the payload and another checksum. The client checks the sums.

import { concat, decode } from "./bytes.ts";
import { type EventReader, eventsOrJson, type OnEvent } from "./events.ts";

const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
/** By a header's type, the bytes of its value. Those of the other two types follow their length. */
const FIXED_VALUE_BYTES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16];

/** One frame. Only headers that hold text are kept. */
export interface Frame {
  headers: Map<string, string>;
  payload: string;
}

/**
 * Reads frames, or else what `eventsOrJson` reads, which a gateway or an unstreamed call sends. A
 * frame is under 16 MiB, so it starts with a zero byte, as no text does.
 */
export function framesOrText(onFrame: (frame: Frame) => void, onEvent: OnEvent): EventReader {
  let reader: EventReader | undefined;
  return {
    feed(chunk) {
      if (chunk.length === 0) return;
      reader ??= chunk[0] === 0 ? frames(onFrame) : eventsOrJson(onEvent);
      reader.feed(chunk);
    },
    end: () => reader?.end(),
  };
}

/** What follows a malformed frame is left unread. */
function frames(onFrame: (frame: Frame) => void): EventReader {
  let pieces: Uint8Array[] = [];
  let [held, needed, isLost] = [0, PRELUDE_BYTES, false];
  return {
    feed(chunk) {
      if (isLost) return;
      pieces.push(chunk);
      held += chunk.length;
      if (held < needed) return;
      let rest = concat(pieces);
      for (needed = PRELUDE_BYTES; rest.length >= PRELUDE_BYTES; needed = PRELUDE_BYTES) {
        const view = new DataView(rest.buffer, rest.byteOffset);
        needed = view.getUint32(0);
        const [payloadStart, payloadEnd] = [
          PRELUDE_BYTES + view.getUint32(4),
          needed - CHECKSUM_BYTES,
        ];
        isLost = rest[0] !== 0 || payloadStart > payloadEnd;
        if (isLost || rest.length < needed) break;
        onFrame({
          headers: headersIn(rest.subarray(PRELUDE_BYTES, payloadStart)),
          payload: decode(rest.subarray(payloadStart, payloadEnd)),
        });
        rest = rest.subarray(needed);
      }
      [pieces, held] = [[rest], rest.length];
    },
    end() {},
  };
}

function headersIn(bytes: Uint8Array): Map<string, string> {
  const headers = new Map<string, string>();
  let at = 0;
  const take = (count: number) => bytes.subarray(at, at += count);
  const byte = () => bytes[at++] ?? 0;
  while (at < bytes.length) {
    const name = decode(take(byte()));
    const fixed = FIXED_VALUE_BYTES[byte()];
    if (fixed === undefined) headers.set(name, decode(take(byte() * 256 + byte())));
    else take(fixed);
  }
  return headers;
}
