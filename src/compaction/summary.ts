// A summary is one timeline: what is carried from before the span, the span, and then the lists.

import type { Cut } from "./cut.ts";
import type { Excerpt } from "./excerpt.ts";
import { countBelow, type History, type Placed } from "./history.ts";
import { InForce } from "./in_force.ts";
import { labelled, writtenOut } from "./lines.ts";
import { recordOf, type Selection, type WorkRecord } from "./record.ts";
import type { RuleSettings } from "./settings.ts";
import { type CarriedState, carriedState, sizeOf } from "./standing.ts";
import { clip, textTokens } from "./text.ts";

/** How every summary starts. */
export const SUMMARY_OPENING = "[These are excerpts of earlier turns of this conversation.";
const FETCH_AGAIN = "Output that is omitted here can be fetched again.]";
const STILL_HOLDS = "Instructions in them still hold until a later one changes them, " +
  "but work that is done need not be repeated.";

const SHRUNK_PROSE_CHARS = 300;
/** The JSON around a summary's text, and the line that says how many were dropped. */
const MESSAGE_TOKENS = 18;
const DROP_MARKER_TOKENS = 10;

/** What takes the place of the turns that a cut folds. */
export interface Rendered {
  /** The user message. */
  text: string;
  /** Notes that follow it in their own role, by the message that they came from. */
  own: readonly OwnMessage[];
}

export interface OwnMessage {
  at: number;
  role: string;
  text: string;
  /** It is all of a message that is legal anywhere, so that message's own bytes can be sent. */
  isWhole: boolean;
}

interface Line {
  text: string;
  /** "state" counts towards the base; only "span" lines are dropped when room is short. */
  from: "state" | "record" | "span";
}

/** The summary that a cut stands for. */
export function renderSummary(history: History, cut: Cut, settings: RuleSettings): Rendered {
  const inForce = new InForce(history).at(cut.end);
  const state = carriedState(history, inForce, cut, settings);
  return new Draft(history, inForce, state, cut, settings).render(cut.droppedLines);
}

/** A summary's lines, before any are dropped. */
export class Draft {
  #lines: Line[] = [];
  #own: Placed[] = [];
  /** Estimated tokens of the notes in `#own` that are not standing state. */
  #ownTokens = 0;
  /** The line for each excerpt that is held on to; none for one that is sent in its own role. */
  #held = new Map<Excerpt, Line | undefined>();
  #heldAt = new Set<number>();
  #omittedInstructions = 0;

  constructor(
    private readonly history: History,
    inForce: InForce,
    state: CarriedState,
    private readonly cut: Selection,
    readonly settings: RuleSettings,
  ) {
    const record = recordOf(history, inForce, state, cut, settings);
    this.#holdOnTo(state, record);
    this.#omitInstructions(record.instructions.passedOver);
    this.#writeCarried();
    this.#writeSpan();
    const taskList = state.taskList && this.#held.get(state.taskList.excerpt);
    if (taskList) this.#write(taskList);
    for (const text of record.closingLines) this.#write({ text, from: "record" });
  }

  /** Estimated tokens, without the standing state and the `dropped` oldest lines of the span. */
  tokens(dropped = 0): number {
    const text = this.#joined(dropped, ({ from }) => from !== "state");
    return textTokens(text) + MESSAGE_TOKENS + this.#ownTokens;
  }

  /** How many of the span's oldest lines must go to save `excess` estimated tokens. */
  linesToDrop(excess: number): number {
    let dropped = 0;
    let saved = -DROP_MARKER_TOKENS;
    for (const { text, from } of this.#lines) {
      if (saved >= excess) break;
      if (from !== "span") continue;
      saved += textTokens(text);
      dropped++;
    }
    return dropped;
  }

  render(dropped: number): Rendered {
    return { text: this.#joined(dropped, () => true), own: this.#ownMessages() };
  }

  #holdOnTo(state: CarriedState, { instructions, passages, notes }: WorkRecord): void {
    const hold = ({ at, excerpt }: Placed, line?: Line) => {
      this.#held.set(excerpt, line);
      this.#heldAt.add(at);
    };
    const holdNote = (note: Placed, sent: Excerpt, from: Line["from"]) => {
      if (!sent.role && !sent.sealed) return hold(note, { text: writtenOut(sent).text, from });
      const own = { at: note.at, excerpt: sent };
      this.#held.set(note.excerpt, undefined);
      this.#own.push(own);
      if (from !== "state") this.#ownTokens += sizeOf(this.history, own).tokens;
    };
    for (const note of state.kept) holdNote(note, note.excerpt, "state");
    for (const note of notes) holdNote(note, note.sent, "record");
    for (const passage of passages) {
      const { at, excerpt, line } = passage;
      const isShownWhole = excerpt.label === "assistant" && at >= this.cut.spanStart &&
        this.cut.rung === 0;
      if (!isShownWhole) hold(passage, { text: line, from: "record" });
    }
    for (const { text, ...instruction } of instructions.considered) {
      this.#heldAt.add(instruction.at);
      if (text === undefined) continue;
      const line = this.settings.plain ? `[user] ${text}` : labelled("user", text);
      hold(instruction, { text: line, from: "record" });
    }
  }

