import { LRUCache } from "lru-cache";
import type { Log } from "../../base/system/log.ts";
import { brief, counted } from "../../base/terminal/format.ts";
import type { Outcome } from "../engine/conversation.ts";
import { reasonInWords } from "../tally/figures.ts";
import type { Tally } from "../tally/tally.ts";
import { isOverLimit, reportedSizes } from "./counting.ts";
import type {
  CompactionEvent,
  OutcomeEvent,
  SendEvent,
  TroubleEvent,
  UsageEvent,
} from "./events.ts";
import { Feed } from "./feed.ts";
import { explain, notBeingCompacted } from "./passthrough_reasons.ts";

const MOST_SESSIONS = 4096;
const now = () => Date.now() / 1000;

/** A request's own tally, and the sums that it is now part of. */
interface Tallies {
  own: Tally;
  conversation: Tally | undefined;
  total: Tally;
}

/** Tells the log and the watchers what happens, and keeps the causes of trouble. */
export class Monitor {
  readonly feed = new Feed();
  /** The causes behind the tally's `passedThrough` and `recoveries`. */
  readonly passthrough: Record<string, number> = {};
  readonly recoveries: Record<string, number> = {};
  raisedLimit: number | null = null;
  #seq = 0;
  /** For each conversation, the things that are worth saying only once and have been said. */
  #sessions = new LRUCache<string, Set<string>>({ max: MOST_SESSIONS });

  constructor(private readonly log: Log) {}

  get sessions(): number {
    return this.#sessions.size;
  }

  /** Shows a send to the watchers, and gives it its number. It counts nothing. */
  sent(send: Omit<SendEvent, "seq" | "t">): SendEvent {
    const event = { seq: ++this.#seq, t: now(), ...send };
    this.feed.publish(undefined, event);
    if (!this.#sessions.get(event.sid)) this.#sessions.set(event.sid, new Set());
    return event;
  }

  /** Takes in a request that has ended. `last` is its last send. */
  ended(last: SendEvent, outcome: Outcome): void {
    this.#noteCliff(last, outcome);
    this.#noteLimit(last.sid, outcome);
    this.#notePassthrough(last.sid, outcome);
    for (const refusal of outcome.recoveries) {
      this.recoveries[refusal] = (this.recoveries[refusal] ?? 0) + 1;
      this.trouble(last.sid, `recovered from a refusal: ${refusal}`);
    }
  }

  trouble(sid: string, message: string): void {
    this.log.warn(sid ? `${sid}: ${message}` : message);
    this.feed.publish("trouble", { t: now(), sid, message } satisfies TroubleEvent);
  }

  /** Watchers are told each time, since one that starts later may not get the first. */
  notCompacting(sid: string, reason: string): void {
    if (this.#isNews(sid, "not compacting")) this.log.warn(`${sid}: ${notBeingCompacted(reason)}`);
    this.feed.publish(
      "compaction",
      { t: now(), sid, not_compacted: reason } satisfies CompactionEvent,
    );
  }

  /** Takes back `notCompacting`, if that was said. */
  compactingAgain(sid: string): void {
    if (!this.#sessions.peek(sid)?.delete("not compacting")) return;
    this.feed.publish(
      "compaction",
      { t: now(), sid, not_compacted: null } satisfies CompactionEvent,
    );
  }

  /** Shows a request's outcome to the watchers, once it has been counted. */
  counted({ seq, sid }: SendEvent, outcome: Outcome, { own, conversation, total }: Tallies): void {
    const { accepted, cliff, reason, recoveries, usage, mode } = outcome;
    const about = { t: now(), send: seq, sid };
    this.feed.publish(
      "outcome",
      {
        ...about,
        accepted,
        cliff,
        cliff_reason: reason,
        recoveries,
        not_sent: own.notSent,
        mode,
        tokens: outcome.correction && reportedSizes(outcome)?.sent,
        tally: conversation,
        total,
      } satisfies OutcomeEvent,
    );
    if (!usage) return;
    const { input, cacheRead: cache_read, cacheWrite: cache_write, output } = usage;
    this.feed.publish(
      "usage",
      { ...about, input, cache_read, cache_write, output } satisfies UsageEvent,
    );
  }

  #noteCliff(
    { sid, total, out_msgs }: SendEvent,
    { reason, mode, model, sizes, omittedState }: Outcome,
  ) {
    if (!reason || !sizes) return;
    this.log.info(
      `${sid} ${model}: ${mode === "live" ? "compacted" : "would compact"} ${
        brief(sizes.asItCame)
      } ` +
        `tokens to ${brief(sizes.sent)}, ${total} messages to ${out_msgs} (${
          reasonInWords(reason)
        })`,
    );
    if (omittedState === 0) return;
    const pieces = counted(omittedState, "piece");
    this.trouble(sid, `no room for ${pieces} of standing state; see --standing-max-chars`);
  }

  #noteLimit(sid: string, outcome: Outcome): void {
    const { sizes } = outcome;
    if (!sizes) return;
    const { sent, limit, threshold } = sizes;
    if (limit > threshold) this.raisedLimit = limit;
    if (limit > threshold && this.#isNews(sid, "raised")) {
      this.log.warn(
        `${sid}: limit raised to ${limit} tokens, because the system prompt, tools, task and ` +
          `standing state leave too little of the threshold of ${threshold}`,
      );
    }
    if (!isOverLimit(outcome)) return;
    this.trouble(sid, `sent ${sent} tokens, over the limit of ${limit}: no more can be folded`);
  }

  #notePassthrough(sid: string, { passthrough }: Outcome): void {
    if (!passthrough) return;
    const { reason, detail } = passthrough;
    const times = this.passthrough[reason] = (this.passthrough[reason] ?? 0) + 1;
    // These two go on for request after request.
    if (reason === "server_history" && times > 1) return;
    if (reason === "rewrite_refused" && !this.#isNews(sid, reason)) return;
    this.trouble(
      sid,
      `not compacted: ${explain(reason).why}${detail ? ` (${detail})` : ""}`,
    );
  }

  #isNews(sid: string, thing: string): boolean {
    const said = this.#sessions.get(sid);
    const isNews = !said?.has(thing);
    said?.add(thing);
    return isNews;
  }
}
