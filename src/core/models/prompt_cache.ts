// The one model of a provider's prompt cache. `replay` and `demo` bill by it, and the proxy uses it
// to tell what a request that it did not send would have cost. Sizes are real tokens.

import type { Dialect, Usage } from "../dialects/dialect.ts";
import type { Sighting, Tier } from "./cache_lifetime.ts";
import { lineageOf } from "./names.ts";

/** How one provider's cache behaves. */
export interface CacheRules extends Tier {
  /** It matches any prefix. Otherwise it hits only where the client put a marker. */
  matchesAnyPrefix: boolean;
  /** The usual one, until the upstream has shown another. */
  lifetimeMs: number;
}

/** What a conversation's last request left in the cache. */
export interface CacheContents {
  model: string;
  /** Epoch milliseconds. */
  time: number;
  /** How many requests in a row should have been read from it, and were not. */
  misses: number;
}

/** One request, as a prompt cache sees it. */
export interface Prompt {
  model: string;
  time: number;
  tokens: number;
  /** Tokens at its start that an earlier request began with too. */
  shared: number;
  /** Whether that is the whole of the earlier request. */
  extendsARequest: boolean;
  /** Tokens of the system prompt and tools. */
  fixed: number;
}

const SHORTEST_CACHED = 1024;
const OPENAI_BLOCK = 128;
const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

/**
 * Anthropic's cache hits at the markers that clients put after the system prompt and on the last
 * message, and lasts five minutes or an hour. Other providers are given OpenAI's rules: any prefix.
 * `askedMs` is the lifetime that the request asked for.
 */
export function cacheRulesOf(
  model: string,
  provider: Dialect["provider"],
  isLongLived: boolean,
  askedMs?: number,
): CacheRules {
  const isAnthropics = /claude/i.test(model) || provider === "anthropic";
  const usualMs = askedMs ?? documentedMs(model, isAnthropics, isLongLived);
  return { matchesAnyPrefix: !isAnthropics, usualMs, lifetimeMs: usualMs, isLongLived };
}

function documentedMs(model: string, isAnthropics: boolean, isLongLived: boolean): number {
  const { family = "", version = 0 } = lineageOf(model) ?? {};
  const isGpt = /^gpt(?:-|$)/.test(family);
  // gpt-5.5 has only the retention of 24 hours. Later ones promise 30 minutes, or 12 hours.
  if (isGpt && version === 505) return 24 * HOUR_MS;
  if (isGpt && version > 505) return isLongLived ? 12 * HOUR_MS : 30 * MINUTE_MS;
  return isLongLived ? HOUR_MS : (isAnthropics ? 5 : 10) * MINUTE_MS;
}

/** Whether the cache still has the last request, as far as the model and the clock can tell. */
export function isWarm(
  rules: CacheRules,
  contents: CacheContents | undefined,
  { model, time }: Pick<Prompt, "model" | "time">,
): boolean {
  return contents?.model === model && time - contents.time <= rules.lifetimeMs;
}

/** The usage that a provider with these rules would report. */
export function bill(
  rules: CacheRules,
  contents: CacheContents | undefined,
  prompt: Prompt,
  output: number,
): Usage {
  const cacheRead = isWarm(rules, contents, prompt) ? readWhenWarm(rules, prompt) : 0;
  const cacheWrite = prompt.tokens >= SHORTEST_CACHED ? prompt.tokens - cacheRead : 0;
  const cacheWriteLong = rules.isLongLived ? cacheWrite : 0;
  return { input: prompt.tokens, cacheRead, cacheWrite, cacheWriteLong, output };
}

function readWhenWarm(
  rules: CacheRules,
  { tokens, shared, fixed, extendsARequest }: Prompt,
): number {
  const atAMarker = extendsARequest ? shared : Math.min(shared, fixed);
  const reusable = rules.matchesAnyPrefix ? shared - shared % OPENAI_BLOCK : atAMarker;
  return reusable >= SHORTEST_CACHED ? Math.min(tokens, reusable) : 0;
}

/** A request that was sent, and what the provider reported for it. */
export interface Billed {
  prompt: Prompt;
  usage: Usage;
  /** Tokens of the system prompt, the tools and the head, which no cliff changes. */
  head: number;
}

