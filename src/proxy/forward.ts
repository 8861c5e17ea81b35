// The request path, top to bottom. What to send is the state machine's business (engine/exchange.ts);
// this file only moves the bytes.

import type { Dialect } from "../dialects/dialect.ts";
import type { Outcome } from "../engine/conversation.ts";
import type { OpenExchange } from "../engine/engine.ts";
import { read, type Reading } from "../engine/reading.ts";
import { Rewrite } from "../engine/rewrite.ts";
import type { Upstreams } from "../settings/table.ts";
import { causeOf } from "../system/errors.ts";
import { type Bytes, owned } from "../wire/bytes.ts";
import { codingsOf, decodeBody, UnknownEncodingError } from "../wire/encoding.ts";
import { TooComplexError } from "../wire/limits.ts";
import { readBody, TooLargeError } from "../wire/read.ts";
import { describeRequest, describeSend, type Description } from "./describe.ts";
import { dump } from "./dump.ts";
import type { SendEvent } from "./events.ts";
import { isBrowsing } from "./guard.ts";
import type { Network } from "./network.ts";
import type { Proxy } from "./proxy.ts";
import { Reply } from "./reply.ts";
import { type Route, route } from "./route.ts";
import { LoginError } from "./signer.ts";
import { isSubscription } from "./subscription.ts";
import { Tap } from "./tap.ts";
import { type Destination, networkCause, UnreachableError } from "./upstream.ts";

/** A request to a model's endpoint. */
interface Incoming {
  proxy: Proxy;
  request: Request;
  way: Route & Destination;
  dialect: Dialect;
  /** The client's own bytes, still encoded. */
  body: Bytes;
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
  let reading, open;
  try {
    const decoded = await decodeBody(body, codingsOf(request.headers), proxy.settings.maxBody);
    if (decoded !== body) buffers.use(owned(decoded));
    const posted = { dialect, path: way.target.pathname, headers: request.headers, body: decoded };
    reading = await read(posted, proxy.settingsFor, proxy.readings);
  } catch (error) {
    if (error instanceof TooLargeError && proxy.mode === "live") throw error;
    return await passThrough(incoming, whyUnread(error));
  }
  if (reading.heldByServer) {
    return await passThrough(incoming, { reason: "server_history" }, reading);
  }
  const described = describeRequest(request.headers, dialect, reading);
  try {
    const sender = proxy.conversations.arriving(described, request.headers, reading);
    open = await proxy.engine.begin(reading, way.upstream, proxy.clock(), sender);
  } catch (error) {
    return await passThrough(
      incoming,
      { reason: "internal_error", detail: causeOf(error) },
      reading,
    );
  }
  const { overBudget } = open.exchange;
  if (overBudget) return refusal(incoming, 400, "cliff_over_budget", overBudget);
  return await deliver(incoming, reading, open, described);
}

/** Drives the state machine: sends what it says, tells it of each refusal, and then of the answer. */
async function deliver(
  incoming: Incoming,
  reading: Reading,
  open: OpenExchange,
  described: Description,
): Promise<Response> {
  const { proxy } = incoming;
  const { exchange } = open;
  let event: SendEvent | undefined;
  const sendNext = async (): Promise<Attempt> => {
    const rewrite = exchange.send.rewrites ? new Rewrite(reading, exchange.send) : undefined;
    event = proxy.monitor.sent(describeSend(described, exchange, rewrite?.messages));
    proxy.conversations.sending(event, exchange, proxy.engine.steerable(open));
    using rewritten = rewrite && !exchange.send.asItCame ? owned(rewrite.splice()) : undefined;
    const attempt = await send(incoming, event, rewritten?.bytes);
    return { ...attempt, bytes: rewritten?.bytes.length ?? reading.body.length };
  };

  await proxy.engine.commit(open);
  let attempt;
  try {
    attempt = await untilAnswered(incoming, open, sendNext);
  } catch (error) {
    if (event) proxy.record(event, exchange.answered({ accepted: false }).outcome);
    throw error;
  }

  const { tap } = attempt;
  const answer = () => tap.answer(attempt.reply.status);
  // The agent's next request can arrive before this stream has closed.
  tap.onReport = () => proxy.engine.learn(open, answer());
  await proxy.engine.learn(open, answer());
  await dumpIfAsked(incoming, attempt.event, reading, open);
  return relay(incoming, attempt, () => exchange.answered(answer()).outcome);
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
  const described = describeRequest(request.headers, dialect, reading);
  const event = proxy.monitor.sent({ ...described, reason: passthrough.reason });
  const outcome: Outcome = {
    time: proxy.clock(),
    model: event.model,
    mode: proxy.mode,
    accepted: false,
    cliff: false,
    recoveries: [],
    omittedState: 0,
    passthrough,
  };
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
  proxy.allowances.note(response.headers, proxy.clock() / 1000);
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
    proxy.record(event, outcome());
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
