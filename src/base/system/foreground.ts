import { constants } from "node:os";
import { causeOf, UserError } from "./errors.ts";
import { statOf } from "./paths.ts";
import { stopTree } from "./process_tree.ts";

const FORWARDED: Deno.Signal[] = ["SIGTERM", "SIGHUP", "SIGUSR2"];
/** A terminal sends these to the command itself, and a second Ctrl-C would end an agent. */
const FROM_KEYBOARD: Deno.Signal[] = ["SIGINT", "SIGQUIT"];

/** Starts a program, or fails with the exit code that a shell would give. */
export function start(
  [program = "", ...args]: readonly string[],
  options: Deno.CommandOptions,
): Deno.ChildProcess {
  try {
    return new Deno.Command(program, { ...options, args }).spawn();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound && !(program.includes("/") && statOf(program))) {
      throw new UserError(`command not found: ${program}`, 127);
    }
    throw new UserError(`cannot run ${program}: ${causeOf(error)}`, 126);
  }
}

/**
 * Runs a command as if the shell had: the terminal, the signals and the exit code are its own. From
 * the moment that this is made no signal ends cliff, so it orphans nothing and can finish its work.
 */
export class Foreground {
  #child: Deno.ChildProcess | undefined;
  #earlySignal: Deno.Signal | undefined;

  constructor() {
    const hasKeyboard = [Deno.stdin, Deno.stdout, Deno.stderr].some((it) => it.isTerminal());
    for (const signal of [...FORWARDED, ...FROM_KEYBOARD]) {
      Deno.addSignalListener(signal, () => {
        if (!this.#child) this.#earlySignal ??= signal;
        if (hasKeyboard && FROM_KEYBOARD.includes(signal)) return;
        try {
          this.#child?.kill(signal);
        } catch { /* it has just ended */ }
      });
    }
  }

  /** It is not started if a signal has come. `stop` ends it and all that it has started. */
  async run(
    command: readonly string[],
    env: Record<string, string>,
    stop?: AbortSignal,
  ): Promise<number> {
    const early = this.#earlySignal;
    if (early) return 128 + constants.signals[early as keyof typeof constants.signals];
    const streams = { stdin: "inherit", stdout: "inherit", stderr: "inherit" } as const;
    const child = this.#child = start(command, { env, ...streams });
    let stopping;
    const stopAll = () => stopping = stopTree(child.pid);
    stop?.addEventListener("abort", stopAll);
    const { code } = await child.status;
    stop?.removeEventListener("abort", stopAll);
    await stopping;
    return code;
  }
}
