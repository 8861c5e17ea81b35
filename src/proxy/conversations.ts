import { LRUCache } from "lru-cache";
import type { Decision } from "../compaction/cut.ts";
import type { EngineSettings, Outcome } from "../engine/conversation.ts";
import type { Sender } from "../engine/engine.ts";
import type { Orders, Steerable } from "../engine/orders.ts";
import type { Exchange } from "../engine/exchange.ts";
import type { Reading } from "../engine/reading.ts";
import type { SendEvent } from "./events.ts";
import { nameOf } from "./naming.ts";
import type { ConversationRow } from "./views.ts";

const MOST_CONVERSATIONS = 512;
const MOST_POINTS = 600;

/** A conversation's latest send, without its text: the reading cache has that, until it evicts it. */
export interface Latest {
  /** The hash of its last message, and how many there are. */
  hash: string;
  messages: number;
  decision: Decision;
  settings: EngineSettings;
  scale: number;
}

/** A conversation that has come through this process. */
export interface Listed {
  row: ConversationRow;
  /** What the user has asked for, to be given to its next request. */
  orders: Orders;
  latest?: Latest;
}

/** The conversations that people can look at and steer, by the ids of their events. */
export class Conversations {
  #byId = new LRUCache<string, Listed>({ max: MOST_CONVERSATIONS });

  /** The most recently active first. */
  all(): Listed[] {
    return [...this.#byId.values()];
  }

  get(id: string): Listed | undefined {
    return this.#byId.peek(id);
  }

  /** Notes a request that is about to be decided, and gives the user's orders for it. */
  arriving(
    { sid, aux }: Pick<SendEvent, "sid" | "aux">,
    headers: Headers,
    reading: Reading,
  ): Sender {
    if (this.#byId.get(sid)) return { id: sid };
    const row: ConversationRow = {
      id: sid,
      ...nameOf(headers, reading, aux),
      model: reading.model,
      last_active: 0,
      requests: 0,
      cliffs: 0,
      tokens: 0,
      tokens_uncut: 0,
      limit: 0,
      last_cliff: null,
      tokens_not_sent: 0,
      saving: null,
      held: false,
      cut_pending: false,
      points: [],
    };
    this.#byId.set(sid, { row, orders: {} });
    return { id: sid };
  }

  /** Notes what the model is being given. */
  sending(event: SendEvent, { situation, send }: Exchange, _steerable: Steerable): void {
    const listed = this.get(event.sid);
    if (!listed) return;
    const { request, history, budget, isHeld, orders, now } = situation;
    const { decision } = send;
    if (orders.cut && send.cliffs > 0) this.steer(listed, { cut: false });
    listed.latest = {
      hash: request.hashAt(history.length),
      messages: event.total,
      decision,
      settings: request.settings,
      scale: budget.scale,
    };
    Object.assign(
      listed.row,
      {
        model: event.model,
        // A conversation that has gone on was no side call after all.
        role: listed.row.role === "side call" && !event.aux ? "main" : listed.row.role,
        last_active: now / 1000,
        tokens: event.est_out,
        tokens_uncut: event.est_in,
        limit: event.limit,
        last_cliff: decision.cliff
          ? { t: decision.cliff.time / 1000, reason: decision.cliff.reason }
          : null,
        held: listed.orders.hold ?? isHeld,
        shadow: request.settings.shadow || undefined,
      } satisfies Partial<ConversationRow>,
    );
  }

  ended(id: string, { time, accepted, sizes, reason, miss }: Outcome): void {
    const row = this.get(id)?.row;
    if (!row || !sizes) return;
    row.requests++;
    if (reason) row.cliffs++;
    if (accepted) row.tokens_not_sent += sizes.asItCame - sizes.sent;
    const point = { t: time / 1000, sent: sizes.sent, uncut: sizes.asItCame, limit: sizes.limit };
    if (row.points.push({ ...point, cliff: reason, miss }) > MOST_POINTS) row.points.shift();
  }

  /** Adds a request's estimated saving, in US dollars, once it has been priced. */
  saved(id: string, dollars: number): void {
    const row = this.get(id)?.row;
    if (row) row.saving = (row.saving ?? 0) + dollars;
  }

  /** Gives an order, which takes effect with the conversation's next request. */
  steer(listed: Listed, orders: Orders): void {
    const { cut = false, hold = listed.row.held } = Object.assign(listed.orders, orders);
    listed.row.cut_pending = cut;
    listed.row.held = hold;
  }
}
