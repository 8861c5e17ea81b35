// The commands of a proxy that stays up.

import { type Command, Option } from "commander";
import { UsageError, UserError } from "../../base/system/errors.ts";
import { createLog } from "../../base/system/log.ts";
import { printableLines } from "../../base/terminal/printable.ts";
import { chosenIn } from "../../core/settings/layers.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { path } from "../../core/settings/values.ts";
import {
  chosenFor,
  examples,
  layersFor,
  nameOption,
  parsedAs,
  readFilesFor,
  warnOfUnusedCaps,
  withFlags,
  withSettings,
} from "./options.ts";

export function enable(cliff: Command): void {
  const command = cliff.command("enable")
    .description("start the service, a proxy in the background, and point new shells at it")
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
        "cliff enable",
        "cliff enable --name kimi --port 8258 --anthropic-upstream https://api.moonshot.ai/anthropic",
      ),
    )
    .action(async ({ name, profile, env }: { name?: string; profile?: string; env: boolean }) => {
      const layers = layersFor(command);
      warnOfUnusedCaps(command);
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

export function disable(cliff: Command): void {
  cliff.command("disable")
    .description("stop the service, and undo all that enable did")
    .addOption(nameOption())
    .addOption(new Option("--all", "the named services too").conflicts("name"))
    .option("--profile <file>", "a shell profile to restore", parsedAs(path, "--profile"))
    .action(async ({ name, all, profile }: { name?: string; all?: true; profile?: string }) => {
      const service = await import("../service/lifecycle.ts");
      const { Instance } = await import("../service/instance.ts");
      const named = all ? Instance.all().filter((instance) => instance.name) : [];
      let foundAny = false;
      for (const instance of [new Instance(name), ...named]) {
        const lines = await service.disable(instance, profile);
        if (lines.length === 0) continue;
        console.log(printableLines(...lines));
        foundAny = true;
      }
      if (!foundAny) console.log("There was nothing to disable.");
    });
}

export function restart(cliff: Command): void {
  const command = cliff.command("restart")
    .description(
      "restart the service with the same flags, after an upgrade or a change of settings",
    )
    .addOption(nameOption());
  withSettings(command, "port").action(async ({ name }: { name?: string }) => {
    const { targetFor } = await import("../live/targets.ts");
    const service = await import("../service/lifecycle.ts");
    const { instance, origin } = targetFor(name, chosenFor(command));
    const installation = instance?.installation();
    if (!instance || !installation) {
      throw new UserError(`no service is enabled at ${origin}; \`cliff enable\` installs one`);
    }
    console.log(await service.restart(instance, installation));
  });
}

export function serve(cliff: Command): void {
  const command = cliff.command("serve").description("run the proxy in the foreground");
  withFlags(command, "rule", "proxy", "listen")
    .addHelpText(
      "after",
      examples(
        "cliff serve",
        "cliff serve --port 9000 --openai-upstream http://localhost:11434/v1",
      ),
    )
    .addOption(new Option("--service <pid file>", "how `enable` starts it").hideHelp())
    .action(async ({ service }: { service?: string }) => {
      const readSettings = async () => {
        await readFilesFor(command);
        return withDefaults(chosenFor(command));
      };
      if (service) {
        return await (await import("../service/serve.ts")).serveAsService(readSettings, service);
      }
      const settings = await readSettings();
      warnOfUnusedCaps(command);
      const { serveUntilStopped } = await import("../../core/server/daemon.ts");
      const { CONVENTIONS } = await import("../../agents/registry.ts");
      await serveUntilStopped(settings, createLog(console.error, settings.verbose), CONVENTIONS);
    });
}
