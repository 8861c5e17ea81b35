import type { Cut, Decision } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import { type Budget, defaultThreshold } from "../compaction/limit.ts";
import { Rule } from "../compaction/rule.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import type { CachedRequest, ConversationState, ModelRequest, Send } from "./conversation.ts";
import { thinkingBytes } from "./edits.ts";
import type { Summaries } from "./summaries.ts";

/** The estimate is never exact, so a cliff comes a little before a stated window. */
export const WINDOW_MARGIN = 0.92;

/** What is known of the model that a request names. */
export interface KnownModel {
  facts: ModelFacts;
  /** Its window in the price list. */
  listedWindow: number | undefined;
}

/** A request with all that bears on it. Nothing here changes: it only weighs ways to send it. */
export class Situation {
  readonly history: History;
  readonly facts: ModelFacts;
  readonly budget: Budget;

  /** `now` is in epoch milliseconds. */
  constructor(
    readonly state: ConversationState,
    readonly request: ModelRequest,
    { facts, listedWindow }: KnownModel,
    readonly now: number,
    private readonly summaries: Summaries,
  ) {
    const { threshold, calibrate, strict } = request.settings;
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
      threshold: threshold ?? defaultThreshold(window?.stated ? window.tokens : listedWindow),
      window: safeWindow && Math.floor(safeWindow),
      listedWindow,
      strict,
      scale,
    };
  }

  /** The conversation's last request to this model, or else to any. */
  get lastCached(): CachedRequest | undefined {
    const { cached } = this.state;
    return cached.find(({ model }) => model === this.request.model) ?? cached[0];
  }

  /** The rule for this request, with the trims of `decision` in force. */
  rule(decision: Decision, budget: Budget = this.budget): Rule {
    return new Rule(this.history, this.request.settings.rule, budget, decision.remedies.trims);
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
  cliff({ remedies }: Decision, cut: Cut): Decision {
    const madeAt = this.history.length;
    return {
      madeAt,
      cut,
      digest: this.summaries.render(this.history, cut, this.request.settings.rule).digest,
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
    return this.summaries.of(this.history, decision, this.request.settings.rule);
  }
}
