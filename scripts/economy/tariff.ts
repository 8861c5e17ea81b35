// One set of prices for every recording, which the bill and the engine both go by.

import { listPricing, type Pricing } from "../../src/commands/replay/play.ts";
import type { Describe } from "../../src/commands/replay/player.ts";
import type { Dialect, Usage } from "../../src/core/dialects/dialect.ts";
import { describeModel } from "../../src/core/models/catalogue.ts";

const CLAUDE = "claude-opus-5-5";
const GPT = "gpt-5.5";
/** In the recordings, most of Codex's requests missed the cache after a longer pause. */
const RECORDED_CODEX_CACHE_MS = 10 * 60_000;
/** Against plain input. */
const RATIOS = {
  [CLAUDE]: { cacheRead: 0.05, cacheWrite: 1.25, cacheWriteLong: 2 },
  [GPT]: { cacheRead: 0.1, cacheWrite: 1, cacheWriteLong: 1 },
};

/** What to put in the place of each model's own. */
export interface Terms {
  /** The price of a cache read against plain input. */
  cacheRead?: number;
  /** The window, in tokens. */
  window?: number;
  /** Codex's cache lasts as long as its stand-in's is documented to, and not as long as it did. */
  documentedCache?: boolean;
  /** How many times its modelled tokens each re-read has. */
  rereadWeight?: number;
}

export interface Tariff {
  cacheRead: number | undefined;
  /** How long Codex's cache lasts; undefined leaves it to the model. */
  codexCacheMs: number | undefined;
  pricing: Pricing;
  describe: Describe;
}

/** The model that stands in for whichever one was recorded. */
export function modelFor({ provider }: Dialect): string {
  return provider === "anthropic" ? CLAUDE : GPT;
}

/** Each model's list prices for plain input and for output, with no tiers by length. */
export async function tariffOf({ cacheRead, window, documentedCache }: Terms): Promise<Tariff> {
  const ratiosOf = (model: string) => {
    const own = RATIOS[model === CLAUDE ? CLAUDE : GPT];
    return { ...own, cacheRead: cacheRead ?? own.cacheRead };
  };
  const prices = new Map<string, Awaited<ReturnType<Pricing>>>();
  for (const model of [CLAUDE, GPT]) {
    const oneToken = { input: 1, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 1 };
    const price = (await listPricing()(model))?.(oneToken);
    if (!price) throw new Error(`the price list lacks ${model}`);
    const ratios = ratiosOf(model);
    prices.set(model, (usage) => ({
      input: price.input * plainTokens(usage, ratios),
      output: price.output * usage.output,
    }));
  }
  return {
    cacheRead,
    codexCacheMs: documentedCache ? undefined : RECORDED_CODEX_CACHE_MS,
    pricing: (model) => Promise.resolve(prices.get(model)),
    describe: async (model) => ({
      ...await describeModel(model),
      ...(window && { listedWindow: window, workingWindow: window }),
      ratios: ratiosOf(model),
    }),
  };
}

function plainTokens(
  { input, cacheRead, cacheWrite, cacheWriteLong }: Usage,
  ratios: (typeof RATIOS)[typeof GPT],
): number {
  return input - cacheRead - cacheWrite + cacheRead * ratios.cacheRead +
    (cacheWrite - cacheWriteLong) * ratios.cacheWrite + cacheWriteLong * ratios.cacheWriteLong;
}
