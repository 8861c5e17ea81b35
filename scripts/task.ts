import { resolve } from "node:path";
import type { Command } from "commander";
import { UserError } from "../src/base/system/errors.ts";

/** Runs a development task, and shows a failure as its message alone. */
export async function runTask(task: Command): Promise<void> {
  try {
    await task.parseAsync(Deno.args, { from: "user" });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`${task.name()}: ${error.message}`);
    Deno.exit(error.exitCode);
  }
}

/** A path as the caller meant it: `deno task` runs in the project's folder, not theirs. */
export function callersPath(path: string): string {
  return resolve(Deno.env.get("INIT_CWD") ?? ".", path);
}
