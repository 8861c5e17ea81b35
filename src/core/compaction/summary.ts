// A summary is one timeline: what is carried from before the span, and the span. Then come the
// lists, and the working set.

import { Allocation, type Passage, type Section, type Sources, type Texts } from "./allocation.ts";
import type { Cut } from "./cut.ts";
import type { Excerpt } from "./excerpt.ts";
import { Files } from "./files/files.ts";
import { countBelow, type History, type Placed, type PlacedUse } from "./history.ts";
import { InForce } from "./in_force.ts";
import { type Layout, layoutFor, REPLIES, WORKING_HEADING } from "./layout.ts";
import { TASK_LIST } from "./sections/notes.ts";
import { usesHeld } from "./sections/working_set.ts";
import type { RuleSettings } from "./settings.ts";
import { textTokens } from "./text.ts";
import { scriptTokens, weighedTokens } from "./weight.ts";

/** The JSON around a summary's text, and the line that says how many were dropped. */
const MESSAGE_TOKENS = 18;
const DROP_MARKER_TOKENS = 10;
const HEADING_TOKENS = textTokens(WORKING_HEADING);

/** What takes the place of the turns that a cut folds. */
export interface Rendered {
  /** The user message. */
  text: string;
  /** Notes that follow it in their own role, by the message that they came from. */
  own: readonly OwnMessage[];
  /** The excerpts that it holds in full. Attachments among them go before its text. */
  whole: readonly Placed[];
  /** The reads and edits whose lines its views hold. */
  uses: readonly PlacedUse[];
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
  /** "standing" counts towards the base; only "span" lines are dropped when room is short. */
  from: "standing" | "record" | "span";
  /** The excerpt that it has all of. */
  whole?: Placed;
}

/** The summary that a cut stands for. */
export function renderSummary(
  history: History,
  texts: Texts,
  cut: Cut,
  settings: RuleSettings,
  knownFiles = new Files(history),
): Rendered {
  const layout = layoutFor(settings);
  const [inForce, files] = [new InForce(history).at(cut.end), knownFiles.at(cut.end)];
  const sources = { ...texts, history, inForce, files, cut, settings, labelled: layout.labelled };
  const kept = new Allocation();
  kept.fill(layout.standing, sources, cut.standingRoom);
  return new Draft(layout, sources, kept).render(cut.droppedLines);
}

/** A summary's lines, before any are dropped. */
export class Draft {
  /** Estimated tokens of the working set, and of the replies that are kept. */
  readonly workingTokens: number;
  readonly replyTokens: number;
  #lines: Line[] = [];
  #working: string[] = [];
  #standing: Set<unknown>;
  #omittedInstructions = 0;

