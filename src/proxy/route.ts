import type { Dialect, Provider } from "../dialects/dialect.ts";
import { DIALECTS } from "../dialects/mod.ts";
import { DEFAULT_UPSTREAMS, type Upstreams } from "../settings/table.ts";
import { endsInVersion, withoutCredentials } from "./addresses.ts";

/** Where one request goes. */
export interface Route {
  provider: Provider;
  /** Set for a request whose history cliff may compact. */
  dialect: Dialect | undefined;
  target: URL;
  /** The upstream without its credentials, fit for a log or the store. */
  upstream: string;
}

const ANTHROPIC_HEADERS = ["anthropic-version", "anthropic-beta", "x-api-key"];
/** These end like Anthropic's endpoint, but an OpenAI key must not go there. */
const OPENAI_MESSAGES = /\/(?:threads|chat\/completions)\/[^/]+\/messages/;

/** The routing table. A request picks among the upstreams, but nothing in it can name a host. */
export function route({ method, url, headers }: Request, upstreams: Upstreams): Route {
  const { pathname, search } = new URL(url);
  const api = OPENAI_MESSAGES.test(pathname)
    ? undefined
    : DIALECTS.find(({ endpoint }) => `${pathname}/`.includes(`${endpoint}/`));
  const isEndpoint = api && method === "POST" && pathname.replace(/\/$/, "").endsWith(api.endpoint);
  const isBackendApi = pathname.startsWith("/backend-api/");
  const isChatgpt = isBackendApi || headers.has("chatgpt-account-id");
  const provider = api?.provider ?? guessProvider(headers, upstreams, isChatgpt);
  const toChatgpt = provider === "openai" && isChatgpt && !upstreams.openai;
  const name = toChatgpt ? "chatgpt" : provider;
  const base = upstreams[name] ?? DEFAULT_UPSTREAMS[name];

  let path = /^\/messages(?:\/|$)/.test(pathname) ? `/v1${pathname}` : pathname;
  if (toChatgpt || endsInVersion(base)) path = path.replace(/^\/v1(?=\/|$)/, "");
  const target = new URL(base);
  const prefix = toChatgpt && isBackendApi ? "" : target.pathname.replace(/\/+$/, "");
  target.pathname = prefix + path;
  target.search = [target.search.slice(1), search.slice(1)].filter(Boolean).join("&");
  const dialect = isEndpoint ? api : undefined;
  return { provider, dialect, target, upstream: withoutCredentials(base) };
}

function guessProvider(headers: Headers, upstreams: Upstreams, isChatgpt: boolean): Provider {
  const token = /^bearer\s+(\S+)/i.exec(headers.get("authorization") ?? "")?.[1];
  const isAnthropics = token?.startsWith("sk-ant-") ||
    ANTHROPIC_HEADERS.some((h) => headers.has(h));
  if (isAnthropics) return "anthropic";
  if (isChatgpt) return "openai";
  if (!upstreams.anthropic !== !upstreams.openai) return upstreams.openai ? "openai" : "anthropic";
  return token ? "openai" : "anthropic";
}
