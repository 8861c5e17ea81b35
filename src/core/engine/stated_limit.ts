// The limit that a refusal's message states: on attachments, on bytes or on tokens.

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

/** What an overflow's message says, in real tokens. */
export interface StatedWindow {
  /** The largest prompt that the model takes. */
  window: number;
  /** The prompt that was refused. */
  prompt?: number;
}

const N = String.raw`(\d{1,3}(?:,\d{3})+|\d+k?)`;
const patterns = (...sources: string[]) => sources.map((source) => new RegExp(source));

const WINDOW = patterns(
  `> ${N}`,
  `${N} maximum`,
  `(?:<=|less than|only|up to|\\[1,) ?${N}`,
  `(?:context (?:length|window|size|limit)|prompt length|seq len|model len|limit(?! \\()|allowed(?: input)?(?: length)?|\\bmax(?: size)?)(?: is| of)?[:=]? ?\\(?${N}`,
);
const PROMPT = patterns(
  `${N} (?:tokens )?\\+`,
  `${N} (?:in (?:the|your) (?:messages|prompt)|of text input|input tokens)`,
  `(?:too long:|resulted in|contains|token count(?: of)?|input length|current length is|the first|request|input) \\(?${N}`,
);
/** The window covers the output too, if the message counts that in. */
const COUNTS_OUTPUT =
  /max(?: new| completion| output)? tokens\W* (?:exceed|must|is too)|\d\)? \+ |\brequested:? (?:about |a total of )?\d/;
const OUTPUT = patterns(
  `max tokens \\(${N}`,
  `\\+ ${N}`,
  `${N} (?:(?:tokens )?(?:in|for) the (?:completion|output)|output tokens)`,
);
/** Limits on bytes or characters say nothing about tokens. */
const NOT_TOKENS = /bytes?\b|\b[kmg]i?b\b|characters|message size|string too long/;
const SMALLEST_WINDOW = 256;

/** The window that an overflow states, less the request's output allowance where that counts. */
export function statedWindow({ error }: Refusal, outputAllowance = 0): StatedWindow | undefined {
  const words = wordsOf(error);
  const total = tokensIn(words, WINDOW);
  if (total === undefined || NOT_TOKENS.test(words)) return undefined;
  const output = COUNTS_OUTPUT.test(words) ? tokensIn(words, OUTPUT) ?? outputAllowance : 0;
  return total < SMALLEST_WINDOW
    ? undefined
    : { window: total - output, prompt: tokensIn(words, PROMPT) };
}

function tokensIn(words: string, candidates: readonly RegExp[]): number | undefined {
  const digits = candidates.map((pattern) => pattern.exec(words)?.[1]).find(Boolean);
  return digits
    ? parseInt(digits.replaceAll(",", "")) * (digits.endsWith("k") ? 1000 : 1)
    : undefined;
}
