// The request path, top to bottom. What to send is the state machine's business (engine/exchange.ts);
// this file only moves the bytes.

import { causeOf } from "../../base/system/errors.ts";
import { type Bytes, owned } from "../../base/wire/bytes.ts";
import { codingsOf, decodeBody, UnknownEncodingError } from "../../base/wire/encoding.ts";
import { TooComplexError } from "../../base/wire/limits.ts";
import { readBody, TooLargeError } from "../../base/wire/read.ts";
import type { Dialect } from "../dialects/dialect.ts";
import type { Answer, Outcome } from "../engine/conversation.ts";
import type { OpenExchange } from "../engine/engine.ts";
import { read, type Reading } from "../engine/reading.ts";
import { Rewrite } from "../engine/rewrite.ts";
import { describeRequest, describeSend, type Description } from "../monitor/describe.ts";
import type { SendEvent } from "../monitor/events.ts";
import { isSubscription } from "../monitor/subscription.ts";
import type { Network } from "../upstreams/network.ts";
import type { Upstreams } from "../upstreams/providers.ts";
import { type Route, route } from "../upstreams/route.ts";
import { LoginError } from "../upstreams/signer.ts";
import { type Destination, networkCause, UnreachableError } from "../upstreams/upstream.ts";
import { dump } from "./dump.ts";
import { isBrowsing } from "./guard.ts";
import type { Proxy } from "./proxy.ts";
import { Reply } from "./reply.ts";
import { Tap } from "./tap.ts";
import { threadRefusal } from "./thread_refusal.ts";

/** A request to a model's endpoint. */
interface Incoming {
  proxy: Proxy;
  request: Request;
  way: Route & Destination;
  dialect: Dialect;
  /** The client's own bytes, still encoded. */
  body: Bytes;
}

/** A request that the state machine has begun on. */
interface Deciding extends Incoming {
  reading: Reading;
  open: OpenExchange;
  described: Description;
}

/** What goes out in place of the client's bytes, if anything does, and how many messages it has. */
interface Written {
  rewritten?: Bytes;
  messages?: number;
}

/** One send, and what came back. */
interface Attempt {
  event: SendEvent;
  bytes: number;
  reply: Reply;
  tap: Tap;
}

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
    return (await Reply.to(await sender.send(request, way, body.bytes))).relay();
  } catch (error) {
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
    return await passThrough(incoming, whyUnread(error));
  }
  const noThread = despiteFaults(proxy, () => threadRefusal(reading, proxy.log));
  if (noThread) return noThread;
  if (reading.heldByServer) {
    return await passThrough(incoming, { reason: "server_history" }, reading);
  }
  let prepared;
  try {
    const described = describeRequest(request.headers, dialect, reading);
    const sender = proxy.conversations.arriving(described, request.headers, reading);
    const open = await proxy.engine.begin(reading, way.upstream, proxy.clock(), sender);
    const deciding = { ...incoming, reading, open, described };
    const { overBudget } = open.exchange;
    if (overBudget) return refuseOverBudget(deciding, overBudget);
    const written = write(deciding, buffers);
    await proxy.engine.commit(open);
    prepared = { deciding, first: { ...written, event: announce(deciding, written) } };
  } catch (error) {
    const fault = { reason: "internal_error", detail: causeOf(error) } as const;
    return await passThrough(incoming, fault, reading);
  }
  return await deliver(prepared.deciding, prepared.first, buffers);
}

/** The bytes of the exchange's send. If writing them fails, the exchange has a plainer send. */
function write({ reading, open: { exchange } }: Deciding, buffers: DisposableStack): Written {
  while (exchange.send.rewrites) {
    try {
      const rewrite = new Rewrite(reading, exchange.send);
      const bytes = exchange.send.asItCame ? undefined : buffers.use(owned(rewrite.splice())).bytes;
      return { rewritten: bytes, messages: rewrite.messages };
    } catch (fault) {
      exchange.failed(fault);
    }
  }
  return {};
}

/** Shows the exchange's send to whoever is looking. */
function announce({ proxy, open, described }: Deciding, { messages }: Written): SendEvent {
  const { exchange } = open;
  const event = proxy.monitor.sent(describeSend(described, exchange, messages));
  despiteFaults(
    proxy,
    () => proxy.conversations.sending(event, exchange, proxy.engine.steerable(open)),
  );
  return event;
}

/** Nothing is sent, and that is the request's outcome. */
function refuseOverBudget(deciding: Deciding, why: string): Response {
  const { proxy, open: { exchange }, described } = deciding;
  const { outcome } = exchange.answered({ accepted: false });
  proxy.record(proxy.monitor.sent(described), { ...outcome, cliff: false, reason: undefined });
  return refusal(deciding, 400, "cliff_over_budget", why);
}

