// What `doctor` knows of each provider. A new one is one row.

import {
  mountOf,
  PLATFORM_NAMES,
  PROVIDERS,
  type Upstreams,
} from "../../core/upstreams/providers.ts";

/** A provider that cliff has an upstream for. */
export interface RoutedProvider {
  name: string;
  upstream: keyof Upstreams;
  /** The variables that may hold its key. */
  keys: readonly string[];
  /** Where its clients send a conversation. */
  path: string;
}

// deno-fmt-ignore
export const ROUTED_PROVIDERS: readonly RoutedProvider[] = [
  { name: "Anthropic", upstream: "anthropic", keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], path: "/v1/messages" },
  { name: "OpenAI", upstream: "openai", keys: ["OPENAI_API_KEY"], path: "/v1/responses" },
  { name: "ChatGPT", upstream: "chatgpt", keys: [], path: "/backend-api/codex/responses" },
  // A platform's path takes any key.
  ...PLATFORM_NAMES.map((upstream) => ({ name: PROVIDERS[upstream].title, upstream, keys: [], path: mountOf(upstream) })),
];
