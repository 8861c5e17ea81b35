// Making a trial's plan, and holding a resumed trial to it.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../base/system/errors.ts";
import { printable } from "../../base/terminal/printable.ts";
import { fileKey, SETTING_LIST, type Settings } from "../../core/settings/table.ts";
import {
  commitNamed,
  type Repository,
  snapshotOfCommit,
  takeSnapshot,
} from "../attempts/repository.ts";
import { type Design, type Plan, type Start, startsIn } from "./folder.ts";
import type { TrialTask } from "./tasks.ts";

const DESIGN_NAMES: Record<keyof Design, string> = {
  count: "<k>",
  command: "the command",
  tasks: "--tasks",
  check: "--check",
  setup: "--setup",
  timeoutMs: "--timeout",
};

/** The hash of each commit that a task names. Throws for one that the repository lacks. */
export async function commitsOf(
  tasks: readonly TrialTask[],
  repository: Repository,
): Promise<Map<string, string>> {
  const hashes = new Map<string, string>();
  for (const { commit, source } of tasks) {
    if (commit === undefined || hashes.has(commit)) continue;
    const hash = await commitNamed(repository, commit);
    if (!hash) {
      throw new UsageError(printable(`${source}: this repository has no commit "${commit}"`));
    }
    hashes.set(commit, hash);
  }
  return hashes;
}

/** Records in the trial's folder the files that each task starts from. */
export async function startsOf(
  tasks: readonly TrialTask[],
  commits: ReadonlyMap<string, string>,
  repository: Repository,
  folder: string,
): Promise<Plan["starts"]> {
  const starts = new Map<string, Start>();
  for (const name of new Set(tasks.map(({ commit = "" }) => commit))) {
    const [head, place] = [commits.get(name), join(startsIn(folder), `${starts.size}`)];
    const snapshot = head
      ? await snapshotOfCommit(repository, head, place)
      : await takeSnapshot(repository, place);
    starts.set(name, { repository: { ...repository, head: head ?? repository.head }, snapshot });
  }
  return Object.fromEntries(starts);
}

/** The settings that decide what the side with cliff sends, by their names in a file. */
export function compactionIn(settings: Settings): Plan["compaction"] {
  const general = SETTING_LIST.filter(([, { group }]) => group === "rule")
    .map(([key]) => [fileKey(key), `${settings[key]}`]);
  const byModel = settings.models.flatMap(({ pattern, values }) =>
    (["threshold", "timing", "window"] as const).filter((key) => values[key] !== undefined)
      .map((key) => [`models."${pattern}".${key}`, `${values[key]}`])
  );
  return Object.fromEntries([...general, ...byModel]);
}

/** Throws if what was given with `--resume` would mix two experiments in one result. */
export function holdToPlan(plan: Plan, given: Partial<Design>, settings: Settings): void {
  const [before, now] = [plan.compaction, compactionIn(settings)];
  const settingsChanged = Object.keys({ ...before, ...now })
    .filter((name) => before[name] !== now[name]).map((name) => `the setting ${name}`);
  const designChanged = (Object.keys(DESIGN_NAMES) as (keyof Design)[])
    .filter((key) => given[key] !== undefined && !isDeepStrictEqual(given[key], plan[key]))
    .map((key) => DESIGN_NAMES[key]);
  const changed = [...designChanged, ...settingsChanged].join(", ");
  if (!changed) return;
  throw new UsageError(
    `a trial cannot be resumed with a change to ${changed}; take that back, or start a new trial`,
  );
}
