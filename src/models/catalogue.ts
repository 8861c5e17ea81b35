import type { PriceCalculation } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";

/** A model that the offline price list knows. */
export type Listing = Pick<PriceCalculation, "model" | "provider" | "model_price">;

const listings = new LRUCache<string, { listing?: Listing }>({ max: 512 });

/** The model's entry in the price list, which is loaded on first use because that takes 45 ms. */
export async function lookUp(model: string): Promise<Listing | undefined> {
  const cached = listings.get(model);
  if (cached) return cached.listing;
  const { calcPrice } = await import("@pydantic/genai-prices");
  // Gateways put the maker in front: "anthropic/claude-sonnet-4.5".
  const listing = calcPrice({}, model) ?? calcPrice({}, model.replace(/.*\//, "")) ??
    calcPrice({}, model, { providerId: "openrouter" }) ?? undefined;
  listings.set(model, { listing });
  return listing;
}