  /** `kept` has the standing state already, since the room for all else depends on that. */
  constructor(
    readonly layout: Layout,
    private readonly sources: Sources,
    private readonly kept: Allocation,
  ) {
    const { recordRoom, workingRoom } = sources.cut;
    const closing = (section: Section) => section.closing?.(kept.of(section), sources, kept) ?? [];
    this.#standing = new Set(kept.pieces);
    kept.fill(layout.record, sources, recordRoom);
    this.#omitInstructions(layout.countedTwice?.(sources) ?? 0);
    this.#writeCarried();
    this.#writeSpan();
    this.#writeKept(TASK_LIST);
    for (const text of layout.record.flatMap(closing)) this.#write({ text, from: "record" });

    if (workingRoom > HEADING_TOKENS) {
      kept.fill(layout.working, sources, workingRoom - HEADING_TOKENS);
      const lines = layout.working.flatMap(closing);
      if (lines.length > 0) this.#working = [WORKING_HEADING, ...lines].map(sources.defused);
    }
    this.workingTokens = this.#working.length > 0
      ? textTokens(this.#working.join("\n")) + this.#scriptTokens(this.#working)
      : 0;
    this.replyTokens = kept.of(REPLIES).tokens;
  }

  /** Estimated tokens, without standing state, the working set and the span's `dropped` oldest lines. */
  tokens(dropped = 0): number {
    const lines = this.#shown(dropped).filter(({ from }) => from !== "standing");
    const own = [...this.kept.pieces].filter((it) => it.passage?.own && !this.#standing.has(it));
    const ownTokens = own.reduce((sum, { tokens }) => sum + tokens, 0);
    const texts = lines.map(({ text }) => text);
    return textTokens(joined(texts)) + this.#scriptTokens(texts) + MESSAGE_TOKENS + ownTokens;
  }

  /** How many of the span's oldest lines must go to save `excess` estimated tokens. */
  linesToDrop(excess: number): number {
    let dropped = 0;
    let saved = -DROP_MARKER_TOKENS;
    for (const { text, from } of this.#lines) {
      if (saved >= excess) break;
      if (from !== "span") continue;
      saved += weighedTokens(text, this.sources.settings);
      dropped++;
    }
    return dropped;
  }

  render(dropped: number): Rendered {
    const lines = this.#shown(dropped);
    const own = this.#passages.filter((passage) => passage.own);
    return {
      text: joined([...lines.map(({ text }) => text), ...this.#working]),
      own: this.#ownMessages(own),
      whole: [...lines.flatMap(({ whole }) => whole ?? []), ...own.filter((it) => it.isWhole)],
      uses: usesHeld(this.kept),
    };
  }

  /** Line by line, so that dropping a line saves what it added. */
  #scriptTokens(lines: readonly string[]): number {
    return lines.reduce((sum, line) => sum + scriptTokens(line, this.sources.settings), 0);
  }

  get #passages(): Passage[] {
    return [...this.kept.pieces].flatMap(({ passage }) => passage ?? []);
  }

  /** What is kept from before the span, with the gaps marked. */
  #writeCarried(): void {
    const { history, cut: { spanStart } } = this.sources;
    const carried = this.#passages.filter(({ at, line }) => at < spanStart && line !== undefined);
    const positions = [...new Set(carried.map(({ at }) => at))].sort((a, b) => a - b);
    let next = 0;
    const markGapBefore = (at: number) => {
      const between = (index: History["instructions"] | number[]) =>
        countBelow(index, at) - countBelow(index, next);
      this.#omitInstructions(between(history.instructions));
      const steps = between(history.replyStarts);
      if (steps <= 0 || !this.layout.marksGaps) return;
      this.#write({ text: `[${steps} step${steps > 1 ? "s" : ""} omitted]`, from: "record" });
    };
    for (const at of positions) {
      markGapBefore(at);
      for (const excerpt of history.entries[at]?.excerpts ?? []) this.#writeKept(excerpt);
      next = at + 1;
    }
    markGapBefore(spanStart);
  }

  #writeSpan(): void {
    const { history, cut } = this.sources;
    const pinned = new Set(cut.pinned);
    const lineFor = this.layout.spanLines(this.sources);
    for (let at = cut.spanStart; at < cut.tailStart; at++) {
      for (const excerpt of history.entries[at]?.excerpts ?? []) {
        // Pinned turns precede the summary, so what is kept of them is repeated to keep its order.
        if (this.#writeKept(excerpt) || pinned.has(at)) continue;
        const placed = { at, excerpt };
        const line = lineFor(placed);
        if (!line) continue;
        this.#write({ text: line.text, from: "span", whole: line.isWhole ? placed : undefined });
      }
    }
  }

  /** Writes what the sections made of an excerpt, and says whether it was theirs to decide. */
  #writeKept(key: Excerpt | typeof TASK_LIST): boolean {
    const piece = this.kept.get(key);
    const passage = piece?.passage;
    if (passage?.line !== undefined) {
      const from = this.#standing.has(piece) ? "standing" : "record";
      this.#write({ text: passage.line, from, whole: passage.isWhole ? passage : undefined });
    }
    const isUsers = key !== TASK_LIST && key.kind === "human";
    if (isUsers && !piece) this.#omitInstructions(1);
    return isUsers || piece !== undefined;
  }

  #write(line: Line): void {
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

  /** The lines without the span's `dropped` oldest, and with markers for those. */
  #shown(dropped: number): Line[] {
    const { opening, marksGaps } = this.layout;
    const marker = (count: number): Line => ({
      text: `[${count} older excerpts omitted]`,
      from: "record",
    });
    const lines: Line[] = [{ text: opening, from: "record" }];
    if (!marksGaps && dropped > 0) lines.push(marker(dropped));
    let gap = 0;
    for (const line of this.#lines) {
      if (line.from !== "span" || dropped-- <= 0) {
        gap = 0;
        lines.push(line);
      } else if (marksGaps) {
        if (gap > 0) lines.pop();
        lines.push(marker(++gap));
      }
    }
    return lines;
  }

  #ownMessages(passages: readonly Passage[]): OwnMessage[] {
    const byMessage = Map.groupBy(passages, ({ at }) => at);
    return [...byMessage].sort(([a], [b]) => a - b).map(([at, notes]) => {
      const entry = this.sources.history.entries[at];
      const { excerpts = [], standalone = false, isUpdate = false } = entry ?? {};
      const sent = notes.sort((a, b) => excerpts.indexOf(a.excerpt) - excerpts.indexOf(b.excerpt))
        .flatMap(({ own }) => own ?? []);
      return {
        at,
        role: sent[0]?.role ?? "user",
        text: sent.map(({ text }) => text).join("\n\n").toWellFormed(),
        // An update's settings would override the newest, which are pinned before it.
        isWhole: standalone && !isUpdate &&
          excerpts.every((excerpt, index) => excerpt === sent[index]),
      };
    });
  }
}

function joined(texts: readonly string[]): string {
  return texts.join("\n").toWellFormed();
}
