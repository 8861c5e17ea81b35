// Candidates among the images and documents that the user attached.

import type { Allocation, Piece, Sources } from "../allocation.ts";
import { countBelow, type History } from "../history.ts";
import { textTokens } from "../text.ts";
import { attachmentTokens } from "../weight.ts";
import { isAnswer, newestFirst } from "./dialogue.ts";

/** Anthropic allows smaller images in a request that has more than 20. Half is left to the tail. */
const MOST_KEPT = 10;
/** How many answers in a row may follow a message that still counts as the newest. */
const MOST_ANSWERS = 3;

/** Those of the user's newest message. An answer to the agent's question is part of that message. */
export function* newestAttachments(sources: Sources): Iterable<Piece> {
  const { history, cut, labelled } = sources;
  if (!cut.keepsAttachments) return;
  const start = startOfNewestMessage(history, cut.end);
  let count = 0;
  for (const { at, excerpt } of newestFirst(history.attachments, sources)) {
    const { attachment } = excerpt;
    if (at < start || count++ === MOST_KEPT) return;
    if (!attachment?.isMedia || cut.pinned.includes(at)) continue;
    const line = labelled(`attached above: ${attachment.label}`, excerpt.text);
    const passage = { at, excerpt, line, isWhole: true };
    yield {
      key: excerpt,
      tokens: attachmentTokens(attachment, sources.settings) + textTokens(line),
      chars: attachment.encodedChars,
      passage,
    };
  }
}

/** A marker with its path for each of the others, for as long as its message is carried. */
export function* attachmentMarkers(sources: Sources, kept: Allocation): Iterable<Piece> {
  const { history, labelled } = sources;
  for (const { at, excerpt } of newestFirst(history.attachments, sources)) {
    if (kept.get(excerpt)) continue;
    const words = history.entries[at]?.excerpts.filter(({ kind }) => kind === "human") ?? [];
    if (words.length > 0 && !words.some((it) => kept.get(it))) continue;
    const line = labelled(excerpt.label, excerpt.text);
    yield {
      key: excerpt,
      tokens: textTokens(line),
      passage: { at, excerpt, line, isWhole: false },
    };
  }
}

/** A client may send one message of the user's as several, so this is where their run starts. */
function startOfNewestMessage(history: History, end: number): number {
  const { instructions, attachments, entries } = history;
  const count = countBelow(instructions, end);
  const latest = instructions.slice(Math.max(0, count - MOST_ANSWERS - 1), count);
  const newest = latest.findLast((message) => !isAnswer(history, message)) ?? latest[0];
  let start = Math.max(newest?.at ?? 0, attachments[countBelow(attachments, end) - 1]?.at ?? 0);
  while (start > 0 && entries[start - 1]?.author !== "model") start--;
  return start;
}
