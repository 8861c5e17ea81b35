// Puts a request to the model of the prompt cache: what it left there, and what the other would have cost.

import type { Usage } from "../dialects/dialect.ts";
import {
  type CacheContents,
  cacheRulesOf,
  contentsAfter,
  type Prompt,
  usageInstead,
} from "../models/prompt_cache.ts";
import type { Answer, ConversationState, Outcome, Send } from "./conversation.ts";
import type { Situation } from "./situation.ts";

const MOST_MODELS = 4;

/** The request as it came and as `send` would have it, at `scale` real tokens for each estimated. */
export function promptsOf(
  { request, history, now, lastCached }: Situation,
  { decision, estimate, cliffs }: Send,
  scale: number,
): { whole: Prompt; rewritten: Prompt } {
  const real = (tokens: number) => Math.round(tokens * scale);
  // A conversation that was never seen has made its earlier requests elsewhere.
  const lastEnd = lastCached?.depth ?? history.replyStarts.at(-1);
  const added = lastEnd === undefined ? Infinity : history.tokens(lastEnd, history.length);
  const promptOf = (tokens: number, extendsARequest: boolean): Prompt => ({
    model: request.model,
    time: now,
    tokens: real(tokens),
    shared: real(extendsARequest ? Math.max(0, tokens - added) : history.headTokens),
    extendsARequest,
    fixed: real(history.fixedTokens),
  });
  const hasChangedSince = cliffs > 0 || decision.madeAt > (lastEnd ?? 0);
  return {
    whole: promptOf(history.totalTokens, true),
    rewritten: promptOf(estimate, !hasChangedSince),
  };
}

/** What an answer says about the cache, and about the request that was not sent. */
export function accountFor(
  situation: Situation,
  send: Send,
  { accepted, promptUsage, usage = promptUsage }: Answer,
): Pick<Outcome, "otherUsage" | "repeated"> & Pick<ConversationState, "cached"> {
  const { state, request: { model, dialect, settings }, history, now, lastCached } = situation;
  if (!accepted) return { cached: state.cached };
  const wasLongLived = lastCached?.isLongLived ?? false;
  const isLongLived = promptUsage?.cacheWrite ? promptUsage.cacheWriteLong > 0 : wasLongLived;
  const cachedWith = (contents: CacheContents) =>
    [
      { ...contents, isLongLived, depth: history.length },
      ...state.cached.filter((other) => other.model !== model),
    ].slice(0, MOST_MODELS);
  if (!promptUsage || !usage) return { cached: cachedWith({ model, time: now, misses: 0 }) };

  const scale = promptUsage.input / ((send.asItCame ? history.totalTokens : send.estimate) || 1);
  const { whole, rewritten } = promptsOf(situation, send, scale);
  const [prompt, other] = settings.shadow ? [whole, rewritten] : [rewritten, whole];
  const billed = { prompt, usage: promptUsage, head: history.headTokens * scale };
  const rules = cacheRulesOf(model, dialect.provider, wasLongLived);
  const instead = send.rewrites ? usageInstead(rules, lastCached, billed, other) : promptUsage;
  const isSteady = prompt.extendsARequest && (lastCached?.model ?? model) === model;
  return {
    cached: cachedWith(contentsAfter(lastCached, billed)),
    otherUsage: withLaterRounds(instead, promptUsage, usage),
    repeated: isSteady ? prompt.shared : undefined,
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
