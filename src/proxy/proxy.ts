import { Engine } from "../engine/engine.ts";
import { budgetSettings, ruleSettings } from "../settings/resolve.ts";
import type { Settings } from "../settings/table.ts";
import { CutStore } from "../store/cuts.ts";
import { Database, IN_MEMORY } from "../store/database.ts";
import { storePath } from "../store/location.ts";
import { ModelBook } from "../store/model_facts.ts";
import type { Log } from "../system/log.ts";
import { Accounts } from "./accounts.ts";
import { Monitor } from "./monitor.ts";
import { Sender } from "./upstream.ts";

/** Everything that requests share. It is served on one port, or on one for each upstream. */
export class Proxy {
  readonly database: Database;
  readonly cuts: CutStore;
  readonly engine: Engine;
  readonly monitor: Monitor;
  readonly accounts: Accounts;
  readonly sender: Sender;
  readonly startedAt = Date.now();
  #cutsDatabase: Database;

  constructor(readonly settings: Settings, readonly log: Log) {
    this.database = new Database(storePath(settings.store), log);
    // A shadow's cuts were never sent, so no real proxy may find them.
    this.#cutsDatabase = settings.shadow ? new Database(IN_MEMORY, log) : this.database;
    this.cuts = new CutStore(this.#cutsDatabase, settings.storeMaxEntries);
    this.engine = new Engine(
      ruleSettings(settings),
      budgetSettings(settings),
      settings.storeMaxBytes,
      this.cuts,
      new ModelBook(this.#cutsDatabase),
    );
    this.monitor = new Monitor(log, settings.shadow);
    this.accounts = new Accounts(this.database, settings.shadow);
    this.sender = new Sender(log.warn);
  }

  async close(): Promise<void> {
    this.sender.close();
    await this.accounts.flush();
    for (const database of new Set([this.database, this.#cutsDatabase])) await database.close();
  }
}
