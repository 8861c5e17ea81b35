// From bytes to records: the objects in a file of JSON lines, or the one that is the whole file.

import { Buffer } from "node:buffer";
import { UserError } from "../../base/system/errors.ts";
import type { Bytes } from "../../base/wire/bytes.ts";
import { isObject, type JsonObject, objects, tryParse } from "../../base/wire/json.ts";

const MOST_RECORD_BYTES = 256 * 2 ** 20;
/** What a held line costs beside its text, so that very many short ones reach the limit too. */
const LINE_BYTES = 32;
const NEWLINE = 0x0a;
const OPENS = /^[{[]/;
/** `opencode export` says this first, in some versions with no line end, and `2>&1` saves it. */
const BANNER = /^Exporting session: ?\w*/;

/**
 * Takes a file a piece at a time. `node:readline` would not do: it has no limit on a line, and
 * queues lines faster than they are used.
 */
export class RecordReader {
  /** How many lines held no record. */
  broken = 0;
  /** What is wrong with the file as a whole, in words for the user, if that can be told. */
  flaw: string | undefined;
  #decoder = new TextDecoder();
  #partial: Bytes[] = [];
  #partialBytes = 0;
  /** The lines so far, for as long as they could be one JSON text. */
  #held: string[] | undefined = [];
  #heldBytes = 0;

  /** The records that this piece completes. */
  *add(chunk: Bytes): Generator<JsonObject> {
    const buffer = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    let start = 0;
    for (let end; (end = buffer.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      this.#extendLine(chunk.subarray(start, end));
      yield* this.#endLine();
    }
    this.#extendLine(chunk.subarray(start));
  }

  /** The records that the end of the file completes. */
  *end(): Generator<JsonObject> {
    yield* this.#endLine();
    const whole = recordsIn(this.#held?.join("\n") ?? "");
    if (whole.length === 0 && this.#held?.[0]?.startsWith("{")) {
      this.flaw ??= "its JSON is cut short or damaged";
    }
    yield* whole.length > 0 ? whole : this.#release();
  }

  #extendLine(piece: Bytes): void {
    this.#partial.push(piece);
    this.#partialBytes += piece.length;
    if (this.#partialBytes > MOST_RECORD_BYTES) throw new UserError("a line is over 256 MiB");
  }

  *#endLine(): Generator<JsonObject> {
    const bytes = this.#partial.length === 1 ? this.#partial[0] : Buffer.concat(this.#partial);
    let line = this.#decoder.decode(bytes).trim();
    if (this.#held?.length === 0) {
      line = line.replace(BANNER, "");
      // PowerShell's `>` writes this.
      if (bytes?.[0] === 0xff && bytes[1] === 0xfe) this.flaw = "it is UTF-16, so save it as UTF-8";
    }
    this.#partial = [];
    this.#partialBytes = 0;
    if (line === "") return;
    if (this.#held && !canFollow(this.#held.at(-1), line)) yield* this.#release();
    if (!this.#held) return yield* this.#parse(line);
    this.#held.push(line);
    this.#heldBytes += line.length + LINE_BYTES;
    if (this.#heldBytes > MOST_RECORD_BYTES) throw new UserError("one JSON text is over 256 MiB");
  }

  /** The file is not one JSON text, so the held lines are read one by one. */
  *#release(): Generator<JsonObject> {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const line of held) yield* this.#parse(line);
  }

  #parse(line: string): JsonObject[] {
    const records = recordsIn(line);
    if (records.length === 0) this.broken++;
    return records;
  }
}

/** The records in a whole file, and how many lines held none. */
export function parseRecords(bytes: Bytes): { records: JsonObject[]; broken: number } {
  const reader = new RecordReader();
  const records = [...reader.add(bytes), ...reader.end()];
  return { records, broken: reader.broken };
}

/** Within one JSON text, a bracket never opens straight after one has closed. */
function canFollow(previous: string | undefined, line: string): boolean {
  if (previous === undefined) return OPENS.test(line);
  return !(OPENS.test(line) && (previous.endsWith("}") || previous.endsWith("]")));
}

/** A list is of records, as `jq -s` leaves them, unless it is a bare list of messages. */
function recordsIn(json: string): JsonObject[] {
  const value = OPENS.test(json) ? tryParse(json) : undefined;
  const list = objects(isObject(value) ? [value] : value);
  return Array.isArray(value) && list[0]?.role ? [{ messages: list }] : list;
}
