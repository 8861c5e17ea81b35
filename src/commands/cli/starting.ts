// The commands to start with.

import type { Command } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { shellWord } from "../../base/system/quote.ts";
import { chosenIn } from "../../core/settings/layers.ts";
import { type Flags, withDefaults } from "../../core/settings/resolve.ts";
import { SETTING_LIST } from "../../core/settings/table.ts";
import { counts, parseValue, path } from "../../core/settings/values.ts";
import type { RunOptions } from "../launch/run.ts";
import { chosenFor, examples, flagsOf, layersFor, parsedAs, withSettings } from "./options.ts";

export function demo(cliff: Command): void {
  cliff.command("demo")
    .description("show a scripted conversation going through the proxy; needs no key or network")
    .action(async () => {
      const { runDemo } = await import("../demo/demo.ts");
      console.log(await runDemo());
    });
}

export function run(cliff: Command): void {
  const command: Command = cliff.command("run")
    .description("run one command through a proxy of its own")
    .usage("[options] -- <command...>")
    .argument("<command...>", "an agent, or anything that reads the base-URL variables")
    .option("--report <file>", "write the run's figures as JSON", parsedAs(path, "--report"))
    .option(
      "--summary <file>",
      "append the run's figures as a Markdown table",
      parsedAs(path, "--summary"),
    )
    .option("--require-proxy", "exit 4 if the command succeeds with no model request seen")
    .passThroughOptions()
    // Before the settings are read, so that a mistake in them leaves no earlier run's report.
    .hook("preAction", async () => {
      const { checkReportPaths } = await import("../launch/report.ts");
      checkReportPaths(command.opts());
    });
  withSettings(command, "rule", "proxy", "run", "cap")
    .addHelpText(
      "after",
      examples(
        "cliff run -- claude",
        'cliff run -- codex exec "fix the parser"',
        "cliff run --shadow -- opencode",
        'cliff run --max-cost 5 --report cliff.json -- claude -p "fix the parser"',
      ),
    )
    .action(async (words: string[], options: RunOptions) => {
      const settings = withDefaults(chosenFor(command));
      const { runThroughProxy } = await import("../launch/run.ts");
      throw new Exit(await runThroughProxy(words, settings, options));
    });
}

interface Options {
  json?: true;
  html?: string;
  details?: true;
  compare?: boolean;
  model?: string;
}

export function replay(cliff: Command): void {
  const command = cliff.command("replay")
    .description("show what cliff would have saved on your recorded sessions")
    .argument("[file...]", "transcripts or folders (default: your agents' own folders)")
    .option("--details", "also list every conversation, what was kept, and other thresholds")
    .option("--compare", "also try a sliding window, microcompaction and the paper's rule")
    .option("--model <name>", "price and size for this model, not the recorded one")
    .option(
      "--html <file>",
      "also write a page, with what the model would have seen",
      parsedAs(path, "--html"),
    )
    .option("--json", "print an array with an object for each conversation");
  withSettings(command, "rule")
    .addHelpText(
      "after",
      examples(
        "cliff replay",
        "cliff replay --details session.jsonl",
        "cliff replay --compare --html report.html ~/.codex/sessions",
        "cliff replay --threshold 32k,64k,128k    compare fixed thresholds",
      ),
    )
    .action(async (paths: string[], { compare = false, model, ...output }: Options) => {
      const flags = flagsOf(command);
      const listed = typeof flags.threshold === "string" && !flags.threshold.includes("%") &&
        parseValue(counts, flags.threshold, "--threshold");
      if (listed) flags.threshold = `${listed[0]}`;
      const chosen = chosenIn(layersFor(command, flags));
      const thresholds = listed || (typeof chosen.threshold === "number" ? [chosen.threshold] : []);
      const { replayFiles } = await import("../replay/command.ts");
      const options = { chosen, thresholds, compare, model };
      if (!await replayFiles(paths, options, { ...output, flags: asWords(flags) })) {
        throw new Exit(1);
      }
    });
}

/** The flags as they would be typed in a shell. */
function asWords(flags: Flags): string[] {
  return SETTING_LIST.flatMap(([key, { flag }]) => {
    const [name, value] = [flag?.split(" ")[0], flags[key]];
    if (!name || value === undefined) return [];
    return typeof value === "string" ? [name, shellWord(value)] : [name];
  });
}
