import type { Cut, Decision, EarlierCut, Trim } from "../compaction/cut.ts";
import { Files } from "../compaction/files/files.ts";
import type { History } from "../compaction/history.ts";
import type { Budget } from "../compaction/limit.ts";
import { Rule } from "../compaction/rule.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import { asked, beforeNow, type Cliff, never, type Timing } from "../compaction/timing.ts";
import type { CacheRules } from "../models/prompt_cache.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import {
  budgetIn,
  cacheRulesIn,
  type Circumstances,
  factsIn,
  type KnownModel,
  lastCachedIn,
  usualTiming,
} from "./budget.ts";
import type { CachedRequest, ConversationState, ModelRequest, Send } from "./conversation.ts";
import { thinkingBytes } from "./edits.ts";
import { droppedMedia } from "./media.ts";
import { type Orders, undoneIn } from "./orders.ts";
import type { Summaries } from "./summary_cache.ts";
import { textsOf } from "./texts.ts";

/** So many cliffs can be taken back one by one. A decision must stay small enough to store. */
const MOST_EARLIER_CUTS = 16;
const MOST_EARLIER_PINS = 500;

/** A request with all that bears on it. Nothing here changes: it only weighs ways to send it. */
export class Situation implements Circumstances {
  readonly history: History;
  readonly facts: ModelFacts;
  readonly budget: Budget;
  /** The client asks it on the side, and its answer will be no part of the conversation. */
  readonly isAside: boolean;
  readonly isHeld: boolean;
  /** Those that this request is to carry out. A side request leaves them to the next. */
  readonly orders: Omit<Orders, "hold">;
  /** Shared, so that choosing a cut and writing its summary follow the files only once. */
  readonly #files: Files;

  /** `now` is in epoch milliseconds. */
  constructor(
    readonly state: ConversationState,
    readonly request: ModelRequest,
    readonly known: KnownModel,
    readonly now: number,
    private readonly summaries: Summaries,
    { hold, ...orders }: Orders = {},
    /** A cliff that another request has just made from the same state. */
    readonly offer?: Decision,
  ) {
    this.history = request.history;
    this.#files = new Files(this.history);
    this.isAside = this.history.endsAside;
    this.isHeld = hold ?? state.isHeld ?? false;
    this.orders = this.isAside ? {} : orders;
    this.facts = factsIn(this);
    this.budget = budgetIn(this, this.orders.cut || this.wasCutAskedOfAFork);
  }

  /** A fork has carried out an order to cut, which was meant for this request just as well. */
  get wasCutAskedOfAFork(): boolean {
    const { offer, orders, isAside } = this;
    return offer?.cliff?.reason === "asked" && !isAside && undoneIn(offer, orders.undone) === 0;
  }

  get lastCached(): CachedRequest | undefined {
    return lastCachedIn(this);
  }

  get cacheRules(): CacheRules {
    return cacheRulesIn(this);
  }

  /** When to cut. The user's orders come first. */
  get timing(): Timing {
    const usual = this.isHeld ? never : usualTiming(this);
    // Under `--strict` a side request that is too large would be refused, unless it were cut.
    if (this.isAside && !this.budget.strict) return beforeNow(usual);
    return this.orders.cut ? asked(usual) : usual;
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
      this.#files,
    );
  }

  /** The request under a decision. */
  under(decision: Decision, cliffs: number): Send {
    const { history, request } = this;
    const { cut, remedies } = decision;
    const rule = this.rule(decision);
    const { trims, thinkingBefore, mediaFrom, original } = remedies;
    const isChanged = Boolean(cut || mediaFrom) || trims.length > 0 || thinkingBefore > 0;
    const rewrites = isChanged && !original;
    const droppedTokens = () =>
      droppedMedia(request, decision).reduce((sum, it) => sum + it.attachment.tokens, 0) +
      thinkingBytes(request, decision) / CHARS_PER_TOKEN;
    return {
      decision,
      summary: this.summaryOf(decision),
      rewrites,
      asItCame: !rewrites || request.settings.shadow,
      estimate: rewrites ? rule.size(cut, history.length) - droppedTokens() : history.totalTokens,
      limit: rule.limit(cut),
      fits: rule.fits(cut, history.length),
      cliffs,
    };
  }

  /** The decision for a cliff at this request. `skipped` are the cuts on the way to it, never sent. */
  cliff(last: Decision, { cut, reason }: Cliff, skipped: readonly Cut[] = []): Decision {
    const rule = this.rule(last);
    const replaced = [...last.cut ? [last.cut] : [], ...skipped].slice(-MOST_EARLIER_CUTS)
      .filter(({ pinned }) => pinned.length <= MOST_EARLIER_PINS)
      .map((cut): EarlierCut => ({
        cut,
        cliff: last.cliff,
        removedTokens: this.history.totalTokens - rule.size(cut, this.history.length),
      }));
    // What a limit on attachments has taken out must not come back with the summary.
    const { mediaFrom } = last.remedies;
    const isTakenOut = mediaFrom && (this.history.attachments.at(-1)?.at ?? 0) <= mediaFrom.at;
    return {
      ...this.changedTo(last, isTakenOut ? { ...cut, keepsAttachments: false } : cut),
      cliff: { reason, time: this.now },
      earlier: [...last.earlier ?? [], ...replaced].slice(-MOST_EARLIER_CUTS),
    };
  }

  /** The decision that takes back the last `cliffs` of `last`. */
  undone(last: Decision, cliffs: number): Decision {
    const { cut, cliff } = last.earlier?.at(-cliffs) ?? {};
    const earlier = last.earlier?.slice(0, -cliffs);
    return { ...this.changedTo(last, cut), cliff, earlier, undone: cliffs };
  }

  /** A decision for another prefix from this request on. The conversation's remedies carry over to it. */
  changedTo({ remedies }: Decision, cut: Cut | undefined): Decision {
    const madeAt = this.history.length;
    const isSent = ({ at }: Trim) => !cut || at >= cut.tailStart || cut.pinned.includes(at);
    return {
      madeAt,
      cut,
      digest: cut && this.summaries.render(this.request, cut, this.#files).digest,
      calibration: this.state.calibration,
      remedies: {
        joined: remedies.joined,
        mediaFrom: remedies.mediaFrom,
        thinkingBefore: remedies.thinkingBefore > 0 ? madeAt : 0,
        trims: remedies.trims.filter(isSent),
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
