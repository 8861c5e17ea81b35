// Which of the user's messages a summary holds, and what it shows of the replies around them.

import type { Cut } from "./cut.ts";
import type { Excerpt } from "./excerpt.ts";
import { countBelow, type History, type Placed } from "./history.ts";
import type { RuleSettings } from "./settings.ts";
import { CHARS_PER_TOKEN, clipMiddle, ends, length } from "./text.ts";

type Extent = Pick<Cut, "end" | "spanStart" | "tailStart" | "humanChars">;

/** The user's messages before the tail. */
export interface Instructions {
  /** In order, each with its text if it is kept. */
  considered: (Placed & { text?: string })[];
  /** How many before those were not even looked at. */
  passedOver: number;
  tokens: number;
}

const MOST_MISSES = 10;
/** An instruction's label, and the marker of the gap before it. */
const OVERHEAD_CHARS = 32;

/**
 * Newest first, whole or not at all. Only the newest of all is cut to fit: it is never left out.
 * One long paste does not end the search, but several misses do, and the rest are passed over.
 */
export function keptInstructions(
  { instructions }: History,
  cut: Extent,
  settings: RuleSettings,
): Instructions {
  const newest = instructions[countBelow(instructions, cut.end) - 1];
  const overhead = settings.plain ? 0 : OVERHEAD_CHARS;
  const considered = [];
  let charsLeft = cut.humanChars;
  let carryLeft = settings.carryMaxChars;
  let passedOver = countBelow(instructions, cut.tailStart);
  for (let misses = 0; misses < MOST_MISSES && passedOver > 0; passedOver--) {
    const placed = instructions[passedOver - 1];
    if (!placed) break;
    const isCarried = placed.at < cut.spanStart;
    const mustStay = placed === newest && (!isCarried || settings.carryMaxChars > 0);
    const text = mustStay ? clipMiddle(placed.excerpt.text, charsLeft) : placed.excerpt.text;
    const size = length(text);
    const fits = mustStay || size <= Math.min(charsLeft, isCarried ? carryLeft : Infinity);
    considered.push(fits ? { ...placed, text } : placed);
    if (fits) charsLeft -= size + overhead;
    if (fits && isCarried) carryLeft -= size;
    if (!fits && isCarried) misses++;
  }
  const tokens = (cut.humanChars - charsLeft) / CHARS_PER_TOKEN;
  return { considered: considered.reverse(), passedOver, tokens };
}

/** So much of the start and the end of something that the model said. */
interface Wish {
  said: Placed | undefined;
  opening?: number;
  ending?: number;
}

/** An instruction shorter than this may be an answer, such as "option 2". */
const SHORT_ANSWER_CHARS = 200;
const QUESTION_CHARS = { glimpse: 80, some: 200, most: 1500 };
const REPLY_CHARS = { glimpse: 80, some: 300, most: 700 };
/** How many messages are searched for a reply. */
const NEARBY = 40;
/** A reply's label, and the markers of the gaps in it and before it. */
const REPLY_OVERHEAD_CHARS = 72;

/**
 * For each kept instruction, the end of the message that it answers and the start of the reply that
 * closed it, within `tokens`. The newest gets all it needs; then each gets a glimpse; then more.
 */
export function surroundings(
  history: History,
  { considered }: Instructions,
  cut: Extent,
  tokens: number,
): { shown: (Placed & { text: string })[]; tokens: number } {
  const exchanges = considered.flatMap(({ at, text }, index) => {
    if (text === undefined) return [];
    const since = considered[index - 1]?.at ?? 0;
    const until = considered[index + 1]?.at ?? cut.tailStart;
    const isShort = text.length < SHORT_ANSWER_CHARS;
    const before = saidIn(history, Math.max(since, at - NEARBY), at).at(-1);
    return [{ before, isShort, replies: repliesIn(history, at, until) }];
  }).reverse();
  const wishes = (amount: keyof typeof REPLY_CHARS, of = exchanges): Wish[] =>
    of.flatMap(({ before, isShort, replies }) => [
      { said: before, ending: QUESTION_CHARS[isShort || amount === "glimpse" ? amount : "some"] },
      ...replies.map((said) => ({ said, opening: REPLY_CHARS[amount] })),
    ]);
  const newest = exchanges.slice(0, 1);
  return granted([
    ...wishes("some", newest),
    ...wishes("most", newest),
    ...wishes("glimpse"),
    ...wishes("some"),
    ...wishes("most"),
  ], tokens);
}

/** The reply that ended the model's turn. Where none did, its first and last words after `at`. */
function repliesIn(history: History, at: number, until: number): Placed[] {
  const isText = ({ excerpt }: Placed) => excerpt.question === undefined;
  const latest = saidIn(history, Math.max(at, until - NEARBY), until).filter(isText);
  const closing = latest.findLast((said) => endsTheTurn(history, said.at));
  if (closing) return [closing];
  const earliest = saidIn(history, at, Math.min(until, at + NEARBY)).filter(isText);
  const early = earliest.find((said) => endsTheTurn(history, said.at)) ?? earliest[0];
  return [early, latest.at(-1)].filter((said) => said !== undefined);
}

function endsTheTurn({ entries }: History, at: number): boolean {
  return entries[at]?.calls.length === 0 && entries[at + 1]?.author !== "model";
}

/** What the model said or asked in the messages from `start` up to `end`. */
function saidIn({ entries }: History, start: number, end: number): Placed[] {
  const said = [];
  for (let at = start; at < end; at++) {
    for (const excerpt of entries[at]?.excerpts ?? []) {
      if (excerpt.label === "assistant" || excerpt.question !== undefined) {
        said.push({ at, excerpt });
      }
    }
  }
  return said;
}

/** Grants each wish that still fits. A later one for the same text can only show more of it. */
function granted(wishes: readonly Wish[], tokens: number) {
  const grants = new Map<Excerpt, Placed & { opening: number; ending: number; chars: number }>();
  let charsLeft = tokens * CHARS_PER_TOKEN;
  for (const { said, ...wish } of wishes) {
    if (!said) continue;
    const before = grants.get(said.excerpt) ?? { opening: 0, ending: 0, chars: 0 };
    const opening = Math.max(before.opening, wish.opening ?? 0);
    const ending = Math.max(before.ending, wish.ending ?? 0);
    const whole = said.excerpt.question ?? said.excerpt.text;
    const chars = Math.min(whole.length, opening + ending) + REPLY_OVERHEAD_CHARS;
    if (chars - before.chars > charsLeft) continue;
    charsLeft -= chars - before.chars;
    grants.set(said.excerpt, { ...said, opening, ending, chars });
  }
  const shown = [...grants.values()].map(({ at, excerpt, opening, ending }) => ({
    at,
    excerpt,
    text: ends(excerpt.question ?? excerpt.text, opening, ending),
  }));
  return { shown, tokens: tokens - charsLeft / CHARS_PER_TOKEN };
}
