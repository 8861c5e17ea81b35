// Finds where a client's notes begin and end in a text, and which row each one matches.

import type { Conventions, NoteKind } from "./contract.ts";
import type { Meaning, Meanings } from "./vocabulary.ts";

const NO_TAG = "(?!)";
/** Models heed this one under any agent, so it is defused even where it is no wrapper. */
const HEEDED_TAG = "system-reminder";
const OPENING_TAG = /^<([a-z][\w-]*)(?:\s[^<>]{0,200})?>/i;
const OPENING_CHARS = 1000;
/** Each paragraph and wrapper is tried against every row, so one message gets only so many. */
const MOST_PIECES = 4096;

/** Counts what one message may still be divided into. */
export class Allowance {
  #left = MOST_PIECES;

  /** Whether there is one more piece to be had. */
  take(): boolean {
    return this.#left-- > 0;
  }
}

/** A stretch of a text. */
export interface Piece {
  text: string;
  /** What is inside, if it is one of the clients' wrappers. */
  inner?: string;
}

export const listOf = (meanings: Meanings = []): readonly Meaning[] =>
  "is" in meanings ? [meanings] : meanings;

/** Some agents' kinds of note, and the wrappers in which those come. */
export class Notes {
  #kinds: readonly NoteKind[];
  #kindsByPlace: Map<NoteKind["also"], NoteKind[]>;
  #wrapperOpening: RegExp;
  #wrapperTag: RegExp;
  #endsInWrapper: RegExp;

  constructor(owners: readonly Conventions[]) {
    this.#kinds = owners.flatMap(({ notes }) => notes);
    this.#kindsByPlace = Map.groupBy(this.#kinds, ({ also }) => also);
    const wrapper = [...new Set(owners.flatMap(({ wrappers }) => wrappers))].join("|") || NO_TAG;
    this.#wrapperOpening = new RegExp(`<(${wrapper})(?: [^<>\\n]{0,200})?>`, "g");
    this.#wrapperTag = new RegExp(`<(?=/?(?:${wrapper}|${HEEDED_TAG})\\b)`, "gi");
    this.#endsInWrapper = new RegExp(`</(?:${wrapper})>$`);
  }

  /** What a note means, if a row knows it. `place` narrows the rows to those believed there. */
  meaningsOf(
    { text, inner }: Piece,
    place?: NoteKind["also"],
  ): readonly Meaning[] | undefined {
    const kinds = place ? this.#kindsByPlace.get(place) ?? [] : this.#kinds;
    const row = rowFor(inner === undefined ? [text.trimStart()] : [inner, text], kinds);
    if (!row) return undefined;
    const { kind: { means }, match, form } = row;
    return listOf(typeof means === "function" ? means(match, form) : means);
  }

