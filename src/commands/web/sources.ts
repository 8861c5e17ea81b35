// Where the page's facts come from: the running proxies and the ledger.

import { LRUCache } from "lru-cache";
import { firstOfLast } from "../../base/system/days.ts";
import { UserError } from "../../base/system/errors.ts";
import { secretFor } from "../../base/system/secret.ts";
import type { Item } from "../../core/engine/contents.ts";
import type { Order } from "../../core/engine/orders.ts";
import type { Allowance, Status } from "../../core/monitor/events.ts";
import type { Contents, ConversationDetail } from "../../core/monitor/private_answers.ts";
import { probe } from "../../core/server/probe.ts";
import type { Target } from "../../core/server/run_notes.ts";
import { IN_MEMORY } from "../../core/store/database.ts";
import { type LedgerRow, readLedger } from "../../core/store/ledger.ts";
import { askFor, conversationsAt, type Located } from "../live/asking.ts";
import { given } from "../show/steer.ts";

const LEDGER_MS = 5000;
const ALLOWANCES_MS = 5000;
const CONTENTS_MS = 60_000;

/** A conversation's name in addresses. Two proxies can have the same id. */
export const keyOf = ({ origin, id }: Located): string => `${new URL(origin).port}-${id}`;

/** Where money is recorded. */
export interface Stores {
  /** The page's own store, and those of the running proxies. */
  paths: string[];
  /** The origins of the running proxies that record nothing. */
  unrecorded: string[];
}

/** Two names for one file must not count its money twice. */
function realPath(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch {
    return path;
  }
}

/** The page asks every second, so what is dear to work out is kept for a while. */
export class Sources {
  #contents = new LRUCache<string, Contents>({ max: 4, ttl: CONTENTS_MS, ttlAutopurge: true });
  #ledger = new LRUCache<string, Promise<LedgerRow[]>>({ max: 4, ttl: LEDGER_MS });
  #stores = new LRUCache<"all", Promise<Stores>>({ max: 1, ttl: LEDGER_MS });
  #allowances = new LRUCache<string, Allowance[]>({ max: 64, ttl: ALLOWANCES_MS });

  constructor(private findTargets: () => Promise<Target[]>, private store: string) {}

  /** The most recently active first; undefined if no proxy answers. */
  async conversations(): Promise<Located[] | undefined> {
    return await conversationsAt(await this.findTargets(), { withPoints: true });
  }

  async conversation(key: string): Promise<Located> {
    const namesakes = (await this.conversations())?.filter(({ id }) => key.endsWith(`-${id}`));
    // A session that is resumed under a new `cliff run` has the same id on another port.
    const found = namesakes?.find((it) => it.session || keyOf(it) === key) ?? namesakes?.[0];
    if (found) return found;
    throw new UserError(
      "No running proxy has this conversation. If its proxy has restarted, it returns with its next request.",
    );
  }

  /** Null while the text has been evicted. It changes only with a request. */
  async contents(it: Located, query = ""): Promise<Contents | null> {
    const version = JSON.stringify([keyOf(it), it.last_active, it.requests, it.tokens, query]);
    const known = this.#contents.get(version);
    if (known) return known;
    const path = `/${it.id}?q=${encodeURIComponent(query)}`;
    const { contents } = await askFor<ConversationDetail>(it.origin, path);
    if (contents) this.#contents.set(version, contents);
    return contents;
  }

  async item(key: string, list: string, n: string): Promise<Item> {
    const { origin, id } = await this.conversation(key);
    return await askFor<Item>(origin, `/${id}/${list}/${n}`);
  }

  /** Gives an order, and says what it will do. */
  async steer(key: string, order: Order): Promise<string> {
    return await given(await this.conversation(key), order);
  }

  /** The allowances that the proxy at `origin` knows of. An older one knows none. */
  async allowances(origin: string): Promise<Allowance[]> {
    const known = this.#allowances.get(origin) ?? (await probe(origin))?.allowances ?? [];
    if (!this.#allowances.has(origin)) this.#allowances.set(origin, known);
    return known;
  }

  /** The status of each of this user's running proxies. */
  async statuses(): Promise<Partial<Status>[]> {
    const own = (await this.findTargets()).filter(({ origin }) => secretFor(origin));
    return (await Promise.all(own.map(({ origin }) => probe(origin)))).flatMap((it) => it ?? []);
  }

  stores(): Promise<Stores> {
    const stores = this.#stores.get("all") ?? this.#findStores();
    if (!this.#stores.has("all")) this.#stores.set("all", stores);
    return stores;
  }

  async #findStores(): Promise<Stores> {
    // Anyone can listen on a port, so only this user's proxies may name a file to open.
    const own = (await this.findTargets()).filter(({ origin }) => secretFor(origin));
    const [paths, unrecorded] = [[this.store], [] as string[]];
    await Promise.all(own.map(async ({ origin }) => {
      const { store_path, store_problem } = await probe(origin) ?? {};
      if (store_problem || store_path === IN_MEMORY) unrecorded.push(origin);
      else if (store_path) paths.push(store_path);
    }));
    return { paths: [...new Set(paths.map(realPath))].sort(), unrecorded: unrecorded.sort() };
  }

  /** The last `days` days, today included, of the ledgers in all the stores. */
  ledger(days: number): Promise<LedgerRow[]> {
    const since = firstOfLast(days);
    const read = async () => {
      const { paths } = await this.stores();
      return (await Promise.all(paths.map((path) => readLedger(path, since)))).flat();
    };
    const rows = this.#ledger.get(since) ?? read();
    if (!this.#ledger.has(since)) this.#ledger.set(since, rows);
    return rows;
  }
}
