// The request path, top to bottom. What to send is the state machine's business (engine/exchange.ts);
// this file only moves the bytes.

import { causeOf } from "../../base/system/errors.ts";
import { owned } from "../../base/wire/bytes.ts";
import { codingsOf, decodeBody, UnknownEncodingError } from "../../base/wire/encoding.ts";
import { TooComplexError } from "../../base/wire/limits.ts";
import { readBody, TooLargeError } from "../../base/wire/read.ts";
import type { Answer, Outcome } from "../engine/conversation.ts";
import { read, type Reading } from "../engine/reading.ts";
import { classify } from "../engine/refusal.ts";
import { describeRequest } from "../monitor/describe.ts";
import type { SendEvent } from "../monitor/events.ts";
import type { Network } from "../upstreams/network.ts";
import type { Upstreams } from "../upstreams/providers.ts";
import { type Route, route } from "../upstreams/route.ts";
import { LoginError, networkCause, UnreachableError } from "../upstreams/sender.ts";
import { CapError } from "./cap.ts";
import { dumpIfAsked } from "./dump.ts";
import { isBrowsing } from "./guard.ts";
import { billedAs, isFree, Meter, type Purchase, purchaseIn } from "./meter.ts";
import type { Proxy } from "./proxy.ts";
import { Reply } from "./reply.ts";
import {
  announce,
  type Announced,
  type Attempt,
  type Deciding,
  type Incoming,
  send,
  Sends,
  write,
} from "./sends.ts";
import { Tap } from "./tap.ts";
import { threadRefusal } from "./thread_refusal.ts";

/** Sends one request on, compacted if it is due, and gives the response for the client. */
export async function forward(
  proxy: Proxy,
  upstreams: Upstreams,
  request: Request,
  network?: Network,
): Promise<Response> {
  const { settings, sender } = proxy;
  const way = { ...proxy.signing.admit(request, route(request, upstreams)), network };
  const refuse = (status: number, type: string, message: string) =>
    refusal({ proxy, request, way }, status, type, message);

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
  try {
    using body = owned(await readBody(request, settings.maxBody));
    const { dialect } = way;
    if (dialect) return await compact({ proxy, request, way, dialect, body: body.bytes });
    return await sendOther({ proxy, request, way, body: body.bytes });
  } catch (error) {
    if (error instanceof CapError) {
      proxy.wasCapped = true;
      return refuse(finalStatus(way), "cliff_cap_reached", error.message);
    }
    if (error instanceof UnreachableError) return refuse(502, "api_error", error.message);
    if (error instanceof LoginError) return refuse(403, "permission_error", error.message);
    if (!(error instanceof TooLargeError)) throw error;
    return refuse(413, "request_too_large", `${error.message}, the limit set by --max-body`);
  }
}

/** Reads the body and asks what to send. Whatever goes wrong in that, it can still go as it came. */
async function compact(incoming: Incoming): Promise<Response> {
  const { proxy, request, way, dialect, body } = incoming;
  using buffers = new DisposableStack();
  let reading;
  try {
    const decoded = await decodeBody(body, codingsOf(request.headers), proxy.settings.maxBody);
    if (decoded !== body) buffers.use(owned(decoded));
    const posted = { dialect, path: way.target.pathname, headers: request.headers, body: decoded };
    reading = await read(posted, proxy.settingsFor, proxy.readings, proxy.knownAgents);
  } catch (error) {
    if (error instanceof TooLargeError && proxy.mode === "live") throw error;
    const why = whyUnread(error);
    if (!proxy.cap) return await passThrough(incoming, why);
    const purchase = await purchaseIn(body, request.headers, dialect, way.target.pathname);
    const meter = await Meter.start(proxy.cap, purchase);
    return await passThrough({ ...incoming, meter }, why, undefined, purchase.model);
  }
  const noThread = proxy.despiteFaults(() => threadRefusal(reading, proxy.log));
  if (noThread) return noThread;
  const purchase = { model: reading.model, tokens: reading.history.totalTokens };
  incoming = { ...incoming, meter: await Meter.start(proxy.cap, purchase) };
  if (reading.heldByServer) {
    return await passThrough(incoming, { reason: "server_history" }, reading);
  }
  let deciding, first;
  try {
    const described = describeRequest(request.headers, dialect, reading);
    const sender = proxy.conversations.arriving(described, request.headers, reading);
    const open = await proxy.engine.begin(reading, way.upstream, proxy.clock(), sender);
    deciding = { ...incoming, reading, open, described, buffers };
    const { overBudget } = open.exchange;
    if (overBudget) return refuseOverBudget(deciding, overBudget);
    const written = write(deciding);
    await proxy.engine.commit(open);
    first = announce(deciding, written);
  } catch (error) {
    const fault = { reason: "internal_error", detail: causeOf(error) } as const;
    return await passThrough(incoming, fault, reading);
  }
  return await deliver(deciding, first);
}

