// The paper's summary. What this writes must not change by a byte: its users repeat an experiment.

import type { Piece, Sources, SpanLine } from "../allocation.ts";
import { countBelow } from "../history.ts";
import { CHARS_PER_TOKEN, clip, clipMiddle, length } from "../text.ts";
import { charsWorth, scriptTokens } from "../weight.ts";
import { newestFirst } from "./dialogue.ts";
import { SHRUNK_PROSE_CHARS } from "./span.ts";

export const LOOKALIKES = /[\r\n][^\S\r\n]*\[(?:user|assistant|plan)\]/;

/** The user's messages in the span, whole or not at all. Only the newest of all is cut to fit. */
export function* userMessages(sources: Sources): Iterable<Piece> {
  const { history: { instructions }, cut, settings } = sources;
  const newest = instructions[countBelow(instructions, cut.end) - 1];
  for (const message of newestFirst(instructions, sources)) {
    const { excerpt } = message;
    const isOwed = message === newest;
    const text = isOwed
      ? clipMiddle(excerpt.text, charsWorth(cut.humanChars, excerpt.text, settings))
      : excerpt.text;
    const passage = { ...message, line: `[user] ${text}`, isWhole: text === excerpt.text };
    const tokens = length(text) / CHARS_PER_TOKEN + scriptTokens(text, settings);
    yield { key: excerpt, tokens, isOwed, passage };
  }
}

export function spanLines({ cut, labelled }: Sources): SpanLine {
  return ({ excerpt: { kind, label, text, fate, attachment } }) => {
    const isCapped = kind === "prose" && (cut.rung > 0 || fate?.is === "unknown");
    const shown = isCapped ? clip(text, SHRUNK_PROSE_CHARS) : text;
    return { text: labelled(label, shown), isWhole: shown === text && !attachment };
  };
}

/**
 * How many of the user's texts before the span its marker counts twice: those that share a message
 * with the tenth newest and precede it. The count is a little too high, and stays so.
 */
export function countedTwice({ history: { instructions }, cut }: Sources): number {
  const tenth = countBelow(instructions, cut.spanStart) - 10;
  return tenth > 0 ? tenth - countBelow(instructions, instructions[tenth]?.at ?? 0) : 0;
}
