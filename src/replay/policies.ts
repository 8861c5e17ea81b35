// Ways to keep a history small. "cliff" is the proxy's own rule; the others are the paper's baselines.

import type { Cut } from "../compaction/cut.ts";
import { countBelow, type History } from "../compaction/history.ts";
import { type Budget, limitFor } from "../compaction/limit.ts";
import type { Restoration } from "../compaction/pointers.ts";
import { Rule } from "../compaction/rule.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { renderSummary } from "../compaction/summary.ts";
import type { ScriptEntry } from "./script.ts";

/** What a policy leaves of a history. It holds from one change to the next. */
export interface Shape {
  /** Where the request that it was made for ended. */
  madeAt: number;
  /** Messages before this are gone, except the head and those pinned. */
  tailStart: number;
  pinned: readonly number[];
  /** Estimated tokens taken off the whole history, before any original is restored. */
  removed: number;
  /** Estimated tokens at the start that are as they were under the shape before. */
  unchanged: number;
  summary?: string;
  /** System or developer text that is sent beside the summary. */
  own?: readonly { role: string; text: string }[];
  cut?: Cut;
  /** Results before this position are blank. */
  blankedTo?: number;
}

/** One request, as a policy sees it. */
export interface Situation {
  history: History;
  /** How much of the history the policy has seen before. */
  seen: number;
  shape: Shape;
  budget: Budget;
  settings: RuleSettings;
}

/** Gives a new shape for a request, or undefined to keep the one in force. */
export type Policy = (situation: Situation) => Omit<Shape, "madeAt"> | undefined;

export const WHOLE: Shape = { madeAt: 0, tailStart: 0, pinned: [], removed: 0, unchanged: 0 };

/** The estimated tokens that originals add when they are sent in place of pointers. */
export function restoredTokens(restored: readonly Restoration[]): number {
  return restored.reduce((sum, { tokens }) => sum + tokens, 0);
}

export const fullContext: Policy = () => undefined;

export const cliff: Policy = ({ history, seen, shape, budget, settings }) => {
  const rule = new Rule(history, settings, budget);
  const cut = [...rule.cliffs(shape.cut, seen)].at(-1);
  if (!cut) return undefined;
  const { text, own } = renderSummary(history, cut, settings);
  return {
    cut,
    tailStart: cut.tailStart,
    pinned: cut.pinned,
    removed: rule.size(undefined, history.length) - rule.size(cut, history.length) +
      restoredTokens(rule.restorations(cut, history.length)),
    unchanged: history.headTokens,
    summary: text,
    own,
  };
};

/** The head, and as many recent turns as fit. */
export const slidingWindow: Policy = ({ history, shape, budget }) => {
  const room = limitFor(budget, history.headTokens) / budget.scale - history.headTokens;
  let { tailStart } = shape;
  for (
    let turn = countBelow(history.turnStarts, tailStart + 1);
    turn < history.turnStarts.length;
    turn++
  ) {
    if (history.tokens(tailStart, history.length) <= room) break;
    tailStart = history.turnStarts[turn] ?? tailStart;
  }
  if (tailStart === shape.tailStart) return undefined;
  return {
    tailStart,
    pinned: [],
    removed: history.tokens(0, tailStart),
    unchanged: history.headTokens,
  };
};

const KEPT_RESULTS = 5;
const BLANK_TOKENS = 25;

/** Blanks all but the newest results, whenever enough can be reclaimed. */
export const microcompaction: Policy = ({ history, shape, budget }) => {
  const worthwhile = budget.threshold <= 16_000 ? 4000 : 20_000;
  const entries = history.entries as ScriptEntry[];
  const from = shape.blankedTo ?? 0;
  let blankedTo = entries.length;
  for (let kept = 0; kept < KEPT_RESULTS && blankedTo > from;) {
    kept += entries[--blankedTo]?.results.count ?? 0;
  }
  const blanked = entries.slice(from, blankedTo).map(({ results: { count, tokens } }) =>
    Math.max(0, tokens - count * BLANK_TOKENS)
  );
  const reclaimed = blanked.reduce((sum, tokens) => sum + tokens, 0);
  if (reclaimed * budget.scale < worthwhile) return undefined;
  const firstChanged = from + blanked.findIndex((tokens) => tokens > 0);
  const unchanged = history.headTokens + history.tokens(0, firstChanged) - shape.removed;
  return { tailStart: 0, pinned: [], blankedTo, removed: shape.removed + reclaimed, unchanged };
};
