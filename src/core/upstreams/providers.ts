// The providers that cliff can send to. A row gives a provider its flag, its variable, its key in
// the settings file and its route.

import type { DialectName } from "../dialects/mod.ts";

interface Facts {
  /** What people call it. */
  title: string;
  /** The APIs that it serves. cliff's own errors take the shape of the first. */
  speaks: readonly [DialectName, ...DialectName[]];
  /** Where its requests go when no flag, variable or adopted base URL says otherwise. */
  address?: string;
  /** For a provider whose address follows from the request's path. */
  locate?: { addressFor(path: string): string; help: string };
  /** Its requests, in the help of its flag, where the title does not say it. */
  requests?: string;
}

/** A provider that is served at a proxy's root, where a request's path and headers choose it. */
interface AtRoot extends Facts {
  address: string;
  root: {
    /** Whose keys its own host takes. */
    issuer: "anthropic" | "openai";
    /** How the keys that it issues begin. */
    keyPrefix?: RegExp;
    /** The variables that may hold its key. */
    keyVariables: readonly string[];
    /** The variables that may hold its address. The first that is set counts. */
    baseUrlVariables: readonly string[];
    /** The path that its clients expect in a base URL. */
    basePath: string;
    /** Where its clients send a conversation. */
    conversationPath: string;
  };
}

/** A provider whose requests cannot be told from others' by their headers, so it has a path of its own. */
interface Platform extends Facts {
  root?: undefined;
}

const ROWS = {
  anthropic: {
    title: "Anthropic",
    speaks: ["anthropic"],
    address: "https://api.anthropic.com",
    root: {
      issuer: "anthropic",
      keyPrefix: /^sk-ant-/,
      keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
      baseUrlVariables: ["ANTHROPIC_BASE_URL"],
      basePath: "",
      conversationPath: "/v1/messages",
    },
  },
  openai: {
    title: "OpenAI",
    speaks: ["chat", "responses"],
    address: "https://api.openai.com",
    root: {
      issuer: "openai",
      keyPrefix: /^sk-(?:proj|svcacct|admin)-/,
      keyVariables: ["OPENAI_API_KEY"],
      baseUrlVariables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
      basePath: "/v1",
      conversationPath: "/v1/responses",
    },
  },
  chatgpt: {
    title: "ChatGPT",
    speaks: ["chat", "responses"],
    address: "https://chatgpt.com/backend-api/codex",
    requests: "requests with a ChatGPT login",
    root: {
      issuer: "openai",
      keyVariables: [],
      baseUrlVariables: [],
      basePath: "/backend-api/codex",
      conversationPath: "/backend-api/codex/responses",
    },
  },
  foundry: { title: "Foundry", speaks: ["anthropic"] },
  vertex: {
    title: "Vertex",
    speaks: ["gemini", "vertex"],
    locate: { addressFor: vertexAddress, help: "Google's host for the request's location" },
  },
  bedrock: { title: "Bedrock", speaks: ["bedrock"] },
  mantle: { title: "Bedrock Mantle", speaks: ["anthropic"] },
  gemini: {
    title: "Gemini",
    speaks: ["gemini"],
    address: "https://generativelanguage.googleapis.com",
    requests: "Gemini API requests",
  },
  codeAssist: {
    title: "Code Assist",
    speaks: ["codeAssist"],
    address: "https://cloudcode-pa.googleapis.com",
    requests: "requests with a Google login",
  },
} satisfies Record<string, AtRoot | Platform>;

export type ProviderName = keyof typeof ROWS;
export type RootName = {
  [Name in ProviderName]: (typeof ROWS)[Name] extends { root: object } ? Name : never;
}[ProviderName];
export type PlatformName = Exclude<ProviderName, RootName>;

/** The upstreams that were chosen; the rest have their usual addresses. */
export type Upstreams = Partial<Record<ProviderName, string>>;

export const PROVIDERS: Record<RootName, AtRoot> & Record<PlatformName, Platform> = ROWS;
export const PROVIDER_NAMES = Object.keys(PROVIDERS) as ProviderName[];
export const ROOT_NAMES = PROVIDER_NAMES.filter((name) => !isPlatform(name));
export const PLATFORM_NAMES = PROVIDER_NAMES.filter(isPlatform);

export function isPlatform(name: ProviderName): name is PlatformName {
  return PROVIDERS[name].root === undefined;
}

/** Where a path goes when no upstream is set. Some platforms have no one address. */
export function usualUpstream(name: ProviderName, path = ""): string | undefined {
  const { address, locate } = PROVIDERS[name];
  return address ?? locate?.addressFor(path);
}

/** The provider at the root whose own host this is. */
export function ownerOf(host: string): RootName | undefined {
  return OWNERS.get(host);
}

const OWNERS = new Map(ROOT_NAMES.map((name) => [new URL(PROVIDERS[name].address).host, name]));

/** `code-assist` for `codeAssist`, as in its path and its flag. */
export function slugOf(name: ProviderName): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** What follows a proxy's origin in the base URL for this platform. */
export function mountOf(name: PlatformName): string {
  return `/__cliff__/to/${slugOf(name)}`;
}

/** The platform that a path is below, if any. */
export function platformAt(pathname: string): PlatformName | undefined {
  return PLATFORM_NAMES.find((name) => `${pathname}/`.startsWith(`${mountOf(name)}/`));
}

/** The host follows the location in the path, which can only choose among Google's own. */
function vertexAddress(path: string): string {
  const location = /\/locations\/([a-z0-9-]+)(?:\/|$)/.exec(path)?.[1] ?? "global";
  const host = location === "global"
    ? "aiplatform.googleapis.com"
    : ["us", "eu"].includes(location)
    ? `aiplatform.${location}.rep.googleapis.com`
    : `${location}-aiplatform.googleapis.com`;
  // Google's clients put the version in the path, and Anthropic's in the base URL.
  return `https://${host}${/^\/v\d/.test(path) ? "" : "/v1"}`;
}
