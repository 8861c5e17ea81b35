import type { Command } from "commander";
import { printable } from "../../base/terminal/printable.ts";
import { userFilePath } from "../../core/settings/files.ts";
import { examples, layersFor, withEverySetting } from "./options.ts";

export function config(cliff: Command): void {
  const command = cliff.command("config")
    .description("print each setting's value in this folder, and where it comes from")
    .option("--json", "print the settings as JSON");
  withEverySetting(command)
    .addHelpText("after", examples("cliff config", "cliff config --preset paper --json"))
    .action(async ({ json }: { json?: true }) => {
      const { listSettings } = await import("../../core/settings/listing.ts");
      const listed = listSettings(layersFor(command));
      if (json) {
        const entries = listed.map(({ key, value, source }) => [key, { value, source }]);
        const settings = Object.fromEntries(entries);
        return console.log(JSON.stringify({ file: userFilePath(), settings }, null, 2));
      }
      const { table } = await import("../../base/terminal/table.ts");
      const rows = listed.map(({ key, text, source }) =>
        [key, text, source].map((cell) => printable(cell))
      );
      console.log(table(["setting", "value", "source"], rows, [0, 1, 2]));
      console.log(`\nYour own settings go in ${printable(userFilePath())}`);
    });
}
