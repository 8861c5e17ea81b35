// A conversation's state machine, for one request. It has no transport, no store and no clock:
//
//   begin(state, request, time) → send
//   refused(refusal)            → the next send, or none
//   answered(answer)            → the new state, and the outcome

import { type Decision, type Reason, UNCUT } from "../compaction/cut.ts";
import { scaleFrom } from "../compaction/limit.ts";
import { asked, type Cliff, cliffs } from "../compaction/timing.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import { causeOf } from "../system/errors.ts";
import { accountFor, rereadsIn, tollAfter } from "./accounting.ts";
import type { Answer, Conclusion, ConversationState, Outcome, Send } from "./conversation.ts";
import { classify, type Meaning, type Refusal } from "./refusal.ts";
import { remedyFor, theOriginal } from "./remedies.ts";
import type { Situation } from "./situation.ts";

const MOST_SENDS = 5;
/** A model's stored scale is rewritten only when it is this far off. */
const SCALE_TOLERANCE = 0.02;

/** One request of a conversation, from deciding what to send to learning from the answer. */
export class Exchange {
  /** What is being sent now. */
  send: Send;
  /** How many sends there have been, counting this one. */
  attempt = 1;
  /** The kinds of refusal that were given a remedy. "other" means that the original was sent. */
  #remedied = new Set<Meaning>();
  #originalWasRefused = false;
  #rereads: Outcome["rereads"];

  private constructor(
    readonly situation: Situation,
    /** The rule's own choice, which stands unless a later send is accepted. */
    private readonly first: Send,
    /** cliff's own failure, if it had to stay with the conversation's last cut. */
    readonly fault?: unknown,
  ) {
    this.send = first;
    if (fault === undefined) this.#rereads = rereadsIn(situation);
  }

  /** Decides what to send. It yields between cliffs, so that a driver can do other work meanwhile. */
  static *begin(situation: Situation): Generator<void, Exchange> {
    try {
      return new Exchange(situation, yield* firstSend(situation));
    } catch (fault) {
      return new Exchange(situation, situation.under(situation.state.decision, 0), fault);
    }
  }

  /** The state to keep before the first send, so that no crash can undo a cut that went out. */
  get pendingState(): ConversationState {
    const { state, history } = this.situation;
    return { ...state, depth: history.length, decision: this.first.decision };
  }

  /** The orders that the first send carries out. A cut waits until there is a turn to fold. */
  get obeyed(): { cut: boolean; undo: number } {
    const { orders: { cut = false, undo = 0 } } = this.situation;
    return { cut: cut && this.first.cliffs > 0, undo: this.fault === undefined ? undo : 0 };
  }

  /** Why `--strict` lets nothing be sent, if it does not. */
  get overBudget(): string | undefined {
    const { state, request, history, budget: { strict, scale, threshold } } = this.situation;
    // A report can show afterwards that a request was too large. Its retry is still the same request.
    const [last] = state.cached;
    const wasAccepted = last?.model === request.model && last.depth === history.length;
    if (!strict || request.settings.shadow || wasAccepted || this.situation.isHeld) {
      return undefined;
    }
    const { decision, estimate } = this.first;
    const cutSize = this.situation.rule(decision).size(decision.cut, history.length);
    const tokens = Math.floor(Math.min(estimate, cutSize) * scale);
    if (tokens <= threshold) return undefined;
    return `${tokens} tokens after every step, over the --strict threshold of ${threshold}`;
  }

  /** Whether a refusal of this send could lead to another. */
  get mayRetry(): boolean {
    return !this.situation.request.settings.shadow;
  }

