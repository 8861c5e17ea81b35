import { auto, DEEP_CUT_ROOM } from "../compaction/auto_timing.ts";
import type { Decision } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import { type Budget, thresholdFor } from "../compaction/limit.ts";
import { Rule } from "../compaction/rule.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import { asked, bySize, type Cliff, never, type Timing } from "../compaction/timing.ts";
import { type CacheHabits, lifetimeOf } from "../models/cache_lifetime.ts";
import type { ModelDescription } from "../models/catalogue.ts";
import { type CacheRules, cacheRulesOf, isWarm } from "../models/prompt_cache.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import type {
  CachedRequest,
  ConversationState,
  ModelRequest,
  Orders,
  Send,
} from "./conversation.ts";
import { thinkingBytes } from "./edits.ts";
import type { Summaries } from "./summaries.ts";
import { textsOf } from "./texts.ts";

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

/** A request with all that bears on it. Nothing here changes: it only weighs ways to send it. */
export class Situation {
  readonly history: History;
  readonly facts: ModelFacts;
  readonly budget: Budget;
  readonly isTimedByCost: boolean;

  /** `now` is in epoch milliseconds. */
  constructor(
    readonly state: ConversationState,
    readonly request: ModelRequest,
    readonly known: KnownModel,
    readonly now: number,
    private readonly summaries: Summaries,
    readonly orders: Orders = {},
  ) {
    const { facts, habits, listedWindow, workingWindow } = known;
    const { threshold, timing, calibrate, strict } = request.settings;
    // With no report of a read there is no telling what a cliff would save or cost.
    this.isTimedByCost = timing === "auto" && habits.reportsReads;
    const window = facts.window && facts.window.expiresAt > now ? facts.window : undefined;
    const ownScale = state.calibration?.model === request.model
      ? state.calibration.scale
      : undefined;
    const scale = calibrate ? ownScale ?? facts.scale ?? 1 : 1;
    const safeWindow = window &&
      Math.min(window.safeEstimate * scale, window.tokens * WINDOW_MARGIN);
    this.history = request.history;
    this.facts = { ...facts, window };
    this.budget = {
      threshold: thresholdFor(threshold, window?.stated ? window.tokens : workingWindow),
      window: safeWindow && Math.floor(safeWindow),
      listedWindow,
      cutRoom: this.isTimedByCost || orders.cut ? DEEP_CUT_ROOM : undefined,
      strict,
      scale,
    };
  }

  /** The conversation's last request to this model, or else to any. */
  get lastCached(): CachedRequest | undefined {
    const { cached } = this.state;
    return cached.find(({ model }) => model === this.request.model) ?? cached[0];
  }

  /** The rules of the provider's cache, with the lifetime that the upstream has shown. */
  get cacheRules(): CacheRules {
    const { model, dialect } = this.request;
    const usual = cacheRulesOf(model, dialect.provider, this.lastCached?.isLongLived ?? false);
    return {
      ...usual,
      lifetimeMs: lifetimeOf(this.known.habits, usual.isLongLived, usual.lifetimeMs),
    };
  }

  get isHeld(): boolean {
    return this.orders.hold ?? this.state.isHeld ?? false;
  }

  /** When to cut. The user's orders come first. */
  get timing(): Timing {
    const usual = this.isHeld ? never : this.#usualTiming();
    return this.orders.cut ? asked(usual) : usual;
  }

  /** A conversation that was never seen counts as warm, and a retry has paid for nothing new. */
  #usualTiming(): Timing {
    const { state, request: { model }, known: { ratios }, lastCached, now } = this;
    if (!this.isTimedByCost || !lastCached) return bySize;
    const writePrice = lastCached.isLongLived ? ratios.cacheWriteLong : ratios.cacheWrite;
    const { cliffs = 1, rereads = 0 } = state.toll ?? {};
    const patience = Math.min(MOST_PATIENCE, Math.max(1, rereads / cliffs / USUAL_REREADS));
    return auto({
      isCold: !isWarm(this.cacheRules, lastCached, { model, time: now }),
      readPrice: lastCached.misses > 1 ? writePrice : ratios.cacheRead,
      writePrice,
      patience: state.depth === this.history.length ? Infinity : patience,
    });
  }

  /** The rule for this request, with the trims of `decision` in force. */
  rule(decision: Decision, budget: Budget = this.budget): Rule {
    const { history, request } = this;
    return new Rule(
      history,
      textsOf(request),
      request.settings.rule,
      budget,
      decision.remedies.trims,
    );
  }

  /** The request under a decision. */
  under(decision: Decision, cliffs: number): Send {
    const { history, request } = this;
    const { cut, remedies } = decision;
    const rule = this.rule(decision);
    const rewrites = (cut !== undefined || remedies.trims.length > 0) && !remedies.original;
    return {
      decision,
      summary: this.summaryOf(decision),
      rewrites,
      asItCame: !rewrites || request.settings.shadow,
      estimate: rewrites
        ? rule.size(cut, history.length) - thinkingBytes(request, decision) / CHARS_PER_TOKEN
        : history.totalTokens,
      limit: rule.limit(cut),
      fits: rule.fits(cut, history.length),
      cliffs,
    };
  }

  /** The decision for a cliff at this request. The conversation's remedies carry over to it. */
  cliff({ remedies }: Decision, { cut, reason }: Cliff): Decision {
    const madeAt = this.history.length;
    return {
      madeAt,
      cut,
      cliff: { reason, time: this.now },
      digest: this.summaries.render(this.request, cut).digest,
      calibration: this.state.calibration,
      remedies: {
        joined: remedies.joined,
        thinkingBefore: remedies.thinkingBefore > 0 ? madeAt : 0,
        trims: remedies.trims.filter(({ at }) => at >= cut.tailStart || cut.pinned.includes(at)),
      },
    };
  }

  /** The decision with some of its remedies changed at this request. */
  remedied(decision: Decision, change: Partial<Decision["remedies"]>): Decision {
    const remedies = { ...decision.remedies, ...change };
    return { ...decision, madeAt: this.history.length, remedies };
  }

  summaryOf(decision: Decision): Send["summary"] {
    return this.summaries.of(this.request, decision);
  }
}
