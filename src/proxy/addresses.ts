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
