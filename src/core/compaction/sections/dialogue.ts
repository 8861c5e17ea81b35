// Candidates among what the user and the agent said to each other.

import type { Allocation, Piece, Sources } from "../allocation.ts";
import type { Excerpt } from "../excerpt.ts";
import { countBelow, type History, type Placed } from "../history.ts";
import { AT_SENTENCES, CHARS_PER_TOKEN, length } from "../text.ts";
import { charsWorth, weighedTokens } from "../weight.ts";

/** The marker of the gap before a line. */
const GAP_TOKENS = 6;
/** What is left of a pasted log, and of a message that a short answer needs, when room is short. */
const SHORTENED_CHARS = 1500;
const PROPOSAL_CHARS = 1000;
const LEAST_SHORTENED_CHARS = 300;
/** A message shorter than this may be an answer, such as "option 2". */
const SHORT_ANSWER_CHARS = 200;
/** One shorter than this, such as "yes, do that", means nothing without its question. */
const BARE_ANSWER_CHARS = 40;
const LEAST_PASTED_LINES = 20;
const PROSE_LINE = /^\s*(?:[-*#]+|\d{1,3}[.)]) |\p{L}[.?!:]\s*$/u;
/** How many messages are searched for what the agent last said. */
const NEARBY = 40;

/** The user's messages, newest first, and pasted logs without their middle. The newest always stays. */
export function* userMessages(sources: Sources): Iterable<Piece> {
  const { history: { instructions }, cut } = sources;
  const newest = instructions[countBelow(instructions, cut.end) - 1];
  for (const message of newestFirst(instructions, sources)) {
    const form = (maxChars: number): Piece => {
      const piece = said(message, sources, maxChars);
      // The user's cap is on what is carried from before the span.
      const chars = message.at < cut.spanStart ? piece.chars : 0;
      return { ...piece, chars, isOwed: message === newest };
    };
    const piece = form(isPasted(message.excerpt) ? SHORTENED_CHARS : 0);
    const fitting = () =>
      piece.passage?.isWhole
        ? form(charsWorth(cut.humanChars, message.excerpt.text, sources.settings))
        : piece;
    yield piece.isOwed ? { ...piece, shortened: fitting } : piece;
  }
}

/** The pasted logs again, whole or with as much as fits. */
export function* pastes(sources: Sources, kept: Allocation): Iterable<Piece> {
  const { cut, settings } = sources;
  const carried = keptMessages(kept).filter(({ at }) => at < cut.spanStart);
  let charsLeft = carried.reduce(
    (left, { excerpt }) => left - (kept.get(excerpt)?.chars ?? 0),
    settings.carryMaxChars,
  );
  const { instructions } = sources.history;
  const newest = instructions[countBelow(instructions, cut.end) - 1]?.excerpt;
  for (const message of keptMessages(kept)) {
    const short = kept.get(message.excerpt);
    if (!short || short.passage?.isWhole) continue;
    const whole = said(message, sources);
    const isFree = message.at >= cut.spanStart || message.excerpt === newest;
    charsLeft -= message.at < cut.spanStart ? (whole.chars ?? 0) - (short.chars ?? 0) : 0;
    if (isFree || charsLeft >= 0) yield shortenable(whole, sources);
  }
}

/** What the agent last said or asked before each message that is kept, where no reply stands for it. */
export function* answered(sources: Sources, kept: Allocation): Iterable<Piece> {
  const { history, cut } = sources;
  const inTail = history.instructions.slice(
    countBelow(history.instructions, cut.tailStart),
    countBelow(history.instructions, cut.end),
  );
  const messages = keptMessages(kept);
  const [newest, older] = [messages.slice(0, 1), messages.slice(1)];
  const isBare = ({ excerpt }: Placed) => excerpt.text.length < BARE_ANSWER_CHARS;
  const neediestFirst = [
    ...inTail.slice(0, 1),
    ...newest,
    ...older.filter(isBare),
    ...older.filter((message) => !isBare(message)),
  ];
  for (const { at, excerpt } of neediestFirst) {
    const before = lastSaidBefore(history, at);
    if (!before || before.at >= cut.tailStart || !mayBeCarried(before, sources)) continue;
    if (kept.get(before.excerpt)) continue;
    const isAnswer = excerpt.text.length < SHORT_ANSWER_CHARS;
    const isReply = history.replies[countBelow(history.replies, before.at)]?.at === before.at;
    if (isAnswer) yield shortenable(said(before, sources, PROPOSAL_CHARS), sources);
    else if (!isReply) yield said(before, sources, LEAST_SHORTENED_CHARS);
  }
}

/** The replies that ended a turn, newest first and whole. Only the newest may lose its middle. */
export function* replies(sources: Sources): Iterable<Piece> {
  let isNewest = true;
  for (const reply of newestFirst(sources.history.replies, sources)) {
    const piece = said(reply, sources);
    yield isNewest ? shortenable(piece, sources) : piece;
    isNewest = false;
  }
}

/** The agent's first words after each message that is kept, where no reply says what came of it. */
export function* firstWords(sources: Sources, kept: Allocation): Iterable<Piece> {
  const { entries, instructions, replies } = sources.history;
  for (const { at } of keptMessages(kept)) {
    const next = instructions[countBelow(instructions, at + 1)]?.at ?? Infinity;
    const end = Math.min(next, sources.cut.spanStart);
    if (countBelow(replies, Math.min(next, sources.cut.end)) > countBelow(replies, at)) continue;
    const [first] = entries.slice(at, Math.min(end, at + NEARBY)).flatMap(({ excerpts }, index) =>
      excerpts.filter(({ label }) => label === "assistant").map((excerpt) => ({
        at: at + index,
        excerpt,
      }))
    );
    if (first && !kept.get(first.excerpt)) yield said(first, sources, LEAST_SHORTENED_CHARS);
  }
}

/** Whether a message of the user's is a short answer to a question, and so says nothing new. */
export function isAnswer(history: History, { at, excerpt }: Placed): boolean {
  if (excerpt.text.length >= SHORT_ANSWER_CHARS) return false;
  const before = lastSaidBefore(history, at)?.excerpt;
  return before?.question !== undefined ||
    (before?.text.slice(-SHORT_ANSWER_CHARS).includes("?") ?? false);
}

/** Whether the settings let a summary show something from this far back. */
function mayBeCarried({ at }: Placed, { cut, settings }: Sources): boolean {
  return at >= cut.spanStart || settings.carryMaxChars > 0;
}

/** The folded part of an index. */
export function* newestFirst(index: readonly Placed[], sources: Sources): Iterable<Placed> {
  for (let next = countBelow(index, sources.cut.tailStart) - 1; next >= 0; next--) {
    const placed = index[next];
    if (!placed || !mayBeCarried(placed, sources)) return;
    yield placed;
  }
}

/** The user's messages that are kept, newest first. */
function keptMessages(kept: Allocation): Placed[] {
  return [...kept.pieces].flatMap(({ passage }) =>
    passage?.excerpt.kind === "human" ? passage : []
  );
}

/** Every cliff asks again. */
const wholeLines = new WeakMap<Excerpt, { line: string; tokens: number; chars: number }>();

/** A line for something that was said, without its middle if it is over `maxChars`. */
function said({ at, excerpt }: Placed, { labelled, settings }: Sources, maxChars = 0): Piece {
  const all = excerpt.question ?? excerpt.text;
  const text = AT_SENTENCES.middle(all, maxChars);
  const write = () => {
    const line = labelled(excerpt.label, text);
    return { line, tokens: weighedTokens(line, settings) + GAP_TOKENS, chars: length(text) };
  };
  const isWhole = text === all;
  const { line, tokens, chars } = isWhole
    ? wholeLines.getOrInsertComputed(excerpt, write)
    : write();
  return { key: excerpt, tokens, chars, passage: { at, excerpt, line, isWhole } };
}

function shortenable(piece: Piece, sources: Sources): Piece {
  const { passage, chars = 0 } = piece;
  const shortened = (tokens: number) => {
    const markers = 4 * GAP_TOKENS * CHARS_PER_TOKEN;
    const most = Math.floor(chars * tokens / piece.tokens) - markers;
    return passage && most >= LEAST_SHORTENED_CHARS ? said(passage, sources, most) : undefined;
  };
  return { ...piece, shortened };
}

/** A long message that is mostly not sentences or lists. */
function isPasted({ text }: Excerpt): boolean {
  if (text.length < 2 * SHORTENED_CHARS) return false;
  if (text.includes("<pasted_content")) return true;
  // A plan with code in it has few sentences too.
  if ((text.match(/^#{1,3} \S/gm) ?? []).length > 1) return false;
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  const prose = lines.filter((line) => PROSE_LINE.test(line.slice(0, 8) + line.slice(-8)));
  return lines.length >= LEAST_PASTED_LINES && prose.length < lines.length / 3;
}

/** The agent's last words or question before a position, unless the user spoke in between. */
function lastSaidBefore({ entries }: History, end: number): Placed | undefined {
  let hasPassedTheModel = false;
  for (let at = end - 1; at >= Math.max(0, end - NEARBY); at--) {
    const { author, excerpts = [] } = entries[at] ?? {};
    const excerpt = excerpts.findLast((it) =>
      it.label === "assistant" || it.question !== undefined
    );
    if (excerpt) return { at, excerpt };
    if (hasPassedTheModel && excerpts.some(({ kind }) => kind === "human")) return undefined;
    hasPassedTheModel ||= author === "model";
  }
}
