import type { Command } from "commander";
import { UserError } from "../../base/system/errors.ts";
import { chosenFor, nameOption, withSettings } from "./options.ts";

export function restart(cliff: Command): void {
  const command = cliff.command("restart")
    .description("restart the background proxy with the same flags, to pick up an upgrade")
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
