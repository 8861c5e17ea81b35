// What to send after each kind of refusal.

import type { Send } from "./conversation.ts";
import { afterTooMany, afterTooManyBytes } from "./media_remedy.ts";
import { afterOverflow, type Refused } from "./overflow.ts";
import type { Meaning } from "./refusal.ts";
import { canJoin } from "./rewrite.ts";
import type { Situation } from "./situation.ts";

/** A send that may overcome the refusal, if there is one that has not been tried. */
export function remedyFor(
  meaning: Meaning,
  situation: Situation,
  refused: Refused,
): Send | undefined {
  switch (meaning) {
    case "overflow":
      return backToTheRewrite(situation, refused.send) ?? afterTooManyBytes(situation, refused) ??
        afterOverflow(situation, refused);
    case "attachments":
      return backToTheRewrite(situation, refused.send) ?? afterTooMany(situation, refused);
    case "thinking-binding":
      return withLessThinking(situation, refused.send);
    case "role-order":
      return withJoinedSummary(situation, refused.send);
  }
}

/**
 * The request as it came, in case the rewrite is what the provider objects to. The cut is kept,
 * unused, since it says when the next cliff is due and so when a rewrite is worth another try.
 */
export function theOriginal(situation: Situation, first: Send): Send {
  return situation.under(situation.remedied(first.decision, { original: true }), 0);
}

/** Originals have been going out, and have outgrown the window. */
function backToTheRewrite(situation: Situation, { decision }: Send): Send | undefined {
  if (!decision.remedies.original) return undefined;
  return situation.under(situation.remedied(decision, { original: false }), 1);
}

/** First the turns kept at the cliff lose their thinking. If that is not enough, so do later ones. */
function withLessThinking(situation: Situation, sent: Send): Send | undefined {
  const { madeAt, remedies } = sent.decision;
  return [Math.max(madeAt, remedies.thinkingBefore), situation.history.length]
    .map((thinkingBefore) => withRemedy(situation, sent, { thinkingBefore }))
    .find(({ estimate }) => estimate < sent.estimate);
}

function withJoinedSummary(situation: Situation, sent: Send): Send | undefined {
  const { cut, remedies } = sent.decision;
  const isJoined = remedies.joined || situation.request.dialect.joinsSummary;
  const wouldChange = cut && !sent.asItCame && !isJoined && canJoin(situation.history, cut);
  return wouldChange ? withRemedy(situation, sent, { joined: true }) : undefined;
}

function withRemedy(
  situation: Situation,
  sent: Send,
  change: Partial<Send["decision"]["remedies"]>,
): Send {
  const next = situation.under(situation.remedied(sent.decision, change), sent.cliffs);
  return { ...next, lessons: sent.lessons };
}
