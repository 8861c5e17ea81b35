// What size and money say of a request: how large it may be, and when a cliff would pay.

import { auto, DEEP_CUT_ROOM } from "../compaction/auto_timing.ts";
import { type Budget, thresholdFor } from "../compaction/limit.ts";
import { bySize, type Timing } from "../compaction/timing.ts";
import { type CacheHabits, lifetimeOf } from "../models/cache_lifetime.ts";
import type { ModelDescription } from "../models/catalogue.ts";
import { type CacheRules, cacheRulesOf, isWarm } from "../models/prompt_cache.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import type { CachedRequest, ConversationState, ModelRequest } from "./conversation.ts";

/** The estimate is never exact, so a cliff comes a little before a stated window. */
export const WINDOW_MARGIN = 0.92;
/** With more re-reads than this for each cliff, `auto` waits longer in proportion, up to a point. */
const USUAL_REREADS = 3;
const MOST_PATIENCE = 4;

/** What is known of the model that a request names. */
export interface KnownModel extends ModelDescription {
  facts: ModelFacts;
  /** Its upstream's. */
  habits: CacheHabits;
}

/** A request, its conversation's state, its model, and the time in epoch milliseconds. */
export interface Circumstances {
  state: ConversationState;
  request: ModelRequest;
  known: KnownModel;
  now: number;
}

/** The model's facts, without what has expired. */
export function factsIn({ known: { facts }, now }: Circumstances): ModelFacts {
  const window = facts.window && facts.window.expiresAt > now ? facts.window : undefined;
  return { ...facts, window };
}

/** With no report of a read there is no telling what a cliff would save or cost. */
function isTimedByCost({ request, known }: Circumstances): boolean {
  return request.settings.timing === "auto" && known.habits.reportsReads;
}

export function budgetIn(circumstances: Circumstances, isCutAsked: boolean): Budget {
  const { state, request, known: { listedWindow, workingWindow } } = circumstances;
  const { threshold, calibrate, strict } = request.settings;
  const { window, scale: modelScale } = factsIn(circumstances);
  const ownScale = state.calibration?.model === request.model ? state.calibration.scale : undefined;
  const scale = calibrate ? ownScale ?? modelScale ?? 1 : 1;
  const safeWindow = window && Math.min(window.safeEstimate * scale, window.tokens * WINDOW_MARGIN);
  return {
    threshold: thresholdFor(threshold, window?.stated ? window.tokens : workingWindow),
    window: safeWindow && Math.floor(safeWindow),
    listedWindow,
    cutRoom: isTimedByCost(circumstances) || isCutAsked ? DEEP_CUT_ROOM : undefined,
    strict,
    scale,
  };
}

/** The conversation's last request to this model, or else to any. */
export function lastCachedIn({ state: { cached }, request }: Circumstances): CachedRequest | undefined {
  return cached.find(({ model }) => model === request.model) ?? cached[0];
}

/** The rules of the provider's cache, with the lifetime that the upstream has shown. */
export function cacheRulesIn(circumstances: Circumstances): CacheRules {
  const { request: { model, dialect }, known: { habits } } = circumstances;
  const isLongLived = lastCachedIn(circumstances)?.isLongLived ?? false;
  const usual = cacheRulesOf(model, dialect.provider, isLongLived);
  return { ...usual, lifetimeMs: lifetimeOf(habits, usual.isLongLived, usual.lifetimeMs) };
}

/** When to cut, orders aside. A stranger counts as warm, and a retry has paid for nothing new. */
export function usualTiming(circumstances: Circumstances): Timing {
  const { state, request: { model, history }, known: { ratios }, now } = circumstances;
  const lastCached = lastCachedIn(circumstances);
  if (!isTimedByCost(circumstances) || !lastCached) return bySize;
  const writePrice = lastCached.isLongLived ? ratios.cacheWriteLong : ratios.cacheWrite;
  const { cliffs = 1, rereads = 0 } = state.toll ?? {};
  const patience = Math.min(MOST_PATIENCE, Math.max(1, rereads / cliffs / USUAL_REREADS));
  return auto({
    isCold: !isWarm(cacheRulesIn(circumstances), lastCached, { model, time: now }),
    readPrice: lastCached.misses > 1 ? writePrice : ratios.cacheRead,
    writePrice,
    patience: state.depth === history.length ? Infinity : patience,
  });
}
