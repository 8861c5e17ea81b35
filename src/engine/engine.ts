import type { Decision } from "../compaction/cut.ts";
import { NO_HABITS } from "../models/cache_lifetime.ts";
import { describeModel } from "../models/catalogue.ts";
import { EVERY_MODEL, ModelBook } from "../store/model_facts.ts";
import { TimeSlice } from "../system/time_slice.ts";
import type { Answer, ConversationState, ModelRequest, Orders, Outcome } from "./conversation.ts";
import { Exchange } from "./exchange.ts";
import { type Fingerprint, Memory, type Stores } from "./memory.ts";
import { Situation } from "./situation.ts";
import { Summaries } from "./summaries.ts";
import type { Summary } from "./summary.ts";
import { sha256 } from "../wire/bytes.ts";

/** An exchange, and where what comes of it is to be remembered. */
export interface OpenExchange {
  exchange: Exchange;
  print: Fingerprint;
}

/** Gives the state machine what is remembered, and remembers what it gives back. */
export class Engine {
  #memory: Memory;
  #summaries = new Summaries();

  /** Without stores it remembers for as long as it lives. */
  constructor(
    stores?: Stores,
    readonly models: ModelBook = new ModelBook(),
    private readonly describe = describeModel,
  ) {
    this.#memory = new Memory(stores);
  }

  /** Finds the conversation that a request continues, and decides. `upstream` holds no credential. */
  async begin(
    request: ModelRequest,
    upstream: string,
    now: number,
    orders?: Orders,
  ): Promise<OpenExchange> {
    const { dialect, model, settings, history, hashAt } = request;
    const scope = sha256(`${settings.key} ${dialect.name} ${upstream}`).slice(0, 16);
    const print = { scope, history, hashAt };
    const state = await this.#memory.recall(print);
    const facts = await this.models.get(upstream, model);
    const { habits = NO_HABITS } = await this.models.get(upstream, EVERY_MODEL);
    const known = { ...await this.describe(model), facts, habits };
    const situation = new Situation(state, request, known, now, this.#summaries, orders);

    const deciding = Exchange.begin(situation);
    const slice = new TimeSlice();
    for (let step = deciding.next();; step = deciding.next()) {
      if (step.done) return { exchange: step.value, print };
      if (slice.isUsedUp) await slice.rest();
    }
  }

  /** To be awaited before the first send. */
  commit(open: OpenExchange): Promise<void> {
    return this.#remember(open, open.exchange.pendingState);
  }

  /** Remembers what an answer has shown so far. A remedy that worked is durable once this resolves. */
  async learn(open: OpenExchange, answer: Answer): Promise<Outcome> {
    const { state, learned, habits, outcome } = open.exchange.answered(answer);
    const { facts: { upstream, model }, known } = open.exchange.situation;
    if (habits !== known.habits) this.models.update({ upstream, model: EVERY_MODEL, habits });
    if (Object.keys(learned).length > 0) this.models.update({ upstream, model, ...learned });
    await this.#remember(open, state);
    return outcome;
  }

  /** The summary that a request has under a decision. */
  summaryOf(request: ModelRequest, decision: Decision): Summary | undefined {
    return this.#summaries.of(request, decision);
  }

  #remember({ exchange: { situation }, print }: OpenExchange, state: ConversationState) {
    return this.#memory.remember(print, situation.state, state, situation.now);
  }
}
