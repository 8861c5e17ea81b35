// What takes far more tokens than its characters suggest: most scripts but Latin, and documents.

import { Buffer } from "node:buffer";
import type { Attachment } from "./message.ts";
import type { RuleSettings } from "./settings.ts";
import { CHARS_PER_TOKEN, textTokens } from "./text.ts";

type Weighing = Pick<RuleSettings, "weighsDenseText">;

/** Tokens for each UTF-16 unit from a code on, highest code first. Tokenizers differ by a factor of two. */
const SCRIPTS = [
  { from: 0x2c00, tokens: 1 }, // Chinese, Japanese and Korean; half of an emoji
  { from: 0x2000, tokens: 1 / CHARS_PER_TOKEN }, // punctuation, arrows and boxes
  { from: 0x0900, tokens: 3 / 4 }, // Indic scripts, Thai, Ethiopic; Vietnamese vowels
  { from: 0x0370, tokens: 1 / 2 }, // Greek, Cyrillic, Hebrew and Arabic
];
const FIRST_WEIGHED = 0x0370;
const HAS_WEIGHED = /[\u0370-\u1fff\u2c00-\uffff]/;
/** A text is dense if its script adds this share. Ordinary text has a few such characters too. */
const DENSE_SHARE = 1 / 2;

/** The tokens that a text's script adds to those of its `chars` characters: none unless it is dense. */
export function scriptTokens(text: string, settings: Weighing, chars = text.length): number {
  if (!settings.weighsDenseText || !HAS_WEIGHED.test(text)) return 0;
  const least = DENSE_SHARE * chars / CHARS_PER_TOKEN;
  // No character adds more tokens than it has extra bytes, and those are far quicker to count.
  if (Buffer.byteLength(text) - text.length <= least) return 0;
  let added = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= FIRST_WEIGHED) added += tokensOfUnit(code) - 1 / CHARS_PER_TOKEN;
  }
  return added > least ? added : 0;
}

function tokensOfUnit(code: number): number {
  for (const { from, tokens } of SCRIPTS) if (code >= from) return tokens;
  return 1 / CHARS_PER_TOKEN;
}

/** The estimated tokens of text once it is a JSON string, with its script weighed. */
export function weighedTokens(text: string, settings: Weighing): number {
  return textTokens(text) + scriptTokens(text, settings);
}

/** How many characters of this text take as many tokens as `chars` of ordinary text. */
export function charsWorth(chars: number, text: string, settings: Weighing): number {
  const added = scriptTokens(text, settings) * CHARS_PER_TOKEN;
  return added > 0 ? Math.floor(chars * text.length / (text.length + added)) : chars;
}

/** The estimated tokens of an attachment, with a document's pages weighed. */
export function attachmentTokens(attachment: Attachment, settings: Weighing): number {
  return (settings.weighsDenseText ? attachment.documentTokens : undefined) ?? attachment.tokens;
}
