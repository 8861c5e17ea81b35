import { join } from "node:path";
import { appendingTo, createLog, surviveStrayErrors } from "../../base/system/log.ts";
import { StatusLines } from "../../base/terminal/status_lines.ts";
import { Attempt, type Task } from "../attempts/attempt.ts";
import { textOf } from "../attempts/byte_strings.ts";
import { clearWork, makeRunFolder, workIn } from "../attempts/folders.ts";
import { findRepository, takeSnapshot } from "../attempts/repository.ts";
import { rank, type Selector } from "../selector/rank.ts";
import { applyChange } from "./apply.ts";
import { progressLine, resultAsJson, resultAsText } from "./report.ts";

export interface BestOfOptions
  extends Pick<Task, "command" | "setup" | "check" | "timeoutMs" | "settings"> {
  count: number;
  jobs: number;
  selector: Selector;
  apply: boolean;
  json: boolean;
}

const PROGRESS_MS = 250;
const INTERRUPTED = 130;

/** Runs the attempts, picks one, prints the result and gives the exit code. */
export async function bestOf(options: BestOfOptions): Promise<number> {
  const repository = await findRepository(Deno.cwd());
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    Deno.addSignalListener(signal, () => interruption.abort());
  }
  const interrupted = interruption.signal;
  const folder = await makeRunFolder(repository.root);
  surviveStrayErrors(createLog(appendingTo(join(folder, "cliff.log")), false));

  const status = new StatusLines();
  const said = new Set<string>();
  const warn = (warning: string) => {
    if (!said.has(warning)) status.say(`cliff: warning: ${warning}`);
    said.add(warning);
  };

  let attempts;
  try {
    const snapshot = await takeSnapshot(repository, workIn(folder));
    const absent = [...snapshot.submodules, ...snapshot.nested].map(textOf).join(", ");
    if (absent) warn(`attempts start without the files of ${absent}`);
    const task = { ...options, repository, snapshot, folder, interrupted, warn };
    attempts = Array.from({ length: options.count }, (_, index) => new Attempt(index + 1, task));
    await runAll(attempts, options.jobs, status);
  } finally {
    await clearWork(folder);
  }

  const ranking = rank(attempts.filter(({ state }) => state === "usable"), options.selector);
  const result = { attempts, ranking, folder, applied: false };
  const change = ranking.ranked[0]?.item.change;
  try {
    if (change && options.apply && !interrupted.aborted) {
      await applyChange(repository, change);
      result.applied = true;
    }
  } finally {
    console.log(
      options.json ? JSON.stringify(resultAsJson(result), null, 2) : resultAsText(result),
    );
  }
  return interrupted.aborted ? INTERRUPTED : change ? 0 : 1;
}

/** Runs `jobs` attempts at a time. A terminal shows them all live; a pipe gets a line for each change. */
async function runAll(
  attempts: readonly Attempt[],
  jobs: number,
  status: StatusLines,
): Promise<void> {
  const told = new Map(attempts.map((attempt) => [attempt, attempt.state]));
  const show = () => {
    if (status.isLive) return status.show(attempts.map(progressLine));
    for (const attempt of attempts.filter((it) => told.get(it) !== it.state)) {
      told.set(attempt, attempt.state);
      status.say(progressLine(attempt));
    }
  };
  const timer = setInterval(show, PROGRESS_MS);
  const queue = attempts.values();
  await Promise.all(
    attempts.slice(0, jobs).map(async () => {
      for (const attempt of queue) await attempt.run();
    }),
  );
  clearInterval(timer);
  show();
  status.show([]);
}
