import type { Command } from "commander";
import { chosenSettings } from "../settings/resolve.ts";
import { counts, parseValue, path } from "../settings/values.ts";
import { Exit } from "../system/errors.ts";
import { examples, flagsOf, parsedAs, withSettings } from "./options.ts";

interface Options {
  json?: true;
  html?: string;
  compare?: boolean;
  model?: string;
}

export function replay(cliff: Command): void {
  const command = cliff.command("replay")
    .description("show what the proxy would have done to recorded conversations")
    .argument("[file...]", "transcripts or folders (default: Claude Code's and Codex's own)")
    .option("--compare", "also try a sliding window, microcompaction and the paper's rule")
    .option("--model <name>", "price and size for this model, not the recorded one")
    .option(
      "--html <file>",
      "also write a page, with each cliff's summary",
      parsedAs(path, "--html"),
    )
    .option("--json", "print an array with an object for each conversation");
  withSettings(command, "rule")
    .addHelpText(
      "after",
      examples(
        "cliff replay",
        "cliff replay --threshold 32k,64k,128k session.jsonl",
        "cliff replay --threshold 64k --compare --html report.html ~/.codex/sessions",
      ),
    )
    .action(async (paths: string[], { compare = false, model, ...output }: Options) => {
      const flags = flagsOf(command);
      const listed = typeof flags.threshold === "string" &&
        parseValue(counts, flags.threshold, "--threshold");
      const chosen = chosenSettings(
        { ...flags, threshold: listed ? `${listed[0]}` : undefined },
        Deno.env.toObject(),
      );
      const thresholds = listed || (chosen.threshold ? [chosen.threshold] : []);
      const { replayFiles } = await import("../replay/command.ts");
      if (!await replayFiles(paths, { chosen, thresholds, compare, model }, output)) {
        throw new Exit(1);
      }
    });
}
