import type { Command } from "commander";
import { withDefaults } from "../settings/resolve.ts";
import { chosenFor, examples, withSettings } from "./options.ts";

export function serve(cliff: Command): void {
  const command = cliff.command("serve").description("run the proxy in the foreground");
  withSettings(command, "rule", "proxy", "listen")
    .addHelpText(
      "after",
      examples(
        "cliff serve --threshold 128k",
        "cliff serve --port 9000 --openai-upstream http://localhost:11434/v1",
      ),
    )
    .action(async () => {
      const settings = withDefaults(chosenFor(command));
      const { serveUntilStopped } = await import("../proxy/daemon.ts");
      await serveUntilStopped(settings, console.error);
    });
}
