// How an excerpt is written down, so that no text in it can pass for another excerpt.

import { clip } from "./text.ts";

/** Gives `[label] text`. If a line of the text looks like a label, every further line is quoted. */
export type Labeller = (label: string, text?: string) => string;

const BREAK = String.raw`\n\v\f\r\x85\u2028\u2029`;
const BREAKS = new RegExp(`[${BREAK}]+`, "g");
const INVISIBLE = String.raw`[\t\p{Zs}\p{Cf}]*`;
/** Any marker of something that is left out. */
const OMISSION = String.raw`[\p{L}\d][^\][]{0,80} omitted`;
const LABEL_CHARS = 400;

/** The pattern for a line that would read as one of these labels, or as a marker. */
export function lookalikesOf(labels: readonly string[]): RegExp {
  const any = [...new Set(labels.map((label) => RegExp.escape(label))), OMISSION].join("|");
  return new RegExp(String.raw`[${BREAK}]${INVISIBLE}\[ ?(?:${any})(?![\p{L}\d_.-])`, "iu");
}

/** A bracket that would seem to close a label, as that of `app/[id]/page.tsx` would not. */
const CLOSING = /(?<!\[[\w.-]{1,60}\]?)\]|\](?![\]/.])/g;

/** A labeller that quotes any text in which `lookalike` matches. */
export function labeller(lookalike: RegExp, closing = CLOSING): Labeller {
  return (label, text = "") => {
    // A label can hold a path or a tool's name.
    const name = clip(label, LABEL_CHARS).replace(BREAKS, " ").replace(closing, ")");
    if (text === "") return `[${name}]`;
    return `[${name}] ${lookalike.test(text) ? text.replace(BREAKS, "$&> ") : text}`;
  };
}
