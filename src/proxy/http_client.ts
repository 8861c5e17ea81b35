import { causeOf } from "../system/errors.ts";
import { isLoopback } from "./addresses.ts";

/** Variables by which agents and their runtimes are given an extra certificate authority. */
export const CA_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CODEX_CA_CERTIFICATE",
];

/** A router may drop an idle connection without a word, so none is reused after this long. */
const IDLE_MS = 20_000;

/** Connection pools. They honour `HTTPS_PROXY` and `NO_PROXY`. */
export class HttpClients {
  #usual: Deno.HttpClient | undefined;
  #direct: Deno.HttpClient | undefined;

  /** `caCerts` are trusted in addition to the public roots. */
  constructor(private readonly caCerts: string[] = []) {}

  /** The pool for a URL. Plain HTTP to this machine never goes through a forward proxy. */
  for({ protocol, hostname }: URL): Deno.HttpClient {
    if (protocol === "http:" && isLoopback(hostname)) return this.#direct ??= directClient();
    return this.#usual ??= Deno.createHttpClient({
      poolIdleTimeout: IDLE_MS,
      caCerts: this.caCerts,
    });
  }

  close(): void {
    this.#usual?.close();
    this.#direct?.close();
  }
}

/** A client has no option for "no proxy", but it reads the variables when it is made. */
function directClient(): Deno.HttpClient {
  const before = Deno.env.get("NO_PROXY");
  Deno.env.set("NO_PROXY", "*,127.0.0.0/8,::1");
  try {
    return Deno.createHttpClient({ poolIdleTimeout: IDLE_MS });
  } finally {
    if (before === undefined) Deno.env.delete("NO_PROXY");
    else Deno.env.set("NO_PROXY", before);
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
