// The request path, top to bottom.

import type { Dialect } from "../dialects/dialect.ts";
import { DIALECTS } from "../dialects/mod.ts";
import { heldByServer } from "../engine/engine.ts";
import type { Exchange, Outgoing } from "../engine/exchange.ts";
import type { Reading } from "../engine/reading.ts";
import type { Upstreams } from "../settings/table.ts";
import { causeOf } from "../system/errors.ts";
import { type Bytes, release } from "../wire/bytes.ts";
import { codingsOf, decodeBody, UnknownEncodingError } from "../wire/encoding.ts";
import { TooComplexError } from "../wire/limits.ts";
import { readBody, TooLargeError } from "../wire/read.ts";
import { Answer } from "./answer.ts";
import { Delivery } from "./delivery.ts";
import { isBrowsing } from "./guard.ts";
import type { PassthroughReason } from "./monitor.ts";
import type { Network } from "./network.ts";
import type { Proxy } from "./proxy.ts";
import { type Route, route } from "./route.ts";
import { UnreachableError } from "./upstream.ts";

/** What cliff made of a body: a way to send it, or the reason why it goes as it came. */
export type Plan =
  | { reading: Reading; exchange: Exchange; outgoing: Outgoing; reason?: undefined }
  | { reading?: Reading; exchange?: undefined; reason: PassthroughReason; detail?: string };

/** Sends one request on, compacted if it is due, and gives the response for the client. */
export async function forward(
  proxy: Proxy,
  upstreams: Upstreams,
  request: Request,
  network?: Network,
): Promise<Response> {
  const { settings, sender, monitor } = proxy;
  const way = { ...route(request, upstreams), network };
  const refuse = (status: number, type: string, message: string) => {
    if (!request.signal.aborted) monitor.trouble("", message);
    return errorResponse(way, status, type, message);
  };

  if (isBrowsing(request)) {
    return errorResponse(way, 404, "not_found_error", "no page here; see /__cliff__/status");
  }
  if (way.problem) return refuse(400, "cliff_no_route", way.problem);
  if (/websocket/i.test(request.headers.get("upgrade") ?? "")) {
    // A WebSocket carries only new items. On a 426, Codex falls back to HTTP at once.
    return errorResponse(way, 426, "cliff_no_websocket", "use HTTP; a WebSocket is not compacted");
  }
  if (sender.hasLooped(request)) {
    return refuse(508, "cliff_loop", `the upstream ${way.upstream} leads back to this proxy`);
  }
  let body, plan;
  try {
    body = await readBody(request, settings.maxBody);
    if (!way.dialect) {
      return (await Answer.to(await sender.send(request, way, body))).relay();
    }

    plan = await prepare(proxy, way.dialect, way.upstream, request.headers, body);
    if (plan.exchange && settings.strict && !settings.shadow) {
      const { scale, threshold } = plan.exchange.context.budget;
      const tokens = Math.floor(plan.outgoing.estimate * scale);
      const excess =
        `${tokens} tokens after every step, over the --strict threshold of ${threshold}`;
      if (tokens > threshold) return refuse(400, "cliff_over_budget", excess);
    }
    return await new Delivery(proxy, request, way.dialect, way, body).deliver(plan);
  } catch (error) {
    if (error instanceof UnreachableError) return refuse(502, "api_error", error.message);
    if (!(error instanceof TooLargeError)) throw error;
    return refuse(413, "request_too_large", `${error.message}, the limit set by --max-body`);
  } finally {
    for (const bytes of [body, plan?.reading?.body, plan?.exchange && plan.outgoing.body]) {
      release(bytes);
    }
  }
}

/** Decides what to send. Whatever goes wrong in here, the request can still go as it came. */
async function prepare(
  { engine, settings }: Proxy,
  dialect: Dialect,
  upstream: string,
  headers: Headers,
  body: Bytes,
): Promise<Plan> {
  let reading;
  try {
    const decoded = await decodeBody(body, codingsOf(headers), settings.maxBody);
    reading = await engine.read(dialect, decoded);
  } catch (error) {
    if (error instanceof TooLargeError && !settings.shadow) throw error;
    if (error instanceof TooComplexError) return { reason: "too_complex", detail: error.message };
    // No detail: a parser's message quotes the text.
    return { reason: error instanceof UnknownEncodingError ? "unknown_encoding" : "unreadable" };
  }
  if (heldByServer(reading)) return { reading, reason: "server_history" };
  try {
    const exchange = await engine.open(reading, upstream);
    return { reading, exchange, outgoing: await exchange.decide() };
  } catch (error) {
    return { reading, reason: "internal_error", detail: causeOf(error) };
  }
}

/** An error of cliff's own, in the shape that the client's API uses. */
export function errorResponse(
  { provider }: Pick<Route, "provider">,
  status: number,
  type: string,
  message: string,
): Response {
  const dialect = DIALECTS.find((dialect) => dialect.provider === provider);
  return Response.json(dialect?.error(type, `cliff: ${message}`), { status });
}
