// The one way in which a summary spends room: section by section, each candidate in turn.

import type { Cut } from "./cut.ts";
import type { Excerpt } from "./excerpt.ts";
import type { OutputOf } from "./files/file.ts";
import type { Files } from "./files/files.ts";
import type { History, Placed } from "./history.ts";
import type { InForce } from "./in_force.ts";
import type { Labeller } from "./lines.ts";
import type { RuleSettings } from "./settings.ts";

/** All of a cut that decides what its summary says. */
export type Selection = Omit<
  Cut,
  "droppedLines" | "summaryTokens" | "workingTokens" | "standingTokens" | "omittedState"
>;

/** What the rule needs of a request beside its entries. */
export interface Texts {
  outputOf: OutputOf;
  /** The text of one of the dialect's parts of a message. */
  textAt(at: number, source: number | undefined): string;
  /** Escapes what would look like a client's own wrapper in a user message. */
  defused(text: string): string;
}

/** What candidates are drawn from. */
export interface Sources extends Texts {
  history: History;
  inForce: InForce;
  files: Files;
  cut: Selection;
  settings: RuleSettings;
  labelled: Labeller;
}

/** Something that a summary may hold. Sizes are estimated tokens. */
export interface Piece {
  /** What it shows. A later piece that shows more of the same takes its place, for the difference. */
  key: unknown;
  tokens: number;
  /** What it counts for against the section's `maxChars`. */
  chars?: number;
  /** A smaller form, where it should rather be shortened than left out. */
  shortened?(tokens: number): Piece | undefined;
  /** It is kept even if there is no room. */
  isOwed?: boolean;
  /** Its place in the summary's timeline, if it has one. */
  passage?: Passage;
}

/** How an excerpt is sent: as a line of the summary, or else as a message in its own role. */
export interface Passage extends Placed {
  line?: string;
  own?: Excerpt;
  /** All of the excerpt goes. */
  isWhole: boolean;
}

/** The line for an excerpt of the summarised turns that no section keeps, if it gets one. */
export type SpanLine = (placed: Placed) => { text: string; isWhole: boolean } | undefined;

/** One row of a summary's table. */
export interface Section<P extends Piece = Piece> {
  /** How each of its labels starts. Text that could pass for one of these is quoted. */
  labels: readonly string[];
  /** Most wanted first. They are asked for one at a time, so each may depend on what has been kept. */
  candidates(sources: Sources, kept: Allocation): Iterable<P>;
  /** The most that it takes. */
  cap(cut: Selection): number;
  /** What it gets even when the sections before it have spent the purse. */
  least?(cut: Selection): number;
  /** A cap that the user has set, in characters. */
  maxChars?(settings: RuleSettings): number;
  /** After so many candidates that do not fit, the rest are not looked at. */
  mostMisses?: number;
  /** Its lines after the timeline. */
  closing?(filled: Filled<P>, sources: Sources, kept: Allocation): string[];
}

/** What became of one section's candidates. */
export interface Filled<P extends Piece = Piece> {
  kept: P[];
  leftOut: P[];
  tokens: number;
}

/** What a summary keeps. */
export class Allocation {
  #pieces = new Map<unknown, Piece>();
  #filled = new Map<Section, Filled>();

  /** The piece that is kept for a key. */
  get(key: unknown): Piece | undefined {
    return this.#pieces.get(key);
  }

  get pieces(): Iterable<Piece> {
    return this.#pieces.values();
  }

  /** What became of the candidates of a section that has been filled. */
  of(section: Section): Filled {
    return this.#filled.get(section) ?? { kept: [], leftOut: [], tokens: 0 };
  }

  /** Fills the sections in order from one purse, and gives the tokens that they took. */
  fill(sections: readonly Section[], sources: Sources, purse: number): number {
    const { cut } = sources;
    let spent = 0;
    for (const section of sections) {
      const left = Math.max(purse - spent, section.least?.(cut) ?? 0);
      const filled = this.#fill(section, sources, Math.min(section.cap(cut), left));
      this.#filled.set(section, filled);
      spent += filled.tokens;
    }
    return spent;
  }

  #fill(section: Section, sources: Sources, room: number): Filled {
    const filled: Filled = { kept: [], leftOut: [], tokens: 0 };
    let charsLeft = section.maxChars?.(sources.settings) ?? Infinity;
    for (const candidate of section.candidates(sources, this)) {
      const paid = this.get(candidate.key)?.tokens ?? 0;
      const most = room - filled.tokens + paid;
      const piece = candidate.tokens <= most ? candidate : candidate.shortened?.(most) ?? candidate;
      const fits = piece.tokens <= most && (piece.chars ?? 0) <= charsLeft;
      if (fits || piece.isOwed) {
        this.#pieces.set(piece.key, piece);
        filled.kept.push(piece);
        filled.tokens += piece.tokens - paid;
        charsLeft = Math.max(0, charsLeft - (piece.chars ?? 0));
      } else if (filled.leftOut.push(candidate) === section.mostMisses) break;
    }
    return filled;
  }
}
