// Counts a PDF's pages without parsing it: the root of its page tree says how many there are.

import { Buffer } from "node:buffer";
import { builtin } from "../../base/system/builtin.ts";

/** "%PDF-" in base64. */
const SIGNATURE = "JVBERi";
/** No provider takes a larger file. */
const MOST_BASE64_CHARS = 70_000_000;
/** Bounds on the work for one file, whatever it holds. */
const MOST_PLACES = 20_000;
const MOST_STREAMS = 500;
const MOST_INFLATED_BYTES = 8_000_000;
/** A file can claim any number. */
const MOST_PAGES = 100_000;
/** How far from its type a dictionary's end, or its stream's start, may be. */
const NEARBY_BYTES = 500;
const LONGEST_NODE_BYTES = 50_000;

/** Whether base64 data starts as a PDF does. */
export function isPdf(base64: string): boolean {
  return base64.startsWith(SIGNATURE);
}

/** The pages of a PDF, unless it is encrypted, damaged or too much work. */
export function pagesIn(base64: string): number | undefined {
  if (!isPdf(base64) || base64.length > MOST_BASE64_CHARS) return undefined;
  const file = Buffer.from(base64, "base64");
  const parts = [file, ...objectStreamsIn(file)];
  const pages = Math.max(...parts.map(largestCountIn)) ||
    parts.reduce((sum, part) => sum + pageObjectsIn(part), 0);
  return pages > 0 && pages <= MOST_PAGES ? pages : undefined;
}

/** Where each use of a name ends. */
function* placesOf(name: string, bytes: Buffer): Iterable<number> {
  let at = 0;
  for (let left = MOST_PLACES; left > 0 && (at = bytes.indexOf(name, at)) >= 0; left--) {
    yield at += name.length;
  }
}

/** Since PDF 1.5 most objects are packed into compressed streams. */
function objectStreamsIn(file: Buffer): Buffer[] {
  const streams: Buffer[] = [];
  let bytesLeft = MOST_INFLATED_BYTES;
  for (const at of Iterator.from(placesOf("/ObjStm", file)).take(MOST_STREAMS)) {
    const opening = /stream\r?\n/.exec(file.toString("latin1", at, at + NEARBY_BYTES));
    if (!opening) continue;
    const start = at + opening.index + opening[0].length;
    const { constants, inflateSync } = builtin("node:zlib");
    try {
      const stream = inflateSync(file.subarray(start, start + bytesLeft), {
        maxOutputLength: bytesLeft,
        finishFlush: constants.Z_SYNC_FLUSH,
      });
      streams.push(stream);
      bytesLeft -= stream.length;
    } catch {
      // It is encrypted or too large, and so would the next one be.
      break;
    }
  }
  return streams;
}

/** The root's count is the largest. An outline has counts too, but no kids. */
function largestCountIn(bytes: Buffer): number {
  let largest = 0;
  let readTo = 0;
  for (const at of placesOf("/Kids", bytes)) {
    if (at < readTo) continue;
    const before = bytes.toString("latin1", Math.max(0, at - NEARBY_BYTES), at);
    const rest = bytes.subarray(at, at + LONGEST_NODE_BYTES);
    const end = rest.indexOf(">>");
    readTo = at + (end < 0 ? rest.length : end);
    const node = before.slice(before.lastIndexOf("<<") + 1) + bytes.toString("latin1", at, readTo);
    // A count that is a reference to another object is no number of pages.
    const count = /\/Count\s+(\d+)\b(?!\s+\d+\s+R)/.exec(node)?.[1];
    largest = Math.max(largest, Number(count ?? 0));
  }
  return largest;
}

/** Too many where a file keeps old versions of its pages, so only a second choice. */
function pageObjectsIn(bytes: Buffer): number {
  const isPage = (at: number) =>
    /\/Type\s*\/Page\W?$/.test(bytes.toString("latin1", Math.max(0, at - 16), at + 1));
  return [...placesOf("/Page", bytes)].filter(isPage).length;
}
