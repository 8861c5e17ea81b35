import type { Command } from "commander";
import { chosenFor, nameOption, withSettings } from "./options.ts";

export function watch(cliff: Command): void {
  const command = cliff.command("watch")
    .description("watch conversations live; q quits")
    .addOption(nameOption());
  withSettings(command, "port").action(async ({ name }: { name?: string }) => {
    const chosen = chosenFor(command);
    const { targetsFor } = await import("../live/targets.ts");
    const { watchLive } = await import("../watch/watch.ts");
    await watchLive(() => targetsFor(name, chosen));
  });
}
