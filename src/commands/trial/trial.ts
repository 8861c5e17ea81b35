import { join } from "node:path";
import { UsageError, UserError } from "../../base/system/errors.ts";
import { statOf } from "../../base/system/paths.ts";
import { counted, dollars } from "../../base/terminal/format.ts";
import type { Flags } from "../../core/settings/resolve.ts";
import type { Settings } from "../../core/settings/table.ts";
import { IN_MEMORY } from "../../core/store/database.ts";
import { Attempt } from "../attempts/attempt.ts";
import { removeAll } from "../attempts/disk.ts";
import { clearWork, makeRunFolder, reopenRunFolder } from "../attempts/folders.ts";
import { findRepository } from "../attempts/repository.ts";
import { Supervisor } from "../attempts/supervisor.ts";
import { compare } from "./comparison.ts";
import {
  type Design,
  lastNumberIn,
  type Plan,
  readPlan,
  readResults,
  savePlan,
  saveResult,
  startsIn,
} from "./folder.ts";
import { commitsOf, compactionIn, holdToPlan, startsOf } from "./plan.ts";
import { endedLine, resultAsJson, resultAsText } from "./report.ts";
import {
  decidedIn,
  type Pairing,
  pairingsOf,
  resultOf,
  type Side,
  SIDE_NAMES,
  sidesInOrder,
} from "./results.ts";
import { commandFor, dashWarning, tasksFor } from "./tasks.ts";

export interface TrialOptions {
  /** With `resume`, any of this may be left out. */
  given: Partial<Omit<Design, "tasks">>;
  tasksFile: string | undefined;
  resume: string | undefined;
  flags: Flags;
  /** The settings under these flags, with the variables, and the files found from the current folder. */
  settingsFor(flags: Flags): Promise<Settings>;
  jobs: number;
  json: boolean;
}

/** A trial that is ready for its attempts. */
interface Trial {
  plan: Plan;
  folder: string;
  settings: Settings;
  supervisor: Supervisor;
}

const LABEL = "trial";

/** Runs the attempts that are still to do, prints the result and gives the exit code. */
export async function runTrial(options: TrialOptions): Promise<number> {
  const trial = options.resume ? await resumed(options.resume, options) : await begun(options);
  const { plan, folder, supervisor } = trial;
  supervisor.logStrayErrorsIn(folder);
  for (const { snapshot } of Object.values(plan.starts)) supervisor.warnOfAbsentFiles(snapshot);
  for (const task of plan.tasks) {
    const warning = dashWarning(plan.command, task);
    if (warning) supervisor.warn(warning);
  }
  try {
    await runPairs(trial, options.jobs);
    supervisor.tellOfCap();
  } finally {
    await clearWork(folder);
  }

  const comparison = compare(plan, readResults(folder));
  if (comparison.isComplete) await removeAll(startsIn(folder));
  console.log(
    options.json
      ? JSON.stringify(resultAsJson(comparison, folder), null, 2)
      : resultAsText(comparison, folder),
  );
  return supervisor.stoppedWith ?? (comparison.pairs.length > 0 ? 0 : 1);
}

/** Checks all that the user gave, and only then makes the folder. */
async function begun({ given, tasksFile, flags, settingsFor }: TrialOptions): Promise<Trial> {
  const { count, command } = given;
  if (!count || !command) {
    throw new UsageError("trial needs a count and a command, as in: cliff trial 5 -- codex exec …");
  }
  const settings = await settingsFor(flags);
  const tasks = tasksFor(command, tasksFile);
  const repository = await findRepository(Deno.cwd(), LABEL);
  const commits = await commitsOf(tasks, repository);
  const supervisor = await Supervisor.of(LABEL, settings, command, Deno.cwd());
  const folder = await makeRunFolder(LABEL, repository.root);
  const starts = await startsOf(tasks, commits, repository, folder);
  const plan = {
    ...given,
    count,
    command,
    tasks,
    flags,
    compaction: compactionIn(settings),
    starts,
  };
  savePlan(folder, plan);
  return { plan, folder, settings, supervisor };
}

