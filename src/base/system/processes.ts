import { Buffer } from "node:buffer";
import { causeOf, UserError } from "./errors.ts";

interface OutputOptions {
  input?: string;
  /** How an error names the command. */
  called?: string;
  /** Of the input and the output. Under `latin1` a character is a byte, so none is lost. */
  encoding?: "utf8" | "latin1";
}

/** Runs a program to its end and gives its output. A failure is an error that quotes it. */
export async function output(
  [program = "", ...args]: readonly string[],
  options: Deno.CommandOptions = {},
  { input = "", called = [program, ...args].join(" "), encoding = "utf8" }: OutputOptions = {},
): Promise<string> {
  let child;
  try {
    const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    child = new Deno.Command(program, { args, ...pipes, ...options }).spawn();
  } catch (error) {
    throw new UserError(`cannot run ${program}: ${causeOf(error)}`);
  }
  // If it exits without reading, its own message says more than a broken pipe does.
  const feeding = new Blob([Buffer.from(input, encoding)]).stream().pipeTo(child.stdin)
    .catch(() => {});
  const [{ success, code, stdout, stderr }] = await Promise.all([child.output(), feeding]);
  if (success) return Buffer.from(stdout).toString(encoding);
  const complaint = Buffer.from(stderr).toString().trim() || `exit ${code}`;
  throw new UserError(`\`${called}\` failed: ${complaint}`);
}

/** Whether a program exists and exits 0. */
export function succeeds(
  command: readonly string[],
  options?: Deno.CommandOptions,
): Promise<boolean> {
  return output(command, options).then(() => true, () => false);
}

/** A live process's arguments as one text; empty if it has ended, even if it is not yet reaped. */
export async function commandLineOf(pid: number): Promise<string> {
  const text = Deno.build.os === "linux"
    ? Deno.readTextFile(`/proc/${pid}/cmdline`)
    : output(["/bin/ps", "-ww", "-o", "args=", "-p", String(pid)]);
  return (await text.catch(() => "")).replaceAll("\0", " ");
}

/** Whether a process has been stopped, as by Ctrl-Z. */
export async function isSuspended(pid: number): Promise<boolean> {
  // On Linux the state follows the program's name, which is in brackets and may hold anything.
  const state = Deno.build.os === "linux"
    ? Deno.readTextFile(`/proc/${pid}/stat`).then((stat) => stat.slice(stat.lastIndexOf(")") + 1))
    : output(["/bin/ps", "-o", "stat=", "-p", String(pid)]);
  return /^\s*T/i.test(await state.catch(() => ""));
}

/** Signals a process, or with a negative `pid` a group, that may have ended already. */
export function signal(pid: number, name: Deno.Signal): void {
  try {
    Deno.kill(pid, name);
  } catch { /* it has ended */ }
}

/** Whether a process that this user may signal has this id. */
export function isAlive(pid: number): boolean {
  try {
    return pid > 0 && (Deno.kill(pid, 0), true);
  } catch {
    return false;
  }
}
