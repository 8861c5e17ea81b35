import { type Command, Option } from "commander";
import { createLog } from "../../base/system/log.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { chosenFor, examples, readFilesFor, withFlags } from "./options.ts";

export function serve(cliff: Command): void {
  const command = cliff.command("serve").description("run the proxy in the foreground");
  withFlags(command, "rule", "proxy", "listen")
    .addHelpText(
      "after",
      examples(
        "cliff serve --threshold 128k",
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
      const { serveUntilStopped } = await import("../../core/server/daemon.ts");
      const { CONVENTIONS } = await import("../../agents/registry.ts");
      await serveUntilStopped(settings, createLog(console.error, settings.verbose), CONVENTIONS);
    });
}