async function resumed(folder: string, options: TrialOptions): Promise<Trial> {
  const plan = readPlan(folder);
  const { given, tasksFile } = options;
  const { root = "", prefix = "" } = Object.values(plan.starts)[0]?.repository ?? {};
  const place = join(root, prefix);
  if (!statOf(place)) throw new UserError(`this trial was begun in ${place}, which is gone`);
  // The project's settings file is found from here, and so is an agent with a relative path.
  Deno.chdir(place);

  const anew = Object.entries(options.flags)
    .filter(([key, text]) => text !== undefined || !(key in plan.flags));
  const flags = { ...plan.flags, ...Object.fromEntries(anew) };
  const settings = await options.settingsFor(flags);
  const tasks = tasksFile === undefined ? undefined : tasksFor(plan.command, tasksFile);
  holdToPlan(plan, { ...given, tasks }, settings);
  const supervisor = await Supervisor.of(LABEL, settings, plan.command, place);
  await reopenRunFolder(LABEL, folder);
  savePlan(folder, { ...plan, flags });
  return { plan, folder, settings, supervisor };
}

/** The two attempts of a pair run one after the other, and each is saved as it ends. */
async function runPairs(trial: Trial, jobs: number): Promise<void> {
  const { plan, folder, settings, supervisor } = trial;
  const earlier = readResults(folder);
  const sidesLeft = (pairing: Pairing) =>
    sidesInOrder(pairing).filter((side) => !decidedIn(earlier, pairing, side));
  const pairings = pairingsOf(plan.tasks.length, plan.count);
  const toDo = pairings.flatMap(sidesLeft).length;
  supervisor.status.say(
    `cliff: ${counted(toDo, "attempt")} to run${capIn(settings)}, in ${folder}`,
  );

  const running = new Set<Attempt>();
  let [number, ended] = [lastNumberIn(folder), 0];
  await supervisor.runAll(pairings, jobs, async (pairing) => {
    for (const side of sidesLeft(pairing)) {
      if (supervisor.stoppedWith || !supervisor.mayStart()) return;
      const { attempt, hasCheck } = attemptAt(trial, pairing, side, ++number);
      running.add(attempt);
      await attempt.run();
      running.delete(attempt);
      const result = resultOf(attempt, { ...pairing, side }, hasCheck);
      saveResult(folder, result);
      supervisor.status.show([]);
      supervisor.status.say(`[${++ended}/${toDo}] ${attempt.title}: ${endedLine(result)}`);
      // Its partner would have nothing to be compared with.
      if (result.verdict === "not started") return;
    }
  }, running);
}

function attemptAt(trial: Trial, pairing: Pairing, side: Side, number: number) {
  const { plan, folder, supervisor } = trial;
  const task = plan.tasks[pairing.task];
  const start = plan.starts[task?.commit ?? ""];
  if (!task || !start) throw new Error("a trial's plan lacks one of its tasks");
  // In the usual store, an attempt could find the cuts of an earlier one, and what that had learned.
  const { store = IN_MEMORY } = trial.settings;
  const settings = { ...trial.settings, store, shadow: side === "without_cliff" };
  const { check = plan.check, setup = plan.setup } = task;
  const about = task.prompt ? `${task.name}, ${SIDE_NAMES[side]}` : SIDE_NAMES[side];
  const attempt = new Attempt(number, {
    ...start,
    command: commandFor(plan.command, task),
    check,
    setup,
    timeoutMs: plan.timeoutMs,
    settings,
    folder,
    needsPatch: false,
    supervisor,
  }, `attempt ${number} (${about})`);
  return { attempt, hasCheck: Boolean(check) };
}

function capIn({ maxCost, maxRequests }: Settings): string {
  const limits = [maxCost && dollars(maxCost), maxRequests && counted(maxRequests, "request")];
  const cap = limits.filter(Boolean).join(" or ");
  return cap && `, with a cap of ${cap} from now`;
}
