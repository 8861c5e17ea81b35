import type { Command } from "commander";
import { port } from "../../core/settings/values.ts";
import { chosenFor, examples, nameOption, parsedAs, withSettings } from "./options.ts";

interface Options {
  name?: string;
  listen?: number;
  open: boolean;
}

export function web(cliff: Command): void {
  const command = cliff.command("web")
    .description("a live page: conversations, what the model has, and money")
    .option("--no-open", "print the address, and open no browser")
    .option("--listen <port>", "the page's own port (default: any)", parsedAs(port, "--listen"))
    .addOption(nameOption());
  withSettings(command, "port", "store")
    .addHelpText("after", examples("cliff web", "cliff web --no-open --listen 8300"))
    .action(async ({ name, listen = 0, open }: Options) => {
      const chosen = chosenFor(command);
      const { targetsFor } = await import("../live/targets.ts");
      const { storePath } = await import("../../core/store/database.ts");
      const { Sources } = await import("../web/sources.ts");
      const { runWeb } = await import("../web/command.ts");
      const findTargets = () => targetsFor(name, chosen);
      // A name that means nothing is reported here, not on the page.
      await findTargets();
      await runWeb(new Sources(findTargets, storePath(chosen.store)), listen, open);
    });
}
