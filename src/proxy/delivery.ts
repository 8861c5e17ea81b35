import type { Dialect } from "../dialects/dialect.ts";
import type { Exchange, Outgoing } from "../engine/exchange.ts";
import { Recovery } from "../engine/recovery.ts";
import { causeOf } from "../system/errors.ts";
import type { Bytes } from "../wire/bytes.ts";
import { Answer } from "./answer.ts";
import { describeRequest, describeSend } from "./describe.ts";
import { dump } from "./dump.ts";
import type { SendEvent } from "./events.ts";
import type { Plan } from "./forward.ts";
import type { Proxy } from "./proxy.ts";
import { Tap } from "./tap.ts";
import { type Destination, networkCause } from "./upstream.ts";

/** One send and what came back. */
interface Attempt {
  event: SendEvent;
  answer: Answer;
  tap: Tap;
  outgoing?: Outgoing;
}

/** Gets one request answered: sends it, remedies refusals, and relays the answer that stands. */
export class Delivery {
  #madeCliff = false;

  constructor(
    private readonly proxy: Proxy,
    private readonly request: Request,
    private readonly dialect: Dialect,
    private readonly route: Destination,
    /** The client's own bytes, still encoded. */
    private readonly body: Bytes,
  ) {}

  async deliver(plan: Plan): Promise<Response> {
    const { monitor, settings } = this.proxy;
    const described = describeRequest(this.request.headers, this.dialect, plan.reading);
    if (!plan.exchange) {
      monitor.passedThrough(described.sid, plan.reason, plan.detail);
      const event = monitor.sent({ ...described, reason: plan.reason }, Infinity);
      return await this.#relay(await this.#send(event, undefined, () => {}), plan);
    }

    const { exchange } = plan;
    if (exchange.fault) {
      monitor.passedThrough(described.sid, "internal_error", causeOf(exchange.fault));
    }
    let sends = 0;
    const send = async (outgoing: Outgoing): Promise<Attempt> => {
      const event = monitor.sent(
        { ...describeSend(described, exchange, outgoing), attempt: ++sends },
        exchange.context.budget.threshold,
      );
      const sent = settings.shadow ? exchange.original() : outgoing;
      const onPrompt = (tokens: number) => exchange.observe(sent, tokens);
      return { ...await this.#send(event, sent.body, onPrompt), outgoing };
    };
    await this.#commit(exchange, plan.outgoing);
    const attempt = settings.shadow
      ? await send(plan.outgoing)
      : await this.#sendUntilAccepted(exchange, plan.outgoing, send);
    return await this.#relay(attempt, plan);
  }

  async #sendUntilAccepted(
    exchange: Exchange,
    outgoing: Outgoing,
    send: (outgoing: Outgoing) => Promise<Attempt>,
  ): Promise<Attempt> {
    const { monitor } = this.proxy;
    const recovery = new Recovery(exchange);
    let refused: Attempt | undefined;
    for (;;) {
      const attempt = await send(outgoing).catch((error) => {
        refused?.answer.discard();
        throw error;
      });
      const { sid } = attempt.event;
      const refusal = await attempt.answer.refusal();
      if (refused && refusal && recovery.hidesTheCause(refusal)) {
        attempt.answer.discard();
        return refused;
      }
      refused?.answer.discard();
      if (!refusal) {
        if (attempt.answer.status < 300) await this.#learn(exchange, outgoing, recovery, sid);
        return attempt;
      }
      let next;
      try {
        if (!this.request.signal.aborted) next = recovery.after(outgoing, refusal);
      } catch (error) {
        monitor.trouble(sid, `cliff failed while remedying a refusal: ${causeOf(error)}`);
      }
      if (!next) return attempt;
      [refused, outgoing] = [attempt, next];
    }
  }

  /** Keeps the remedies of a send that was accepted. */
  async #learn(exchange: Exchange, accepted: Outgoing, { tried }: Recovery, sid: string) {
    const { monitor } = this.proxy;
    if (tried.has("other")) return monitor.passedThrough(sid, "rewrite_refused");
    if (tried.size > 0) await this.#commit(exchange, accepted);
    for (const kind of tried) monitor.recovered(sid, kind);
  }

  async #commit(exchange: Exchange, outgoing: Outgoing): Promise<void> {
    if (outgoing.cliffs > 0 && !this.#madeCliff) this.proxy.monitor.cliffs++;
    this.#madeCliff ||= outgoing.cliffs > 0;
    await exchange.commit(outgoing);
  }

  async #send(
    event: SendEvent,
    rewritten: Bytes | undefined,
    onPrompt: (tokens: number) => void,
  ): Promise<Attempt> {
    const { proxy: { sender }, request, route } = this;
    const response = await sender.send(request, route, rewritten ?? this.body, Boolean(rewritten));
    const tap = new Tap(this.dialect, onPrompt);
    return { event, tap, answer: await Answer.to(response, tap) };
  }

  async #relay(
    { event, answer, tap, outgoing }: Attempt,
    { reading, exchange }: Plan,
  ): Promise<Response> {
    const { monitor, accounts, settings: { debugDir } } = this.proxy;
    const accepted = answer.status < 300 && tap.refusal === undefined;
    if (accepted) monitor.accepted(event);
    if (answer.status >= 400) monitor.trouble(event.sid, `the provider answered ${answer.status}`);
    if (debugDir && reading) {
      await dump(debugDir, event, reading, exchange?.context.budget.scale, outgoing?.body)
        .catch((error) => monitor.trouble(event.sid, `--debug-dir: ${causeOf(error)}`));
    }
    return answer.relay((error) => {
      accounts.record({ event, usage: tap.usage, recovered: accepted && event.attempt > 1 });
      if (tap.usage) monitor.used(event, tap.usage);
      if (error && !this.request.signal.aborted) {
        monitor.trouble(event.sid, `the provider's stream broke: ${networkCause(error)}`);
      }
    });
  }
}
