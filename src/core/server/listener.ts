import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { originOf } from "../upstreams/addresses.ts";

/** A proxy on one port. */
export interface Listener {
  /** Such as `http://127.0.0.1:8257`. */
  origin: string;
  /** Stops accepting, and waits up to `ms` for requests in flight. False if some did not finish. */
  drain(ms: number): Promise<boolean>;
}

/** Answers one request. */
export type Handler = (request: Request) => Response | Promise<Response>;

/** Takes a port, or any free one for 0. `beforeDrain` ends the streams that would never finish. */
export function bind(
  host: string,
  port: number,
  handle: Handler,
  beforeDrain: () => unknown,
): Listener {
  let server;
  try {
    server = Deno.serve({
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
  return {
    origin: originOf(host, server.addr.port),
    async drain(ms) {
      await beforeDrain();
      return await within(ms, server.shutdown()) !== TIMED_OUT;
    },
  };
}
