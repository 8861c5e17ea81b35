// How a client would have reached its provider without cliff.

import { resolve } from "node:path";

/** Variables by which agents and their runtimes are given an extra certificate authority. */
export const CA_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CODEX_CA_CERTIFICATE",
];

/** Variables that choose a forward proxy, in both spellings. */
export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"]
  .flatMap((name) => [name, name.toLowerCase()]);

/** An environment. */
export type Variables = Readonly<Record<string, string | undefined>>;

/** A client certificate: the absolute paths of its PEM files. */
export interface Identity {
  cert: string;
  key: string;
  passphrase?: string;
}

/** The way to a provider: through which proxy, trusting whom, and with which certificate. */
export interface Network {
  /** Values for `PROXY_VARIABLES`. One that is missing is unset. */
  proxies: Variables;
  /** Absolute paths of PEM files, or folders of them, to trust beside the public roots. */
  authorities: string[];
  trustsSystem: boolean;
  identity?: Identity;
}

/** The network of a program that runs in `cwd` with this environment. */
export function networkIn(env: Variables, cwd = "."): Network {
  const paths = [...CA_VARIABLES.map((name) => env[name]), ...env.SSL_CERT_DIR?.split(":") ?? []];
  return {
    proxies: Object.fromEntries(PROXY_VARIABLES.map((name) => [name, env[name]])),
    authorities: paths.flatMap((path) => path ? [resolve(cwd, path)] : []),
    // Whoever sets this has chosen the stores, and Deno loads them itself.
    trustsSystem: !env.DENO_TLS_CA_STORE,
  };
}

/** The proxy variables for one server. Deno does not understand `host:port` in `NO_PROXY`. */
export function proxiesFor({ proxies }: Network, url: URL): Variables {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const exempt = (proxies.NO_PROXY ?? proxies.no_proxy)?.split(",")
    .map((entry) => entry.trim().replace(RegExp(`^([^:]+):${port}$`), "$1"));
  return { ...proxies, NO_PROXY: exempt?.join(",") };
}
