import { isLoopback } from "./addresses.ts";
import { readAuthorities, readIdentity } from "./certificates.ts";
import { type Network, networkIn, proxiesFor, PROXY_VARIABLES, type Variables } from "./network.ts";

const CONNECTIONS: Deno.CreateHttpClientOptions = {
  // HTTP/2 puts every request on one connection, where a reader that stops holds up the others,
  // and Deno keeps using that connection after it has gone silent.
  http2: false,
  // A router may drop an idle connection without a word.
  poolIdleTimeout: 20_000,
};

/** Connections that may be reused, and the signs that they have gone silent. */
interface Pool {
  client: Deno.HttpClient;
  /** Requests that have had no response yet. */
  unanswered: number;
  /** Whether a request failed, or its client gave up. */
  hasFailed: boolean;
}

/** Connections to servers by way of one network. */
export class HttpClients {
  /** By origin. */
  #pools = new Map<string, Pool>();
  #direct: Deno.HttpClient | undefined;
  #authorities: string[] | undefined;

  constructor(
    private readonly network: Network = networkIn(Deno.env.toObject()),
    private readonly warn: (message: string) => void = () => {},
  ) {}

  /** The client for a URL. Plain HTTP to this machine never goes through a forward proxy. */
  for(url: URL): Deno.HttpClient {
    if (!isDirect(url)) return this.#soundPool(url).client;
    return this.#direct ??= createClient({ NO_PROXY: "*,127.0.0.0/8,::1" }, CONNECTIONS);
  }

  /** Like `fetch`, but a retry never gets a connection as old as the one that it gave up on. */
  async fetch(url: URL, init: RequestInit): Promise<Response> {
    if (isDirect(url)) return await fetch(url, { ...init, client: this.for(url) });
    const pool = this.#soundPool(url);
    init.signal?.addEventListener("abort", () => pool.hasFailed = true);
    pool.unanswered++;
    try {
      return await fetch(url, { ...init, client: pool.client });
    } catch (error) {
      pool.hasFailed = true;
      throw error;
    } finally {
      pool.unanswered--;
    }
  }

  close(): void {
    for (const { client } of this.#pools.values()) client.close();
    this.#direct?.close();
  }

  /**
   * A change of network silences all of a pool's connections at once. A client that gave up before
   * its response can go unnoticed, so a request that is still waiting also counts against the pool.
   */
  #soundPool(url: URL): Pool {
    const old = this.#pools.get(url.origin);
    if (old && !old.hasFailed && old.unanswered === 0) return old;
    const { identity } = this.network;
    const client = createClient(proxiesFor(this.network, url), {
      ...CONNECTIONS,
      caCerts: this.#authorities ??= readAuthorities(this.network, this.warn),
      // Read each time, so that a certificate which expired and was renewed is picked up.
      ...identity && readIdentity(identity),
    });
    // Requests in flight keep their connections.
    old?.client.close();
    const pool = { client, unanswered: 0, hasFailed: false };
    this.#pools.set(url.origin, pool);
    return pool;
  }
}

function isDirect({ protocol, hostname }: URL): boolean {
  return protocol === "http:" && isLoopback(hostname);
}

/** Deno has no option for `NO_PROXY` or for no proxy, but reads the variables as it makes a client. */
function createClient(proxies: Variables, options: Deno.CreateHttpClientOptions): Deno.HttpClient {
  const before = Deno.env.toObject();
  setProxyVariables(proxies);
  try {
    return Deno.createHttpClient(options);
  } finally {
    setProxyVariables(before);
  }
}

function setProxyVariables(values: Variables): void {
  for (const name of PROXY_VARIABLES) {
    const value = values[name];
    if (value === undefined) Deno.env.delete(name);
    else Deno.env.set(name, value);
  }
}
