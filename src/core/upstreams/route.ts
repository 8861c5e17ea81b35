import type { Dialect, Provider } from "../dialects/dialect.ts";
import { DIALECTS } from "../dialects/mod.ts";
import { endsInVersion, withoutCredentials } from "./addresses.ts";
import { bearerToken, type Issuer, issuersOf } from "./credentials.ts";
import {
  mountOf,
  ownerOf,
  platformAt,
  type PlatformName,
  type ProviderName,
  PROVIDERS,
  ROOT_NAMES,
  slugOf,
  type Upstreams,
  usualUpstream,
} from "./providers.ts";

/** Where one request goes. */
export interface Route {
  /** Set for a request below a platform's own path. */
  platform?: PlatformName;
  /** The API whose errors the client understands. */
  speaks: Dialect;
  /** Set for a request whose history cliff may compact. */
  dialect: Dialect | undefined;
  target: URL;
  /** The upstream without its credentials, fit for a log or the store. */
  upstream: string;
  /** Set if the request must not be sent, since its key may not belong at the target. */
  problem: string | undefined;
}

/** What a request shows of where it belongs. */
interface Signs {
  pathname: string;
  /** The API whose endpoint the path is, or is below. */
  api: Dialect | undefined;
  /** The provider that the headers or the key are made for. */
  client: Provider | undefined;
  issuers: Set<Issuer>;
  hasToken: boolean;
  hasOnlyCookie: boolean;
}

const ANTHROPIC_HEADERS = ["anthropic-version", "anthropic-beta", "x-api-key"];
const OPENAI_HEADERS = ["openai-organization", "openai-project", "openai-beta"];
/** These end like Anthropic's endpoint, but an OpenAI key must not go there. */
const OPENAI_MESSAGES = /\/(?:threads|conversations|chat\/completions)\/[^/]+\/messages/;
const ANTHROPIC_MESSAGES = /(?:^|\/v\d+|\/anthropic)\/messages(?:\/|$)/;

const ROOT_DIALECTS = ROOT_NAMES.flatMap(dialectsOf);

/** The routing table. A request picks among the upstreams, but nothing in it can name a host. */
export function route(request: Request, upstreams: Upstreams): Route {
  const { pathname, search } = new URL(request.url);
  const platform = platformAt(pathname);
  if (platform) return routeToPlatform(request, platform, upstreams[platform]);

  const signs = signsOf(request, pathname);
  const { api } = signs;
  const provider = providerOf(api) ?? signs.client ?? guessProvider(signs, upstreams);
  const isBackendApi = pathname.startsWith("/backend-api/");
  const isChatgpt = isBackendApi || request.headers.has("chatgpt-account-id");
  const toChatgpt = provider === "openai" && isChatgpt && !upstreams.openai;
  const name = toChatgpt ? "chatgpt" : provider;
  const base = upstreams[name] ?? PROVIDERS[name].address;

  let path = api?.upstreamPath?.(pathname) ?? pathname;
  if (toChatgpt || endsInVersion(base)) path = path.replace(/^\/v1(?=\/|$)/, "");
  const target = targetAt(base, path, search);
  if (toChatgpt && isBackendApi) target.pathname = path;
  return {
    speaks: errorDialectOf(name),
    dialect: isEndpointOf(api, request, pathname) ? api : undefined,
    target,
    upstream: withoutCredentials(base),
    problem: strayKey(signs, provider, target) ?? ambiguity(signs, upstreams),
  };
}

/** The client chose the platform by its base URL, so its headers have no say. */
function routeToPlatform(request: Request, platform: PlatformName, chosen?: string): Route {
  const { title } = PROVIDERS[platform];
  const { origin, pathname, search } = new URL(request.url);
  const path = pathname.slice(mountOf(platform).length);
  const api = dialectsOf(platform).find(({ paths }) => paths.test(path));
  const base = chosen ?? usualUpstream(platform, path);
  return {
    platform,
    speaks: api ?? errorDialectOf(platform),
    dialect: isEndpointOf(api, request, path) ? api : undefined,
    target: targetAt(base ?? origin, path, search),
    upstream: withoutCredentials(base ?? origin),
    problem: base
      ? undefined
      : `${title} has no one address; name yours with --${slugOf(platform)}-upstream`,
  };
}

