import { type Refusal, wordsOf } from "./refusal.ts";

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
  const total = numberIn(words, WINDOW);
  if (total === undefined || NOT_TOKENS.test(words)) return undefined;
  const output = COUNTS_OUTPUT.test(words) ? numberIn(words, OUTPUT) ?? outputAllowance : 0;
  return total < SMALLEST_WINDOW
    ? undefined
    : { window: total - output, prompt: numberIn(words, PROMPT) };
}

function numberIn(words: string, candidates: readonly RegExp[]): number | undefined {
  const digits = candidates.map((pattern) => pattern.exec(words)?.[1]).find(Boolean);
  return digits
    ? parseInt(digits.replaceAll(",", "")) * (digits.endsWith("k") ? 1000 : 1)
    : undefined;
}
