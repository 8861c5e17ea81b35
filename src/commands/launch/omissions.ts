import { causeOf } from "../../base/system/errors.ts";
import { printable } from "../../base/terminal/printable.ts";

/** The optional parts that a run goes without, because their files could not be written. */
export class Omissions {
  /** What is missing, by the reason why. */
  #untold = new Map<string, string[]>();
  #known = new Set<string>();

  /** Notes that `what`, such as "the status line", could not be written in `folder`. */
  add(what: string, folder: string, error: unknown): void {
    if (this.#known.has(what)) return;
    this.#known.add(what);
    const reason = `cannot write in ${folder}: ${causeOf(error)}`;
    this.#untold.set(reason, [...this.#untold.get(reason) ?? [], what]);
  }

  /** A sentence for each reason, about what has gone missing since the last `tell`. */
  get sentences(): string[] {
    return [...this.#untold].map(([reason, missing]) =>
      `this run goes without ${missing.join(" and ")}, since cliff ${reason}`
    );
  }

  /** Says it on standard error, which must wait while an agent has the screen. */
  tell(): void {
    for (const sentence of this.sentences) console.error(printable(`cliff: warning: ${sentence}`));
    this.#untold.clear();
  }
}
