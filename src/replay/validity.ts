import type { History } from "../compaction/history.ts";
import type { Shape } from "./policies.ts";

/** Whether a provider would take what a policy left. Looks at each message once for one shape. */
export class Validity {
  #checked: number;
  #splitsAStep: boolean;

  constructor(readonly history: History, readonly shape: Shape) {
    this.#checked = shape.tailStart;
    // Whatever answers a pinned call before the tail must be pinned too.
    const around = shape.pinned.flatMap((at) => [at, at + 1]);
    this.#splitsAStep = around.some((at) => this.#isParted(at));
  }

  /** Whether a result is parted from its call, or the tail starts in the middle of a reply. */
  get isInvalid(): boolean {
    const { history: { entries }, shape: { tailStart } } = this;
    if (tailStart === 0) return false;
    for (; this.#checked < entries.length; this.#checked++) {
      this.#splitsAStep ||= this.#isParted(this.#checked);
    }
    return this.#splitsAStep || entries[tailStart]?.author !== "model" ||
      entries[tailStart - 1]?.author === "model";
  }

  #isParted(at: number): boolean {
    const answers = this.history.entries[at]?.answers ?? [];
    return answers.some(({ distance }) => this.#stays(at) !== this.#stays(at - distance));
  }

  #stays(at: number): boolean {
    return at >= this.shape.tailStart || this.shape.pinned.includes(at);
  }
}
