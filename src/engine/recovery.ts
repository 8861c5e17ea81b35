import type { Remedies } from "../compaction/cut.ts";
import { sameBytes } from "../wire/bytes.ts";
import type { Exchange, Outgoing } from "./exchange.ts";
import { afterOverflow } from "./overflow.ts";
import { classify, type Meaning, type Refusal } from "./refusal.ts";

const MOST_SENDS = 5;

/** Chooses the next send after each refusal of one request. It stores nothing. */
export class Recovery {
  /** The kinds of refusal that were given a remedy. "other" means that the original was sent. */
  readonly tried = new Set<Meaning>();
  #sendsLeft = MOST_SENDS - 1;
  #originalRefused = false;

  constructor(private readonly exchange: Exchange) {}

  /** What to send now that `sent` was refused, or undefined if the client should have the refusal. */
  after(sent: Outgoing, refusal: Refusal): Outgoing | undefined {
    if (this.#sendsLeft === 0 || this.tried.has("other")) return undefined;
    this.#originalRefused ||= !sent.body;
    const meaning = classify(refusal);
    const remedy = this.#remedy(meaning, sent, refusal);
    const next = remedy ?? (meaning === "overflow" ? undefined : this.#original(refusal));
    if (!next) return undefined;
    this.tried.add(remedy ? meaning : "other");
    this.#sendsLeft--;
    return next;
  }

  /**
   * Whether the original was refused only for being what cliff usually spares the provider, such as
   * too long. The refusal before it is then the one that the client can act on.
   */
  hidesTheCause(refusal: Refusal): boolean {
    return this.tried.has("other") && classify(refusal) !== "other";
  }

  #remedy(meaning: Meaning, sent: Outgoing, refusal: Refusal): Outgoing | undefined {
    const { history } = this.exchange;
    switch (meaning) {
      case "overflow":
        return afterOverflow(this.exchange, sent, refusal, this.#sendsLeft);
      case "thinking-binding": {
        // First the turns kept at the cliff. If that is not enough, later thinking is stale too.
        const before = Math.max(sent.decision.madeAt, sent.decision.remedies.thinkingBefore);
        return this.#with(sent, { thinkingBefore: before }) ??
          this.#with(sent, { thinkingBefore: history.length });
      }
      case "role-order":
        return this.#with(sent, { joined: true });
    }
  }

  /** The rewritten request with one more remedy, unless that changes nothing in it. */
  #with(sent: Outgoing, change: Partial<Remedies>): Outgoing | undefined {
    if (!sent.body) return undefined;
    const remedies = { ...sent.decision.remedies, ...change };
    const decision = { ...sent.decision, madeAt: this.exchange.history.length, remedies };
    const next = { ...this.exchange.under(decision, sent.cliffs), window: sent.window };
    return next.body && !sameBytes(next.body, sent.body) ? next : undefined;
  }

  /** The request as it came, in case the rewrite is what the provider objects to. */
  #original({ status }: Refusal): Outgoing | undefined {
    const worthTrying = (status === 400 || status === 422) && !this.#originalRefused;
    return worthTrying ? this.exchange.original() : undefined;
  }
}
