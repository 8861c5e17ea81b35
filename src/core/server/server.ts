import { Hono } from "hono";
import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { causeOf, UsageError, UserError } from "../../base/system/errors.ts";
import { errorResponse, forward } from "../proxy/forward.ts";
import { webPageProblem } from "../proxy/guard.ts";
import type { Proxy } from "../proxy/proxy.ts";
import { originOf, pointsAt } from "../upstreams/addresses.ts";
import type { Network } from "../upstreams/network.ts";
import type { Upstreams } from "../upstreams/providers.ts";
import { route } from "../upstreams/route.ts";
import { withoutSecret } from "../upstreams/signing.ts";
import { controlRoutes } from "./control.ts";

/** A proxy on one port. */
export interface Listener {
  /** Such as `http://127.0.0.1:8257`. */
  origin: string;
  /** Stops accepting, and waits up to `ms` for requests in flight. False if some did not finish. */
  drain(ms: number): Promise<boolean>;
}

/** The network that a request's client would have used, where it is not that of cliff's environment. */
export type NetworkOf = (request: Request) => Network | undefined;

type Handler = (request: Request) => Response | Promise<Response>;

/** Serves the proxy. Port 0 is any free one. */
export function listen(
  proxy: Proxy,
  upstreams: Upstreams,
  host: string,
  port: number,
  networkOf: NetworkOf = () => undefined,
): Listener {
  refuseOwnAddress(upstreams, host, port);
  const server = bind(host, port, handlerFor(proxy, upstreams, host, networkOf));
  return {
    origin: originOf(host, server.addr.port),
    async drain(ms) {
      // Its streams would never finish.
      proxy.monitor.feed.close();
      return await within(ms, server.shutdown()) !== TIMED_OUT;
    },
  };
}

function bind(host: string, port: number, handle: Handler): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({
      hostname: host,
      port,
      onListen() {},
      // Deno would print these, which under `cliff run` is over the agent's screen.
      onError: () => new Response("cliff: bad request", { status: 400 }),
    }, (request) => handle(request));
  } catch (error) {
    const cause = error instanceof Deno.errors.AddrInUse
      ? `port ${port} is already in use; choose another with --port`
      : causeOf(error);
    throw new UserError(`cannot listen on ${host}:${port}: ${cause}`);
  }
}

/** The proxy's routes, for a port on `host`. */
function handlerFor(
  proxy: Proxy,
  upstreams: Upstreams,
  host: string,
  networkOf: NetworkOf,
): Handler {
  const { log, settings } = proxy;
  const fail = (request: Request, status: number, type: string, message: string) =>
    errorResponse(route(request, upstreams), status, type, message);
  return new Hono()
    .use(async (c, next) => {
      const problem = webPageProblem(c.req.raw, host, settings.allowHosts);
      return problem ? fail(c.req.raw, 403, "permission_error", problem) : await next();
    })
    .route("/__cliff__", controlRoutes(proxy, upstreams))
    .all("*", async (c) => {
      const started = performance.now();
      const response = await forward(proxy, upstreams, c.req.raw, networkOf(c.req.raw));
      const ms = Math.round(performance.now() - started);
      log.detail(
        `${c.req.raw.method} ${withoutSecret(c.req.path)} ${response.status} after ${ms} ms`,
      );
      return response;
    })
    .onError((error, c) => {
      log.warn(`${c.req.method} ${withoutSecret(c.req.path)}: ${causeOf(error)}`);
      return fail(c.req.raw, 500, "api_error", causeOf(error));
    })
    .fetch;
}

/** The plain case of a loop. One through other proxies is caught when its request comes back. */
function refuseOwnAddress(upstreams: Upstreams, host: string, port: number): void {
  const own = originOf(host, port);
  const [name] = Object.entries(upstreams).find(([, url]) => pointsAt(url, own)) ?? [];
  if (name) throw new UsageError(`--${name}-upstream: ${own} is this proxy; expected a provider`);
}
