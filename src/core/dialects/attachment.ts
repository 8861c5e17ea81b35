import { Buffer } from "node:buffer";
import { imageMeta } from "image-meta";
import type { Attachment, Part } from "../compaction/message.ts";
import { isPdf, pagesIn } from "./pdf.ts";

// Anthropic's figures. Other providers' are near enough for calibration to close the gap.
const PIXELS_PER_PATCH = 28;
const MOST_IMAGE_TOKENS = 4784;
const UNKNOWN_SIZE_TOKENS = 1568;
/** A page is sent as its text and as a picture. */
const PAGE_TOKENS = 2500;
/** For a PDF whose pages cannot be counted. A large one is more likely a scan than a book. */
const USUAL_PAGE_BYTES = 50_000;
const MOST_GUESSED_PAGES = 20;
/** A JPEG's dimensions follow its metadata and thumbnail. */
const HEADER_BASE64_CHARS = 400_000;

/** An image given as base64, a data URL or a link. */
export function image(data: string): Attachment {
  const base64 = base64In(data);
  const size = dimensions(base64);
  if (!size) return file("image", data);
  const patches = Math.ceil(size.width / PIXELS_PER_PATCH) *
    Math.ceil(size.height / PIXELS_PER_PATCH);
  return {
    kind: "attachment",
    label: `image ${size.width}×${size.height}`,
    tokens: Math.min(patches, MOST_IMAGE_TOKENS),
    encodedChars: base64.length,
  };
}

/** An attachment other than an image of known size. Only a PDF's bytes say more of its cost. */
export function file(what: string, data: string): Attachment {
  const base64 = base64In(data);
  const encodedChars = base64.length;
  const bytes = Math.floor(encodedChars * 3 / 4);
  const label = encodedChars > 0 ? `${what} of ${bytes} bytes` : what;
  const plain: Attachment = {
    kind: "attachment",
    label,
    tokens: UNKNOWN_SIZE_TOKENS,
    encodedChars,
  };
  if (what !== "document") return plain;
  if (!isPdf(base64)) return { ...plain, documentTokens: UNKNOWN_SIZE_TOKENS };
  const pages = pagesIn(base64);
  const guessedPages = Math.min(Math.ceil(bytes / USUAL_PAGE_BYTES), MOST_GUESSED_PAGES);
  return { ...plain, pages, documentTokens: (pages ?? guessedPages) * PAGE_TOKENS };
}

/** Something that a summary cannot show, and whose JSON is a fair measure of it. */
export function opaque(what: string, value: unknown): Attachment {
  const label = what.replace(/\W+/g, " ").slice(0, 60) || "item";
  const size = JSON.stringify(value).length;
  return {
    kind: "attachment",
    label: `${label} of ${size} characters`,
    tokens: 0,
    encodedChars: 0,
  };
}

/** The part as one that a tool or the model made, if it is an attachment. */
export function inResult(part: Part): Part {
  return part.kind === "attachment" ? { ...part, inResult: true } : part;
}

/** The part as one of its message's own images and documents, if it is an attachment. */
export function asMedia(part: Part): Part {
  return part.kind === "attachment" ? { ...part, isMedia: true } : part;
}

function base64In(data: string): string {
  if (data.startsWith("data:")) return data.slice(data.indexOf(",") + 1);
  return /^https?:/.test(data) ? "" : data;
}

function dimensions(base64: string): { width: number; height: number } | undefined {
  try {
    const size = imageMeta(Buffer.from(base64.slice(0, HEADER_BASE64_CHARS), "base64"));
    return size.width > 0 && size.height > 0 ? size : undefined;
  } catch {
    return undefined;
  }
}
