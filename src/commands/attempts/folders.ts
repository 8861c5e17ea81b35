// Each run has a folder for its patches and logs, which stays, and `work` inside it, which does not.
// A worktree whose work is in no patch moves out of `work` before that is removed.

import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import {
  makePrivateFolder,
  namesIn,
  readIfExists,
  remove,
  statePath,
  statOf,
  writeWhole,
} from "../../base/system/paths.ts";
import { stopTree } from "../../base/system/process_tree.ts";
import { commandLineOf } from "../../base/system/processes.ts";
import { printable } from "../../base/terminal/printable.ts";
import { removeAll } from "./disk.ts";

/** The folder of a run's worktrees. */
export const workIn = (run: string): string => join(run, "work");

/** Where an attempt's files stay if its work was not saved. */
export const keptTreeOf = (run: string, attempt: string): string => join(run, `attempt-${attempt}`);

/** A file rather than a field, so that it outlasts a `kill -9`. */
const unsavedMark = (attemptFolder: string) => join(attemptFolder, "unsaved");

/** From now on, clearing up keeps this attempt's files. */
export const markUnsaved = (attemptFolder: string): void =>
  writeWhole(unsavedMark(attemptFolder), "");

/** A patch holds this attempt's work, so its files may go. */
export const markSaved = (attemptFolder: string): void => remove(unsavedMark(attemptFolder));

/** Makes a folder for a run of the command `label`, after clearing up any run that was killed. */
export async function makeRunFolder(label: string, repositoryRoot: string): Promise<string> {
  const usual = statePath(label);
  // A home folder can itself be a repository.
  const isInside = usual.startsWith(join(repositoryRoot, "/"));
  const runs = isInside ? join(tmpdir(), `cliff-${label}-${Deno.uid()}`) : usual;
  for (const run of namesIn(runs).map((name) => join(runs, name))) {
    if (existsSync(workIn(run)) && !await isInUse(label, run)) await clearWork(run);
  }
  const time = new Date().toISOString().replace(/[-:]|\..*/g, "");
  const run = join(runs, `${time}-${Deno.pid}`);
  makePrivateFolder(workIn(run));
  return run;
}

/** Takes over an earlier run's folder, to carry on in it. Throws if that run has not ended. */
export async function reopenRunFolder(label: string, run: string): Promise<void> {
  if (existsSync(workIn(run)) && await isInUse(label, run)) {
    throw new UserError(`another cliff ${label} is still running in ${run}`);
  }
  await clearWork(run);
  writeWhole(ownerFile(run), `${Deno.pid}`);
}

/** Holds the id of the process that has reopened a folder. The first one's is in the folder's name. */
const ownerFile = (run: string) => join(workIn(run), "owner");

async function isInUse(label: string, run: string): Promise<boolean> {
  const pid = Number(readIfExists(ownerFile(run)) ?? run.split("-").at(-1));
  return pid !== Deno.pid && (await commandLineOf(pid)).includes(label);
}

/** Stops what still runs in a run's worktrees, and removes those whose work is saved. */
export async function clearWork(run: string): Promise<void> {
  const work = workIn(run);
  for (const name of namesIn(work)) {
    const pid = Number(readIfExists(join(work, name, "pid")));
    if (pid > 1 && (await commandLineOf(pid)).includes(run)) await stopTree(pid);
    if (existsSync(unsavedMark(join(work, name)))) keepTree(run, name);
  }
  await removeAll(work);
}

function keepTree(run: string, attempt: string): void {
  const [tree, place] = [join(workIn(run), attempt, "tree"), keptTreeOf(run, attempt)];
  if (!existsSync(tree)) return;
  Deno.renameSync(tree, place);
  // It points at a repository that is about to go.
  if (statOf(join(place, ".git"))?.isFile) remove(join(place, ".git"));
  console.error(
    printable(`cliff: no patch holds all the work of attempt ${attempt}. Its files: ${place}`),
  );
}
