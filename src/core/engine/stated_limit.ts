import type { Measure } from "../store/model_facts.ts";
import { type Refusal, wordsOf } from "./refusal.ts";

/** What a refusal says that there was too much of, and how much is allowed if it says that. */
export interface StatedLimit {
  measure: Measure;
  most?: number;
}

/** Anthropic allows smaller images in a request that has more than so many. */
const MOST_LARGE_IMAGES = 20;
const COUNTED: readonly (readonly [Measure, RegExp])[] = [
  ["images and pages", /images and documents|pages \+|\bmedia\b/],
  ["pages", /\bpages\b/],
  ["images", /\bimage/],
  ["documents", /documents|pdfs|files/],
];
const ALLOWED =
  /(?:> ?|at most |up to |more than |(?:max(?:imum)?|limit|allowed)[a-z ]{0,40}?[:=( ] ?)(\d[\d,]*(?:\.\d+)?) ?([kmg]i?b|bytes?)?/;
const ABOUT_BYTES =
  /bytes?\b|\d ?[kmg]i?b\b|\bbody\b|payload|entity|content.length|(?:request|message) (?:size|too large)|larger than max/;
const UNIT_BYTES: Record<string, number> = { b: 1, k: 1e3, m: 1e6, g: 1e9 };

/** The limit on attachments that a refusal of them names. */
export function statedCount({ error }: Refusal): StatedLimit {
  const words = wordsOf(error);
  if (/many.image request/.test(words)) return { measure: "images", most: MOST_LARGE_IMAGES };
  const [measure = "images"] = COUNTED.find(([, wording]) => wording.test(words)) ?? [];
  return { measure, most: numberIn(ALLOWED.exec(words)?.[1]) };
}

/** The limit on the body's size, if that is what an overflow is about. */
export function statedBytes({ status, error }: Refusal): StatedLimit | undefined {
  const words = wordsOf(error);
  if (/\btokens?\b/.test(words) || (status !== 413 && !ABOUT_BYTES.test(words))) return undefined;
  const [, digits, unit = ""] = ALLOWED.exec(words) ?? [];
  const [count, bytes] = [numberIn(digits), UNIT_BYTES[unit[0] ?? ""]];
  return { measure: "bytes", most: count && bytes && count * bytes };
}

function numberIn(digits: string | undefined): number | undefined {
  return digits === undefined ? undefined : Number(digits.replaceAll(",", ""));
}