/** Drives the state machine: sends what it says, tells it of each refusal, and then of the answer. */
async function deliver(
  deciding: Deciding,
  first: Written & { event: SendEvent },
  buffers: DisposableStack,
): Promise<Response> {
  const { proxy, request, reading, open, open: { exchange } } = deciding;
  let next = first;
  const sendNext = async (): Promise<Attempt> => {
    if (exchange.attempt > next.event.attempt) {
      const written = write(deciding, buffers);
      next = { ...written, event: announce(deciding, written) };
    }
    const bytes = next.rewritten?.length ?? reading.body.length;
    try {
      return { ...await send(deciding, next.event, next.rewritten), bytes };
    } catch (error) {
      const isReset = error instanceof UnreachableError && error.isReset && !request.signal.aborted;
      const hasSmaller = isReset && despiteFaults(proxy, () => proxy.engine.wasReset(open, bytes));
      if (hasSmaller) return await sendNext();
      throw error;
    }
  };
  const outcomeOf = (answer: Answer) =>
    despiteFaults(proxy, () => exchange.answered(answer).outcome) ??
      {
        ...unread(proxy, next.event, { reason: "internal_error" }),
        accepted: answer.accepted,
        usage: answer.usage,
      };

  let attempt;
  try {
    attempt = await untilAnswered(deciding, open, sendNext);
  } catch (error) {
    proxy.record(next.event, outcomeOf({ accepted: false }));
    throw error;
  }

  const { tap } = attempt;
  const answer = () => ({ ...tap.answer(attempt.reply.status), sentBytes: attempt.bytes });
  const learn = () => proxy.engine.learn(open, answer()).catch((fault) => report(proxy, fault));
  // The agent's next request can arrive before this stream has closed.
  tap.onReport = learn;
  await learn();
  await dumpIfAsked(deciding, attempt.event, reading, open);
  return relay(deciding, attempt, () => outcomeOf(answer()));
}

/** For work that a request can do without. */
function despiteFaults<T>(proxy: Proxy, work: () => T): T | undefined {
  try {
    return work();
  } catch (fault) {
    report(proxy, fault);
  }
}

function report({ monitor }: Proxy, fault: unknown): void {
  monitor.trouble("", `cliff failed, and carried on: ${causeOf(fault)}`);
}

/** The outcome of a request that the state machine cannot account for. */
function unread(proxy: Proxy, { model }: SendEvent, passthrough: Outcome["passthrough"]): Outcome {
  const nothing = { accepted: false, cliff: false, recoveries: [], omittedState: 0 };
  return { ...nothing, time: proxy.clock(), model, mode: proxy.mode, passthrough };
}

/** The attempt whose reply the client is to have. */
async function untilAnswered(
  { proxy, request }: Incoming,
  { exchange }: OpenExchange,
  sendNext: () => Promise<Attempt>,
): Promise<Attempt> {
  let attempt = await sendNext();
  let refused = exchange.mayRetry ? await attempt.reply.refusal() : undefined;
  while (refused && !request.signal.aborted) {
    try {
      if (!exchange.refused(refused, attempt.bytes)) break;
    } catch (error) {
      proxy.monitor.trouble(
        attempt.event.sid,
        `cliff failed while remedying a refusal: ${causeOf(error)}`,
      );
      break;
    }
    const previous = attempt;
    attempt = await sendNext().catch((error) => {
      previous.reply.discard();
      throw error;
    });
    refused = await attempt.reply.refusal();
    if (refused && exchange.hidesTheCause(refused)) {
      attempt.reply.discard();
      return previous;
    }
    previous.reply.discard();
  }
  return attempt;
}

/** Sends the client's own bytes, for a request that the state machine never sees. */
async function passThrough(
  incoming: Incoming,
  passthrough: NonNullable<Outcome["passthrough"]>,
  reading?: Reading,
): Promise<Response> {
  const { proxy, request, dialect } = incoming;
  const { headers } = request;
  const asItCame = despiteFaults(proxy, () => describeRequest(headers, dialect, reading)) ??
    describeRequest(headers, dialect);
  const described =
    despiteFaults(proxy, () => proxy.streaks.attribute(asItCame, headers, reading)) ?? asItCame;
  const event = proxy.monitor.sent({ ...described, reason: passthrough.reason });
  const outcome = unread(proxy, event, passthrough);
  const attempt = await send(incoming, event).catch((error) => {
    proxy.record(event, outcome);
    throw error;
  });
  if (reading) await dumpIfAsked(incoming, event, reading);
  return relay(incoming, attempt, () => {
    const { accepted, usage } = attempt.tap.answer(attempt.reply.status);
    return { ...outcome, accepted, usage };
  });
}

async function send(
  { proxy, request, way, dialect, body }: Incoming,
  event: SendEvent,
  rewritten?: Bytes,
): Promise<Omit<Attempt, "bytes">> {
  const response = await proxy.sender.send(
    request,
    way,
    rewritten ?? body,
    rewritten !== undefined,
  );
  if (isSubscription(request)) proxy.noteSubscription(event.sid);
  despiteFaults(proxy, () => proxy.allowances.note(response.headers, proxy.clock() / 1000));
  const tap = new Tap(dialect, (data) => proxy.recall?.overhear(event.sid, data));
  return { event, tap, reply: await Reply.to(response, tap) };
}

/** The response for the client. The request's one outcome is recorded when that has ended. */
function relay(
  { proxy, request }: Incoming,
  { event, reply }: Pick<Attempt, "event" | "reply">,
  outcome: () => Outcome,
): Response {
  const { monitor } = proxy;
  return reply.relay((error) => {
    despiteFaults(proxy, () => proxy.record(event, outcome()));
    if (reply.status >= 400) monitor.trouble(event.sid, `the provider answered ${reply.status}`);
    if (error && !request.signal.aborted) {
      monitor.trouble(event.sid, `the provider's stream broke: ${networkCause(error)}`);
    }
  });
}

async function dumpIfAsked(
  { proxy }: Incoming,
  event: SendEvent,
  reading: Reading,
  open?: OpenExchange,
) {
  const { debugDir } = proxy.settings;
  if (!debugDir) return;
  await dump(debugDir, event, reading, open?.exchange)
    .catch((error) => proxy.monitor.trouble(event.sid, `--debug-dir: ${causeOf(error)}`));
}

function whyUnread(error: unknown): NonNullable<Outcome["passthrough"]> {
  if (error instanceof TooComplexError) return { reason: "too_complex", detail: error.message };
  // No detail: a parser's message quotes the text.
  return { reason: error instanceof UnknownEncodingError ? "unknown_encoding" : "unreadable" };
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
