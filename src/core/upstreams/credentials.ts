// Whose key a request carries, as far as its shape shows.

import type { Provider } from "../dialects/dialect.ts";
import { PROVIDERS } from "./providers.ts";

/** Who issued a key. "another" is any provider that cliff has no default address for. */
export type Issuer = Provider | "another";

/** Google, Bedrock, OpenRouter, Groq, xAI, Hugging Face, NVIDIA, GitHub. */
const OTHERS_KEYS = /^(?:AIza|ya29\.|ABSK|bedrock-api-key-|sk-or-|gsk_|xai-|hf_|nvapi-|gh[opu]_)/;
const CLOUD_HEADERS = [
  "x-goog-api-key",
  "x-goog-user-project",
  "x-amz-security-token",
  "ocp-apim-subscription-key",
];
const CLOUD_PARAMETER = /^(?:key|api-key|api-version|x-amz-signature)$/i;
/** A cloud's bearer token can look like anything, but its paths are its own. */
const CLOUD_PATHS = [
  /^\/(?:model\/|inference-profiles|foundation-models)/,
  /^\/v1(?:alpha|beta|internal)|\/projects\/[^/]+\/locations\//,
  /:(?:stream)?(?:generateContent|rawPredict)$/i,
  /^\/openai\/deployments\//,
];

/** The token in `Authorization: Bearer …`. */
export function bearerToken(headers: Headers): string | undefined {
  return /^bearer\s+(\S+)/i.exec(headers.get("authorization") ?? "")?.[1];
}

/** The issuers of the request's keys. A gateway's key, or an old one of OpenAI's, shows none. */
export function issuersOf({ headers, url }: Request): Set<Issuer> {
  const keys = [bearerToken(headers), headers.get("x-api-key")];
  const issuers = new Set<Issuer>();
  const hasKey = (prefix?: RegExp) => keys.some((key) => prefix?.test(key ?? ""));
  for (const { root } of Object.values(PROVIDERS)) {
    if (root && hasKey(root.keyPrefix)) issuers.add(root.issuer);
  }
  if (hasKey(OTHERS_KEYS)) issuers.add("another");
  if (headers.has("chatgpt-account-id")) issuers.add("openai");

  // Some clients repeat their key in Azure's header, whoever the provider is.
  const azureKey = headers.get("api-key");
  if ((azureKey && !keys.includes(azureKey)) || isForCloud(headers, new URL(url))) {
    issuers.add("another");
  }
  return issuers;
}

function isForCloud(headers: Headers, { pathname, searchParams }: URL): boolean {
  return CLOUD_HEADERS.some((name) => headers.has(name)) ||
    /^AWS4-/i.test(headers.get("authorization") ?? "") ||
    searchParams.keys().some((name) => CLOUD_PARAMETER.test(name)) ||
    CLOUD_PATHS.some((path) => path.test(pathname));
}
