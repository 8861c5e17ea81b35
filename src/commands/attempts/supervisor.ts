import { join } from "node:path";
import { appendingTo, createLog, surviveStrayErrors } from "../../base/system/log.ts";
import { brief, counted, duration } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { StatusLines } from "../../base/terminal/status_lines.ts";
import { Cap, CAP_EXIT_CODE, type Limits } from "../../core/proxy/cap.ts";
import { emptyCapWarnings, refuseToStart, routingOf } from "../launch/command.ts";
import type { Attempt, Oversight } from "./attempt.ts";
import { textOf } from "./byte_strings.ts";
import type { Snapshot } from "./repository.ts";

const PROGRESS_MS = 250;
const INTERRUPTED = 130;

/** Watches over all of a command's attempts: their one cap, Ctrl-C, and what the user is told. */
export class Supervisor implements Oversight {
  readonly cap: Cap;
  readonly status = new StatusLines();
  #interruption = new AbortController();
  #said = new Set<string>();
  #wasCutShort = false;

  private constructor(readonly label: string, limits: Limits) {
    this.cap = new Cap(limits);
  }

  /** Throws, before anything is made or spent, if the agent may not be started in `cwd`. */
  static async of(
    label: string,
    limits: Limits,
    command: readonly string[],
    cwd: string,
  ): Promise<Supervisor> {
    const supervisor = new Supervisor(label, limits);
    for (const warning of emptyCapWarnings(supervisor.cap)) supervisor.warn(warning);
    if (supervisor.cap.isSet) {
      refuseToStart((await routingOf(command, cwd)).obstacles, supervisor.cap);
    }
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      Deno.addSignalListener(signal, () => supervisor.#interruption.abort());
    }
    return supervisor;
  }

  get interrupted(): AbortSignal {
    return this.#interruption.signal;
  }

  /** Whether the cap has refused a request, or has kept an attempt from starting. */
  get isCapped(): boolean {
    return this.cap.hasRefused || this.#wasCutShort;
  }

  /** The exit code, if the run was stopped before its end. */
  get stoppedWith(): number | undefined {
    return this.interrupted.aborted ? INTERRUPTED : this.isCapped ? CAP_EXIT_CODE : undefined;
  }

  mayStart(): boolean {
    this.#wasCutShort ||= this.cap.isReached;
    return !this.cap.isReached;
  }

  warn(warning: string): void {
    if (!this.#said.has(warning)) this.status.say(`cliff: warning: ${warning}`);
    this.#said.add(warning);
  }

  warnOfAbsentFiles({ submodules, nested }: Snapshot): void {
    const absent = [...submodules, ...nested].map(textOf).join(", ");
    if (absent) this.warn(`attempts start without the files of ${absent}`);
  }

  /** From now on, an error that belongs to no attempt goes to the run's log. */
  logStrayErrorsIn(folder: string): void {
    surviveStrayErrors(createLog(appendingTo(join(folder, "cliff.log")), false));
  }

  /**
   * Does `work` on each item, `jobs` at a time, and shows the progress of the attempts in `shown`.
   * A terminal has them live; a pipe gets a line for each change.
   */
  async runAll<T>(
    items: readonly T[],
    jobs: number,
    work: (item: T) => Promise<void>,
    shown: Iterable<Attempt>,
  ): Promise<void> {
    const { status } = this;
    const told = new WeakMap<Attempt, Attempt["state"]>();
    const show = () => {
      if (status.isLive) return status.show([...shown].map(progressLine));
      for (const attempt of shown) {
        if (attempt.state !== (told.get(attempt) ?? "waiting")) status.say(progressLine(attempt));
        told.set(attempt, attempt.state);
      }
    };
    const timer = setInterval(show, PROGRESS_MS);
    const queue = items.values();
    const workers = items.slice(0, jobs).map(async () => {
      for (const item of queue) await work(item);
    });
    try {
      await Promise.all(workers);
    } catch (error) {
      // The other agents must not go on spending.
      this.#interruption.abort();
      await Promise.allSettled(workers);
      throw error;
    } finally {
      clearInterval(timer);
      show();
      status.show([]);
    }
  }

  /** Says what the cap did, if anything. */
  tellOfCap(): void {
    const unstarted = this.#wasCutShort ? ["no attempt was started once the cap was reached"] : [];
    for (const note of [...this.cap.notes, ...unstarted]) this.status.say(`cliff: ${note}`);
  }
}

/** An attempt's state, with the reason if it failed. */
export const outcomeOf = ({ state, detail }: Attempt, width = 60): string =>
  printable(detail ? `${state} (${detail})` : state, width);

/** Where an attempt stands. */
function progressLine(attempt: Attempt): string {
  const { title, seconds, proxy: { accounts } } = attempt;
  const figures = [
    duration(seconds),
    counted(accounts.total.steps, "step"),
    `${brief(accounts.total.input)} tokens`,
  ];
  const line = `${title}: ${outcomeOf(attempt)}`;
  return attempt.state === "waiting" ? line : [line, ...figures].join(", ");
}
