import { LRUCache } from "lru-cache";
import { sha256 } from "../../base/wire/bytes.ts";
import type { Decision } from "../compaction/cut.ts";
import { countBelow, type History } from "../compaction/history.ts";
import type { CutStore } from "../store/cuts.ts";
import type { OrderStore } from "../store/orders.ts";
import type { StateKey, StateStore } from "../store/states.ts";
import { type ConversationState, NEVER_SEEN } from "./conversation.ts";
import type { Orders } from "./orders.ts";

/** By what a request's conversation is known again. */
export interface Fingerprint {
  /** Stands for the settings, the dialect and the upstream. */
  scope: string;
  /** Stands for the session too. Sessions that share a history share its states, but no orders. */
  conversation: string;
  history: History;
  /** The hash chain over the head and the `depth` messages after it. */
  hashAt(depth: number): string;
}

/** A state as it is stored. Its decision is filed apart, and known by where it was made. */
export type StoredState = Omit<ConversationState, "decision"> & { madeAt: number };

/** Where states outlast the process. */
export interface Stores {
  cuts: CutStore;
  states: StateStore<StoredState>;
  orders?: OrderStore<Orders>;
}

const MOST_STATES = 16_384;
const MOST_OFFERS = 256;
/** How often a cut in use is marked as such, to keep it from being evicted. */
const REFRESH_MS = 10 * 60 * 1000;

/**
 * The state after each recent request, over what the stores have. A request continues the deepest
 * one whose messages it begins with, which serves forks, rewinds and subagents alike.
 */
export class Memory {
  #states = new LRUCache<string, ConversationState>({ max: MOST_STATES });
  /** When each decision was last written, in epoch milliseconds; 0 if it has only been read. */
  #savedAt = new WeakMap<Decision, number>();
  /** The new cut that the latest request made, by the state that it followed. */
  #offers = new LRUCache<string, Decision>({ max: MOST_OFFERS });

  constructor(private readonly stores?: Stores) {}

  /** The last that is known of the conversation that this request continues, here or in its twin scope. */
  async recall(print: Fingerprint, twinScope: () => string): Promise<ConversationState> {
    const { scope, history, hashAt } = print;
    let recent: ConversationState | undefined;
    for (let depth = history.length; depth >= 0 && !recent; depth--) {
      recent = this.#states.get(scope + hashAt(depth));
    }
    recent ??= NEVER_SEEN;
    // If the previous request came through here too, no other process has cut since.
    const isUpToDate = recent.depth >= (history.replyStarts.at(-1) ?? -1);
    const { stores } = this;
    if (isUpToDate || !stores) return recent;
    const [own, twin] = await Promise.all([
      this.#withStored(print, recent, stores),
      this.#withStored({ ...print, scope: twinScope() }, recent, stores),
    ]);
    if (twin.depth <= own.depth) return own;
    // As a copy, the decision is filed again under these settings.
    return { ...twin, decision: { ...twin.decision } };
  }

  /** Whether this process has seen the request before this one, so that no other can know more. */
  hasFollowed({ scope, history, hashAt }: Fingerprint): boolean {
    return this.#states.has(scope + hashAt(history.replyStarts.at(-1) ?? 0));
  }

  /** The new cut that another request has made from this state, if one has. */
  offerAfter(
    { scope, conversation, history, hashAt }: Fingerprint,
    state: ConversationState,
  ): Decision | undefined {
    const { depth, decision } = state;
    // A fork that adds to its parent's last message follows the request before its parent.
    const depthBefore = history.replyStarts[countBelow(history.replyStarts, depth) - 1];
    const earlier = depthBefore === undefined
      ? undefined
      : this.#offers.get(conversation + scope + hashAt(depthBefore));
    const isNewer = earlier && earlier.madeAt >= depth && decision.madeAt < earlier.madeAt;
    return this.#offers.get(conversation + scope + hashAt(depth)) ??
      (isNewer ? earlier : undefined);
  }

  /** A side request leaves its parent's state as it is, except that it has kept the cache warm. */
  keepWarm({ scope, hashAt }: Fingerprint, parent: ConversationState, model: string, time: number) {
    const key = scope + hashAt(parent.depth);
    const state = this.#states.get(key) ?? parent;
    const cached = state.cached.map((it) => it.model === model ? { ...it, time } : it);
    if (parent.depth >= 0) this.#states.set(key, { ...state, cached });
  }

  /** Keeps the state that follows `previous`. A new decision is durable once this resolves. */
  async remember(
    print: Fingerprint,
    previous: ConversationState,
    state: ConversationState,
    now: number,
  ): Promise<void> {
    const { scope, hashAt } = print;
    this.#states.set(scope + hashAt(state.depth), state);
    const hasNewCut = state.decision.cut !== previous.decision.cut && !state.decision.undone;
    const isAnotherRequest = previous.depth >= 0 && previous.depth < state.depth;
    if (hasNewCut && isAnotherRequest) {
      this.#offers.set(print.conversation + scope + hashAt(previous.depth), state.decision);
    }
    if (!this.stores) return;
    const { decision, ...rest } = state;
    const { madeAt } = decision;
    // A request that ends in someone's words may be a fork, so the state before it must stay.
    const mayBeAFork = print.history.instructions.at(-1)?.at === state.depth - 1;
    const replaced = stateKey(print, mayBeAFork ? state.depth : previous.depth);
    this.stores.states.replace(replaced, stateKey(print, state.depth), { ...rest, madeAt });

    const savedAt = this.#savedAt.get(decision);
    if (madeAt === 0 || (savedAt !== undefined && now - savedAt < REFRESH_MS)) return;
    this.#savedAt.set(decision, now);
    const saving = this.stores.cuts.save([familyAt(print, 1), madeAt, hashAt(madeAt)], decision);
    if (savedAt === undefined) await saving;
  }

  /** Brings `recent` up to date with what other processes, or an earlier one, have stored. */
  async #withStored(print: Fingerprint, recent: ConversationState, stores: Stores) {
    const range = { from: recent.depth + 1, to: print.history.length, hashAt: print.hashAt };
    const [newer, stored] = await Promise.all([
      stores.cuts.deepest(familyAt(print, 1), range),
      stores.states.deepest(familyAt(print, 0), range),
    ]);
    if (newer) this.#savedAt.set(newer, 0);
    const decision = newer ?? recent.decision;
    const { madeAt, ...state } = stored ?? { ...recent, madeAt: undefined };
    if (madeAt === decision.madeAt) return { ...state, decision };
    // The state was written before that decision, or its own decision has been evicted.
    const isOlder = newer !== undefined && state.depth < newer.madeAt;
    return {
      ...state,
      decision,
      depth: newer?.madeAt ?? recent.depth,
      calibration: isOlder ? newer.calibration ?? state.calibration : state.calibration,
    };
  }
}

function stateKey(print: Fingerprint, depth: number): StateKey {
  return [familyAt(print, 0), depth, print.hashAt(depth)];
}

const families = new WeakMap<Fingerprint, string[]>();

/**
 * Stands for a conversation's opening, so that one range read finds its records. Cuts go by the
 * model's first output, which tells conversations with the same task apart; a state can be older.
 */
function familyAt(print: Fingerprint, depth: 0 | 1): string {
  const known = families.getOrInsert(print, []);
  return known[depth] ??= sha256(print.scope + print.hashAt(depth)).slice(0, 32);
}
