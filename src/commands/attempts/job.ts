import { start } from "../../base/system/foreground.ts";
import { writeWhole } from "../../base/system/paths.ts";
import { stopTree } from "../../base/system/process_tree.ts";
import { worktreeEnvironment } from "./git.ts";

/** Where and for how long a command runs. */
export interface JobOptions {
  cwd: string;
  env: Record<string, string>;
  log: string;
  /** Holds the job's process id, so that a later run can stop it if cliff is killed. */
  pidFile: string;
  timeoutMs: number | undefined;
  interrupted: AbortSignal;
}

/** A command's exit code, or why it was stopped. */
export type JobResult = number | "timed out" | "interrupted";

/** The longest time that a timer takes. */
const LONGEST_MS = 2 ** 31 - 1;

/** Runs a command with its output in the log. When it ends or is stopped, so do its children. */
export async function runJob(
  command: readonly string[],
  { cwd, env, log, pidFile, timeoutMs = LONGEST_MS, interrupted }: JobOptions,
): Promise<JobResult> {
  if (interrupted.aborted) return "interrupted";
  // The shell stays as the group's leader, and the log's path in its arguments says whose it is.
  const child = start([
    "/bin/sh",
    "-c",
    'exec >>"$1" 2>&1; shift; "$@"; exit',
    "sh",
    log,
    ...command,
  ], {
    cwd,
    clearEnv: true,
    env: { ...worktreeEnvironment(), ...env, PWD: cwd },
    detached: true,
    stdin: "null",
    stdout: "null",
    stderr: "null",
  });
  writeWhole(pidFile, `${child.pid}`);
  const stopped = Promise.withResolvers<"timed out" | "interrupted">();
  const timer = setTimeout(() => stopped.resolve("timed out"), Math.min(timeoutMs, LONGEST_MS));
  const interrupt = () => stopped.resolve("interrupted");
  interrupted.addEventListener("abort", interrupt);
  const outcome = await Promise.race([child.status.then(({ code }) => code), stopped.promise]);
  clearTimeout(timer);
  interrupted.removeEventListener("abort", interrupt);
  await stopTree(child.pid);
  await child.status;
  return outcome;
}
