// The commands that make or compare several attempts at a task.

import type { Command } from "commander";
import { Exit, UsageError } from "../../base/system/errors.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { between, oneOf, path, timeSpan } from "../../core/settings/values.ts";
import { DEFAULT_SELECTOR, type SelectorName, SELECTORS } from "../selector/names.ts";
import {
  chosenFor,
  examples,
  flagsOf,
  parsedAs,
  readFilesFor,
  withFlags,
  withSettings,
} from "./options.ts";

/** The options that `select` and `best-of` share. */
interface SelectorOptions {
  selector?: SelectorName;
  selectorModel?: string;
  json?: boolean;
}

function withSelectorOptions(command: Command): Command {
  const help = `how to rank the attempts: ${SELECTORS.join(", ")} (default: ${DEFAULT_SELECTOR})`;
  return command
    .option("--selector <name>", help, parsedAs(oneOf(...SELECTORS), "--selector"))
    .option("--selector-model <file>", "another model for sgv", parsedAs(path, "--selector-model"))
    .option("--json", "print the result as JSON");
}

export function select(cliff: Command): void {
  const command = cliff.command("select")
    .description("rank attempts at one task that were made elsewhere")
    .argument("<file...>", "patches, or transcripts in any format that replay reads");
  withSelectorOptions(command)
    .addHelpText(
      "after",
      examples("cliff select a.patch b.patch c.patch", "cliff select --selector sgv runs/*.json"),
    )
    .action(async (files: string[], { selector, selectorModel, json = false }: SelectorOptions) => {
      const { selectorFor } = await import("../selector/rank.ts");
      const { selectAmong } = await import("../selector/select.ts");
      if (!await selectAmong(files, await selectorFor(selector, selectorModel), json)) {
        throw new Exit(1);
      }
    });
}

/** The options that `best-of` and `trial` share. */
interface AttemptOptions {
  setup?: string;
  check?: string;
  jobs: number;
  timeout?: number;
}

interface Options extends SelectorOptions, AttemptOptions {
  apply?: boolean;
}

const ATTEMPTS = between(1, 64);

function withAttemptOptions(command: Command, check: string): Command {
  return command
    .option("--setup <command>", "run this first in each worktree, to make what git ignores")
    .option("--check <command>", check)
    .option(
      "--timeout <time>",
      "the time limit for each command, such as 90s or 20m",
      parsedAs(timeSpan, "--timeout"),
    );
}

export function bestOf(cliff: Command): void {
  const command = cliff.command("best-of")
    .description("run a task several times, each in its own worktree, and pick one")
    .usage("<k> [options] -- <command...>")
    .argument(
      "<k>",
      "how many attempts; they cost that many times as much",
      parsedAs(ATTEMPTS, "<k>"),
    )
    .argument("<command...>", "an agent, in a mode that asks no questions");
  withAttemptOptions(command, "an attempt that fails this is unusable")
    .option("--jobs <n>", "attempts at a time", parsedAs(ATTEMPTS, "--jobs"), 4)
    .option("--apply", "apply the winner to the working tree");
  withSettings(withSelectorOptions(command), "cap", "rule", "proxy")
    .addHelpText(
      "after",
      examples(`cliff best-of 3 --check 'npm test' --apply -- codex exec "fix the flaky test"`),
    )
    .action(async (count: number, words: string[], options: Options) => {
      const { setup, check, jobs, timeout: timeoutMs, apply = false, json = false } = options;
      const settings = withDefaults(chosenFor(command));
      const { selectorFor } = await import("../selector/rank.ts");
      const selector = await selectorFor(options.selector, options.selectorModel);
      const run = await import("../best_of/best_of.ts");
      const task = { command: words, setup, check, timeoutMs, settings };
      throw new Exit(await run.bestOf({ ...task, count, jobs, selector, apply, json }));
    });
}

interface TrialOptions extends AttemptOptions {
  tasks?: string;
  resume?: string;
  json?: boolean;
}

export function trial(cliff: Command): void {
  const command = cliff.command("trial")
    .description("run tasks with cliff and without, and compare their cost and success")
    .usage("<k> [options] -- <command...>")
    .argument("[k]", "how many times each task runs on each side", parsedAs(ATTEMPTS, "<k>"))
    .argument("[command...]", "an agent, in a mode that asks no questions")
    .option(
      "--tasks <file>",
      "tasks in JSON Lines; each prompt replaces {prompt}",
      parsedAs(path, "--tasks"),
    );
  withAttemptOptions(command, "an attempt passes if the agent and this exit 0")
    .option("--jobs <n>", "pairs of attempts at a time", parsedAs(ATTEMPTS, "--jobs"), 1)
    .option("--resume <folder>", "carry on a trial that stopped", parsedAs(path, "--resume"))
    .option("--json", "print the result as JSON");
  withFlags(command, "cap", "rule", "proxy")
    .addHelpText(
      "after",
      examples(
        `cliff trial 5 --check 'npm test' --max-cost 20 -- codex exec "fix the flaky test"`,
        "cliff trial 3 --tasks tasks.jsonl -- claude -p {prompt}",
      ),
    )
    .action(async (count: number | undefined, words: string[], options: TrialOptions) => {
      const { setup, check, jobs, timeout: timeoutMs, tasks, resume, json = false } = options;
      const flags = flagsOf(command);
      if (flags.shadow) throw new UsageError("--shadow: a trial already runs one side that way");
      const { runTrial } = await import("../trial/trial.ts");
      throw new Exit(
        await runTrial({
          given: { count, command: words.length > 0 ? words : undefined, setup, check, timeoutMs },
          tasksFile: tasks,
          resume,
          flags,
          async settingsFor(flags) {
            await readFilesFor(command);
            return withDefaults(chosenFor(command, flags));
          },
          jobs,
          json,
        }),
      );
    });
  command.options.find(({ long }) => long === "--shadow")?.hideHelp();
}
