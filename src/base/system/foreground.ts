import { causeOf, UserError } from "./errors.ts";
import { statOf } from "./paths.ts";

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

/** Runs a command as if the shell had: the terminal, the signals and the exit code are its own. */
export async function runInForeground(
  command: readonly string[],
  env: Record<string, string>,
): Promise<number> {
  const hasKeyboard = [Deno.stdin, Deno.stdout, Deno.stderr].some((stream) => stream.isTerminal());
  // Listening first leaves no moment in which a signal would end cliff and orphan the command.
  for (const signal of [...FORWARDED, ...FROM_KEYBOARD]) {
    Deno.addSignalListener(signal, () => {
      if (hasKeyboard && FROM_KEYBOARD.includes(signal)) return;
      try {
        child.kill(signal);
      } catch { /* it has just ended */ }
    });
  }
  const child = start(command, { env, stdin: "inherit", stdout: "inherit", stderr: "inherit" });
  return (await child.status).code;
}
