import { LRUCache } from "lru-cache";
import type { Decision } from "../compaction/cut.ts";
import type { EngineSettings, Outcome } from "../engine/conversation.ts";
import type { Engine, Sender } from "../engine/engine.ts";
import type { Order, Steerable, Undoing } from "../engine/orders.ts";
import type { Exchange } from "../engine/exchange.ts";
import type { Reading } from "../engine/reading.ts";
import type { CacheRules } from "../models/prompt_cache.ts";
import { UserError } from "../system/errors.ts";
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
  cacheRules: CacheRules;
  steerable: Steerable;
  /** Whether it was held. A store from 0.3 has holds that are no orders. */
  wasHeld: boolean;
}

/** A conversation that has come through this process. */
export interface Listed {
  /** Without its orders, which are the engine's. */
  row: Omit<ConversationRow, "held" | "cut_pending" | "undo_pending">;
  /** US dollars that its priced requests would have cost without cliff. */
  withoutCliff: number;
  latest?: Latest;
}

/** The conversations that people can look at and steer, by the ids of their events. */
export class Conversations {
  #byId = new LRUCache<string, Listed>({ max: MOST_CONVERSATIONS });
  #asides = new WeakSet<SendEvent>();

  constructor(private readonly engine: Engine) {}

  /** The most recently active first. */
  all(): Listed[] {
    return [...this.#byId.values()];
  }

  get(id: string): Listed | undefined {
    return this.#byId.peek(id);
  }

  /** A conversation's row, with the orders that the engine has for it. */
  rowOf({ row, latest }: Listed): ConversationRow {
    const orders = latest ? this.engine.ordersOf(latest.steerable) : {};
    return {
      ...row,
      held: orders.hold ?? latest?.wasHeld ?? false,
      cut_pending: orders.cut ?? false,
      undo_pending: orders.undo ?? 0,
    };
  }

  /** Notes a request that is about to be decided. */
  arriving(
    { sid, aux }: Pick<SendEvent, "sid" | "aux">,
    headers: Headers,
    reading: Reading,
  ): Sender {
    if (this.#byId.get(sid)) return { id: sid };
    const row: Listed["row"] = {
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
      saving_share: null,
      subscription: false,
      points: [],
    };
    this.#byId.set(sid, { row, withoutCliff: 0 });
    return { id: sid };
  }

  /** Notes what the model is being given. */
  sending(event: SendEvent, { situation, send }: Exchange, steerable: Steerable): void {
    const listed = this.get(event.sid);
    if (!listed) return;
    const { request, history, budget, isHeld, isAside, now } = situation;
    if (isAside && listed.latest) return void this.#asides.add(event);
    const { decision } = send;
    listed.latest = {
      hash: request.hashAt(history.length),
      messages: event.total,
      decision,
      settings: request.settings,
      scale: budget.scale,
      cacheRules: situation.cacheRules,
      steerable,
      wasHeld: isHeld,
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
        shadow: request.settings.shadow || undefined,
      } satisfies Partial<ConversationRow>,
    );
  }

  ended(last: SendEvent, { time, accepted, sizes, reason, miss }: Outcome): void {
    const row = this.get(last.sid)?.row;
    if (!row || !sizes) return;
    if (accepted) row.tokens_not_sent += sizes.asItCame - sizes.sent;
    if (this.#asides.has(last)) return;
    row.requests++;
    if (reason) row.cliffs++;
    const point = { t: time / 1000, sent: sizes.sent, uncut: sizes.asItCame, limit: sizes.limit };
    if (row.points.push({ ...point, cliff: reason, miss }) > MOST_POINTS) row.points.shift();
  }

  /** Adds a request's estimated net saving, and its cost without cliff, in US dollars. */
  saved(id: string, { saving, withoutCliff }: { saving: number; withoutCliff: number }): void {
    const listed = this.get(id);
    if (!listed) return;
    const { row } = listed;
    listed.withoutCliff += withoutCliff;
    row.saving = (row.saving ?? 0) + saving;
    row.saving_share = listed.withoutCliff > 0 ? row.saving / listed.withoutCliff : null;
  }

  /** Notes that a conversation is paid for by a subscription, and not by the token. */
  noteSubscription(id: string): void {
    const row = this.get(id)?.row;
    if (row) row.subscription = true;
  }

  /** Gives an order, which is durable once this resolves. A `UserError` says why it is refused. */
  async steer({ latest }: Listed, order: Order): Promise<Undoing | undefined> {
    if (!latest) throw new UserError("its first request has yet to be sent");
    const isUndo = order === "undo" || order === "undo all";
    if (isUndo && latest.settings.shadow) {
      throw new UserError("there is no cliff to take back, because shadow mode makes none");
    }
    const { undoing } = await this.engine.steer(latest.steerable, order);
    return isUndo ? undoing : undefined;
  }
}
