import type { Decision } from "../compaction/cut.ts";
import type { Database } from "./database.ts";

// ["cut", family, depth, hash] → Stored
// ["used", usedAt, family, depth, hash] → null, the order of eviction
// ["cuts"] → how many there are

/**
 * Where a decision is filed. `family` stands for the settings, the upstream and the conversation's
 * opening, so that one range read finds its cuts; `hash` covers the `depth` messages of a request.
 */
export type CutKey = readonly [family: string, depth: number, hash: string];

interface Stored {
  decision: Decision;
  usedAt: number;
}

const COUNT = ["cuts"];
/** Sums wrap around at 64 bits. */
const MINUS_ONE = 2n ** 64n - 1n;

/** Decisions on disk. Every change is one transaction, so that processes can share the file. */
export class CutStore {
  constructor(private readonly database: Database, private readonly maxEntries: number) {}

  /** The deepest decision at a depth from `from` to `to` whose hash is the history's own there. */
  deepest(
    family: string,
    from: number,
    to: number,
    hashAt: (depth: number) => string,
  ): Promise<Decision | undefined> {
    return this.database.attempt(async (kv) => {
      const range = { start: ["cut", family, from], end: ["cut", family, to + 1] };
      for await (const { key, value } of kv.list<Stored>(range, { reverse: true })) {
        if (key[3] === hashAt(Number(key[2]))) return completed(value.decision);
      }
    });
  }

  /** Files a decision, or marks it as just used. Resolves once that is durable, or overdue. */
  save(key: CutKey, decision: Decision): Promise<void> {
    return this.database.write(async (kv) => {
      while (!await put(kv, key, decision));
      await this.#evict(kv);
    });
  }

  /** How many decisions are stored. */
  async count(): Promise<number> {
    return await this.database.attempt(countIn) ?? 0;
  }

  async #evict(kv: Deno.Kv): Promise<void> {
    const excess = await countIn(kv) - this.maxEntries;
    if (excess <= 0) return;
    for await (const used of kv.list({ prefix: ["used"] }, { limit: excess })) {
      await kv.atomic().check(used).delete(used.key).delete(["cut", ...used.key.slice(2)])
        .sum(COUNT, MINUS_ONE).commit();
    }
  }
}

/** A cut that the first release stored carries no standing state, and has no fields for it. */
function completed(decision: Decision): Decision {
  const none = { room: 0, standingRoom: 0, standingTokens: 0, omittedState: 0 };
  return { ...decision, cut: decision.cut && { ...none, ...decision.cut } };
}

async function put(kv: Deno.Kv, key: CutKey, decision: Decision): Promise<boolean> {
  const old = await kv.get<Stored>(["cut", ...key]);
  const stored: Stored = { decision, usedAt: Date.now() };
  const change = kv.atomic().check(old);
  if (old.value) change.delete(["used", old.value.usedAt, ...key]);
  else change.sum(COUNT, 1n);
  return (await change.set(old.key, stored).set(["used", stored.usedAt, ...key], null).commit()).ok;
}

async function countIn(kv: Deno.Kv): Promise<number> {
  return Number((await kv.get<Deno.KvU64>(COUNT)).value?.value ?? 0);
}