/** Sends until there is an answer, lets the engine learn from it, and relays it. */
async function deliver(deciding: Deciding, first: Announced): Promise<Response> {
  const { proxy, reading, open } = deciding;
  const sends = new Sends(deciding, first);
  const outcomeOf = (answer: Answer) =>
    proxy.despiteFaults(() => open.exchange.answered(answer).outcome) ??
      outcomeOutside(proxy, sends.latest, { reason: "internal_error" }, answer);

  const attempt = await sends.untilAnswered().catch((error) => {
    proxy.record(sends.latest, unanswered(deciding, outcomeOf({ accepted: false }), error));
    throw error;
  });
  const { tap, reply, bytes, event } = attempt;
  const answer = () => ({ ...tap.answer(reply.status), sentBytes: bytes });
  const learn = () => proxy.engine.learn(open, answer()).catch((fault) => proxy.report(fault));
  // The agent's next request can arrive before this stream has closed.
  tap.onReport = learn;
  await learn();
  await dumpIfAsked(proxy, event, reading, open.exchange);
  return relay(deciding, attempt, () => outcomeOf(answer()));
}

/** Sends the client's own bytes, for a request that the state machine never sees. */
async function passThrough(
  incoming: Incoming,
  passthrough: NonNullable<Outcome["passthrough"]>,
  reading?: Reading,
  model = reading?.model ?? "",
): Promise<Response> {
  const { proxy, request, dialect } = incoming;
  const { headers } = request;
  const asItCame = proxy.despiteFaults(() => describeRequest(headers, dialect, reading)) ??
    describeRequest(headers, dialect);
  const described =
    proxy.despiteFaults(() => proxy.streaks.attribute(asItCame, headers, reading)) ?? asItCame;
  const event = proxy.monitor.sent({ ...described, model, reason: passthrough.reason });
  const sentAt = proxy.clock();
  const outcomeOf = (answer: Answer) => outcomeOutside(proxy, event, passthrough, answer, sentAt);
  const attempt = await send(incoming, event).catch((error) => {
    proxy.record(event, unanswered(incoming, outcomeOf({ accepted: false }), error));
    throw error;
  });
  if (reading) await dumpIfAsked(proxy, event, reading);
  return relay(incoming, attempt, () => outcomeOf(attempt.tap.answer(attempt.reply.status)));
}

/** Sends a request that is part of no conversation. A cap takes any that names a model as billed. */
async function sendOther(incoming: Omit<Incoming, "dialect">): Promise<Response> {
  const { proxy, request, way, body } = incoming;
  const billed = billedAs(request, way.target);
  const mayBeBilled = billed || (proxy.cap?.isSet && !isFree(request, way.target));
  if (mayBeBilled) {
    const dialect = billed ?? way.speaks;
    const purchase = await purchaseIn(body, request.headers, dialect, way.target.pathname);
    if (billed || purchase.model) return await buy({ ...incoming, dialect }, purchase);
    proxy.cap?.noteUncounted(way.target.pathname);
  }
  return (await Reply.to(await proxy.sender.send(request, way, body))).relay();
}

/** Sends a request that is billed but not compacted, such as one for embeddings. */
async function buy(incoming: Incoming, purchase: Purchase): Promise<Response> {
  const { proxy, request, way, dialect, body } = incoming;
  const meter = await Meter.start(proxy.cap, purchase);
  const tap = new Tap(dialect, undefined, proxy.cap?.countsCost);
  const outcomeOf = (answer: Answer) => outcomeOutside(proxy, purchase, undefined, answer);
  const response = await proxy.sender.send(request, way, body).catch((error) => {
    proxy.accounts.record(
      unanswered({ ...incoming, meter }, outcomeOf({ accepted: false }), error),
    );
    throw error;
  });
  const reply = await Reply.to(response, tap);
  meter?.answering(() => outcomeOf(tap.answer(reply.status)));
  return reply.relay((breakage) => {
    const error = errorIn(request, reply, tap, breakage);
    const outcome = { ...outcomeOf(tap.answer(reply.status)), error };
    meter?.answered(outcome, tap);
    proxy.accounts.record(outcome);
  });
}

