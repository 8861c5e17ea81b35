import type { Undoing } from "../engine/orders.ts";
import { pricesOf } from "../models/prices.ts";
import type { CacheRules } from "../models/prompt_cache.ts";
import type { Undo } from "../monitor/views.ts";

/**
 * An undo with what it adds to the bill, against going on from a warm cache. The one write is of
 * the whole request, which is a little too much if the cache still has the system prompt.
 */
export async function priced(
  { cliffs, tokens, addedTokens }: Undoing,
  model: string,
  { isLongLived }: CacheRules,
  now: number,
): Promise<Undo> {
  const sizes = { cliffs, tokens, added_tokens: addedTokens };
  const costOf = await pricesOf(model, new Date(now));
  if (!costOf) return { ...sizes, cost: null };
  const uncached = { cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };
  const reading = (input: number) => costOf({ ...uncached, input, cacheRead: input }).input;
  const writing = (input: number) =>
    costOf({ ...uncached, input, cacheWrite: input, cacheWriteLong: isLongLived ? input : 0 })
      .input;
  const asItIs = reading(tokens - addedTokens);
  return {
    ...sizes,
    cost: { once: writing(tokens) - asItIs, each_step: reading(tokens) - asItIs },
  };
}
