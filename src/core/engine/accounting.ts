// Puts a request to the model of the prompt cache: what it left there, and what the other would have cost.

import { rereads } from "../compaction/files/rereads.ts";
import type { Usage } from "../dialects/dialect.ts";
import { type CacheHabits, habitsAfter } from "../models/cache_lifetime.ts";
import {
  type CacheContents,
  contentsAfter,
  missCause,
  type Prompt,
  sightingOf,
  usageInstead,
} from "../models/prompt_cache.ts";
import type {
  Answer,
  CachedRequest,
  ConversationState,
  Outcome,
  Send,
  Toll,
} from "./conversation.ts";
import type { Situation } from "./situation.ts";

const MOST_MODELS = 4;
/** The lifetimes that are billed at a higher price: an hour at Anthropic, and 12 at OpenAI. */
const DEARER_LIFETIMES_MS = [3_600_000, 12 * 3_600_000];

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
  answer: Answer,
):
  & Pick<Outcome, "usage" | "otherUsage" | "repeated" | "miss">
  & Pick<ConversationState, "cached">
  & {
    habits: CacheHabits;
  } {
  const { state, request: { model, settings }, history, now, lastCached, known: { habits } } =
    situation;
  if (!answer.accepted) return { cached: state.cached, habits };
  const tier = tierAfter(lastCached, situation.request.askedCacheMs, answer);
  const inTier = (usage: Usage | undefined) =>
    usage && tier.isLongLived && !answer.namesTier
      ? { ...usage, cacheWriteLong: usage.cacheWrite }
      : usage;
  const [promptUsage, usage] = [answer.promptUsage, answer.usage ?? answer.promptUsage].map(inTier);
  const cachedWith = (contents: CacheContents) =>
    [
      { ...contents, ...tier, depth: history.length },
      ...state.cached.filter((other) => other.model !== model),
    ].slice(0, MOST_MODELS);
  if (!promptUsage || !usage) {
    return { cached: cachedWith({ model, time: now, misses: 0 }), habits };
  }

  const scale = promptUsage.input / ((send.asItCame ? history.totalTokens : send.estimate) || 1);
  const { whole, rewritten } = promptsOf(situation, send, scale);
  const [prompt, other] = settings.shadow ? [whole, rewritten] : [rewritten, whole];
  const billed = { prompt, usage: promptUsage, head: history.headTokens * scale };
  const rules = situation.cacheRules;
  const instead = send.rewrites ? usageInstead(rules, lastCached, billed, other) : promptUsage;
  const isSteady = prompt.extendsARequest && (lastCached?.model ?? model) === model;
  return {
    cached: cachedWith(contentsAfter(lastCached, billed)),
    habits: habitsAfter(habits, promptUsage.cacheRead > 0, sightingOf(rules, lastCached, billed)),
    usage,
    otherUsage: withLaterRounds(instead, promptUsage, usage),
    miss: missCause(rules, lastCached, billed),
    repeated: isSteady ? prompt.shared : undefined,
  };
}

/** A gateway can change the tier, so the bill is believed before the request. */
function tierAfter(
  last: CachedRequest | undefined,
  askedMs: number | undefined,
  { promptUsage, namesTier }: Answer,
): Pick<CachedRequest, "isLongLived" | "askedMs"> {
  const asksForLong = askedMs !== undefined && DEARER_LIFETIMES_MS.includes(askedMs);
  // With nothing written there is no bill to go by, and what was read stays in its tier.
  const staysInTier = !promptUsage?.cacheWrite && (namesTier || askedMs === undefined);
  const unbilled = staysInTier && last ? last.isLongLived : asksForLong;
  const isBilled = promptUsage?.cacheWrite && (namesTier || promptUsage.cacheWriteLong > 0);
  const isLongLived = isBilled ? promptUsage.cacheWriteLong > 0 : unbilled;
  return { isLongLived, askedMs: isLongLived === asksForLong ? askedMs : undefined };
}

/** What a server's own tools added to the bill would have been added to the other one too. */
function withLaterRounds(other: Usage, first: Usage, last: Usage): Usage {
  const plus = (field: Exclude<keyof Usage, "speed">) => other[field] + last[field] - first[field];
  return {
    input: plus("input"),
    cacheRead: plus("cacheRead"),
    cacheWrite: plus("cacheWrite"),
    cacheWriteLong: plus("cacheWriteLong"),
    output: last.output,
  };
}

/** What the model asked for in its last step because the cut that it had then lacked it. */
export function rereadsIn(situation: Situation): Outcome["rereads"] {
  const { state, history, request, budget } = situation;
  const { cut, remedies } = state.decision;
  if (!cut || remedies.original || request.settings.shadow) return undefined;
  const summary = situation.summaryOf(state.decision);
  const again = rereads(history, cut, state.depth, (placed) => summary?.holds(placed) ?? false);
  const calls = history.entries.slice(state.depth).reduce(
    (sum, { calls }) => sum + calls.length,
    0,
  );
  return {
    count: again.count,
    tokens: Math.round(again.tokens * budget.scale),
    share: again.count / Math.max(1, calls, again.count),
    carried: state.toll?.rereadTokens ?? 0,
  };
}

/** The conversation's toll, with one more request in it. */
export function tollAfter(toll: Toll | undefined, again: Outcome["rereads"]): Toll | undefined {
  return again?.count ? { rereadTokens: again.carried + again.tokens } : toll;
}
