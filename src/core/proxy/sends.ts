// The sends of one request: writing each, and trying again while the state machine has a remedy.

import { causeOf } from "../../base/system/errors.ts";
import { type Bytes, owned } from "../../base/wire/bytes.ts";
import type { Dialect } from "../dialects/dialect.ts";
import type { OpenExchange } from "../engine/engine.ts";
import type { Reading } from "../engine/reading.ts";
import { Rewrite } from "../engine/rewrite.ts";
import { describeSend, type Description } from "../monitor/describe.ts";
import type { SendEvent } from "../monitor/events.ts";
import { isSubscription } from "../monitor/subscription.ts";
import type { Route } from "../upstreams/route.ts";
import { type Destination, UnreachableError } from "../upstreams/sender.ts";
import type { Meter } from "./meter.ts";
import type { Proxy } from "./proxy.ts";
import { Reply } from "./reply.ts";
import { Tap } from "./tap.ts";

import type { Refusal } from "../engine/refusal.ts";

/** A request to a model's endpoint. */
export interface Incoming {
  proxy: Proxy;
  request: Request;
  way: Route & Destination;
  dialect: Dialect;
  /** The client's own bytes, still encoded. */
  body: Bytes;
  /** Set once a cap has let it through. */
  meter?: Meter;
}

/** A request that the state machine has begun on. */
export interface Deciding extends Incoming {
  reading: Reading;
  open: OpenExchange;
  described: Description;
  /** Frees the decoded and rewritten bodies after the last send. */
  buffers: DisposableStack;
}

/** What goes out in place of the client's bytes, if anything does, and how many messages it has. */
interface Written {
  rewritten?: Bytes;
  messages?: number;
}

/** A send that is ready, and that watchers have been told of. */
export interface Announced extends Written {
  event: SendEvent;
}

/** One send, and what came back. */
export interface Attempt {
  event: SendEvent;
  bytes: number;
  reply: Reply;
  tap: Tap;
}

/** Drives the state machine: sends what it says, and tells it of each refusal. */
export class Sends {
  constructor(private readonly deciding: Deciding, private next: Announced) {}

  /** The send that was announced last. */
  get latest(): SendEvent {
    return this.next.event;
  }

  /** The attempt whose reply the client is to have. */
  async untilAnswered(): Promise<Attempt> {
    const { request, open: { exchange } } = this.deciding;
    let attempt = await this.#sendNext();
    let refused = exchange.mayRetry ? await attempt.reply.refusal() : undefined;
    while (refused && !request.signal.aborted && this.#hasRemedy(refused, attempt)) {
      const previous = attempt;
      attempt = await this.#sendNext().catch((error) => {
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

  /** A connection that is dropped may mean a body too large, so a smaller one is tried. */
  async #sendNext(): Promise<Attempt> {
    const { deciding } = this;
    const { proxy, request, reading, open } = deciding;
    if (open.exchange.attempt > this.latest.attempt) {
      this.next = announce(deciding, write(deciding));
    }
    const { event, rewritten } = this.next;
    const bytes = rewritten?.length ?? reading.body.length;
    try {
      return { ...await send(deciding, event, rewritten), bytes };
    } catch (error) {
      const isReset = error instanceof UnreachableError && error.isReset && !request.signal.aborted;
      const hasSmaller = isReset && proxy.despiteFaults(() => proxy.engine.wasReset(open, bytes));
      if (hasSmaller) return await this.#sendNext();
      throw error;
    }
  }

  #hasRemedy(refusal: Refusal, { event, bytes }: Attempt): boolean {
    const { proxy, open } = this.deciding;
    try {
      return open.exchange.refused(refusal, bytes) !== undefined;
    } catch (error) {
      proxy.monitor.trouble(event.sid, `cliff failed while remedying a refusal: ${causeOf(error)}`);
      return false;
    }
  }
}

/** The bytes of the exchange's send. If writing them fails, the exchange has a plainer send. */
export function write({ reading, open: { exchange }, buffers }: Deciding): Written {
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
export function announce({ proxy, open, described }: Deciding, written: Written): Announced {
  const { exchange } = open;
  const event = proxy.monitor.sent(describeSend(described, exchange, written.messages));
  proxy.despiteFaults(
    () => proxy.conversations.sending(event, exchange, proxy.engine.steerable(open)),
  );
  return { ...written, event };
}

/** Sends the rewritten bytes, or else the client's own, and listens to the reply. */
export async function send(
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
  proxy.despiteFaults(() => proxy.allowances.note(response.headers, proxy.clock() / 1000));
  const overhear = (data: string) => proxy.recall?.overhear(event.sid, data);
  const tap = new Tap(dialect, overhear, proxy.cap?.countsCost);
  return { event, tap, reply: await Reply.to(response, tap) };
}
