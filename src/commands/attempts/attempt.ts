import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { CONVENTIONS } from "../../agents/registry.ts";
import { causeOf } from "../../base/system/errors.ts";
import { createLog } from "../../base/system/log.ts";
import { makePrivateFolder, readIfExists } from "../../base/system/paths.ts";
import type { Cap } from "../../core/proxy/cap.ts";
import { Proxy } from "../../core/proxy/proxy.ts";
import type { Settings } from "../../core/settings/table.ts";
import { Session } from "../launch/session.ts";
import type { Candidate, Hunk } from "../selector/candidate.ts";
import { parsePatch } from "../selector/patch.ts";
import type { Change } from "./change.ts";
import { keptTreeOf, markSaved, markUnsaved, workIn } from "./folders.ts";
import { type JobResult, runJob } from "./job.ts";
import type { Repository, Snapshot } from "./repository.ts";
import { Worktree } from "./worktree.ts";

/** What an attempt needs of the command that runs it. */
export interface Oversight {
  /** The command's name. */
  label: string;
  cap: Cap;
  interrupted: AbortSignal;
  /** False once the cap is reached. */
  mayStart(): boolean;
  /** Tells the user what `cliff run` would have, before the command starts. */
  warn(warning: string): void;
}

/** What an attempt is to do, and where. */
export interface Task {
  command: readonly string[];
  setup?: string;
  check?: string;
  timeoutMs?: number;
  settings: Settings;
  repository: Repository;
  snapshot: Snapshot;
  folder: string;
  /** Whether an attempt is of no use without a patch that holds all its work. */
  needsPatch: boolean;
  supervisor: Oversight;
}

type Stage = "waiting" | "setting up" | "running" | "checking";
type Outcome =
  | "usable"
  | "failed"
  | "timed out"
  | "changed nothing"
  | "check failed"
  | "setup failed"
  | "capped"
  | "interrupted";

const NOT_FOUND = "command not found";

/** One try at the task, in a worktree and through a proxy of its own. */
export class Attempt {
  state: Stage | Outcome = "waiting";
  /** Why it failed. */
  detail = "";
  /** Undefined until its command has ended. */
  change: Change | undefined;
  code: Hunk[] = [];
  /** How long the agent itself ran, once it has. */
  agentSeconds: number | undefined;
  readonly log: string;
  readonly proxy: Proxy;
  #startedAt: number | undefined;
  #endedAt: number | undefined;
  #work: string;

