import { LRUCache } from "lru-cache";
import { TimeSlice } from "../../base/system/time_slice.ts";
import { sha256 } from "../../base/wire/bytes.ts";
import type { Decision } from "../compaction/cut.ts";
import { NO_HABITS } from "../models/cache_lifetime.ts";
import { describeModel } from "../models/catalogue.ts";
import { EVERY_MODEL, ModelBook } from "../store/model_facts.ts";
import type { Answer, ConversationState, ModelRequest, Outcome } from "./conversation.ts";
import { Exchange } from "./exchange.ts";
import { type Fingerprint, Memory, type Stores } from "./memory.ts";
import {
  type Order,
  OrderBook,
  type Orders,
  type Steerable,
  type Undoing,
  undoing,
  withOrder,
} from "./orders.ts";
import { Situation } from "./situation.ts";
import { Summaries, type Summary } from "./summary_cache.ts";

const MOST_RESET = 1024;

/** An exchange, and where what comes of it is to be remembered. */
export interface OpenExchange {
  exchange: Exchange;
  print: Fingerprint;
  /** The id of its conversation, under which that has its orders. */
  id: string;
}

/** Who sends a request. */
export interface Sender {
  /** Stands for the client's session and the head. */
  id: string;
  /** Without a session, two conversations with the same task have the same id. */
  hasSession?: boolean;
  /** What the user asked for before there was a conversation to give it to. */
  waiting?: readonly Order[];
}

/** Gives the state machine what is remembered, and remembers what it gives back. */
export class Engine {
  #memory: Memory;
  #orders: OrderBook;
  #summaries = new Summaries();
  /** How many requests in a row of each conversation have had their connection reset. */
  #resets = new LRUCache<string, number>({ max: MOST_RESET });

  /** Without stores it remembers for as long as it lives. */
  constructor(
    stores?: Stores,
    readonly models: ModelBook = new ModelBook(),
    private readonly describe = describeModel,
  ) {
    this.#memory = new Memory(stores);
    this.#orders = new OrderBook(stores?.orders);
  }

  /** Finds the conversation that a request continues, and decides. `upstream` holds no credential. */
  async begin(
    request: ModelRequest,
    upstream: string,
    now: number,
    sender: Sender = { id: "" },
  ): Promise<OpenExchange> {
    const { dialect, model, settings, history, hashAt } = request;
    // The paper's preset keeps the threshold that it has always had.
    const askedWindow = settings.preset ? undefined : request.askedWindow;
    const scopeOf = (key: string) => sha256(`${key} ${dialect.name} ${upstream}`).slice(0, 16);
    const id = conversationOf(sender, request);
    const print = { scope: scopeOf(settings.key), conversation: id, history, hashAt };
    const state = await this.#memory.recall(print, () => scopeOf(settings.twinKey));
    const facts = await this.models.get(upstream, model);
    const { habits = NO_HABITS } = await this.models.get(upstream, EVERY_MODEL);
    const known = { ...await this.describe(model, askedWindow), facts, habits };
    const orders = await this.#ordersFor(sender, print);
    const offer = this.#memory.offerAfter(print, state);
    const situation = new Situation(state, request, known, now, this.#summaries, orders, offer);

    const deciding = Exchange.begin(situation);
    const slice = new TimeSlice();
    for (let step = deciding.next();; step = deciding.next()) {
      if (step.done) return { exchange: step.value, print, id };
      if (slice.isUsedUp) await slice.rest();
    }
  }

  /** To be awaited before the first send. */
  async commit(open: OpenExchange): Promise<void> {
    const { exchange: { pendingState, obeyed }, id } = open;
    await this.#remember(open, pendingState);
    if (!obeyed.cut && obeyed.undo === 0) return;
    // The user may have given another order since the request was decided.
    const { cut, undo = 0, ...rest } = this.#orders.of(id);
    const orders = { ...rest, cut: cut && !obeyed.cut, undo: Math.max(0, undo - obeyed.undo) };
    await this.#orders.set(id, orders);
  }

  /** Whether there is a smaller send to try, now that the connection was reset with no answer. */
  wasReset({ exchange, id }: OpenExchange, sentBytes: number): boolean {
    if (exchange.attempt > 1) return false;
    const times = (this.#resets.get(id) ?? 0) + 1;
    this.#resets.set(id, times);
    return exchange.reset(sentBytes, times) !== undefined;
  }

  /** What is needed to give orders to an exchange's conversation, as of its present send. */
  steerable({ exchange: { situation, send }, id }: OpenExchange): Steerable {
    const { history, facts, known, budget: { scale } } = situation;
    return {
      id,
      decision: send.decision,
      wholeTokens: history.totalTokens,
      sentTokens: send.estimate,
      scale,
      window: facts.window?.tokens ?? known.listedWindow,
    };
  }

  /** Gives an order, which is durable once this resolves. A `UserError` says why it cannot be given. */
  async steer(latest: Steerable, order: Order): Promise<{ undoing?: Undoing }> {
    const orders = withOrder(this.ordersOf(latest), order, latest);
    await this.#orders.set(latest.id, orders);
    return { undoing: orders.undo ? undoing(latest, orders.undo) : undefined };
  }

  /** What a conversation has been told, and has yet to do. */
  ordersOf({ id }: Steerable): Orders {
    return this.#orders.of(id);
  }

  /** Remembers what an answer has shown so far. A remedy that worked is durable once this resolves. */
  async learn(open: OpenExchange, answer: Answer): Promise<Outcome> {
    const { state, learned, habits, outcome } = open.exchange.answered(answer);
    const { facts: { upstream, model }, known } = open.exchange.situation;
    if (habits !== known.habits) this.models.update({ upstream, model: EVERY_MODEL, habits });
    if (Object.keys(learned).length > 0) this.models.update({ upstream, model, ...learned });
    const { isAside, state: parent, now } = open.exchange.situation;
    if (answer.accepted) this.#resets.delete(open.id);
    if (isAside && answer.accepted) this.#memory.keepWarm(open.print, parent, model, now);
    await this.#remember(open, state);
    return outcome;
  }

  /** The summary that a request has under a decision. */
  summaryOf(request: ModelRequest, decision: Decision): Summary | undefined {
    return this.#summaries.of(request, decision);
  }

  async #ordersFor({ id: first, waiting = [] }: Sender, print: Fingerprint): Promise<Orders> {
    const [book, id] = [this.#orders, print.conversation];
    const isNew = !book.has(id);
    if (isNew || !this.#memory.hasFollowed(print)) await book.refresh(id);
    // An order that was given during the first request is filed under the sender's own id.
    if (isNew && id !== first) await book.move(first, id);
    const orders = waiting.reduce((orders, order) => withOrder(orders, order), book.of(id));
    if (waiting.length > 0) await book.set(id, orders);
    return orders;
  }

  async #remember({ exchange: { situation }, print }: OpenExchange, state: ConversationState) {
    if (situation.isAside) return;
    await this.#memory.remember(print, situation.state, state, situation.now);
  }
}

/** Where no session tells conversations with the same task apart, the model's first output does. */
function conversationOf({ id, hasSession }: Sender, { history, hashAt }: ModelRequest): string {
  return hasSession || history.length === 0 ? id : `${id} ${hashAt(1)}`;
}
