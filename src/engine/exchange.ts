import { type Cut, type Decision, UNCUT } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import { type Budget, scaleFrom } from "../compaction/limit.ts";
import { Rule } from "../compaction/rule.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import type { LearnedWindow, ModelBook, ModelFacts } from "../store/model_facts.ts";
import { Pace } from "../system/pace.ts";
import type { Bytes } from "../wire/bytes.ts";
import type { Memory, Trail, Visit } from "./memory.ts";
import type { Reading } from "./reading.ts";
import { rewrite } from "./rewrite.ts";
import type { Summaries } from "./summaries.ts";

/** One way to send a request. */
export interface Outgoing {
  decision: Decision;
  /** Undefined when the request goes as it came. */
  body?: Bytes;
  messages: number;
  /** Estimated tokens, before calibration. */
  estimate: number;
  /** In real tokens. */
  limit: number;
  fits: boolean;
  /** Cliffs made for this request: more than one only for a history not seen before. */
  cliffs: number;
  /** To be learned if this send succeeds. */
  window?: LearnedWindow;
}

/** What an exchange borrows from the engine. */
export interface Context {
  settings: RuleSettings;
  memory: Memory;
  models: ModelBook;
  summaries: Summaries;
  trail: Trail;
  facts: ModelFacts;
  budget: Budget;
}

/** A model's stored scale is rewritten only when it is this far off. */
const SCALE_TOLERANCE = 0.02;

/** One request of a conversation, from deciding what to send to learning from the answer. */
export class Exchange {
  readonly history: History;
  /** cliff's own failure, if it had to stay with the conversation's last cut. */
  fault: unknown;
  #visit: Visit;

  constructor(readonly reading: Reading, readonly context: Context, visit: Visit) {
    this.history = reading.history;
    this.#visit = visit;
  }

  /** What the rule would send: the last cut, or a new cliff if one is due. */
  async decide(): Promise<Outgoing> {
    const last = this.#visit.decision;
    try {
      return await this.#advance(last);
    } catch (error) {
      this.fault = error;
      return this.under(last, 0);
    }
  }

  /** Makes the decision the conversation's own, and learns the window that came with it. */
  async commit({ decision, window }: Outgoing): Promise<void> {
    const { memory, models, trail, facts: { upstream, model } } = this.context;
    this.#visit = await memory.remember(trail, this.#visit, decision);
    if (window) await models.update({ upstream, model, window });
  }

  /** Calibrates by the prompt size that the provider reported for `sent`. */
  observe(sent: Outgoing, promptTokens: number): void {
    const { models, facts: { upstream, model, ...known } } = this.context;
    if (known.window && !sent.window && promptTokens > known.window.tokens) {
      models.update({ upstream, model, window: undefined });
    }
    const scale = scaleFrom(promptTokens, sent.estimate);
    if (scale === undefined) return;
    this.#visit.calibration = { model, scale };
    if (Math.abs(scale / (known.scale ?? 1) - 1) > SCALE_TOLERANCE) {
      models.update({ upstream, model, scale });
    }
  }

  /** The request as it came. */
  original(): Outgoing {
    return this.under(UNCUT, 0);
  }

  /** The request under a decision. */
  under(decision: Decision, cliffs: number): Outgoing {
    const { reading, history, context: { summaries, settings } } = this;
    const { cut, remedies } = decision;
    const rule = this.rule(decision);
    const summary = summaries.of(history, decision);
    const changed = cut || remedies.trims.length > 0
      ? rewrite(reading, history.head.length, decision, summary, settings.userResults)
      : undefined;
    return {
      decision,
      body: changed?.body,
      messages: changed?.messages ?? reading.messages.length,
      estimate: rule.size(cut, history.length) - (changed?.thinkingTokens ?? 0),
      limit: rule.limit(cut),
      fits: rule.fits(cut, history.length),
      cliffs,
    };
  }

  /** The rule for this request, with the trims of `decision` in force. */
  rule(decision: Decision, budget: Budget = this.context.budget): Rule {
    return new Rule(this.history, this.context.settings, budget, decision.remedies.trims);
  }

  /** The decision for a cliff at this request. The conversation's remedies carry over to it. */
  cliff({ remedies }: Decision, cut: Cut): Decision {
    const madeAt = this.history.length;
    const thinkingBefore = remedies.thinkingBefore > 0 ? madeAt : 0;
    const trims = remedies.trims.filter(({ at }) => at >= cut.tailStart || cut.pinned.includes(at));
    const { digest } = this.context.summaries.render(this.history, cut);
    const { calibration } = this.#visit;
    return { madeAt, cut, digest, calibration, remedies: { ...remedies, thinkingBefore, trims } };
  }

  async #advance(last: Decision): Promise<Outgoing> {
    const outdated = this.context.summaries.of(this.history, last)?.digest !== last.digest;
    const due = outdated
      ? this.rule(last).cliffs(undefined, 0)
      : this.rule(last).cliffs(last.cut, this.#visit.depth);
    const pace = new Pace();
    let cut;
    let cliffs = 0;
    for (cut of due) {
      cliffs++;
      if (pace.due) await pace.rest();
    }
    if (cut) return this.under(this.cliff(last, cut), cliffs);
    const uncut = { madeAt: this.history.length, remedies: last.remedies };
    return this.under(outdated ? uncut : last, 0);
  }
}
