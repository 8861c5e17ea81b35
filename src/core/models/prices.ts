import type { ModelPrice } from "@pydantic/genai-prices";
import type { Usage } from "../dialects/dialect.ts";
import {
  declaredPricesOf,
  priceList,
  priceSourceOf,
  USUAL_RATIOS,
  withWrites,
} from "./catalogue.ts";

export { USUAL_RATIOS };

/** US dollars. */
export interface Cost {
  input: number;
  output: number;
}

/** What a speed multiplies every price by. The price list does not say. */
const SPEED_FACTORS = { fast: 2, ultrafast: 6, flex: 0.5 };
/** The models, by their ids in the list, whose fast mode has another factor. */
const FAST_FACTORS: Record<string, number> = {
  "claude-opus-4-6": 6,
  "claude-opus-4-7": 6,
  "gpt-4.1": 1.75,
  "gpt-5-mini": 1.8,
  "gpt-5.5": 2.5,
};

/**
 * A model's declared or list prices at a moment, by one request's usage. One that the list lacks
 * has the prices of its family's newest, and undefined means that it has no family either.
 */
export async function pricesOf(
  model: string,
  timestamp: Date,
): Promise<((usage: Usage) => Cost) | undefined> {
  const declared = declaredPricesOf(model);
  if (declared) {
    const prices = withWrites(model, declared);
    return (usage) => costAt(prices, usage, usage.speed ? SPEED_FACTORS[usage.speed] : 1);
  }
  const listing = (await priceSourceOf(model))?.listing;
  if (!listing) return undefined;
  const { calcPrice } = await priceList();
  const { provider, model: { id } } = listing;
  const listed = calcPrice({}, id, { provider, timestamp }) ?? listing;
  const prices = withWrites(model, listed.model_price);
  const factors = { ...SPEED_FACTORS, fast: FAST_FACTORS[id] ?? SPEED_FACTORS.fast };
  // The library's own arithmetic takes 60 µs a call, which a replay would pay a million times.
  return (usage) => costAt(prices, usage, usage.speed ? factors[usage.speed] : 1);
}

function costAt(
  prices: ModelPrice,
  { input, cacheRead, cacheWrite, cacheWriteLong, output }: Usage,
  factor: number,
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
  return { input: factor * prompt / 1e6, output: factor * output * (rate("output") ?? 0) / 1e6 };
}

/** What to tell whoever is shown a model's cost, if the prices are not the model's own. */
export async function priceNote(model: string): Promise<string | undefined> {
  const source = await priceSourceOf(model);
  if (!source?.isRelative || declaredPricesOf(model)) return undefined;
  return `${model} is not in the price list, so it is priced as ${source.listing.model.id}.`;
}

/** The notes of those models that have one. */
export async function priceNotes(models: Iterable<string>): Promise<string[]> {
  const notes = await Promise.all([...new Set(models)].map(priceNote));
  return notes.filter((note) => note !== undefined);
}

/** A prompt's cost at the usual ratios, in tokens of plain input. */
export function inPlainTokens({ input, cacheRead, cacheWrite, cacheWriteLong }: Usage): number {
  return input - cacheRead - cacheWrite + cacheRead * USUAL_RATIOS.cacheRead +
    (cacheWrite - cacheWriteLong) * USUAL_RATIOS.cacheWrite +
    cacheWriteLong * USUAL_RATIOS.cacheWriteLong;
}