/** The response for the client. The request's one outcome is recorded when that has ended. */
function relay(
  { proxy, request, meter }: Incoming,
  { event, reply, tap }: Omit<Attempt, "bytes">,
  outcome: () => Outcome,
): Response {
  meter?.answering(outcome);
  return reply.relay((breakage) => {
    const error = errorIn(request, reply, tap, breakage);
    proxy.despiteFaults(() => {
      const final = { ...outcome(), error, isOutage: error !== undefined && isOutage(reply, tap) };
      meter?.answered(final, tap);
      proxy.record(event, final);
    });
    if (error) proxy.monitor.trouble(event.sid, error);
  });
}

/** How the provider failed a request that it had begun to answer, if it did. */
function errorIn(request: Request, reply: Reply, tap: Tap, breakage: unknown): string | undefined {
  if (reply.status >= 400) return `the provider answered ${reply.status}`;
  if (tap.refusal !== undefined) return "the provider's stream opened with an error";
  if (tap.lateError) return "the provider's stream ended with an error";
  const hasBroken = breakage && !request.signal.aborted;
  return hasBroken ? `the provider's stream broke: ${networkCause(breakage)}` : undefined;
}

/** Whether a request that failed would have failed whatever it held. */
function isOutage({ status }: Reply, tap: Tap): boolean {
  if (status >= 400) return status >= 500 || status === 429 || status === 408;
  const error = tap.refusal ?? tap.lateError;
  return error === undefined || classify({ status, error }) === "other";
}

/** Stops the meter of a request that got no answer, which is no error if the client gave it up. */
function unanswered({ request, meter }: Incoming, outcome: Outcome, cause: unknown): Outcome {
  const wasDropped = cause instanceof UnreachableError && cause.isReset;
  meter?.unanswered(outcome, request.signal.aborted || wasDropped);
  const isProviders = cause instanceof UnreachableError && !request.signal.aborted;
  const error = "the provider could not be reached";
  return isProviders ? { ...outcome, error, isOutage: true } : outcome;
}

/** The outcome of a request that the state machine cannot account for. */
function outcomeOutside(
  proxy: Proxy,
  { model }: Pick<SendEvent, "model">,
  passthrough: Outcome["passthrough"],
  { accepted, usage }: Answer,
  time = proxy.clock(),
): Outcome {
  const nothing = { cliff: false, recoveries: [], omittedState: 0 };
  return { ...nothing, accepted, usage, time, model, mode: proxy.mode, passthrough };
}

function whyUnread(error: unknown): NonNullable<Outcome["passthrough"]> {
  if (error instanceof TooComplexError) return { reason: "too_complex", detail: error.message };
  // No detail: a parser's message quotes the text.
  return { reason: error instanceof UnknownEncodingError ? "unknown_encoding" : "unreadable" };
}

/** Nothing is sent, and that is the request's outcome. */
function refuseOverBudget(deciding: Deciding, why: string): Response {
  const { proxy, open: { exchange }, described } = deciding;
  const { outcome } = exchange.answered({ accepted: false });
  deciding.meter?.unanswered(outcome, false);
  proxy.record(proxy.monitor.sent(described), { ...outcome, cliff: false, reason: undefined });
  return refusal(deciding, 400, "cliff_over_budget", why);
}

/** A status that is not retried. Codex retries all but 400, and Claude Code meets that with plainer requests. */
function finalStatus({ speaks }: Route): number {
  return speaks.provider === "anthropic" ? 402 : 400;
}

/** An error of cliff's own that the user should also hear of. */
function refusal(
  { proxy, request, way }: Pick<Incoming, "proxy" | "request" | "way">,
  status: number,
  type: string,
  message: string,
): Response {
  if (!request.signal.aborted) proxy.monitor.trouble("", message);
  return errorResponse(way, status, type, message);
}

/** An error of cliff's own, in the shape that the client's API uses. */
export function errorResponse(
  { speaks }: Pick<Route, "speaks">,
  status: number,
  type: string,
  message: string,
): Response {
  return Response.json(speaks.error(type, `cliff: ${message}`), { status });
}