  constructor(
    readonly number: number,
    private readonly task: Task,
    readonly title = `attempt ${number}`,
  ) {
    this.log = join(task.folder, `attempt-${number}.log`);
    this.#work = join(workIn(task.folder), `${number}`);
    this.proxy = new Proxy(
      task.settings,
      createLog((line) => this.#note(line), task.settings.verbose),
      CONVENTIONS,
      { cap: task.supervisor.cap },
    );
  }

  get seconds(): number {
    return ((this.#endedAt ?? Date.now()) - (this.#startedAt ?? Date.now())) / 1000;
  }

  /** Whether its agent was found and run. */
  get hasStarted(): boolean {
    const isMissing = this.state === "failed" && this.detail === NOT_FOUND;
    return this.agentSeconds !== undefined &&
      !(isMissing && this.proxy.accounts.total.requests === 0);
  }

  /** Where its files are after the run, if no patch holds all its work. */
  get kept(): string | undefined {
    const place = keptTreeOf(this.task.folder, `${this.number}`);
    return existsSync(place) ? place : undefined;
  }

  /** What a selector may know of it. An agent that made no request has unknown steps, not none. */
  get candidate(): Candidate {
    const { steps, calls } = this.proxy.accounts.total;
    return { code: this.code, finished: true, ...(steps > 0 && { steps, calls }) };
  }

  /** Runs it to its outcome. Its failure is its own, and does not throw. */
  async run(): Promise<void> {
    this.#startedAt = Date.now();
    try {
      this.state = await this.#outcome();
    } catch (error) {
      [this.state, this.detail] = ["failed", causeOf(error)];
      this.#note(this.detail);
    }
    this.#endedAt = Date.now();
  }

  async #outcome(): Promise<Outcome> {
    const { setup, check, repository, snapshot, needsPatch, supervisor } = this.task;
    if (supervisor.interrupted.aborted) return "interrupted";
    if (!supervisor.mayStart()) return "capped";
    this.state = "setting up";
    const worktree = new Worktree(this.#work, snapshot);
    await worktree.create(repository);
    const cwd = join(worktree.root, repository.prefix, ".");
    makePrivateFolder(cwd);
    const unprepared = setup &&
      this.#trouble(await this.#job(["/bin/sh", "-c", setup], cwd), "setup failed");
    if (unprepared) return unprepared;
    await worktree.markStart();

    this.state = "running";
    const result = await this.#runAgent(cwd);
    await this.#save(worktree).catch((error) => {
      if (needsPatch) throw error;
      this.#note(causeOf(error));
    });
    const unusable = this.#trouble(result, "failed") ??
      (needsPatch && this.code.length === 0 && "changed nothing");
    if (unusable || !check) return unusable || "usable";

    this.state = "checking";
    return this.#trouble(await this.#job(["/bin/sh", "-c", check], cwd), "check failed") ??
      "usable";
  }

  async #runAgent(cwd: string): Promise<JobResult | "capped"> {
    const { supervisor } = this.task;
    const session = new Session(this.proxy, `cliff ${supervisor.label}, attempt ${this.number}`);
    try {
      const { command, env, warnings } = await session.route(located(this.task.command, cwd), cwd);
      for (const warning of warnings) supervisor.warn(warning);
      for (const sentence of session.omissions.sentences) this.#note(`warning: ${sentence}`);
      markUnsaved(this.#work);
      const stopped = AbortSignal.any([supervisor.interrupted, supervisor.cap.overdue]);
      const startedAt = performance.now();
      const result = await this.#job(command, cwd, env, stopped);
      this.agentSeconds = (performance.now() - startedAt) / 1000;
      const wasStopped = result === "interrupted" && !supervisor.interrupted.aborted;
      // An agent that was refused has not finished, whatever its exit code says.
      return wasStopped || this.proxy.wasCapped ? "capped" : result;
    } finally {
      await session.close();
    }
  }

  /** Throws unless the patch holds all its work, and then its files outlive the run. */
  async #save(worktree: Worktree): Promise<void> {
    const patch = join(this.task.folder, `attempt-${this.number}.patch`);
    this.change = await worktree.saveChange(patch);
    this.code = parsePatch(readIfExists(patch) ?? "") ?? [];
    const stranded = await worktree.changesInSubmodules();
    if (stranded) {
      this.#note(`changes inside submodules, which the patch lacks:\n${stranded}`);
      throw new Error("it changed a submodule; see its log");
    }
    markSaved(this.#work);
  }

  #job(
    command: readonly string[],
    cwd: string,
    routing: Record<string, string> = {},
    interrupted = this.task.supervisor.interrupted,
  ) {
    const { timeoutMs } = this.task;
    const env = { ...routing, CLIFF_ATTEMPT: `${this.number}` };
    this.#note(this.state);
    return runJob(command, {
      cwd,
      env,
      log: this.log,
      pidFile: join(this.#work, "pid"),
      timeoutMs,
      interrupted,
    });
  }

  #trouble(result: JobResult | "capped", failure: Outcome): Outcome | undefined {
    if (typeof result === "string") return result;
    if (result === 0) return undefined;
    this.detail = result === 127 ? NOT_FOUND : `exit ${result}`;
    return failure;
  }

  #note(line: string): void {
    try {
      Deno.writeTextFileSync(this.log, `cliff: ${line}\n`, { append: true, mode: 0o600 });
    } catch { /* The report gives the outcome and its reason, even if the disk is full. */ }
  }
}

/** A relative path to a script that git ignores, or that is outside the repository, is the user's own. */
function located([program = "", ...args]: readonly string[], cwd: string): string[] {
  const isElsewhere = program.includes("/") && !existsSync(resolve(cwd, program));
  return [isElsewhere ? resolve(program) : program, ...args];
}
