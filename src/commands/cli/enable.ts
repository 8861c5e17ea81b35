import type { Command } from "commander";
import { UsageError } from "../../base/system/errors.ts";
import { printableLines } from "../../base/terminal/printable.ts";
import { chosenIn } from "../../core/settings/layers.ts";
import { path } from "../../core/settings/values.ts";
import { examples, layersFor, nameOption, parsedAs, withSettings } from "./options.ts";

export function enable(cliff: Command): void {
  const command = cliff.command("enable")
    .description("run the proxy in the background, and point new shells at it")
    .addOption(nameOption())
    .option(
      "--profile <file>",
      "the shell profile to edit (default: by SHELL)",
      parsedAs(path, "--profile"),
    )
    .option("--no-env", "leave the shell profile alone");
  withSettings(command, "rule", "proxy", "listen")
    .addHelpText(
      "after",
      examples(
        "cliff enable --threshold 128k",
        "cliff enable --name kimi --port 8258 --anthropic-upstream https://api.moonshot.ai/anthropic",
      ),
    )
    .action(async ({ name, profile, env }: { name?: string; profile?: string; env: boolean }) => {
      const layers = layersFor(command);
      const choice = {
        all: chosenIn(layers),
        given: chosenIn(layers.filter(({ isFile }) => !isFile)),
      };
      if (choice.all.port === 0 || (name && choice.given.port === undefined)) {
        throw new UsageError(
          `--port: expected a port from 1 to 65535${name ? " with --name" : ""}`,
        );
      }
      const service = await import("../service/lifecycle.ts");
      const { Instance } = await import("../service/instance.ts");
      const { defaultProfile } = await import("../service/profile.ts");
      const edited = env && !name ? profile ?? defaultProfile() : undefined;
      console.log(printableLines(...await service.enable(new Instance(name), choice, edited)));
    });
}