function dialectsOf(name: ProviderName): Dialect[] {
  return PROVIDERS[name].speaks.map((api) => DIALECTS[api]);
}

function errorDialectOf(name: ProviderName): Dialect {
  return DIALECTS[PROVIDERS[name].speaks[0]];
}

function targetAt(base: string, path: string, search: string): URL {
  const target = new URL(base);
  target.pathname = target.pathname.replace(/\/+$/, "") + path;
  target.search = [target.search.slice(1), search.slice(1)].filter(Boolean).join("&");
  return target;
}

function isEndpointOf(api: Dialect | undefined, { method }: Request, path: string): boolean {
  const below = api?.paths.exec(path)?.[1] ?? "/";
  return method === "POST" && below === "/";
}

function providerOf(api: Dialect | undefined): Provider | undefined {
  return api && (api === DIALECTS.anthropic ? "anthropic" : "openai");
}

function signsOf(request: Request, pathname: string): Signs {
  const { headers } = request;
  const issuers = issuersOf(request);
  const has = (names: string[]) => names.some((name) => headers.has(name));
  const isAnthropics = issuers.has("anthropic") || has(ANTHROPIC_HEADERS);
  const isOpenais = issuers.has("openai") || has(OPENAI_HEADERS) ||
    pathname.startsWith("/backend-api/") ||
    /^(?:Async)?OpenAI\//.test(headers.get("user-agent") ?? "");
  return {
    pathname,
    api: OPENAI_MESSAGES.test(pathname)
      ? undefined
      : ROOT_DIALECTS.find(({ paths }) => paths.test(pathname)),
    client: isAnthropics ? "anthropic" : isOpenais ? "openai" : undefined,
    issuers,
    hasToken: bearerToken(headers) !== undefined,
    hasOnlyCookie: headers.has("cookie") && !has(["authorization", "x-api-key"]),
  };
}

function guessProvider({ hasToken }: Signs, upstreams: Upstreams): Provider {
  return onlyUpstream(upstreams) ?? (hasToken ? "openai" : "anthropic");
}

function onlyUpstream({ anthropic, openai }: Upstreams): Provider | undefined {
  if (!anthropic === !openai) return undefined;
  return openai ? "openai" : "anthropic";
}

/** Why the request's credential does not belong at the target, if it plainly does not. */
function strayKey(signs: Signs, provider: Provider, { host }: URL): string | undefined {
  const owner = ownerOf(host);
  // Any other host was the user's choice, and a gateway may take any key.
  if (!owner) return undefined;
  const isForeign = [...signs.issuers].some((issuer) => issuer !== PROVIDERS[owner].root.issuer);
  if (!isForeign && (signs.api || !signs.hasOnlyCookie)) return undefined;
  return `this request's credentials are not for ${host}, so it was not sent; ` +
    `name their provider with --${provider}-upstream`;
}

/** Why the choice between the upstreams would be a guess with a key at stake, if it would. */
function ambiguity(signs: Signs, upstreams: Upstreams): string | undefined {
  const { anthropic = PROVIDERS.anthropic.address, openai = PROVIDERS.openai.address } = upstreams;
  if (new URL(anthropic).origin === new URL(openai).origin) return undefined;
  if (!isUnclear(signs, onlyUpstream(upstreams))) return undefined;
  return "cannot tell which provider this request's key is for, so it was not sent; use a proxy " +
    "with that provider as both --anthropic-upstream and --openai-upstream";
}

function isUnclear(signs: Signs, only: Provider | undefined): boolean {
  const { pathname, api, client, issuers, hasToken } = signs;
  if (api?.provider === "anthropic") {
    // Many APIs have something called messages.
    if (ANTHROPIC_MESSAGES.test(pathname) || client === "anthropic" || !hasToken) return false;
    return client === "openai" || only !== "anthropic";
  }
  if (api || client) return false;
  if (OPENAI_MESSAGES.test(pathname)) return hasToken && only === "anthropic";
  return issuers.has("another") && !only;
}
