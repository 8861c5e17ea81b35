import { Buffer } from "node:buffer";
import { causeOf, UserError } from "../system/errors.ts";
import type { Bytes } from "../wire/bytes.ts";
import { decodeBody } from "../wire/encoding.ts";
import { isObject, type JsonObject, objects, tryParse } from "../wire/json.ts";

const MOST_BYTES = 2 ** 30;
const NEWLINE = 0x0a;

/** A file's bytes, unpacked if it is in gzip. */
export async function readUnpacked(path: string): Promise<Bytes> {
  try {
    if ((await Deno.stat(path)).size > MOST_BYTES) throw new Error("it is over 1 GiB");
    const bytes = await Deno.readFile(path);
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return isGzip ? await decodeBody(bytes, ["gzip"], MOST_BYTES) : bytes;
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${causeOf(error)}`);
  }
}

/** The objects in a file of JSON lines, or the one that is the whole file; and the lines that are neither. */
export function parseRecords(bytes: Bytes): { records: JsonObject[]; broken: number } {
  const decoder = new TextDecoder();
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const records: JsonObject[] = [];
  let broken = 0;
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = buffer.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    const line = decoder.decode(bytes.subarray(start, end));
    if (line.trim() === "") continue;
    const found = recordsIn(line);
    for (const record of found) records.push(record);
    if (found.length === 0 && ++broken === 1 && records.length === 0) {
      const whole = recordsIn(decoder.decode(bytes));
      if (whole.length > 0) return { records: whole, broken: 0 };
    }
  }
  return { records, broken };
}

/** A list is of records, as `jq -s` leaves them, unless it is a bare list of messages. */
function recordsIn(json: string): JsonObject[] {
  const value = tryParse(json);
  const list = objects(isObject(value) ? [value] : value);
  return Array.isArray(value) && list[0]?.role ? [{ messages: list }] : list;
}
