import type { Command } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { chosenFor, examples, withSettings } from "./options.ts";

export function run(cliff: Command): void {
  const command = cliff.command("run")
    .description("run one command through a proxy of its own")
    .usage("[options] -- <command...>")
    .argument("<command...>", "an agent, or anything that reads the base-URL variables")
    .passThroughOptions();
  withSettings(command, "rule", "proxy", "run")
    .addHelpText(
      "after",
      examples(
        "cliff run -- claude",
        'cliff run --threshold 64k -- codex exec "fix the parser"',
        "cliff run --shadow -- opencode",
      ),
    )
    .action(async (words: string[]) => {
      const settings = withDefaults(chosenFor(command));
      const { runThroughProxy } = await import("../launch/run.ts");
      throw new Exit(await runThroughProxy(words, settings));
    });
}
