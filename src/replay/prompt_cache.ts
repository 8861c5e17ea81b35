import type { Usage } from "../dialects/dialect.ts";

/** One request, as a prompt cache sees it. Sizes are real tokens. */
export interface Prompt {
  model: string;
  tokens: number;
  /** Tokens at its start that the previous request began with too. */
  shared: number;
  /** Whether that is the whole of an earlier request. */
  extendsARequest: boolean;
  /** Tokens of the system prompt and tools. */
  fixed: number;
  time?: number;
}

const SHORTEST_CACHED = 1024;
const OPENAI_BLOCK = 128;
const MINUTE_MS = 60_000;

/**
 * One conversation's prompt cache. Anthropic's hits only where a marker stood, which clients put
 * after the system prompt and on the last message, and lasts five minutes or an hour. Other
 * providers match any prefix; they are given OpenAI's blocks, and an hour.
 */
export class PromptCache {
  #previous: Prompt | undefined;

  constructor(private readonly isAnthropics: boolean, private readonly longLived: boolean) {}

  /** The usage that the provider would report. */
  bill(prompt: Prompt, output: number): Usage {
    const { tokens, shared, fixed } = prompt;
    const lifetime = (this.isAnthropics && !this.longLived ? 5 : 60) * MINUTE_MS;
    const waited = prompt.time && this.#previous?.time ? prompt.time - this.#previous.time : 0;
    const isWarm = this.#previous?.model === prompt.model && waited <= lifetime;
    this.#previous = prompt;

    const reusable = this.isAnthropics
      ? prompt.extendsARequest ? shared : Math.min(shared, fixed)
      : shared - shared % OPENAI_BLOCK;
    const cacheRead = isWarm && reusable >= SHORTEST_CACHED ? Math.min(tokens, reusable) : 0;
    const cacheWrite = tokens >= SHORTEST_CACHED ? tokens - cacheRead : 0;
    return {
      input: tokens,
      cacheRead,
      cacheWrite,
      cacheWriteLong: this.longLived ? cacheWrite : 0,
      output,
    };
  }
}
