import type { ModelPrice } from "@pydantic/genai-prices";
import type { Usage } from "../dialects/dialect.ts";
import { lookUp } from "./catalogue.ts";

/** US dollars. */
export interface Cost {
  input: number;
  output: number;
}

/** A model's list prices at a moment, as a function of one request's usage; undefined if unknown. */
export async function pricesOf(
  model: string,
  timestamp: Date,
): Promise<((usage: Usage) => Cost) | undefined> {
  const listing = await lookUp(model);
  if (!listing) return undefined;
  const { calcPrice } = await import("@pydantic/genai-prices");
  const { provider, model: { id } } = listing;
  const prices = (calcPrice({}, id, { provider, timestamp }) ?? listing).model_price;
  // The library's own arithmetic takes 60 µs a call, which a replay would pay a million times.
  return (usage) => costAt(prices, usage);
}

function costAt(
  prices: ModelPrice,
  { input, cacheRead, cacheWrite, cacheWriteLong, output }: Usage,
): Cost {
  const rate = (kind: string): number | undefined => {
    const price = prices[`${kind}_mtok`];
    if (typeof price !== "object") return price;
    // Above a tier's start the whole request is at that tier's price.
    return price.tiers.findLast(({ start }) => input > start)?.price ?? price.base;
  };
  const plain = rate("input") ?? 0;
  const write = rate("cache_write") ?? plain;
  const prompt = (input - cacheRead - cacheWrite) * plain +
    cacheRead * (rate("cache_read") ?? plain) +
    (cacheWrite - cacheWriteLong) * write + cacheWriteLong * (rate("cache_write_1h") ?? write);
  return { input: prompt / 1e6, output: output * (rate("output") ?? 0) / 1e6 };
}

/** Anthropic's usual prices for the cache, against plain input. */
export const USUAL_RATIOS = { cacheRead: 0.1, cacheWrite: 1.25, cacheWriteLong: 2 };

/** A prompt's cost at the usual ratios, in tokens of plain input. */
export function inPlainTokens({ input, cacheRead, cacheWrite, cacheWriteLong }: Usage): number {
  return input - cacheRead - cacheWrite + cacheRead * USUAL_RATIOS.cacheRead +
    (cacheWrite - cacheWriteLong) * USUAL_RATIOS.cacheWrite +
    cacheWriteLong * USUAL_RATIOS.cacheWriteLong;
}
