// What is known of a model before any request is made: its windows, and whose prices apply to it.

import type { ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import { asksForAWindow, lineageOf, plainName } from "./names.ts";

/** A model that the offline price list knows. */
export type Listing = Pick<PriceCalculation, "model" | "provider" | "model_price">;

/** Prices for the cache, against plain input. */
export interface CacheRatios {
  cacheRead: number;
  cacheWrite: number;
  cacheWriteLong: number;
}

/** What the timing of cliffs needs to know of a model. Windows are in tokens. */
export interface ModelDescription {
  /** The most that the provider accepts, if the price list has this very model. */
  listedWindow: number | undefined;
  /** The window that the model's usual client works with, and compacts by. */
  workingWindow: number | undefined;
  /** The size at which that client compacts by itself, or a dearer price starts, if either does. */
  stayBelow: number | undefined;
  /** The user or the price list gives its input a price. */
  isPriced: boolean;
  ratios: CacheRatios;
}

/** The listing that prices a model. */
export interface PriceSource {
  listing: Listing;
  /** The list lacks the model, and this is the newest of its family. */
  isRelative: boolean;
}

/** US dollars for a million tokens: `input`, `output`, `cache-read`, `cache-write`, `cache-write-1h`. */
export type DeclaredPrices = Partial<Record<string, number>>;

/** What the user says of a model. It beats the price list. */
export interface Declared {
  window?: number;
  prices?: DeclaredPrices;
}

/** Anthropic's usual prices for the cache. */
export const USUAL_RATIOS: CacheRatios = { cacheRead: 0.1, cacheWrite: 1.25, cacheWriteLong: 2 };

/** Where a client works with less than the provider accepts, by plain name. The first match counts. */
const CLIENT_WINDOWS: { models: RegExp; window: number; compactsAt?: number }[] = [
  // Claude Code compacts these at about 160k, unless the user has asked for the long window.
  { models: /^claude-(sonnet|opus)-4-6$/, window: 200_000, compactsAt: 160_000 },
  // The windows in Codex's own list of models. It compacts at 90% of them.
  { models: /^gpt-6\.[12]-(sol|terra)$/, window: 500_000 },
  // On this one it also counts old reasoning, which the provider does not report.
  { models: /^gpt-5\.5(-|$)/, window: 272_000, compactsAt: 175_000 },
  { models: /^gpt-[56]([.-]|$)/, window: 272_000 },
];

/** Cache writes that the price list has no price for, as multiples of input, by plain name. */
const UNLISTED_WRITES = [
  // OpenAI's writes that last 12 hours, from gpt-5.6 on.
  { models: /^gpt-(5\.[6-9]|[6-9])/, kind: "cache_write_1h_mtok", factor: 2.5 },
  // DashScope's own models. Those with open weights are served elsewhere too, with free writes.
  { models: /^qwen.*-(flash|turbo|plus|max)\b/, kind: "cache_write_mtok", factor: 1.25 },
];

/** Staying below a price tier that starts earlier would leave an agent too little to work with. */
const LEAST_TIER_START = 100_000;

/** Those whose own lists are searched for a family. Resellers' lists name the same models. */
const MAKERS = ["anthropic", "openai", "google", "x-ai", "deepseek", "moonshotai", "mistral"];

interface Known {
  source: PriceSource | undefined;
  /** The prices that apply to it. */
  prices: ModelPrice | undefined;
}

const known = new LRUCache<string, Known>({ max: 512 });

let declaredOf: (model: string) => Declared = () => ({});

/** Adds the user's own entries to the catalogue, for the whole process. */
export function declareModels(lookUp: (model: string) => Declared): void {
  declaredOf = lookUp;
  known.clear();
}

/** The prices that the user gave a model, in the price list's form. */
export function declaredPricesOf(model: string): ModelPrice | undefined {
  const { prices } = declaredOf(model);
  return prices && Object.fromEntries(
    Object.entries(prices).map(([kind, price]) => [`${kind.replaceAll("-", "_")}_mtok`, price]),
  );
}

/** The prices with those of the model's cache writes, where they lack one that is charged. */
export function withWrites(model: string, prices: ModelPrice): ModelPrice {
  const name = plainName(model);
  const unlisted = UNLISTED_WRITES.find(({ models }) => models.test(name));
  const input = prices.input_mtok;
  if (!unlisted || input === undefined) return prices;
  const { kind, factor } = unlisted;
  const write = typeof input === "number" ? input * factor : {
    base: input.base * factor,
    tiers: input.tiers.map(({ start, price }) => ({ start, price: price * factor })),
  };
  return { ...prices, [kind]: prices[kind] ?? write };
}

/** A model's windows and cache prices. One that nothing is known of has the usual ratios. */
export async function describeModel(
  model: string,
  askedWindow?: number,
): Promise<ModelDescription> {
  const { source, prices } = known.get(model) ?? await learn(model);
  const declared = declaredOf(model).window;
  const tierStart = tierStartIn(prices);
  const listed = source?.isRelative ? undefined : source?.listing.model.context_window;
  // The list may give the usual window, and show a longer one only by having a price for it.
  const canBeLonger = listed !== undefined && tierStart !== undefined && tierStart >= listed;
  const listedWindow = declared ?? (canBeLonger ? askedWindow : undefined) ?? listed;
  const isUsual = !declared && !askedWindow && !asksForAWindow(model);
  const client = isUsual ? clientOf(model) : undefined;
  return {
    listedWindow,
    workingWindow: declared ?? least(listedWindow, askedWindow, client?.window),
    stayBelow: least(tierStart, client?.compactsAt),
    isPriced: Boolean(prices?.input_mtok),
    ratios: prices ? ratiosOf(withWrites(model, prices)) : USUAL_RATIOS,
  };
}

/** Where a model's prices come from; undefined if the list has neither it nor its family. */
export async function priceSourceOf(model: string): Promise<PriceSource | undefined> {
  return (known.get(model) ?? await learn(model)).source;
}

/** The model's own entry in the price list. */
export async function lookUp(model: string): Promise<Listing | undefined> {
  const source = await priceSourceOf(model);
  return source?.isRelative ? undefined : source?.listing;
}

type PriceList = typeof import("@pydantic/genai-prices");

let loading: Promise<PriceList> | undefined;

/** Loaded on first use, because that takes 45 ms. */
export function priceList(): Promise<PriceList> {
  return loading ??= import("@pydantic/genai-prices");
}

async function learn(model: string): Promise<Known> {
  const list = await priceList();
  const own = ownListing(list, model);
  const listing = own ?? newestRelative(list, model);
  const learnt = {
    source: listing && { listing, isRelative: !own },
    prices: declaredPricesOf(model) ?? listing?.model_price,
  };
  known.set(model, learnt);
  return learnt;
}

function ownListing({ calcPrice }: PriceList, model: string): Listing | undefined {
  return calcPrice({}, model) ?? calcPrice({}, model.replace(/.*\//, "")) ??
    calcPrice({}, plainName(model)) ?? calcPrice({}, model, { providerId: "openrouter" }) ??
    undefined;
}

function newestRelative(
  { calcPrice, findProvider }: PriceList,
  model: string,
): Listing | undefined {
  const family = lineageOf(model)?.family;
  if (!family) return undefined;
  for (const providerId of MAKERS) {
    const relatives = (findProvider({ providerId })?.models ?? []).flatMap(({ id }) => {
      const lineage = lineageOf(id);
      return lineage?.family === family ? [{ id, version: lineage.version }] : [];
    });
    const [newest] = relatives.toSorted((a, b) => b.version - a.version);
    if (newest) return calcPrice({}, newest.id, { providerId }) ?? undefined;
  }
  return undefined;
}

function clientOf(model: string): (typeof CLIENT_WINDOWS)[number] | undefined {
  const name = plainName(model);
  return CLIENT_WINDOWS.find(({ models }) => models.test(name));
}

function tierStartIn(prices: ModelPrice | undefined): number | undefined {
  const price = prices?.input_mtok;
  const starts = typeof price === "object" ? price.tiers.map(({ start }) => start) : [];
  return least(...starts.filter((start) => start >= LEAST_TIER_START));
}

function least(...sizes: (number | undefined)[]): number | undefined {
  const given = sizes.filter((size) => size !== undefined);
  return given.length > 0 ? Math.min(...given) : undefined;
}

/** Tiers by length multiply every price of the prompt alike, so the first tier stands for all. */
function ratiosOf(prices: ModelPrice): CacheRatios {
  const [plain, read, write, writeLong] = ["input", "cache_read", "cache_write", "cache_write_1h"]
    .map((kind) => prices[`${kind}_mtok`])
    .map((price) => typeof price === "object" ? price.base : price);
  if (!plain || read === undefined) return USUAL_RATIOS;
  return {
    cacheRead: read / plain,
    cacheWrite: (write ?? plain) / plain,
    cacheWriteLong: (writeLong ?? write ?? plain) / plain,
  };
}
