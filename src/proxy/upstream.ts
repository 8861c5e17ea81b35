import { DEFAULT_UPSTREAMS } from "../settings/table.ts";
import type { Bytes } from "../wire/bytes.ts";
import { endToEnd } from "./headers.ts";
import type { HttpClients } from "./http_client.ts";

/** An upstream that gave no answer. The message names its host and the cause, and no credential. */
export class UnreachableError extends Error {
  override name = "UnreachableError";
}

const PROVIDER_HOSTS = Object.values(DEFAULT_UPSTREAMS).map((url) => new URL(url).host);

/** Sends requests on. It follows no redirect, keeps no cookie and sets no time limit. */
export class Sender {
  /** This process in a `Via` header, by which a request that comes back to it is known. */
  readonly #via = `1.1 cliff-${crypto.randomUUID().slice(0, 8)}`;

  constructor(private readonly clients: HttpClients) {}

  /** Whether this process has already sent the request on once. */
  hasLooped(request: Request): boolean {
    return request.headers.get("via")?.includes(this.#via) ?? false;
  }

  /** Sends the client's request to `target`. A `rewritten` body is never in the client's encoding. */
  async send(request: Request, target: URL, body: Bytes, rewritten = false): Promise<Response> {
    const stale = rewritten ? ["content-encoding", "content-md5", "content-digest"] : [];
    const headers = endToEnd(request.headers, "host", "content-length", "expect", ...stale);
    // Otherwise fetch decodes some encodings and keeps their headers.
    headers.set("accept-encoding", "identity");
    if (!PROVIDER_HOSTS.includes(target.host)) headers.append("via", this.#via);
    const { method, signal } = request;
    try {
      return await fetch(target, {
        method,
        headers,
        signal,
        body: method === "GET" || method === "HEAD" ? undefined : body,
        redirect: "manual",
        client: this.clients.for(target),
      });
    } catch (error) {
      throw new UnreachableError(`cannot reach ${target.host}: ${networkCause(error)}`);
    }
  }
}

/** The cause of a failed `fetch`, without the URL that Deno quotes: its query may hold a key. */
export function networkCause(error: unknown): string {
  while (error instanceof Error && error.cause instanceof Error) error = error.cause;
  return (error instanceof Error ? error.message : String(error))
    .replace(/^.*?https?:\/\/\S+(?: \(\S+\))?:? ?/, "")
    .replace(/https?:\/\/\S+| \(os error \d+\)|client error \(\w+\): /g, "");
}
