import { causeOf } from "../system/errors.ts";
import { isLoopback } from "./addresses.ts";

/** Variables by which agents and their runtimes are given an extra certificate authority. */
export const CA_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CODEX_CA_CERTIFICATE",
  "DENO_CERT",
];

/** A router may drop an idle connection without a word, so none is reused after this long. */
const IDLE_MS = 20_000;

/** Connection pools. Deno's own honours `HTTPS_PROXY` and `NO_PROXY`. */
export class HttpClients {
  #clients = new Map<string, Deno.HttpClient>();

  /** `caCerts` are trusted in addition to the public roots. */
  constructor(private readonly caCerts: string[] = []) {}

  /** The pool for a URL. Plain HTTP to this machine never goes through a forward proxy. */
  for({ protocol, hostname, port }: URL): Deno.HttpClient {
    const direct = protocol === "http:" && isLoopback(hostname);
    const key = direct ? `${hostname}:${port}` : "";
    let client = this.#clients.get(key);
    if (!client) {
      const address = { hostname: hostname.replace(/[[\]]/g, ""), port: Number(port || 80) };
      const way = direct
        ? { proxy: { transport: "tcp" as const, ...address } }
        : { caCerts: this.caCerts };
      client = Deno.createHttpClient({ poolIdleTimeout: IDLE_MS, ...way });
      this.#clients.set(key, client);
    }
    return client;
  }

  close(): void {
    for (const client of this.#clients.values()) client.close();
    this.#clients.clear();
  }
}

/** The certificates that the environment names. One that cannot be read is told to `warn`. */
export function extraCertificates(warn: (message: string) => void): string[] {
  return CA_VARIABLES.flatMap((variable) => {
    const path = Deno.env.get(variable);
    try {
      return path ? [Deno.readTextFileSync(path)] : [];
    } catch (error) {
      warn(`${variable}: cannot read ${path}: ${causeOf(error)}`);
      return [];
    }
  });
}
