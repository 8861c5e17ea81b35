import type { Decision } from "../compaction/cut.ts";
import { type Database, deepestIn, type DepthRange, isLocked } from "./database.ts";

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

/** Deno KV reads ten keys at once. */
const CUTS_PER_WRITE = 10;
const COUNT = ["cuts"];
/** Sums wrap around at 64 bits. */
const MINUS_ONE = 2n ** 64n - 1n;

/** Decisions on disk. Every change is one transaction, so that processes can share the file. */
export class CutStore {
  /** Decisions that have yet to be written. All that are waiting go in one transaction. */
  #waiting = new Map<string, { key: CutKey; decision: Decision }>();

  constructor(private readonly database: Database, private readonly maxEntries: number) {}

  /** The deepest decision in the range whose hash is the history's own there. */
  async deepest(family: string, range: DepthRange): Promise<Decision | undefined> {
    const stored = await this.database.read((kv) => deepestIn<Stored>(kv, ["cut", family], range));
    return stored && completed(stored.decision);
  }

  /** Files a decision, or marks it as just used. Resolves once that is durable, or overdue. */
  save(key: CutKey, decision: Decision): Promise<void> {
    this.#waiting.set(key.join(), { key, decision });
    this.database.writeSoon(this.#evict);
    return this.database.write(this.#write);
  }

  /** How many decisions are stored. */
  async count(): Promise<number> {
    return await this.database.read(countIn) ?? 0;
  }

  #write = async (kv: Deno.Kv): Promise<void> => {
    const batch = [...this.#waiting.entries().take(CUTS_PER_WRITE)];
    if (batch.length === 0) return;
    for (const [name] of batch) this.#waiting.delete(name);
    try {
      while (!await put(kv, batch.map(([, cut]) => cut)));
    } catch (error) {
      // They are tried again once the lock is free. Any other failure would only come again.
      if (isLocked(error)) {
        for (const [name, cut] of batch) this.#waiting.getOrInsert(name, cut);
      }
      throw error;
    }
  };

  #evict = async (kv: Deno.Kv): Promise<void> => {
    const excess = await countIn(kv) - this.maxEntries;
    if (excess <= 0) return;
    for await (const used of kv.list({ prefix: ["used"] }, { limit: excess })) {
      await kv.atomic().check(used).delete(used.key).delete(["cut", ...used.key.slice(2)])
        .sum(COUNT, MINUS_ONE).commit();
    }
  };
}

/** A cut that an earlier release stored has no fields for what its summaries did not carry. */
function completed(decision: Decision): Decision {
  const none = {
    room: 0,
    recordRoom: 0,
    keepsAttachments: false,
    standingRoom: 0,
    standingTokens: 0,
    omittedState: 0,
    workingRoom: 0,
    workingTokens: 0,
  };
  return { ...decision, cut: decision.cut && { ...none, ...decision.cut } };
}

async function put(kv: Deno.Kv, cuts: { key: CutKey; decision: Decision }[]): Promise<boolean> {
  const before = await kv.getMany<Stored[]>(cuts.map(({ key }) => ["cut", ...key]));
  const usedAt = Date.now();
  const change = kv.atomic().check(...before);
  for (const [index, { key, decision }] of cuts.entries()) {
    const old = before[index]?.value;
    if (old) change.delete(["used", old.usedAt, ...key]);
    else change.sum(COUNT, 1n);
    change.set(["cut", ...key], { decision, usedAt } satisfies Stored).set(
      ["used", usedAt, ...key],
      null,
    );
  }
  return (await change.commit()).ok;
}

async function countIn(kv: Deno.Kv): Promise<number> {
  return Number((await kv.get<Deno.KvU64>(COUNT)).value?.value ?? 0);
}
