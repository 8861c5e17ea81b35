// Lengths here are code points: half an emoji in a history is a permanent 400.

const NO_SURROGATES = /^[^\ud800-\udbff]*$/;

/** The length in code points. */
export function length(text: string): number {
  // Anchored, this takes half the time of the search.
  if (NO_SURROGATES.test(text)) return text.length;
  let count = 0;
  for (let at = 0; at < text.length; at += unitsAt(text, at)) count++;
  return count;
}

function unitsAt(text: string, at: number): number {
  return (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
}

/** The first `count` code points. */
function first(text: string, count: number): string {
  const units = text.slice(0, count);
  if (NO_SURROGATES.test(units)) return units;
  let end = 0;
  for (let taken = 0; taken < count; taken++) end += unitsAt(text, end);
  return text.slice(0, end);
}

/** The last `count` code points. */
function last(text: string, count: number): string {
  let start = text.length;
  for (let taken = 0; taken < count && start > 0; taken++) start -= unitsAt(text, start - 2);
  return text.slice(start);
}

/** At most `max` code points, and an ellipsis if there were more. A `max` of 0 is no cap. */
export function clip(text: string, max: number): string {
  if (max === 0 || text.length <= max) return text;
  const kept = first(text, max);
  return kept.length === text.length ? text : `${kept}…`;
}

/**
 * At most `max` code points from both ends, with the gap marked: a request often follows a long
 * paste, and a verdict a long log. A `max` of 0 is no cap.
 */
export function clipMiddle(text: string, max: number): string {
  const ending = max < 1000 ? 0 : Math.floor(max / 4);
  return max === 0 ? text : ends(text, max - ending, ending);
}

/** The first `opening` and the last `ending` code points, with the gap between them marked. */
export function ends(text: string, opening: number, ending: number): string {
  const omitted = text.length <= opening + ending ? 0 : length(text) - opening - ending;
  if (omitted <= 0) return text;
  const gap = `[… ${omitted} characters omitted …]\n`;
  return (opening > 0 ? `${first(text, opening)}\n` : "") + gap + last(text, ending);
}

/** Two ways to keep at most `max` code points of a text. A `max` of 0 is no cap. */
export interface Shortener {
  /** Without its end. */
  end(text: string, max: number): string;
  /** Without its middle. */
  middle(text: string, max: number): string;
}

/** Cuts wherever the cap falls. */
export const ANYWHERE: Shortener = { end: clip, middle: clipMiddle };

/** Cuts at the end of a line or a sentence, or else of a word, if one is near. */
export const AT_SENTENCES: Shortener = {
  end(text, max) {
    const kept = max === 0 ? text : first(text, max);
    return kept.length >= text.length ? text : `${upToLastBreak(kept)}…`;
  },
  middle(text, max) {
    if (max === 0 || text.length <= max || length(text) <= max) return text;
    const ending = Math.floor(max / 4);
    const [opening, closing] = [first(text, max - ending), last(text, ending)];
    return ends(text, length(upToLastBreak(opening)), length(fromFirstBreak(closing)));
  },
};

/** Where a text may be cut, best first. */
const BREAKS = [/\n|(?<=[.?!]) |(?<=[。？！])/g, / /g];
/** No more than this share of what could be kept is given up for a better place. */
const NEAR = 1 / 3;

function breaksIn(text: string, start: number, end: number): RegExpExecArray[] {
  const near = (pattern: RegExp) =>
    [...text.matchAll(pattern)].filter(({ index }) => index >= start && index < end);
  return BREAKS.values().map(near).find((found) => found.length > 0) ?? [];
}

function upToLastBreak(text: string): string {
  return text.slice(0, breaksIn(text, text.length * (1 - NEAR), text.length).at(-1)?.index);
}

function fromFirstBreak(text: string): string {
  const [found] = breaksIn(text, 0, text.length * NEAR);
  return found ? text.slice(found.index + found[0].length) : text;
}

/** JSON characters to a token, before calibration. */
export const CHARS_PER_TOKEN = 4;

/** The estimated tokens of text once it is a JSON string. */
export function textTokens(text: string): number {
  return length(JSON.stringify(text)) / CHARS_PER_TOKEN;
}
