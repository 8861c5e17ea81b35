// What a trial keeps in its folder, so that it can be resumed: its plan, and each attempt's result.

import { join } from "node:path";
import { UsageError, UserError } from "../../base/system/errors.ts";
import { namesIn, readIfExists, writeWhole } from "../../base/system/paths.ts";
import { object, tryParse } from "../../base/wire/json.ts";
import type { Flags } from "../../core/settings/resolve.ts";
import type { Entry } from "../attempts/disk.ts";
import type { Repository, Snapshot } from "../attempts/repository.ts";
import type { AttemptResult } from "./results.ts";
import type { TrialTask } from "./tasks.ts";

const FORMAT = 1;

/** What is tried. None of it may change once an attempt has run. */
export interface Design {
  count: number;
  command: readonly string[];
  tasks: readonly TrialTask[];
  check?: string;
  setup?: string;
  timeoutMs?: number;
}

/** The files that an attempt starts from. */
export interface Start {
  repository: Repository;
  snapshot: Snapshot;
}

export interface Plan extends Design {
  /** The flags of settings, as the user typed them. */
  flags: Flags;
  /** The compaction settings that were in force, wherever they came from. */
  compaction: Record<string, string>;
  /** By each task's `commit`. The user's own files are under "". */
  starts: Record<string, Start>;
}

/** Holds the files that attempts start from, until the trial is complete. */
export const startsIn = (folder: string): string => join(folder, "starts");

export function savePlan(folder: string, plan: Plan): void {
  const mapsAsLists = (_: string, value: unknown) => value instanceof Map ? [...value] : value;
  writeWhole(join(folder, "trial.json"), JSON.stringify({ format: FORMAT, ...plan }, mapsAsLists));
}

export function readPlan(folder: string): Plan {
  const text = readIfExists(join(folder, "trial.json"));
  if (text === undefined) throw new UsageError(`--resume: ${folder} is not a trial's folder`);
  const saved = object(tryParse(text));
  if (saved.format !== FORMAT) {
    throw new UserError(`${folder}/trial.json is damaged, or is from a later version of cliff`);
  }
  const plan = saved as unknown as Plan;
  for (const { snapshot } of Object.values(plan.starts)) {
    snapshot.entries = new Map<string, Entry>(snapshot.entries);
  }
  return plan;
}

export function saveResult(folder: string, result: AttemptResult): void {
  writeWhole(join(folder, `attempt-${result.number}.json`), JSON.stringify(result));
}

/** Every attempt that has ended, in order. */
export function readResults(folder: string): AttemptResult[] {
  const results = namesIn(folder).filter((name) => /^attempt-\d+\.json$/.test(name)).map((name) => {
    const saved = object(tryParse(readIfExists(join(folder, name)) ?? ""));
    if (saved.tally) return saved as unknown as AttemptResult;
    throw new UserError(`${join(folder, name)} is damaged; delete it to run that attempt again`);
  });
  return results.sort((a, b) => a.number - b.number);
}

/** An attempt that was killed has left a log but no result, and its number is taken too. */
export function lastNumberIn(folder: string): number {
  return Math.max(0, ...namesIn(folder).map((name) => Number(/(?<=^attempt-)\d+/.exec(name))));
}
