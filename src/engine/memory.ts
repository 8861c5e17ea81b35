import { LRUCache } from "lru-cache";
import { type Calibration, type Decision, UNCUT } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import type { CutStore } from "../store/cuts.ts";
import { sha256 } from "../wire/bytes.ts";

/** How to find one request's conversation again. */
export interface Trail {
  /** Stands for the settings, the dialect and the upstream. */
  scope: string;
  history: History;
  /** The hash chain over the head and the `depth` messages after it. */
  hashAt(depth: number): string;
}

/** What is remembered of a request. */
export interface Visit {
  /** Messages after the head, or -1 for a conversation never seen. */
  depth: number;
  decision: Decision;
  /** When the decision was last written to the store, in epoch milliseconds. */
  savedAt: number;
  calibration?: Calibration;
}

const MOST_VISITS = 16_384;
/** How often a cut in use is marked as such, to keep it from being evicted. */
const REFRESH_MS = 10 * 60 * 1000;

/** Recent requests in memory, over decisions on disk. The deepest match wins. */
export class Memory {
  #visits = new LRUCache<string, Visit>({ max: MOST_VISITS });

  constructor(private readonly store?: CutStore) {}

  /** The last that is known of the conversation that this request continues. */
  async recall(trail: Trail): Promise<Visit> {
    const { scope, history, hashAt } = trail;
    let visit: Visit | undefined;
    for (let depth = history.length; depth >= 0 && !visit; depth--) {
      visit = this.#visits.get(scope + hashAt(depth));
    }
    visit ??= { depth: -1, decision: UNCUT, savedAt: 0 };
    // If the previous request came through here too, no other process has cut since.
    if (visit.depth >= (history.replyStarts.at(-1) ?? -1)) return visit;
    const decision = await this.store?.deepest(
      family(trail),
      visit.depth + 1,
      history.length,
      hashAt,
    );
    if (!decision) return visit;
    return { depth: decision.madeAt, decision, savedAt: 0, calibration: decision.calibration };
  }

  /** Notes that a request goes out under `decision`. A new decision is made durable first. */
  async remember(trail: Trail, previous: Visit, decision: Decision): Promise<Visit> {
    const { scope, history, hashAt } = trail;
    const visit = { ...previous, depth: history.length, decision };
    this.#visits.set(scope + hashAt(visit.depth), visit);
    const isNew = decision !== previous.decision;
    if (decision.madeAt > 0 && (isNew || Date.now() - visit.savedAt > REFRESH_MS)) {
      visit.savedAt = Date.now();
      const { madeAt } = decision;
      const saving = this.store?.save([family(trail), madeAt, hashAt(madeAt)], decision);
      if (isNew) await saving;
    }
    return visit;
  }
}

/** The model's first output tells conversations apart even when their tasks are the same. */
function family({ scope, hashAt }: Trail): string {
  return sha256(scope + hashAt(1)).slice(0, 32);
}
