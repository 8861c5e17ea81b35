// What `doctor` knows of each provider. A new one is one row.

import type { Upstreams } from "../settings/table.ts";

/** A provider that cliff has an upstream for. */
export interface RoutedProvider {
  name: string;
  upstream: keyof Upstreams;
  /** The variables that may hold its key. */
  keys: readonly string[];
  /** Where its clients send a conversation. */
  path: string;
}

/** A provider that an agent reaches by itself once `variable` is on, whatever base URL it has. */
export interface UnroutedProvider {
  name: string;
  agent: string;
  variable: string;
}

// deno-fmt-ignore
export const ROUTED_PROVIDERS: readonly RoutedProvider[] = [
  { name: "Anthropic", upstream: "anthropic", keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], path: "/v1/messages" },
  { name: "OpenAI", upstream: "openai", keys: ["OPENAI_API_KEY"], path: "/v1/responses" },
  { name: "ChatGPT", upstream: "chatgpt", keys: [], path: "/backend-api/codex/responses" },
];

export const UNROUTED_PROVIDERS: readonly UnroutedProvider[] = [
  { name: "Bedrock", agent: "claude", variable: "CLAUDE_CODE_USE_BEDROCK" },
  { name: "Vertex", agent: "claude", variable: "CLAUDE_CODE_USE_VERTEX" },
  { name: "Foundry", agent: "claude", variable: "CLAUDE_CODE_USE_FOUNDRY" },
];
