import type { Bytes } from "../../base/wire/bytes.ts";
import { HttpClients } from "./http_client.ts";
import type { Network } from "./network.ts";
import { ownerOf } from "./providers.ts";

/** Where a request goes, and by which network if not by that of cliff's own environment. */
export interface Destination {
  target: URL;
  network?: Network;
  /** Set if each send needs a signature of its own. */
  signer?: Signer;
}

/** An upstream that gave no answer. The message names its host and the cause, and no credential. */
export class UnreachableError extends Error {
  override name = "UnreachableError";

  /** The connection was made, and then dropped. */
  get isReset(): boolean {
    return /connection (?:reset|closed|aborted)|broken pipe|peer closed/i.test(this.message);
  }
}

/** Sends requests on. It follows no redirect, keeps no cookie and sets no time limit. */
export class Sender {
  /** This process in a `Via` header, by which a request that comes back to it is known. */
  readonly #via = `1.1 cliff-${crypto.randomUUID().slice(0, 8)}`;
  readonly #clients = new Map<Network | undefined, HttpClients>();

  constructor(private readonly warn: (message: string) => void) {}

  /** Whether this process has already sent the request on once. */
  hasLooped(request: Request): boolean {
    return request.headers.get("via")?.includes(this.#via) ?? false;
  }

  /** Sends the client's request on. A `rewritten` body is never in the client's encoding. */
  async send(
    request: Request,
    { target, network, signer }: Destination,
    body: Bytes,
    rewritten = false,
  ): Promise<Response> {
    const stale = rewritten ? ["content-encoding", "content-md5", "content-digest"] : [];
    const headers = endToEnd(request.headers, "host", "content-length", "expect", ...stale);
    // Otherwise fetch decodes some encodings and keeps their headers.
    headers.set("accept-encoding", "identity");
    if (!ownerOf(target.host)) headers.append("via", this.#via);
    const { method, signal } = request;
    const init = {
      method,
      headers,
      signal,
      body: method === "GET" || method === "HEAD" ? undefined : body,
      redirect: "manual" as const,
    };
    const fetch: Fetch = async (url, init) => {
      try {
        return await this.#clientsFor(network).fetch(url, init);
      } catch (error) {
        throw new UnreachableError(`cannot reach ${url.host}: ${networkCause(error)}`);
      }
    };
    return await (signer ? signer({ ...init, target }, fetch) : fetch(target, init));
  }

  close(): void {
    for (const clients of this.#clients.values()) clients.close();
  }

  #clientsFor(network: Network | undefined): HttpClients {
    const clients = this.#clients.get(network) ?? new HttpClients(network, this.warn);
    this.#clients.set(network, clients);
    return clients;
  }
}

/** The cause of a failed `fetch`, without the URL that Deno quotes: its query may hold a key. */
export function networkCause(error: unknown): string {
  while (error instanceof Error && error.cause instanceof Error) error = error.cause;
  return (error instanceof Error ? error.message : String(error))
    .replace(/^.*?https?:\/\/\S+(?: \(\S+\))?:? ?/, "")
    .replace(/https?:\/\/\S+| \(os error \d+\)|client error \(\w+\): /g, "");
}

/** A request as it is about to be sent. */
export interface Outgoing extends RequestInit {
  target: URL;
  method: string;
  headers: Headers;
  body: Bytes | undefined;
}

/** `fetch`, by the client's network. */
export type Fetch = (url: URL, init: RequestInit) => Promise<Response>;

/** Sends a request with a signature of cliff's making. */
export type Signer = (outgoing: Outgoing, fetch: Fetch) => Promise<Response>;

/** Credentials that are missing or stale. The message says how to renew them. */
export class LoginError extends Error {
  override name = "LoginError";
}

/** RFC 9110, section 7.6.1. */
const HOP_BY_HOP = [
  "connection",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
];

/** The headers that go on to the next hop, less any named in `also`. */
export function endToEnd(headers: Headers, ...also: string[]): Headers {
  const named = headers.get("connection")?.toLowerCase().split(",").map((name) => name.trim());
  const dropped = new Set([...HOP_BY_HOP, ...named ?? [], ...also]);
  const kept = new Headers();
  for (const [name, value] of headers) if (!dropped.has(name)) kept.append(name, value);
  return kept;
}
