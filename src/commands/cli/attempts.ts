// The commands that choose among several attempts at one task.

import type { Command } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { between, oneOf, path, timeSpan } from "../../core/settings/values.ts";
import { DEFAULT_SELECTOR, type SelectorName, SELECTORS } from "../selector/names.ts";
import { chosenFor, examples, parsedAs, withSettings } from "./options.ts";

/** The options that `select` and `best-of` share. */
interface SelectorOptions {
  selector?: SelectorName;
  selectorModel?: string;
  json?: boolean;
}

function withSelectorOptions(command: Command): Command {
  const help = `${SELECTORS.join(", ")} (default: ${DEFAULT_SELECTOR})`;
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

interface Options extends SelectorOptions {
  setup?: string;
  check?: string;
  jobs: number;
  timeout?: number;
  apply?: boolean;
}

const ATTEMPTS = between(1, 64);

export function bestOf(cliff: Command): void {
  const command = cliff.command("best-of")
    .description("run a task several times, each in its own worktree, and pick one")
    .usage("<k> [options] -- <command...>")
    .argument(
      "<k>",
      "how many attempts; they cost that many times as much",
      parsedAs(ATTEMPTS, "<k>"),
    )
    .argument("<command...>", "an agent, in a mode that asks no questions")
    .option("--setup <command>", "prepares what git ignores, in each worktree")
    .option("--check <command>", "an attempt that fails this is unusable")
    .option("--jobs <n>", "attempts at a time", parsedAs(ATTEMPTS, "--jobs"), 4)
    .option(
      "--timeout <time>",
      "for each command, such as 90s or 20m",
      parsedAs(timeSpan, "--timeout"),
    )
    .option("--apply", "apply the winner to the working tree");
  withSettings(withSelectorOptions(command), "rule", "proxy")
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
