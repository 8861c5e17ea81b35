// The remedy for a request that is too long for the model: aim for a size, shrink the request
// towards it, and note what the refusal says about the window.

import type { Trim } from "../compaction/cut.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import type { LearnedWindow } from "../store/model_facts.ts";
import { WINDOW_MARGIN } from "./budget.ts";
import { scaleFrom } from "./calibration.ts";
import type { Send } from "./conversation.ts";
import { restored, trimmed } from "./edits.ts";
import { sentMedia, weightOf } from "./media.ts";
import type { Refusal } from "./refusal.ts";
import type { Situation } from "./situation.ts";
import { statedWindow } from "./stated_limit.ts";

/** A send that the provider refused. */
export interface Refused {
  send: Send;
  refusal: Refusal;
  sentBytes: number;
  sendsLeft: number;
  /** How long what it shows of a limit is to be believed. */
  lastsMs: number;
}

/** What the refusal shows of the model. */
interface Evidence {
  /** The window that it states, in real tokens. */
  stated: number | undefined;
  /** Real tokens for each estimated one. */
  scale: number;
  /** The stated window in estimated tokens, or Infinity. */
  fitting: number;
}

/** Estimated tokens: the size to shrink towards, and one at which no harsher step is taken. */
interface Aim {
  target: number;
  enough: number;
}

/** With only a refused size to go by, later requests stay this far under it. */
const UNSTATED_MARGIN = 0.8;
/** What share of the refused history to aim for when the window is unknown, by sends left. */
const BLIND_SHARES = [0, 0.1, 0.25, 0.4, 0.6];
/** A send is worth making without a trim if it is at most this share of the one refused. */
const WORTHWHILE = 0.9;
/** Trims leave the rest of the room for the turns to come, or the next request would overflow too. */
const TRIMMED_SHARE = 3 / 4;
const LEAST_KEPT_CHARS = 200;
const MOST_ATTACHED_SHARE = 1 / 2;

/** A smaller send than the one that overflowed, with the window to learn if it is accepted. */
export function afterOverflow(situation: Situation, refused: Refused): Send | undefined {
  const { send } = refused;
  const evidence = evidenceIn(situation, refused);
  if (evidence.fitting <= 0) return undefined;
  const next = shrunk(situation, refused, aimAfter(situation, refused, evidence));
  if (next.estimate >= send.estimate) return undefined;

  const safeEstimate = evidence.fitting < send.estimate
    ? evidence.fitting * WINDOW_MARGIN
    : send.estimate * UNSTATED_MARGIN;
  const safeTokens = Math.ceil(Math.max(safeEstimate, next.estimate) * situation.budget.scale);
  const window = windowShown(situation, refused, evidence, safeEstimate);
  return {
    ...next,
    limit: Math.min(send.limit, safeTokens),
    lessons: { ...send.lessons, ...(window && { window }) },
  };
}

function evidenceIn({ request, facts, budget }: Situation, { send, refusal }: Refused): Evidence {
  const { window, prompt } = statedWindow(refusal, request.outputAllowance) ?? {};
  const scale = prompt ? prompt / send.estimate : facts.scale ?? budget.scale;
  return { stated: window, scale, fitting: window === undefined ? Infinity : window / scale };
}

function aimAfter(
  { history, budget }: Situation,
  { send, sendsLeft }: Refused,
  { fitting }: Evidence,
): Aim {
  // A stated window is no guide if the refused request seemed to fit it, or the last cut by it did.
  const isGuided = fitting < send.estimate && sendsLeft > 1 && !send.lessons?.window?.stated;
  if (isGuided) return { target: fitting * WINDOW_MARGIN, enough: fitting * WINDOW_MARGIN };
  const base = Math.min(history.headTokens, send.estimate);
  const room = Math.min(send.estimate, send.limit / budget.scale, fitting) - base;
  const target = base + Math.max(0, room) * (BLIND_SHARES[sendsLeft] ?? 0);
  return { target, enough: sendsLeft === 1 ? target : send.estimate * WORTHWHILE };
}