/** What is in the cache once a request has been answered. */
export function contentsAfter(before: CacheContents | undefined, billed: Billed): CacheContents {
  const { model, time, extendsARequest, shared } = billed.prompt;
  const misses = before?.misses ?? 0;
  const isATest = before?.model === model && extendsARequest && shared >= SHORTEST_CACHED;
  return { model, time, misses: !isATest ? misses : readPastTheHead(billed) ? 0 : misses + 1 };
}

/** Why a request was not read from the provider's cache. */
export type MissCause =
  | "first request"
  | "model changed"
  | "expired"
  | "cliff"
  | "prefix changed or evicted";

/** The likeliest cause, if the request missed a cache that it could have hit. */
export function missCause(
  rules: CacheRules,
  before: CacheContents | undefined,
  billed: Billed,
): MissCause | undefined {
  const { prompt } = billed;
  if (prompt.tokens < SHORTEST_CACHED || (prompt.extendsARequest && readPastTheHead(billed))) {
    return undefined;
  }
  if (!before) return "first request";
  if (before.model !== prompt.model) return "model changed";
  if (!isWarm(rules, before, prompt)) return "expired";
  if (!prompt.extendsARequest) return "cliff";
  return prompt.shared < SHORTEST_CACHED ? undefined : "prefix changed or evicted";
}

/** What a request shows of how long the cache lasts, if anything. */
export function sightingOf(
  { isLongLived, usualMs }: CacheRules,
  before: CacheContents | undefined,
  billed: Billed,
): (Sighting & Tier) | undefined {
  const { prompt, usage } = billed;
  if (before?.model !== prompt.model) return undefined;
  const pause = { pauseMs: prompt.time - before.time, isLongLived, usualMs };
  if (!prompt.extendsARequest) {
    return usage.cacheRead > 0 ? { ...pause, wasRead: true, isOnlyASign: true } : undefined;
  }
  if (prompt.shared < SHORTEST_CACHED) return undefined;
  const wasRead = readPastTheHead(billed);
  // After a miss the history may be changing, and then a pause is not the cause of the next.
  return wasRead || before.misses <= 1 ? { ...pause, wasRead } : undefined;
}

/**
 * The usage of `other`, had it been sent in the place of the request that was billed. It would have
 * missed the cache whenever that one missed for a reason other than a cliff.
 */
export function usageInstead(
  rules: CacheRules,
  contents: CacheContents | undefined,
  billed: Billed,
  other: Prompt,
): Usage {
  const { prompt, usage } = billed;
  const unread = usage.input - usage.cacheRead;
  let cacheRead = Math.min(usage.cacheRead, other.shared);
  if (foundItWarm(rules, contents, billed)) {
    const lacksTheSameEnd = prompt.extendsARequest && other.extendsARequest;
    cacheRead = lacksTheSameEnd ? Math.max(0, other.tokens - unread) : readWhenWarm(rules, other);
  }
  // Providers differ in whether they charge for writes, so the real request sets the shares.
  const share = (tokens: number) => unread > 0 ? (other.tokens - cacheRead) * tokens / unread : 0;
  return {
    input: other.tokens,
    cacheRead,
    cacheWrite: share(usage.cacheWrite),
    cacheWriteLong: share(usage.cacheWriteLong),
    output: usage.output,
  };
}

/** A cliff misses in any case, so there it takes the clock and the requests before to tell. */
function foundItWarm(
  rules: CacheRules,
  contents: CacheContents | undefined,
  billed: Billed,
): boolean {
  const { prompt, usage } = billed;
  if (prompt.extendsARequest) return readPastTheHead(billed);
  const misses = contents?.misses ?? 0;
  if (misses > 1 || (contents && !isWarm(rules, contents, prompt))) return false;
  return usage.cacheRead > 0 || (misses === 0 && readWhenWarm(rules, prompt) === 0);
}

/** Other conversations keep a shared head in the cache, and its size is only an estimate. */
function readPastTheHead({ prompt, usage, head }: Billed): boolean {
  return usage.cacheRead > 0 &&
    usage.cacheRead >= (Math.min(head, prompt.shared) + prompt.shared) / 2;
}
