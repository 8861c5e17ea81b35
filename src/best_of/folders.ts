// Each run has a folder for its patches and logs, which stays, and `work` inside it, which does not.

import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makePrivateFolder, namesIn, readIfExists, remove, statePath } from "../system/paths.ts";
import { stopTree } from "../system/process_tree.ts";
import { commandLineOf, succeeds } from "../system/processes.ts";

/** The folder of a run's worktrees. */
export const workIn = (run: string): string => join(run, "work");

/** Makes this run's folder outside the repository, after clearing up any run that was killed. */
export async function makeRunFolder(repositoryRoot: string): Promise<string> {
  const usual = statePath("best-of");
  // A home folder can itself be a repository.
  const isInside = usual.startsWith(join(repositoryRoot, "/"));
  const runs = isInside ? join(tmpdir(), `cliff-best-of-${Deno.uid()}`) : usual;
  for (const name of namesIn(runs).filter((name) => existsSync(workIn(join(runs, name))))) {
    const owner = await commandLineOf(Number(name.split("-").at(-1)));
    if (!owner.includes("best-of")) await clearWork(join(runs, name));
  }
  const time = new Date().toISOString().replace(/[-:]|\..*/g, "");
  const run = join(runs, `${time}-${Deno.pid}`);
  makePrivateFolder(workIn(run));
  return run;
}

/** Stops what still runs in a run's worktrees, and removes them. */
export async function clearWork(run: string): Promise<void> {
  const work = workIn(run);
  for (const name of namesIn(work)) {
    const pid = Number(readIfExists(join(work, name, "pid")));
    if (pid > 1 && (await commandLineOf(pid)).includes(run)) await stopTree(pid);
  }
  // Go's module cache, for one, is read-only.
  await succeeds(["chmod", "-R", "u+rwX", work]);
  remove(work);
}
