// A conversation's state machine, for one request. It has no transport, no store and no clock:
//
//   begin(state, request, time) → send
//   refused(refusal)            → the next send, or none
//   reset(times)                → a smaller send, or none
//   failed(fault)               → a plainer send
//   answered(answer)            → the new state, and the outcome

import { causeOf } from "../../base/system/errors.ts";
import type { Reason } from "../compaction/cut.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import { accountFor, rereadsIn, tollAfter } from "./accounting.ts";
import { calibrationFrom } from "./calibration.ts";
import type { Answer, Conclusion, ConversationState, Outcome, Send } from "./conversation.ts";
import { firstSend } from "./first_send.ts";
import { largestAccepted } from "./media_remedy.ts";
import { classify, type Meaning, type Refusal } from "./refusal.ts";
import { remedyFor, theOriginal } from "./remedies.ts";
import type { Situation } from "./situation.ts";

const MOST_SENDS = 5;
const HOUR_MS = 60 * 60 * 1000;
/** How long a limit is believed that a refusal has shown, and one that only resets have. */
const LASTS_MS = { refusal: 12 * HOUR_MS, reset: HOUR_MS };
/** What a gateway that resets the connection may mean by that. */
const TOO_LARGE: Refusal = { status: 413, error: "" };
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
  #isLastSend = false;
  #rereads: Outcome["rereads"];

  private constructor(
    readonly situation: Situation,
    /** The rule's own choice, which stands unless a later send is accepted. */
    private first: Send,
    /** cliff's own failure, if it had to stay with the conversation's last cut. */
    public fault?: unknown,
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
    return !this.situation.request.settings.shadow && !this.#isLastSend;
  }

  /** What to send now that `sentBytes` were refused; undefined if the client should have the refusal. */
  refused(refusal: Refusal, sentBytes: number): Send | undefined {
    const { situation, send } = this;
    const sendsLeft = MOST_SENDS - this.attempt;
    if (sendsLeft === 0 || !this.mayRetry || this.#remedied.has("other")) return undefined;
    this.#originalWasRefused ||= send.asItCame;
    const meaning = classify(refusal);
    const lastsMs = LASTS_MS.refusal;
    const remedy = remedyFor(meaning, situation, { send, refusal, sentBytes, sendsLeft, lastsMs });
    const mayBeOurRewrite = meaning !== "overflow" && !this.#originalWasRefused &&
      (refusal.status === 400 || refusal.status === 422);
    const next = remedy ?? (mayBeOurRewrite ? theOriginal(situation, this.first) : undefined);
    if (!next) return undefined;
    this.#remedied.add(remedy ? meaning : "other");
    this.attempt++;
    return this.send = next;
  }

  /**
   * What to send after the connection was reset with no answer, for `times` requests in a row. An
   * outage looks the same, so each request gets one more send, and a harder one than the last got.
   */
  reset(sentBytes: number, times: number): Send | undefined {
    const { situation, send } = this;
    const isLargest = sentBytes > largestAccepted(situation.facts, situation.now);
    if (times < 2 || !isLargest || !this.mayRetry) return undefined;
    const sendsLeft = MOST_SENDS - 1 - (times - 2) % (MOST_SENDS - 2);
    const refused = { send, refusal: TOO_LARGE, sentBytes, sendsLeft, lastsMs: LASTS_MS.reset };
    const next = remedyFor("overflow", situation, refused);
    if (!next) return undefined;
    this.#remedied.add("overflow");
    this.attempt++;
    return this.send = next;
  }

  /** What to send now that cliff has failed to write the send: the last cut, or else the original. */
  failed(fault: unknown): Send {
    const { situation, situation: { state: { decision }, history } } = this;
    const hasTriedTheLastCut = this.fault !== undefined || this.send.decision === decision;
    this.fault ??= fault;
    this.#remedied.clear();
    if (!hasTriedTheLastCut && this.attempt === 1) {
      try {
        return this.first = this.send = situation.under(decision, 0);
      } catch { /* The original needs no writing. */ }
    }
    this.#isLastSend = true;
    const asItCame = { rewrites: false, asItCame: true, estimate: history.totalTokens, cliffs: 0 };
    const kept = this.attempt === 1 ? decision : this.first.decision;
    return this.first = this.send = {
      ...this.first,
      ...asItCame,
      decision: kept,
      summary: undefined,
    };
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
    const { request, history, state } = situation;
    // A remedy is kept only once it has worked.
    const standing = answer.accepted ? this.send : this.first;
    const reported = answer.promptUsage?.input;
    const calibration = calibrationFrom(reported, standing, request);
    // Other conversations start from the model's scale, so it is that of ordinary text.
    const scale = calibration?.isDense ? undefined : calibration?.scale;
    const isCliff = standing.cliffs > 0;
    const { cached, habits, ...costs } = accountFor(situation, standing, answer);
    const correction = calibration && request.settings.calibrate
      ? calibration.scale / situation.budget.scale
      : undefined;
    const rereads = answer.accepted ? this.#rereads : undefined;
    return {
      habits,
      state: {
        isHeld: state.isHeld && situation.isHeld,
        toll: tollAfter(state.toll, rereads),
        depth: history.length,
        decision: standing.decision,
        calibration: calibration ?? state.calibration,
        cached,
      },
      learned: answer.accepted ? this.#lessons(answer, scale) : {},
      outcome: { ...this.#outcome(standing, isCliff, answer), ...costs, rereads, correction },
    };
  }

  /** Why a send makes a cliff. A trim is one too, with no new cut. */
  reasonFor(send: Send): Reason | undefined {
    if (send.cliffs === 0) return undefined;
    const wasTooLarge = this.#remedied.has("overflow") || this.#remedied.has("attachments");
    return send !== this.first && wasTooLarge ? "overflow" : send.decision.cliff?.reason;
  }

  #lessons(
    { promptUsage, sentBytes: bytes = 0 }: Answer,
    scale: number | undefined,
  ): Partial<ModelFacts> {
    const { facts, now } = this.situation;
    const reported = promptUsage?.input ?? 0;
    const largestBody = { bytes, expiresAt: now + LASTS_MS.refusal };
    const isDisproved = facts.window !== undefined && reported > facts.window.tokens;
    const hasDrifted = scale !== undefined &&
      Math.abs(scale / (facts.scale ?? 1) - 1) > SCALE_TOLERANCE;
    return {
      ...(isDisproved && { window: undefined }),
      ...this.send.lessons,
      ...(hasDrifted && { scale }),
      ...(bytes > largestAccepted(facts, now) && { largestBody }),
    };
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
