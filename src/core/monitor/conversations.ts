import { LRUCache } from "lru-cache";
import { UserError } from "../../base/system/errors.ts";
import type { Decision } from "../compaction/cut.ts";
import type { EngineSettings, Outcome } from "../engine/conversation.ts";
import type { Engine, Sender } from "../engine/engine.ts";
import type { Exchange } from "../engine/exchange.ts";
import type { Order, Orders, Steerable, Undoing } from "../engine/orders.ts";
import type { Reading } from "../engine/reading.ts";
import type { CacheRules } from "../models/prompt_cache.ts";
import { added, moneyOf, type Tally } from "../tally/tally.ts";
import { type Caller, callerOf } from "./caller.ts";
import { reportedSizes } from "./counting.ts";
import type { SendEvent, Streak } from "./events.ts";
import { nameOf } from "./naming.ts";
import { notBeingCompacted } from "./passthrough_reasons.ts";
import type { ConversationName, ConversationRow } from "./private_answers.ts";
import {
  isFreshStart,
  isSameThread,
  nameAfter,
  type Named,
  ordersHandedOn,
  preambleTokensOf,
} from "./succession.ts";
import { CallsSeen } from "./tool_calls.ts";

const MOST_CONVERSATIONS = 512;
const MOST_POINTS = 600;
/** One or two requests may pass through by chance. */
const STREAK_TO_REPORT = 3;

/** A conversation's latest send, without its text: the reading cache has that, until it evicts it. */
export interface Latest {
  /** The number of its event. */
  seq: number;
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

/** The fields of a row that its tally gives. */
type Counts = Pick<
  ConversationRow,
  "tally" | "cliffs" | "tokens_not_sent" | "saving" | "saving_share"
>;

/** A conversation that has come through this process. */
export interface Listed extends Named {
  /** Without its orders, which are the engine's, and its counts. */
  row: Omit<
    ConversationRow,
    "held" | "cut_pending" | "undo_pending" | "not_compacted" | keyof Counts
  >;
  /** Who sent its latest request. */
  caller: Caller;
  streak?: Streak;
  tally: Tally;
  latest?: Latest;
  calls?: CallsSeen;
  /** Whether it has been given an order since its latest request. */
  isNewlySteered?: boolean;
}

/** The conversations that people can look at and steer, by the ids of their events. */
export class Conversations {
  #byId = new LRUCache<string, Listed>({ max: MOST_CONVERSATIONS });
  #asides = new WeakSet<SendEvent>();
  /** Orders that came before any main conversation did. */
  #waiting: Order[] = [];

  /** `runFolder` is where `cliff run` was started, if this proxy is for one. */
  constructor(private readonly engine: Engine, private readonly runFolder?: string) {}

  /** The most recently active first. */
  all(): Listed[] {
    return [...this.#byId.values()];
  }

  get(id: string): Listed | undefined {
    return this.#byId.peek(id);
  }

  /** The main conversation that has sent a request most recently. */
  newestMain(): Listed | undefined {
    return this.all().find(({ row, latest }) => latest && row.role === "main");
  }

  /** A conversation's row, with the orders that the engine has for it. */
  rowOf(listed: Listed): ConversationRow {
    const { hold = false, cut = false, undo = 0 } = this.#ordersOf(listed);
    const { row, streak } = listed;
    const isReported = !hold && streak !== undefined && streak.requests >= STREAK_TO_REPORT;
    const not_compacted = isReported ? streak : undefined;
    return {
      ...row,
      ...countsOf(listed),
      held: hold,
      cut_pending: cut,
      undo_pending: undo,
      not_compacted,
    };
  }

  /** The rows that have something to show, the most recently active first. */
  rows(): ConversationRow[] {
    return this.all().flatMap((listed) => {
      const row = this.rowOf(listed);
      return listed.latest || row.not_compacted ? [row] : [];
    });
  }

  /** Whether a send is beside its conversation's work, as a request for a title or a suggestion is. */
  isSideCall(send: SendEvent): boolean {
    return send.aux || this.#asides.has(send) || this.get(send.sid)?.row.role === "side call";
  }

  /** Notes a request that is about to be decided, and gives the orders that have waited for it. */
  arriving(
    { sid, aux }: Pick<SendEvent, "sid" | "aux">,
    headers: Headers,
    reading: Reading,
  ): Sender {
    const known = this.#byId.get(sid);
    // A conversation that has gone on was no side call after all.
    const needsName = !known || (known.row.role === "side call" && !aux);
    const caller = callerOf(headers, reading.model);
    if (known) known.caller = caller;
    const inherited = needsName
      ? this.#list(sid, nameOf(headers, reading, aux), caller, reading)
      : [];
    const isMain = !aux && this.get(sid)?.row.role === "main";
    const waiting = [...inherited, ...isMain ? this.#waiting.splice(0) : []];
    return { id: sid, hasSession: Boolean(this.get(sid)?.row.session), waiting };
  }

  /** Notes a request whose history cliff does not have. */
  arrivingUnread(id: string, name: ConversationName, caller: Caller): void {
    if (this.#byId.get(id)) return;
    const row = { ...emptyRow(id, caller.model), ...name, folder: this.runFolder ?? "" };
    this.#byId.set(id, { row, caller, tally: added(), preambleTokens: 0 });
  }

  /** Lists a conversation, and gives the orders that it takes over from the one that it continues. */
  #list(id: string, own: ConversationName, caller: Caller, { history, model }: Reading): Order[] {
    const earlier = this.all().find(({ row }) =>
      row.role !== "side call" && isSameThread(row, own)
    );
    const name = earlier ? nameAfter(earlier, own, history) : own;
    const { row, ...rest } = this.get(id) ?? { row: emptyRow(id, model), tally: added() };
    this.#byId.set(id, {
      ...rest,
      caller,
      row: { ...row, ...name, folder: name.folder || (this.runFolder ?? "") },
      preambleTokens: preambleTokensOf(history),
    });
    if (name.role === "side call") return [];
    const predecessor = earlier ?? this.#clearedFor(name);
    return predecessor ? ordersHandedOn(this.#ordersOf(predecessor)) : [];
  }

  /**
   * `/clear` sends no request, so an order that is given after it reaches the session that has
   * ended. Only under `cliff run` is it known that the next session is the same user's next.
   */
  #clearedFor(name: ConversationName): Listed | undefined {
    const last = this.runFolder && name.role === "main" ? this.newestMain() : undefined;
    return last?.isNewlySteered && isFreshStart(last.row, name) ? last : undefined;
  }

