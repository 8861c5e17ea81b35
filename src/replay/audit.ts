// Checks what a policy left in a request, without taking the policy's word for it.

import type { History, Placed } from "../compaction/history.ts";
import type { Shape } from "./policies.ts";

/** Looks at each message once for as long as one shape is in force. */
export class Audit {
  /** Whether every instruction that the shape folded away is in its summary. */
  readonly keepsAll: boolean;
  #checked: number;
  #splitsAStep: boolean;
  #newest: { instruction?: Placed; kept: boolean } = { kept: true };

  constructor(readonly history: History, readonly shape: Shape) {
    // Searching the summary is slow, and needless once they are longer than it is.
    let charsLeft = shape.summary?.length ?? 0;
    this.keepsAll = shape.tailStart === 0 ||
      history.instructions.every((it) =>
        this.#stays(it.at) || ((charsLeft -= it.excerpt.text.length) >= 0 && this.#holds(it))
      );
    this.#checked = shape.tailStart;
    // Whatever answers a pinned call before the tail must be pinned too.
    const around = shape.pinned.flatMap((at) => [at, at + 1]);
    this.#splitsAStep = around.some((at) => this.#isParted(at));
  }

  get keepsNewest(): boolean {
    const instruction = this.history.instructions.at(-1);
    if (instruction && instruction !== this.#newest.instruction) {
      this.#newest = { instruction, kept: this.#holds(instruction) };
    }
    return this.#newest.kept;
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

  #holds({ at, excerpt }: Placed): boolean {
    return this.#stays(at) || (this.shape.summary?.includes(excerpt.text.toWellFormed()) ?? false);
  }

  #stays(at: number): boolean {
    return at >= this.shape.tailStart || this.shape.pinned.includes(at);
  }
}
