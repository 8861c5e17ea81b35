import type { History } from "../../core/compaction/history.ts";
import type { Kept } from "./player.ts";

/** Whether a provider would take what a player left. Looks at each message once for one cut. */
export class Validity {
  #checked: number;
  #splitsAStep: boolean;

  constructor(readonly history: History, readonly kept: Kept) {
    this.#checked = kept.tailStart;
    // Whatever answers a pinned call before the tail must be pinned too.
    const around = kept.pinned.flatMap((at) => [at, at + 1]);
    this.#splitsAStep = around.some((at) => this.#isParted(at));
  }

  /** Whether a result is parted from its call, or the tail starts in the middle of a reply. */
  get isInvalid(): boolean {
    const { history: { entries }, kept: { tailStart } } = this;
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
    return at >= this.kept.tailStart || this.kept.pinned.includes(at);
  }
}