  #ordersOf({ latest }: Listed): Orders {
    if (!latest) return {};
    const orders = this.engine.ordersOf(latest.steerable);
    return { ...orders, hold: orders.hold ?? latest.wasHeld };
  }

  /** Notes what the model is being given. */
  sending(event: SendEvent, { situation, send }: Exchange, steerable: Steerable): void {
    const listed = this.get(event.sid);
    if (!listed) return;
    const { request, history, budget, isHeld, isAside, now } = situation;
    listed.calls ??= new CallsSeen(event.seq, request);
    listed.calls.note(request);
    if (isAside && listed.latest) return void this.#asides.add(event);
    const { decision } = send;
    if (!listed.latest && situation.state.decision.cliff) listed.row.earlier_cliffs = true;
    listed.isNewlySteered = false;
    listed.latest = {
      seq: event.seq,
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

  /** Takes in a request that has ended. `last` is its last send. */
  ended(last: SendEvent, outcome: Outcome): void {
    const listed = this.get(last.sid);
    if (!listed) return;
    const { row, latest } = listed;
    const { time, accepted, error, reason, miss, correction = 1 } = outcome;
    const t = time / 1000;
    if (error || accepted) row.last_error = error ? { t, message: error } : undefined;
    if (outcome.mode === "shadow") row.shadow = true;
    const sizes = reportedSizes(outcome);
    if (!sizes || this.#asides.has(last)) return;
    if (latest?.seq === last.seq && correction !== 1) {
      latest.scale *= correction;
      [row.tokens, row.tokens_uncut] = [sizes.sent, sizes.asItCame];
    }
    row.requests++;
    const point = { t, sent: sizes.sent, uncut: sizes.asItCame, limit: sizes.limit };
    if (row.points.push({ ...point, cliff: reason, miss }) > MOST_POINTS) row.points.shift();
  }

  /** Adds a request's tally to its conversation's, and gives the sum. */
  counted(id: string, tally: Tally): Tally | undefined {
    const listed = this.get(id);
    if (listed) listed.tally = added(listed.tally, tally);
    return listed?.tally;
  }

  /** Notes that a conversation is paid for by a subscription, and not by the token. */
  noteSubscription(id: string): void {
    const row = this.get(id)?.row;
    if (row) row.subscription = true;
  }

  /** Gives an order, which is durable once this resolves. A `UserError` says why it is refused. */
  async steer(listed: Listed, order: Order): Promise<Undoing | undefined> {
    const { latest } = listed;
    if (!latest && listed.streak) {
      throw new UserError(`it is ${notBeingCompacted(listed.streak.reason)}`);
    }
    if (!latest) throw new UserError("its first request has yet to be sent");
    if (isUndo(order) && latest.settings.shadow) {
      throw new UserError("there is no cliff to take back, because shadow mode makes none");
    }
    const { undoing } = await this.engine.steer(latest.steerable, order);
    listed.isNewlySteered = true;
    return isUndo(order) ? undoing : undefined;
  }

  /** Keeps an order for the first main conversation. A `UserError` says why it cannot wait. */
  keepForFirst(order: Order): void {
    if (!this.runFolder) throw new UserError("no conversation has come through the proxy yet");
    if (isUndo(order)) {
      throw new UserError("it has had no request yet, so it knows of no cliff to take back");
    }
    this.#waiting = [...this.#waiting.filter((it) => it !== order), order];
  }
}

function countsOf({ tally, row }: Listed): Counts {
  const money = moneyOf(tally, row.shadow ? "shadow" : "live");
  return {
    tally,
    cliffs: tally.cliffs,
    tokens_not_sent: tally.notSent,
    saving: money && money.saving,
    saving_share: money && money.withoutCliff > 0 ? money.saving / money.withoutCliff : null,
  };
}

function isUndo(order: Order): boolean {
  return order === "undo" || order === "undo all";
}

function emptyRow(id: string, model: string): Omit<Listed["row"], keyof ConversationName> {
  return {
    id,
    model,
    last_active: 0,
    requests: 0,
    tokens: 0,
    tokens_uncut: 0,
    limit: 0,
    last_cliff: null,
    subscription: false,
    points: [],
  };
}
