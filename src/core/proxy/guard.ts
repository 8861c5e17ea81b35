import { timingSafeEqual } from "node:crypto";
import { encode, sha256 } from "../../base/wire/bytes.ts";
import { isLoopback } from "../upstreams/addresses.ts";
import { bearerToken } from "../upstreams/credentials.ts";

const IP_ADDRESS = /^(?:[\d.]+|\[.*\])$/;
const BROWSER_FILES = /^\/(?:favicon\.|apple-touch-icon|robots\.txt$|\.well-known\/appspecific\/)/;

/**
 * Why a request that may come from a web page is refused, if it is. Any page can send requests to
 * loopback, and by DNS rebinding it can read the answers too.
 */
export function webPageProblem(
  { headers, url }: Request,
  listenHost: string,
  allowHosts: readonly string[],
): string | undefined {
  const allowed = (name = "") => allowHosts.some((host) => hostnameOf(host) === name);
  for (const host of [headers.get("host") ?? listenHost, URL.parse(url)?.host ?? ""]) {
    const name = hostnameOf(host) ?? "";
    const isOurs = isLoopback(name) || name === listenHost.toLowerCase() ||
      (!isLoopback(listenHost) && IP_ADDRESS.test(name));
    if (!isOurs && !allowed(name)) {
      return `the host name "${name}" is not allowed; see --allow-host`;
    }
  }
  const origin = headers.get("origin");
  // Editors built on Electron send origins of their own schemes, which no page can have.
  const fromPage = origin === null
    ? /^(?:cross|same)-site$/.test(headers.get("sec-fetch-site") ?? "")
    : /^(?:https?:|file:|null$)/i.test(origin) && !allowed(URL.parse(origin)?.hostname);
  return fromPage ? "requests from web pages are not allowed; see --allow-host" : undefined;
}

/**
 * Whether a browser is loading a page or its icon. That must go no further: cookies ignore ports,
 * so it carries those of every other server on this machine.
 */
export function isBrowsing({ headers, method, url }: Request): boolean {
  if (method !== "GET" && method !== "HEAD") return false;
  const isScriptCall = (headers.get("sec-fetch-dest") ?? "empty") === "empty";
  // Over plain HTTP, only loopback is sent `sec-fetch-dest`.
  const isNavigation = headers.has("upgrade-insecure-requests");
  return !isScriptCall || isNavigation || BROWSER_FILES.test(new URL(url).pathname);
}

/** Whether a request has `secret` as its bearer token. */
export function holdsSecret({ headers }: Request, secret: string): boolean {
  return timingSafeEqual(encode(sha256(bearerToken(headers) ?? "")), encode(sha256(secret)));
}

function hostnameOf(host: string): string | undefined {
  return URL.parse(`http://${host}`)?.hostname;
}