  /** What to send now that `sentBytes` were refused; undefined if the client should have the refusal. */
  refused(refusal: Refusal, sentBytes: number): Send | undefined {
    const { situation, send } = this;
    const sendsLeft = MOST_SENDS - this.attempt;
    if (sendsLeft === 0 || !this.mayRetry || this.#remedied.has("other")) return undefined;
    this.#originalWasRefused ||= send.asItCame;
    const meaning = classify(refusal);
    const remedy = remedyFor(meaning, situation, { send, refusal, sentBytes, sendsLeft });
    const mayBeOurRewrite = meaning !== "overflow" && !this.#originalWasRefused &&
      (refusal.status === 400 || refusal.status === 422);
    const next = remedy ?? (mayBeOurRewrite ? theOriginal(situation, this.first) : undefined);
    if (!next) return undefined;
    this.#remedied.add(remedy ? meaning : "other");
    this.attempt++;
    return this.send = next;
  }

  /**
   * Whether the original was refused only for being what cliff usually spares the provider, such as
   * too long. The refusal before it is then the one that the client can act on.
   */
  hidesTheCause(refusal: Refusal): boolean {
    return this.#remedied.has("other") && classify(refusal) !== "other";
  }

  /** What follows from an answer. It changes nothing, so it can be asked again as more is known. */
  answered(answer: Answer): Conclusion {
    const { situation } = this;
    const { request: { model }, history, state } = situation;
    // A remedy is kept only once it has worked.
    const standing = answer.accepted ? this.send : this.first;
    const sentTokens = standing.asItCame ? history.totalTokens : standing.estimate;
    const reported = answer.promptUsage?.input;
    const scale = reported === undefined ? undefined : scaleFrom(reported, sentTokens);
    const isCliff = standing.cliffs > 0;
    const { cached, habits, ...costs } = accountFor(situation, standing, answer);
    const rereads = answer.accepted ? this.#rereads : undefined;
    return {
      habits,
      state: {
        isHeld: state.isHeld && situation.isHeld,
        toll: tollAfter(state.toll, rereads),
        depth: history.length,
        decision: standing.decision,
        calibration: scale === undefined ? state.calibration : { model, scale },
        cached,
      },
      learned: answer.accepted ? this.#lessons(reported, scale) : {},
      outcome: { ...this.#outcome(standing, isCliff, answer), ...costs, rereads },
    };
  }

  /** Why a send makes a cliff. A trim is one too, with no new cut. */
  reasonFor(send: Send): Reason | undefined {
    if (send.cliffs === 0) return undefined;
    return send !== this.first && this.#remedied.has("overflow")
      ? "overflow"
      : send.decision.cliff?.reason;
  }

  #lessons(reported = 0, scale: number | undefined): Partial<ModelFacts> {
    const { facts } = this.situation;
    const { window } = this.send;
    const isDisproved = facts.window !== undefined && reported > facts.window.tokens;
    const hasDrifted = scale !== undefined &&
      Math.abs(scale / (facts.scale ?? 1) - 1) > SCALE_TOLERANCE;
    return { ...((window || isDisproved) && { window }), ...(hasDrifted && { scale }) };
  }

  #outcome(standing: Send, cliff: boolean, { accepted, usage }: Answer): Outcome {
    const { request, history, state, now, budget: { scale, threshold } } = this.situation;
    const { cut, remedies } = standing.decision;
    const omittedBefore = state.decision.cut?.omittedState ?? 0;
    return {
      time: now,
      model: request.model,
      mode: request.settings.shadow ? "shadow" : "live",
      accepted,
      cliff,
      reason: cliff ? this.reasonFor(standing) : undefined,
      recoveries: accepted && !remedies.original ? [...this.#remedied] : [],
      passthrough: this.fault !== undefined
        ? { reason: "internal_error", detail: causeOf(this.fault) }
        : accepted && remedies.original
        ? { reason: "rewrite_refused" }
        : undefined,
      sizes: {
        asItCame: Math.floor(history.totalTokens * scale),
        sent: Math.floor(standing.estimate * scale),
        limit: standing.limit,
        threshold,
      },
      omittedState: cliff ? Math.max(0, (cut?.omittedState ?? 0) - omittedBefore) : 0,
      usage,
    };
  }
}

/** The conversation's last decision, or a new cliff if one is due. */
function* firstSend(situation: Situation): Generator<void, Send> {
  const { depth } = situation.state;
  const undo = (situation.offer?.undone ?? 0) + (situation.orders.undo ?? 0);
  const own = lastDecision(situation);
  const shared = undo > 0 && own.cut ? situation.undone(own, undo) : sharedDecision(situation);
  const last = shared ?? own;
  const isCutOwed = !shared && situation.wasCutAskedOfAFork;
  const timing = isCutOwed ? asked(situation.timing) : situation.timing;
  // Another release renders the last cut differently, so the history is folded afresh.
  const isOutdated = situation.summaryOf(last)?.digest !== last.digest;
  const [from, seen] = isOutdated ? [undefined, 0] : [last.cut, depth];
  const made: Cliff[] = [];
  for (const cliff of cliffs(timing, situation.rule(last), from, seen)) {
    made.push(cliff);
    yield;
  }
  const newest = made.pop();
  if (newest) {
    const before = isOutdated ? { ...UNCUT, remedies: last.remedies } : last;
    const skipped = made.map(({ cut }) => cut);
    return situation.under(situation.cliff(before, newest, skipped), made.length + 1);
  }
  const uncut = { madeAt: situation.history.length, remedies: last.remedies };
  return situation.under(isOutdated ? uncut : last, 0);
}

/** Where the client has shortened what a summary showed, the cut stands with the summary it now gives. */
function lastDecision(situation: Situation): Decision {
  const { state: { decision }, request: { dialect }, history } = situation;
  const digest = situation.summaryOf(decision)?.digest;
  const hasShrunk = dialect.resultsMayShrink && digest !== decision.digest;
  return hasShrunk ? { ...decision, digest, madeAt: history.length } : decision;
}

/**
 * The cliff that a fork has just made from the same state, if this request gives the same summary.
 * Nothing tells which of the two is the conversation, so they share it, and it is written once.
 */
function sharedDecision(situation: Situation): Decision | undefined {
  const { offer, state, history, isHeld, request } = situation;
  // Without calibration a history gets the same cuts whatever came before it.
  const mayShare = situation.wasCutAskedOfAFork || (!isHeld && request.settings.calibrate);
  if (!offer?.cut || !mayShare) return undefined;
  const { cut, digest, cliff, earlier } = offer;
  if (!history.turnStarts.includes(cut.tailStart)) return undefined;
  // What the fork added is the last thing in it, or else all that followed the request before.
  for (const end of new Set([cut.end, cut.end - 1, state.depth])) {
    if (end > history.length || end < cut.tailStart) continue;
    const shared = situation.changedTo(offer, { ...cut, end });
    const thinkingBefore = Math.min(offer.remedies.thinkingBefore, end);
    const remedies = { ...shared.remedies, thinkingBefore, trims: [] };
    if (shared.digest === digest) return { ...shared, cliff, earlier, remedies };
  }
}
