// What size and money say of a request: how large it may be, and when a cliff would pay.

import { auto, DEEP_CUT_ROOM } from "../compaction/auto_timing.ts";
import { type Budget, thresholdFor } from "../compaction/limit.ts";
import { bySize, type Timing } from "../compaction/timing.ts";
import { type CacheHabits, isInDoubt, isLocal, lifetimeOf } from "../models/cache_lifetime.ts";
import type { ModelDescription } from "../models/catalogue.ts";
import { type CacheRules, cacheRulesOf, isWarm } from "../models/prompt_cache.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import { scaleNow } from "./calibration.ts";
import type { CachedRequest, ConversationState, ModelRequest } from "./conversation.ts";

/** The estimate is never exact, so a cliff comes a little before a stated window. */
export const WINDOW_MARGIN = 0.92;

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
function isTimedByCost({ request: { settings }, known }: Circumstances): boolean {
  if (settings.timing !== "auto" || !known.habits.reportsReads) return false;
  // On the user's own server, repeated tokens cost nothing.
  return settings.isTimingChosen || known.isPriced || !isLocal(known.facts.upstream);
}

function thresholdIn(circumstances: Circumstances): number {
  const { request: { settings }, known: { workingWindow, stayBelow } } = circumstances;
  const { window } = factsIn(circumstances);
  return thresholdFor(settings, {
    window: window?.stated ? window.tokens : workingWindow,
    stayBelow,
  });
}

export function budgetIn(circumstances: Circumstances, isCutAsked: boolean): Budget {
  const { state, request, known: { listedWindow } } = circumstances;
  const { calibrate, strict } = request.settings;
  const { window, scale: modelScale } = factsIn(circumstances);
  const own = state.calibration?.model === request.model ? state.calibration : undefined;
  const calibrated = own ? scaleNow(own, request.history) : modelScale ?? 1;
  const scale = calibrate ? calibrated : 1;
  const safeWindow = window && Math.min(window.safeEstimate * scale, window.tokens * WINDOW_MARGIN);
  return {
    threshold: thresholdIn(circumstances),
    window: safeWindow && Math.floor(safeWindow),
    listedWindow,
    cutRoom: isTimedByCost(circumstances) || isCutAsked ? DEEP_CUT_ROOM : undefined,
    strict,
    scale,
  };
}

/** The conversation's last request to this model, or else to any. */
export function lastCachedIn(
  { state: { cached }, request }: Circumstances,
): CachedRequest | undefined {
  return cached.find(({ model }) => model === request.model) ?? cached[0];
}

/** The rules of the provider's cache, with the lifetime that the upstream has shown. */
export function cacheRulesIn(circumstances: Circumstances): CacheRules {
  const { request: { model, dialect }, known: { habits } } = circumstances;
  const { isLongLived = false, askedMs } = lastCachedIn(circumstances) ?? {};
  const usual = cacheRulesOf(model, dialect.provider, isLongLived, askedMs);
  return { ...usual, lifetimeMs: lifetimeOf(habits, usual) };
}

/** When to cut, orders aside. A stranger counts as warm. */
export function usualTiming(circumstances: Circumstances): Timing {
  const { state, request: { model, history }, known: { ratios, habits }, now } = circumstances;
  const [last] = state.cached;
  // A user who changes the model wants it to see the work so far, whatever its cache holds.
  if (!isTimedByCost(circumstances) || last?.model !== model) return bySize;
  const rules = cacheRulesIn(circumstances);
  const isCold = !isWarm(rules, last, { model, time: now });
  // Only a request that goes uncut can show whether the cache has outlasted the pause.
  if (isCold && isInDoubt(habits, rules)) return bySize;
  const writePrice = last.isLongLived ? ratios.cacheWriteLong : ratios.cacheWrite;
  return auto({
    isCold,
    readPrice: last.misses > 1 ? writePrice : ratios.cacheRead,
    writePrice,
    isRetry: state.depth === history.length,
  });
}
