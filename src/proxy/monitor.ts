import { LRUCache } from "lru-cache";
import type { Usage } from "../dialects/dialect.ts";
import type { Log } from "../system/log.ts";
import { brief, counted } from "../terminal/format.ts";
import type { SendEvent, TroubleEvent, UsageEvent } from "./events.ts";
import { Feed } from "./feed.ts";

/** Why a request went out uncompacted, and how to say it. */
export const PASSTHROUGH_REASONS = {
  unreadable: "the body could not be read",
  too_complex: "the body has more parts than cliff reads",
  unknown_encoding: "the body's encoding is unknown",
  server_history: "the provider holds the history",
  internal_error: "cliff failed",
  rewrite_refused: "the provider refused cliff's rewrite but accepted the original",
} as const;

export type PassthroughReason = keyof typeof PASSTHROUGH_REASONS;

const MOST_SESSIONS = 4096;
const now = () => Date.now() / 1000;

/** Counts what the proxy does, and tells the log and the watchers. */
export class Monitor {
  readonly feed = new Feed();
  readonly passthrough: Record<string, number> = {};
  readonly recoveries: Record<string, number> = {};
  requests = 0;
  /** Model replies and their tool calls, leaving out side calls and refusals. */
  steps = 0;
  calls = 0;
  cliffs = 0;
  tokensNotSent = 0;
  overLimit = 0;
  standingOmitted = 0;
  raisedLimit: number | null = null;
  #seq = 0;
  #sessions = new LRUCache<string, { raised?: boolean; omitted?: number }>({ max: MOST_SESSIONS });

  constructor(private readonly log: Log, private readonly shadow: boolean) {}

  get sessions(): number {
    return this.#sessions.size;
  }

  /** Notes a send, and gives it its number. */
  sent(send: Omit<SendEvent, "seq" | "t">, threshold: number): SendEvent {
    const event = { seq: ++this.#seq, t: now(), ...send };
    const { sid, model, limit, est_in, est_out } = event;
    this.feed.publish(undefined, event);
    const session = this.#sessions.get(sid) ?? {};
    this.#sessions.set(sid, session);
    if (event.attempt === 1) this.requests++;
    if (event.kind === "compact") {
      this.log.info(
        `${sid} ${model}: ${this.shadow ? "would compact" : "compacted"} ${brief(est_in)} tokens ` +
          `to ${brief(est_out)}, ${event.total} messages to ${event.out_msgs}`,
      );
    }
    const newlyOmitted = event.standing_omitted - (session.omitted ?? 0);
    if (newlyOmitted > 0) {
      session.omitted = event.standing_omitted;
      this.standingOmitted += newlyOmitted;
      const pieces = counted(newlyOmitted, "piece");
      this.trouble(sid, `no room for ${pieces} of standing state; see --standing-max-chars`);
    }
    if (limit > threshold) this.raisedLimit = limit;
    if (limit > threshold && !session.raised) {
      session.raised = true;
      this.log.warn(
        `${sid}: limit raised to ${limit} tokens, because the system prompt, tools, task and ` +
          `standing state leave too little of the threshold of ${threshold}`,
      );
    }
    return event;
  }

  /** Notes a send that the provider accepted. */
  accepted({ sid, aux, calls, est_in, est_out, limit, reason }: SendEvent): void {
    if (!aux) this.steps++;
    this.calls += calls;
    this.tokensNotSent += est_in - est_out;
    if (reason || est_out <= limit) return;
    this.overLimit++;
    this.trouble(sid, `sent ${est_out} tokens, over the limit of ${limit}: no more can be folded`);
  }

  used({ seq, sid }: SendEvent, { input, cacheRead, cacheWrite, output }: Usage): void {
    const tokens = { input, cache_read: cacheRead, cache_write: cacheWrite, output };
    this.feed.publish("usage", { t: now(), send: seq, sid, ...tokens } satisfies UsageEvent);
  }

  passedThrough(sid: string, reason: PassthroughReason, detail = ""): void {
    const times = this.passthrough[reason] = (this.passthrough[reason] ?? 0) + 1;
    // A client that leaves its history to the server does so on every request.
    if (reason === "server_history" && times > 1) return;
    this.trouble(sid, `not compacted: ${PASSTHROUGH_REASONS[reason]}${detail && ` (${detail})`}`);
  }

  recovered(sid: string, refusal: string): void {
    this.recoveries[refusal] = (this.recoveries[refusal] ?? 0) + 1;
    this.trouble(sid, `recovered from a refusal: ${refusal}`);
  }

  trouble(sid: string, message: string): void {
    this.log.warn(sid ? `${sid}: ${message}` : message);
    this.feed.publish("trouble", { t: now(), sid, message } satisfies TroubleEvent);
  }
}
