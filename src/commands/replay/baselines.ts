// The paper's other ways to keep a history small.

import { countBelow, type History } from "../../core/compaction/history.ts";
import { type Budget, limitFor } from "../../core/compaction/limit.ts";
import { bill, type CacheContents } from "../../core/models/prompt_cache.ts";
import { cacheRulesIn, type Kept, type Player, WHOLE } from "./player.ts";
import type { Script } from "./script.ts";

/** What a baseline leaves of a history, and what that does to its size. Tokens are estimated. */
interface Reduction extends Kept {
  removed: number;
  /** Tokens at the start that are as they were before it. */
  unchanged: number;
}

/** Gives a new reduction for a request, or undefined to keep the one in force. */
export type Baseline = (
  history: History,
  current: Reduction,
  budget: Budget,
  script: Script,
) => Reduction | undefined;

const KEPT_RESULTS = 5;
const BLANK_TOKENS = 25;

/** The head, and as many recent turns as fit. */
export const slidingWindow: Baseline = (history, current, budget) => {
  const { turnStarts, headTokens } = history;
  const room = limitFor(budget, headTokens) / budget.scale - headTokens;
  let { tailStart } = current;
  for (let turn = countBelow(turnStarts, tailStart + 1); turn < turnStarts.length; turn++) {
    if (history.tokens(tailStart, history.length) <= room) break;
    tailStart = turnStarts[turn] ?? tailStart;
  }
  if (tailStart === current.tailStart) return undefined;
  return { tailStart, pinned: [], removed: history.tokens(0, tailStart), unchanged: headTokens };
};

/** Blanks all but the newest results, whenever enough can be reclaimed. */
export const microcompaction: Baseline = (history, current, budget, { sourceOf }) => {
  const worthwhile = budget.threshold <= 16_000 ? 4000 : 20_000;
  const { entries } = history;
  const from = current.blankedTo ?? 0;
  let blankedTo = entries.length;
  for (let kept = 0; kept < KEPT_RESULTS && blankedTo > from;) {
    kept += sourceOf(entries[--blankedTo]).results.count;
  }
  const blanked = entries.slice(from, blankedTo).map((entry) => {
    const { count, tokens } = sourceOf(entry).results;
    return Math.max(0, tokens - count * BLANK_TOKENS);
  });
  const reclaimed = blanked.reduce((sum, tokens) => sum + tokens, 0);
  if (reclaimed * budget.scale < worthwhile) return undefined;
  const firstChanged = from + blanked.findIndex((tokens) => tokens > 0);
  const unchanged = history.headTokens + history.tokens(0, firstChanged) - current.removed;
  return { ...WHOLE, blankedTo, removed: current.removed + reclaimed, unchanged };
};

/** Plays a baseline, billed by the same model of the cache as cliff is. */
export function baselinePlayer(
  script: Script,
  baseline: Baseline,
  threshold: number,
  strict = false,
): Player {
  const rules = cacheRulesIn(script);
  const untouched = { ...WHOLE, removed: 0, unchanged: 0 };
  /** The requests that the present history goes on from. */
  const earlier: { count: number; reduction: Reduction; tokens: number; cache: CacheContents }[] =
    [];
  return (history, { keep, model, time, scale, outputTokens }) => {
    while ((earlier.at(-1)?.count ?? 0) > keep) earlier.pop();
    const last = earlier.at(-1);
    const current = last?.reduction ?? untouched;
    const change = baseline(history, current, { threshold, strict, scale }, script);
    const reduction = change ?? current;
    const tokens = history.totalTokens - reduction.removed;
    const real = (estimate: number) => Math.round(estimate * scale);
    const prompt = {
      model,
      time,
      tokens: real(tokens),
      shared: real(Math.min(last?.tokens ?? 0, change?.unchanged ?? Infinity)),
      extendsARequest: !change,
      fixed: real(history.fixedTokens),
    };
    const count = history.head.length + history.length;
    earlier.push({ count, reduction, tokens, cache: { model, time, misses: 0 } });
    const usage = bill(rules, last?.cache, prompt, outputTokens);
    return { kept: reduction, restored: [], isCut: change !== undefined, usage };
  };
}

/**
 * The least that any rule could cost: each request is the base and what is new since the last one.
 * It is for its bill alone, and says that it keeps everything.
 */
export function floorPlayer(script: Script): Player {
  const rules = cacheRulesIn(script);
  let cache: CacheContents | undefined;
  return (history, { keep, model, time, scale, outputTokens }) => {
    const real = (estimate: number) => Math.round(estimate * scale);
    const added = history.tokens(Math.max(0, keep - history.head.length), history.length);
    const prompt = {
      model,
      time,
      tokens: real(history.headTokens + added),
      shared: real(history.headTokens),
      extendsARequest: true,
      fixed: real(history.fixedTokens),
    };
    const usage = bill(rules, cache, prompt, outputTokens);
    cache = { model, time, misses: 0 };
    return { kept: WHOLE, restored: [], isCut: false, usage };
  };
}
