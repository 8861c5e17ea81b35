import { causeOf } from "../../base/system/errors.ts";
import type { Log } from "../../base/system/log.ts";
import { newSecret } from "../../base/system/secret.ts";
import type { Conventions } from "../conventions/contract.ts";
import { KnownAgents } from "../conventions/known_agents.ts";
import type { EngineSettings, Outcome } from "../engine/conversation.ts";
import { Engine } from "../engine/engine.ts";
import { ReadingCache } from "../engine/reading_cache.ts";
import { Accounts } from "../monitor/accounts.ts";
import { Conversations } from "../monitor/conversations.ts";
import type { SendEvent } from "../monitor/events.ts";
import { Monitor } from "../monitor/monitor.ts";
import { Streaks } from "../monitor/streaks.ts";
import { Allowances } from "../monitor/subscription.ts";
import { Recall } from "../recall/callers.ts";
import { engineSettingsByModel } from "../settings/resolve.ts";
import type { Settings } from "../settings/table.ts";
import { CutStore } from "../store/cuts.ts";
import { Database, IN_MEMORY, storePath } from "../store/database.ts";
import { ModelBook } from "../store/model_facts.ts";
import { OrderStore } from "../store/orders.ts";
import { StateStore } from "../store/states.ts";
import { Sender } from "../upstreams/sender.ts";
import { Signing } from "../upstreams/signing.ts";
import type { Cap } from "./cap.ts";

/** What a proxy can be given in the place of its usual sources. */
export interface Sources {
  /** Epoch milliseconds. */
  clock?: () => number;
  /** The settings for a request to a model. Usually they are the same for all. */
  settingsFor?: (model: string) => EngineSettings;
  /** Where `cliff run` was started, if the proxy is for one. */
  runFolder?: string;
  /** What its command may spend. A proxy that is given none has no cap, whatever its settings. */
  cap?: Cap;
}

/** Everything that requests share. It is served on one port, or on one for each upstream. */
export class Proxy {
  readonly mode: Outcome["mode"];
  readonly clock: () => number;
  readonly settingsFor: (model: string) => EngineSettings;
  readonly database: Database;
  readonly cuts: CutStore;
  readonly knownAgents: KnownAgents;
  readonly readings: ReadingCache;
  readonly engine: Engine;
  readonly monitor: Monitor;
  readonly accounts: Accounts;
  readonly cap: Cap | undefined;
  readonly sender: Sender;
  readonly allowances = new Allowances();
  readonly signing = new Signing();
  readonly conversations: Conversations;
  readonly streaks: Streaks;
  /** What the private routes ask for. */
  readonly secret: string;
  /** Only under `--recall`. */
  readonly recall: Recall | undefined;
  readonly startedAt = Date.now();
  /** Some request has come with a subscription login. */
  hasSubscriber = false;
  /** The cap has refused one of this proxy's requests. */
  wasCapped = false;
  #engineDatabase: Database;

  constructor(
    readonly settings: Settings,
    readonly log: Log,
    conventions: readonly Conventions[],
    sources: Sources = {},
  ) {
    this.knownAgents = new KnownAgents(conventions);
    this.mode = settings.shadow ? "shadow" : "live";
    this.secret = newSecret();
    this.cap = sources.cap;
    this.clock = sources.clock ?? (() => Date.now());
    this.settingsFor = sources.settingsFor ?? engineSettingsByModel(settings);
    this.database = new Database(storePath(settings.store), log);
    // A shadow's cuts were never sent, so no real proxy may find them.
    const database = this.#engineDatabase = settings.shadow
      ? new Database(IN_MEMORY, log)
      : this.database;
    this.cuts = new CutStore(database, settings.storeMaxEntries);
    this.readings = new ReadingCache(settings.storeMaxBytes);
    this.engine = new Engine(
      { cuts: this.cuts, states: new StateStore(database), orders: new OrderStore(database) },
      new ModelBook(database),
    );
    this.conversations = new Conversations(this.engine, sources.runFolder);
    this.monitor = new Monitor(log);
    this.streaks = new Streaks(this.conversations, this.monitor, this.knownAgents);
    this.accounts = new Accounts(this.database, (fault) => this.report(fault));
    this.recall = settings.recall ? new Recall(this.conversations) : undefined;
    this.sender = new Sender(log.warn);
  }

  /** Hands a request's one outcome to all that counts. */
  record(last: SendEvent, outcome: Outcome): void {
    this.accounts.record(outcome, last, (own) => {
      const conversation = this.conversations.counted(last.sid, own);
      this.monitor.counted(last, outcome, { own, conversation, total: this.accounts.total });
    });
    this.monitor.ended(last, outcome);
    this.conversations.ended(last, outcome);
    this.streaks.ended(last, outcome);
  }

  /** Notes that a subscription pays for a conversation, so that its saving is given as a share. */
  noteSubscription(sid: string): void {
    this.hasSubscriber = true;
    this.conversations.noteSubscription(sid);
  }

  /** For work that a request can do without. */
  despiteFaults<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (fault) {
      this.report(fault);
    }
  }

  report(fault: unknown): void {
    this.monitor.trouble("", `cliff failed, and carried on: ${causeOf(fault)}`);
  }

  async close(): Promise<void> {
    this.sender.close();
    await this.accounts.flush();
    await this.cap?.flush();
    for (const database of new Set([this.database, this.#engineDatabase])) await database.close();
  }
}
