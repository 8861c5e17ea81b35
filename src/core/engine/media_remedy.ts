// The remedy for too many attachments, or too many bytes of them, and keeping to a limit once it is known.

import type { Measure, ModelFacts } from "../store/model_facts.ts";
import type { Send } from "./conversation.ts";
import { bytesOf, isBefore, markWithin, sentMedia, weightOf } from "./media.ts";
import type { Refused } from "./overflow.ts";
import type { Situation } from "./situation.ts";
import { statedBytes, statedCount } from "./stated_limit.ts";

/** With less of a body than this in attachments, its size is a matter of text. */
const LEAST_ATTACHED_SHARE = 1 / 4;
/** A body's size is only estimated, so it stays a little under a stated limit. */
const BYTES_MARGIN = 0.95;

/** The send within every limit that the model is known to have. */
export function withinKnownLimits(situation: Situation, send: Send): Send {
  const { limits = [] } = situation.facts;
  if (send.decision.remedies.original) return send;
  return limits.filter(({ expiresAt }) => expiresAt > situation.now).reduce((send, limit) => {
    const media = sentMedia(situation.request, send);
    const most = limit.most - besideAttachments(situation, send, limit.measure);
    const isOver = weightOf(media, limit.measure) > most;
    return (isOver && withFewer(situation, send, limit.measure, most)) || send;
  }, send);
}

/** A send with fewer attachments than the one that was refused for their number. */
export function afterTooMany(situation: Situation, refused: Refused): Send | undefined {
  const { measure, most: stated = Infinity } = statedCount(refused.refusal);
  const sent = weightOf(sentMedia(situation.request, refused.send), measure);
  // The provider may count otherwise, as it does for a PDF whose pages cliff cannot see.
  const most = Math.min(stated, sent - 1);
  const next = withFewer(situation, refused.send, measure, most);
  const isCountedAlike = stated === Infinity || stated < sent;
  return next && most > 0 && isCountedAlike
    ? teaching(situation, refused, next, measure, most)
    : next;
}

/** The same after an overflow, if that is about bytes and attachments are much of them. */
export function afterTooManyBytes(situation: Situation, refused: Refused): Send | undefined {
  const { send, refusal, sentBytes } = refused;
  const stated = statedBytes(refusal);
  const attached = weightOf(sentMedia(situation.request, send), "bytes");
  if (!stated || attached < sentBytes * LEAST_ATTACHED_SHARE) return undefined;

  const { most = Infinity } = stated;
  const isKnown = most < sentBytes;
  const allowed = isKnown ? most * BYTES_MARGIN - (sentBytes - attached) : attached - 1;
  const next = withFewer(situation, send, "bytes", allowed);
  if (!next) return undefined;
  // Without a figure the limit lies between what has been accepted and what was refused.
  const largest = largestAccepted(situation.facts, situation.now);
  const safe = Math.max(
    largest < sentBytes ? largest : 0,
    bytesOf(situation.request, next),
    sentBytes / 2,
  );
  return teaching(situation, refused, next, "bytes", isKnown ? most * BYTES_MARGIN : safe);
}

/** The size of the largest body that the model has lately accepted. */
export function largestAccepted({ largestBody }: ModelFacts, now: number): number {
  return largestBody && largestBody.expiresAt > now ? largestBody.bytes : 0;
}

function besideAttachments({ request }: Situation, send: Send, measure: Measure): number {
  if (measure !== "bytes") return 0;
  return bytesOf(request, send) - weightOf(sentMedia(request, send), measure);
}

function withFewer(
  situation: Situation,
  send: Send,
  measure: Measure,
  most: number,
): Send | undefined {
  const { request, history, now } = situation;
  const media = sentMedia(request, send);
  const mediaFrom = markWithin(media, measure, most);
  const goes = media.filter((medium) => isBefore(medium, mediaFrom));
  // Bytes can also be saved on text, which is better than losing what the agent has just asked for.
  const losesTheNewest = measure === "bytes" && goes.length === media.length;
  if (goes.length === 0 || losesTheNewest) return undefined;

  const { decision, summary } = send;
  const { cut, remedies } = decision;
  const losesCarried = summary?.attachments.some(({ at }) => at <= mediaFrom.at);
  const bare = cut && losesCarried ? { ...cut, keepsAttachments: false } : cut;
  const changed = { ...decision, ...situation.changedTo(decision, bare) };
  const thinkingBefore = remedies.thinkingBefore > 0 ? history.length : 0;
  return situation.under({
    ...changed,
    cliff: send.cliffs > 0 ? decision.cliff : { reason: "size", time: now },
    remedies: { ...remedies, original: false, thinkingBefore, mediaFrom },
  }, Math.max(1, send.cliffs));
}

/** The send, with the limit to learn if it is accepted. */
function teaching(
  { facts, now }: Situation,
  { send, lastsMs }: Refused,
  next: Send,
  measure: Measure,
  most: number,
): Send {
  const others = (send.lessons?.limits ?? facts.limits ?? []).filter((it) =>
    it.measure !== measure
  );
  const limits = [...others, { measure, most, expiresAt: now + lastsMs }];
  return { ...next, lessons: { ...send.lessons, limits } };
}
