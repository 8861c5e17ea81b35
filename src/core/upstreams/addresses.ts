/** Whether a URL's `hostname`, or a bare address, can only mean this machine. */
export function isLoopback(hostname: string): boolean {
  return /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|\[?::1\]?)$/i.test(hostname);
}

/** The URL without what may be a credential: its user, password and query. */
export function withoutCredentials(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/+$/, "");
}

/** Where a client on this machine reaches a server that listens on `host` and `port`. */
export function originOf(host: string, port: number): string {
  const name = host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : host;
  return `http://${name.includes(":") ? `[${name}]` : name}:${port}`;
}

/** Whether a base URL already ends in a version segment, such as `/v1` or `/api/paas/v4`. */
export function endsInVersion(url: string): boolean {
  return /\/v\d+(?:(?:alpha|beta)\d*)?(?:\/openai)?\/*$/.test(new URL(url).pathname);
}

/** Whether two base URLs differ at most in a final `/v1`. */
export function isSameApi(one: string, other: string): boolean {
  const plain = (url: string) => (URL.parse(url)?.href ?? url).replace(/(?:\/v1)?\/?$/, "");
  return plain(one) === plain(other);
}

/** Whether a URL has a part that `withoutCredentials` would hide. */
export function hasCredentials(url: string): boolean {
  return /^https?:\/\/(?:[^/]*@|.*\?)/i.test(url);
}

/** Whether a base URL leads to the proxy at `origin`. */
export function pointsAt(baseUrl: string | undefined, origin: string): boolean {
  const [url, proxy] = [URL.parse(baseUrl ?? ""), URL.parse(origin)];
  if (!url || !proxy || url.port !== proxy.port) return false;
  return url.hostname === proxy.hostname ||
    (url.hostname === "localhost" && isLoopback(proxy.hostname));
}
