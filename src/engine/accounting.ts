// Puts a request to the model of the prompt cache: what it left there, and what the other would have cost.

import type { Usage } from "../dialects/dialect.ts";
import { cacheRulesOf, contentsAfter, type Prompt, usageInstead } from "../models/prompt_cache.ts";
import type { Answer, ConversationState, Outcome, Send } from "./conversation.ts";
import type { Situation } from "./situation.ts";

/** The request as it came and as `send` would have it, at `scale` real tokens for each estimated. */
export function promptsOf(
  { state, request, history, now }: Situation,
  send: Send,
  scale: number,
): { whole: Prompt; rewritten: Prompt } {
  const real = (estimate: number) => Math.round(estimate * scale);
  // A conversation that was never seen has made its earlier requests elsewhere.
  const lastEnd = state.depth >= 0 ? state.depth : history.replyStarts.at(-1);
  const added = lastEnd === undefined
    ? history.totalTokens
    : history.tokens(lastEnd, history.length);
  const common = { model: request.model, time: now, fixed: real(history.fixedTokens) };
  const extended = (tokens: number): Prompt => ({
    ...common,
    tokens: real(tokens),
    shared: real(Math.max(0, tokens - added)),
    extendsARequest: true,
  });
  const whole = extended(history.totalTokens);
  if (send.decision === state.decision) return { whole, rewritten: extended(send.estimate) };
  if (send.estimate === history.totalTokens && !state.decision.cut) {
    return { whole, rewritten: whole };
  }
  const shared = real(history.headTokens);
  return {
    whole,
    rewritten: { ...common, tokens: real(send.estimate), shared, extendsARequest: false },
  };
}

/** What an answer says about the cache, and about the request that was not sent. */
export function accountFor(
  situation: Situation,
  send: Send,
  { accepted, promptUsage, usage = promptUsage }: Answer,
): Pick<Outcome, "otherUsage" | "repeated"> & Pick<ConversationState, "cache"> {
  const { state, request: { model, dialect, settings }, history, now } = situation;
  if (!accepted) return { cache: state.cache };
  const depth = history.length;
  if (!promptUsage || !usage) {
    return { cache: { misses: 0, ...state.cache, model, time: now, depth } };
  }
  const scale = promptUsage.input / ((send.asItCame ? history.totalTokens : send.estimate) || 1);
  const { whole, rewritten } = promptsOf(situation, send, scale);
  const [prompt, other] = settings.shadow ? [whole, rewritten] : [rewritten, whole];
  const billed = { prompt, usage: promptUsage, head: history.headTokens * scale };
  const isLongLived = promptUsage.cacheWrite > 0
    ? promptUsage.cacheWriteLong > 0
    : state.cache?.isLongLived ?? false;
  const rules = cacheRulesOf(model, dialect.provider, state.cache?.isLongLived ?? isLongLived);
  const instead = other.tokens === prompt.tokens
    ? promptUsage
    : usageInstead(rules, state.cache, billed, other);
  return {
    cache: { ...contentsAfter(state.cache, billed), isLongLived, depth },
    otherUsage: withLaterRounds(instead, promptUsage, usage),
    repeated: prompt.extendsARequest ? prompt.shared : undefined,
  };
}

/** What a server's own tools added to the bill would have been added to the other one too. */
function withLaterRounds(other: Usage, first: Usage, last: Usage): Usage {
  const plus = (field: keyof Usage) => other[field] + last[field] - first[field];
  return {
    input: plus("input"),
    cacheRead: plus("cacheRead"),
    cacheWrite: plus("cacheWrite"),
    cacheWriteLong: plus("cacheWriteLong"),
    output: last.output,
  };
}
