// How an excerpt is written down, so that no text in it can pass for another excerpt.

import type { Excerpt } from "./excerpt.ts";
import { clip, length, textTokens } from "./text.ts";

const BREAK = String.raw`\n\v\f\r\x85\u2028\u2029`;
const INVISIBLE = String.raw`[\t\p{Zs}\p{Cf}]*`;
const LABEL = "user|human|system|developer|assistant|thinking|call|tool|client|plan|report|" +
  String
    .raw`unverified|task list|still running|files changed|omitted|these are excerpts|the files being|` +
  String.raw`[\p{L}\d][^\][]{0,80} omitted`;
/** A line that would read as the start of another excerpt. */
const FORGED_LABEL = new RegExp(String.raw`[${BREAK}]${INVISIBLE}\[ ?(?:${LABEL})\b`, "iu");
const BREAKS = new RegExp(`[${BREAK}]+`, "g");
const FORGED_PAPER_LABEL = /[\r\n][^\S\r\n]*\[(?:user|assistant|plan)\]/;
const LABEL_CHARS = 400;

/** `[label] text`. If a line of the text looks like a label, every further line is quoted. */
export function labelled(label: string, text = "", plain = false): string {
  // A label can hold a path or a tool's name.
  const name = clip(label, LABEL_CHARS).replace(BREAKS, " ").replaceAll("]", ")");
  if (text === "") return `[${name}]`;
  const forged = plain ? FORGED_PAPER_LABEL : FORGED_LABEL;
  return `[${name}] ${forged.test(text) ? text.replace(BREAKS, "$&> ") : text}`;
}

/** A carried note as it is sent. */
export interface Written {
  text: string;
  tokens: number;
  /** Code points of the note itself. */
  chars: number;
}

/** The JSON around a message that holds one note. */
const OWN_MESSAGE_TOKENS = 20;
const written = new WeakMap<Excerpt, Written>();

/** A note in full: as it came if it keeps its own role, and else labelled. Every cliff asks again. */
export function writtenOut(note: Excerpt): Written {
  let known = written.get(note);
  if (!known) {
    const text = note.role ? note.text : labelled(note.label, note.text);
    const tokens = textTokens(text) + (note.role ? OWN_MESSAGE_TOKENS : 0);
    written.set(note, known = { text, tokens, chars: length(note.text) });
  }
  return known;
}
