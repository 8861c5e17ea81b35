import { LRUCache } from "lru-cache";
import type { CacheHabits } from "../models/cache_lifetime.ts";
import type { Database } from "./database.ts";

// ["model", upstream, model] → ModelFacts

/** A context window that a refusal has shown. */
export interface LearnedWindow {
  /** Real tokens of prompt: the provider's own figure if `stated`, else the size it refused. */
  tokens: number;
  stated: boolean;
  /** The estimated tokens to stay under. */
  safeEstimate: number;
  /** Epoch milliseconds. */
  expiresAt: number;
}

/** What a provider may limit in a request, beside tokens. */
export type Measure = "images" | "documents" | "pages" | "images and pages" | "bytes";

/** Such a limit that a refusal has shown. */
export interface LearnedLimit {
  measure: Measure;
  most: number;
  expiresAt: number;
}

/** What has been learned about one model at one upstream. */
export interface ModelFacts {
  upstream: string;
  model: string;
  /** Real tokens for each estimated one, at the last report. */
  scale?: number;
  window?: LearnedWindow;
  limits?: readonly LearnedLimit[];
  /** The largest body that it has accepted lately. */
  largestBody?: { bytes: number; expiresAt: number };
  /** Only under `EVERY_MODEL`. */
  habits?: CacheHabits;
}

/** The name under which facts about an upstream as a whole are filed. */
export const EVERY_MODEL = "*";

const MOST_MODELS = 512;
const KEPT_FOR_MS = 30 * 24 * 60 * 60 * 1000;

/** Model facts in memory, read from the store once and written back when they change. */
export class ModelBook {
  #facts = new LRUCache<string, ModelFacts>({ max: MOST_MODELS });
  #unwritten = new LRUCache<string, ModelFacts>({ max: MOST_MODELS });
  #loaded: Promise<unknown> | undefined;

  constructor(private readonly database?: Database) {}

  /** The facts about a model. Its window may have expired. */
  async get(upstream: string, model: string): Promise<ModelFacts> {
    await this.#load();
    return this.#facts.get(keyOf({ upstream, model })) ?? { upstream, model };
  }

  /** The facts about every model. */
  async all(): Promise<ModelFacts[]> {
    await this.#load();
    return [...this.#facts.values()];
  }

  /** Changes some of a model's facts. Another process's changes to the rest are kept. */
  update(change: ModelFacts): void {
    const name = keyOf(change);
    this.#facts.set(name, { ...this.#facts.get(name), ...change });
    this.#unwritten.set(name, { ...this.#unwritten.get(name), ...change });
    this.database?.writeSoon(this.#write);
  }

  #write = async (kv: Deno.Kv): Promise<void> => {
    for (const [name, change] of [...this.#unwritten]) {
      const key = ["model", change.upstream, change.model];
      for (let done = false; !done;) {
        const old = await kv.get<ModelFacts>(key);
        const write = kv.atomic().set(key, { ...old.value, ...change }, { expireIn: KEPT_FOR_MS });
        done = (await write.check(old).commit()).ok;
      }
      if (this.#unwritten.peek(name) === change) this.#unwritten.delete(name);
    }
  };

  #load(): Promise<unknown> | undefined {
    return this.#loaded ??= this.database?.read(async (kv) => {
      const stored = kv.list<ModelFacts>({ prefix: ["model"] }, { limit: MOST_MODELS });
      for await (const { value } of stored) {
        this.#facts.set(keyOf(value), { ...value, ...this.#facts.get(keyOf(value)) });
      }
    });
  }
}

function keyOf({ upstream, model }: ModelFacts): string {
  return `${upstream} ${model}`;
}
