import { Attempt, type Task } from "../attempts/attempt.ts";
import { clearWork, makeRunFolder, workIn } from "../attempts/folders.ts";
import { findRepository, takeSnapshot } from "../attempts/repository.ts";
import { Supervisor } from "../attempts/supervisor.ts";
import { rank, type Selector } from "../selector/rank.ts";
import { applyChange } from "./apply.ts";
import { resultAsJson, resultAsText } from "./report.ts";

export interface BestOfOptions
  extends Pick<Task, "command" | "setup" | "check" | "timeoutMs" | "settings"> {
  count: number;
  jobs: number;
  selector: Selector;
  apply: boolean;
  json: boolean;
}

/** Runs the attempts, picks one, prints the result and gives the exit code. */
export async function bestOf(options: BestOfOptions): Promise<number> {
  const { command, settings, count, jobs } = options;
  const repository = await findRepository(Deno.cwd(), "best-of");
  const supervisor = await Supervisor.of("best-of", settings, command, Deno.cwd());
  const folder = await makeRunFolder("best-of", repository.root);
  supervisor.logStrayErrorsIn(folder);

  let attempts;
  try {
    const snapshot = await takeSnapshot(repository, workIn(folder));
    supervisor.warnOfAbsentFiles(snapshot);
    const task = { ...options, repository, snapshot, folder, needsPatch: true, supervisor };
    attempts = Array.from({ length: count }, (_, index) => new Attempt(index + 1, task));
    await supervisor.runAll(attempts, jobs, (attempt) => attempt.run(), attempts);
    supervisor.tellOfCap();
  } finally {
    await clearWork(folder);
  }

  const ranking = rank(attempts.filter(({ state }) => state === "usable"), options.selector);
  const result = { attempts, ranking, folder, applied: false };
  const change = ranking.ranked[0]?.item.change;
  try {
    if (change && options.apply && !supervisor.interrupted.aborted) {
      await applyChange(repository, change);
      result.applied = true;
    }
  } finally {
    console.log(
      options.json ? JSON.stringify(resultAsJson(result), null, 2) : resultAsText(result),
    );
  }
  return supervisor.stoppedWith ?? (change ? 0 : 1);
}
