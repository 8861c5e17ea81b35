import type { Cut, Rung, Trim } from "./cut.ts";
import { countBelow, type History } from "./history.ts";
import { type Budget, limitFor } from "./limit.ts";
import { pinnedBefore } from "./pins.ts";
import type { RuleSettings } from "./settings.ts";
import { joinLines, type Line, summaryLines } from "./summary.ts";
import { CHARS_PER_TOKEN, textTokens } from "./text.ts";

/** Shares of the room: what a cliff aims for, what human text may take, the least a summary gets. */
const TARGET_SHARE = 3 / 4;
const HUMAN_SHARE = 1 / 2;
const FLOOR_SHARE = 1 / 4;
/** Even with no room at all, this much of the newest instruction is kept. */
const LEAST_HUMAN_CHARS = 1000;
/** The JSON around a summary's text, and the line that says how many were dropped. */
const MESSAGE_TOKENS = 18;
const DROP_MARKER_TOKENS = 10;

/** When to cut a history, and where. Sizes are estimated tokens unless they say otherwise. */
export class Rule {
  constructor(
    readonly history: History,
    readonly settings: RuleSettings,
    readonly budget: Budget,
    readonly trims: readonly Trim[] = [],
  ) {}

  /** The size of a request that ends at `end` and goes out under `cut`. */
  size(cut: Cut | undefined, end: number): number {
    const pinned = cut?.pinned ?? [];
    return this.#base(pinned) + (cut?.summaryTokens ?? 0) + this.#tokens(cut?.tailStart ?? 0, end);
  }

  /** The limit under `cut`, in real tokens. */
  limit(cut: Cut | undefined): number {
    return limitFor(this.budget, this.#base(cut?.pinned ?? []));
  }

  /** Whether a request that ends at `end` is within the limit under `cut`. */
  fits(cut: Cut | undefined, end: number): boolean {
    return Math.floor(this.size(cut, end) * this.budget.scale) <= this.limit(cut);
  }

  /**
   * The cliffs that follow `cut` as the conversation grows from `seen` messages to all of them,
   * request by request. So a history seen for the first time gets the cuts of a live one.
   */
  *cliffs(cut: Cut | undefined, seen: number): Generator<Cut> {
    const { replyStarts, length } = this.history;
    if (seen >= length) return;
    for (const end of [...replyStarts.slice(countBelow(replyStarts, seen + 1)), length]) {
      const orphans = this.#orphansAResult(cut, end);
      if (!orphans && this.fits(cut, end)) continue;
      const next = this.choose(cut, end);
      // A cliff costs the cache, so one that saves nothing is not made.
      if (next && (orphans || this.size(next, end) < this.size(cut, end))) yield cut = next;
    }
  }

  /**
   * The cut to follow `previous` for a request that ends at `end`, if there is a turn to fold.
   * Dropping lines stops at `floorShare` of the room.
   */
  choose(previous: Cut | undefined, end: number, floorShare = FLOOR_SHARE): Cut | undefined {
    const tailStarts = this.#tailStarts(previous, end);
    const steps = tailStarts.flatMap((tailStart, index): [number, Rung][] =>
      index === 0 ? [[tailStart, 0], [tailStart, 1]] : [[tailStart, 2]]
    );
    let draft;
    for (const [tailStart, rung] of steps) {
      draft = this.#draft(previous, end, tailStart, rung);
      if (draft.cut.summaryTokens <= draft.allowance) return draft.cut;
    }
    if (!draft) return undefined;
    const allowance = Math.max(draft.allowance, draft.room * floorShare);
    return withoutOldestLines(draft.cut, draft.lines, allowance);
  }

  /** Where the tail may start, longest tail first. */
  #tailStarts(previous: Cut | undefined, end: number): number[] {
    const { turnStarts, entries } = this.history;
    let turns = countBelow(turnStarts, end);
    // A prefilled reply belongs to the live turn, which is never folded.
    if (entries.slice(turnStarts[turns - 1], end).every(({ author }) => author === "model")) {
      turns--;
    }
    const unfolded = countBelow(turnStarts, (previous?.tailStart ?? 0) + 1);
    const oldest = Math.max(unfolded, turns - Math.max(1, this.settings.keepRecent));
    if (oldest < turns) return turnStarts.slice(oldest, turns);
    return previous ? [previous.tailStart] : [];
  }

  #draft(previous: Cut | undefined, end: number, tailStart: number, rung: Rung) {
    const { history, settings, budget } = this;
    const pinned = pinnedBefore(history, tailStart, end);
    const base = this.#base(pinned);
    const room = limitFor(budget, base) / budget.scale - base;
    const reach = countBelow(history.turnStarts, tailStart) - settings.reachBackTurns;
    const spanStart = Math.min(previous?.tailStart ?? 0, history.turnStarts[reach] ?? 0);
    const humanChars = Math.floor(
      Math.max(LEAST_HUMAN_CHARS, room * HUMAN_SHARE * CHARS_PER_TOKEN),
    );
    const selection = { end, spanStart, tailStart, pinned, rung, humanChars };
    const lines = summaryLines(history, selection, settings);
    const cut: Cut = { ...selection, droppedLines: 0, summaryTokens: summaryTokens(lines, 0) };
    return { cut, lines, room, allowance: room * TARGET_SHARE - this.#tokens(tailStart, end) };
  }

  /** Whether a result has arrived for a call that `cut` folded away. */
  #orphansAResult(cut: Cut | undefined, end: number): boolean {
    return cut !== undefined &&
      this.history.lateResults.some(({ call, result }) =>
        result >= cut.end && result < end && call < cut.tailStart && !cut.pinned.includes(call)
      );
  }

  #base(pinned: readonly number[]): number {
    return pinned.reduce((sum, at) => sum + this.#tokens(at, at + 1), this.history.headTokens);
  }

  #tokens(start: number, end: number): number {
    return this.trims.reduce(
      (sum, { at, savedTokens }) => at >= start && at < end ? sum - savedTokens : sum,
      this.history.tokens(start, end),
    );
  }
}

function summaryTokens(lines: readonly Line[], dropped: number): number {
  return textTokens(joinLines(lines, dropped)) + MESSAGE_TOKENS;
}

function withoutOldestLines(cut: Cut, lines: readonly Line[], allowance: number): Cut {
  if (cut.summaryTokens <= allowance) return cut;
  let excess = cut.summaryTokens + DROP_MARKER_TOKENS - allowance;
  let droppedLines = 0;
  for (const { text, droppable } of lines) {
    if (excess <= 0) break;
    if (!droppable) continue;
    excess -= textTokens(text);
    droppedLines++;
  }
  return { ...cut, rung: 3, droppedLines, summaryTokens: summaryTokens(lines, droppedLines) };
}