/** The steps in order of harshness: a new cut, one with no summary to speak of, trims, attachments. */
function shrunk(situation: Situation, { send, sendsLeft }: Refused, { target, enough }: Aim): Send {
  let folded = smallerCut(situation, send, target);
  if (folded.estimate > enough) folded = smallerCut(situation, folded, target, 0);
  const next = folded.estimate > enough ? withTrims(situation, folded, target, false) : folded;
  // A document can weigh far more than its estimate, so the last send has none.
  const willDo = next.estimate <= enough && next.estimate < send.estimate && sendsLeft > 1;
  if (willDo) return next;
  const bare = withTrims(situation, folded, target, true);
  const { entries } = situation.history;
  return bare.decision.remedies.trims.some(({ at }) => entries[at]?.media.length) ? bare : next;
}

function windowShown(
  { request, now }: Situation,
  { send, sentBytes, lastsMs }: Refused,
  { stated, scale }: Evidence,
  safeEstimate: number,
): LearnedWindow | undefined {
  // Attachments weigh what the estimate cannot see, and say nothing of how much text would fit.
  const isText = weightOf(sentMedia(request, send), "bytes") < sentBytes * MOST_ATTACHED_SHARE &&
    scaleFrom(scale, 1) !== undefined;
  if (stated === undefined && !isText) return undefined;
  return {
    tokens: stated ?? Math.floor(send.estimate * scale),
    stated: stated !== undefined,
    safeEstimate: isText ? safeEstimate : Infinity,
    expiresAt: now + lastsMs,
  };
}

/** A new cliff for a limit of `target` estimated tokens, or `sent` if that is no smaller. */
function smallerCut(situation: Situation, sent: Send, target: number, floorShare?: number): Send {
  const { decision } = sent;
  const threshold = Math.min(target, sent.limit / situation.budget.scale);
  const rule = situation.rule(decision, {
    threshold,
    strict: true,
    scale: 1,
    isAfterRefusal: true,
  });
  const cut = rule.choose(decision.cut, situation.history.length, floorShare);
  const next = cut && situation.under(situation.cliff(decision, { cut, reason: "overflow" }), 1);
  return next && next.estimate < sent.estimate ? next : sent;
}

/** Cuts the middle out of the tail's results, halving what is kept until the request fits. */
function withTrims(
  situation: Situation,
  sent: Send,
  target: number,
  dropsAttachments: boolean,
): Send {
  const { headTokens } = situation.history;
  const goal = headTokens + (target - headTokens) * TRIMMED_SHARE;
  let smallest = sent;
  const attempt = (keepChars: number) => {
    const trims = trimsOf(situation, sent, { keepChars, dropsAttachments });
    const candidate = situation.under(situation.remedied(sent.decision, { trims }), 1);
    if (candidate.estimate < smallest.estimate) smallest = candidate;
  };
  if (dropsAttachments) attempt(0);
  let keepChars = Math.max(LEAST_KEPT_CHARS, (goal - headTokens) * CHARS_PER_TOKEN);
  for (; keepChars >= LEAST_KEPT_CHARS && smallest.estimate > goal; keepChars /= 2) {
    attempt(Math.floor(keepChars));
  }
  return smallest;
}

/** A trim for each message of the tail that it would shorten. A `keepChars` of 0 cuts no more text. */
function trimsOf(
  situation: Situation,
  { decision }: Send,
  { keepChars, dropsAttachments }: Pick<Trim, "keepChars" | "dropsAttachments">,
): Trim[] {
  const { history, request } = situation;
  const { cut, remedies } = decision;
  const tailStart = cut?.tailStart ?? 0;
  const pointers = Map.groupBy(
    situation.rule(decision).restorations(cut, history.length),
    ({ at }) => at,
  );
  const earlier = new Map(remedies.trims.map((trim) => [trim.at, trim]));
  const trims = remedies.trims.filter(({ at }) => at < tailStart);
  for (let at = tailStart; at < history.length; at++) {
    const restorations = pointers.get(at) ?? [];
    const whole = restored(request, at, restorations);
    if (whole.length <= keepChars && !dropsAttachments && !earlier.has(at)) continue;
    const trim = {
      at,
      keepChars: keepChars || (earlier.get(at)?.keepChars ?? 0),
      dropsAttachments: dropsAttachments || earlier.get(at)?.dropsAttachments,
    };
    const left = trimmed(request, whole, trim);
    const tokens = restorations.reduce((sum, it) => sum + it.tokens, history.tokens(at, at + 1));
    const tokensLeft = trim.dropsAttachments
      ? left.length / CHARS_PER_TOKEN
      : tokens * left.length / whole.length;
    if (left !== whole && tokensLeft < tokens) {
      trims.push({ ...trim, savedTokens: tokens - tokensLeft });
    }
  }
  return trims;
}