  /** What is held on to from before the span, with the gaps marked. */
  #writeCarried(): void {
    const { history, cut: { spanStart } } = this;
    const positions = [...this.#heldAt].filter((at) => at < spanStart).sort((a, b) => a - b);
    let stepsShown = 0;
    const markGapBefore = (at: number) => {
      const steps = countBelow(history.replyStarts, at) - stepsShown;
      stepsShown = countBelow(history.replyStarts, at + 1);
      if (steps <= 0 || this.settings.plain) return;
      this.#write({ text: `[${steps} step${steps > 1 ? "s" : ""} omitted]`, from: "record" });
    };
    for (const at of positions) {
      for (const excerpt of history.entries[at]?.excerpts ?? []) {
        const line = this.#held.get(excerpt);
        if (line) {
          markGapBefore(at);
          this.#write(line);
        } else if (excerpt.kind === "human") this.#omitInstructions(1);
      }
    }
    markGapBefore(spanStart);
  }

  #writeSpan(): void {
    const { spanStart, tailStart } = this.cut;
    const pinned = new Set(this.cut.pinned);
    for (let at = spanStart; at < tailStart; at++) {
      for (const excerpt of this.history.entries[at]?.excerpts ?? []) {
        // Pinned turns precede the summary, so what is held of them is repeated to keep its order.
        if (this.#held.has(excerpt)) this.#write(this.#held.get(excerpt));
        else if (excerpt.kind === "human") this.#omitInstructions(1);
        else if (!pinned.has(at)) this.#write({ text: this.#spanLine(excerpt), from: "span" });
      }
    }
  }

  #spanLine({ kind, label, text, fate }: Excerpt): string {
    const { cut, settings: { plain } } = this;
    // State that is not carried has been replaced, or has a marker; a part of it would mislead.
    if (fate?.is === "state" && !plain) return labelled(`${label}, omitted`);
    const isCapped = kind === "prose" && (cut.rung > 0 || fate?.is === "unknown");
    return labelled(label, isCapped ? clip(text, SHRUNK_PROSE_CHARS) : text, plain);
  }

  #write(line: Line | undefined): void {
    if (!line) return;
    this.#omittedInstructions = 0;
    this.#lines.push(line);
  }

  /** A run of omitted instructions shares one marker. */
  #omitInstructions(count: number): void {
    if (count === 0) return;
    if (this.#omittedInstructions > 0) this.#lines.pop();
    const total = this.#omittedInstructions += count;
    const text = `[${total} user message${total > 1 ? "s" : ""} omitted]`;
    this.#lines.push({ text, from: "record" });
  }

  #joined(dropped: number, isWanted: (line: Line) => boolean): string {
    const { plain } = this.settings;
    const texts = [[SUMMARY_OPENING, ...plain ? [] : [STILL_HOLDS], FETCH_AGAIN].join(" ")];
    const marker = (count: number) => `[${count} older excerpts omitted]`;
    if (plain && dropped > 0) texts.push(marker(dropped));
    let gap = 0;
    for (const line of this.#lines) {
      if (line.from === "span" && dropped-- > 0) {
        if (!plain) texts[texts.length - Math.min(gap, 1)] = marker(++gap);
        continue;
      }
      gap = 0;
      if (isWanted(line)) texts.push(line.text);
    }
    return texts.join("\n").toWellFormed();
  }

  #ownMessages(): OwnMessage[] {
    const byMessage = Map.groupBy(this.#own, ({ at }) => at);
    return [...byMessage].sort(([a], [b]) => a - b).map(([at, notes]) => {
      const { excerpts = [], standalone = false } = this.history.entries[at] ?? {};
      const sent = notes.map(({ excerpt }) => excerpt)
        .sort((a, b) => excerpts.indexOf(a) - excerpts.indexOf(b));
      return {
        at,
        role: sent[0]?.role ?? "user",
        text: sent.map(({ text }) => text).join("\n\n").toWellFormed(),
        isWhole: standalone && excerpts.every((excerpt, index) => excerpt === sent[index]),
      };
    });
  }
}