  /** A user's text block, divided into the clients' wrappers and what lies between them. */
  splitAtWrappers(text: string, allowance: Allowance): Piece[] {
    const textEnd = text.trimEnd().length;
    // In the middle of a line the user is writing about the tag.
    const spans = this.#wrapperSpans(
      text,
      allowance,
      (startsALine, end) => startsALine || end === textEnd,
    );
    if (spans.length === 0) return [{ text }];
    const pieces: Piece[] = [];
    let done = 0;
    for (const { start, end, inner } of spans) {
      pieces.push({ text: text.slice(done, start).trim() }, {
        text: text.slice(start, end),
        inner,
      });
      done = end;
    }
    return [...pieces, { text: text.slice(done).trim() }].filter(({ text }) => text !== "");
  }

  /** A result's own output, and the wrappers at its end. Further up, one is part of what was read. */
  splitOffWrappers(
    text: string,
    allowance: Allowance,
  ): { output: string; trailing: Piece[] } {
    if (!this.#endsInWrapper.test(text.trimEnd().slice(-100))) {
      return { output: text, trailing: [] };
    }
    const trailing: Piece[] = [];
    let outputEnd = text.length;
    for (
      const { start, end, inner } of this.#wrapperSpans(
        text,
        allowance,
        (startsALine) => startsALine,
      )
        .reverse()
    ) {
      if (text.slice(end, outputEnd).trim() !== "") break;
      trailing.push({ text: text.slice(start, end), inner });
      outputEnd = start;
    }
    const output = trailing.length > 0 ? text.slice(0, outputEnd).trimEnd() : text;
    return { output, trailing: trailing.reverse() };
  }

  #wrapperSpans(
    text: string,
    allowance: Allowance,
    counts: (startsALine: boolean, end: number) => boolean,
  ) {
    const spans = [];
    // Each tag's next closing is searched for once, however many openings come before it.
    const closings = new Map<string, number>();
    let done = 0;
    for (const { 0: opening, 1: tag = "", index: start } of text.matchAll(this.#wrapperOpening)) {
      let closing = closings.get(tag) ?? 0;
      if (start < done || closing < 0) continue;
      if (closing <= start) closings.set(tag, closing = text.indexOf(`</${tag}>`, start));
      const end = closing + `</${tag}>`.length;
      if (closing < 0 || !counts(start === done || text[start - 1] === "\n", end)) continue;
      if (!allowance.take()) break;
      spans.push({ start, end, inner: text.slice(start + opening.length, closing).trim() });
      done = end;
    }
    return spans;
  }

  /** A system message's text, divided into the notes that a client joined with blank lines. */
  sectionsOf(text: string, allowance: Allowance): Piece[] {
    const sections: Piece[] = [];
    let tagsClose = true;
    for (let rest = text.trim(); rest !== "";) {
      if (!allowance.take()) return [...sections, { text: rest }];
      const { kind } = rowFor([rest], this.#kinds) ?? {};
      const tagged = tagsClose && !kind?.closes ? taggedLength(rest) : undefined;
      // One search to the end in vain is enough.
      if (tagged === 0) tagsClose = false;
      const length = tagged || this.#sectionLength(rest, kind, allowance);
      const section = rest.slice(0, length).trimEnd();
      const pieces = section.startsWith("<") ? this.splitAtWrappers(section, allowance) : [];
      sections.push(pieces.length === 1 && pieces[0] ? pieces[0] : { text: section });
      rest = rest.slice(length).trimStart();
    }
    return sections;
  }

  #sectionLength(text: string, kind: NoteKind | undefined, allowance: Allowance): number {
    if (kind?.closes) {
      const closing = kind.closes.exec(text);
      return closing ? Math.max(1, closing.index + closing[0].length) : text.length;
    }
    const isPassing = kind !== undefined && "is" in kind.means && kind.means.is === "passing";
    for (const { 0: gap, index } of text.matchAll(/\n\n+/g)) {
      if (isPassing || !allowance.take() || rowFor([text.slice(index + gap.length)], this.#kinds)) {
        return index;
      }
    }
    return text.length;
  }

  /** A summary is a user message, in which a wrapper that a tool wrote would look like the client's. */
  defused(text: string): string {
    return text.replace(this.#wrapperTag, "&lt;");
  }
}

/** The first row that matches any of a note's forms. */
function rowFor(forms: readonly string[], kinds: readonly NoteKind[]) {
  const openings = forms.map((form) => ({ form, opening: form.slice(0, OPENING_CHARS) }));
  for (const kind of kinds) {
    for (const { form, opening } of openings) {
      const match = kind.opens.exec(opening);
      if (match) return { kind, match, form };
    }
  }
}

/** The length of the element that the text opens with: 0 if it never closes, undefined if none. */
function taggedLength(text: string): number | undefined {
  const tag = OPENING_TAG.exec(text)?.[1];
  if (tag === undefined) return undefined;
  // A note may mention its own tag, in a pair that nests.
  let depth = 0;
  for (const { 1: slash, index } of text.matchAll(new RegExp(`<(/?)${tag}(?![\\w-])`, "g"))) {
    depth += slash ? -1 : 1;
    if (depth === 0) return text.indexOf(">", index) + 1;
  }
  return 0;
}

/** Whether the text is nothing but one or more `<tag>…</tag>` elements. */
export function isAllTags(text: string): boolean {
  let rest = text.trim();
  do {
    const length = taggedLength(rest);
    if (!length) return false;
    rest = rest.slice(length).trimStart();
  } while (rest !== "");
  return true;
}
