import type { Command } from "commander";
import { day } from "../../core/settings/values.ts";
import { chosenFor, examples, parsedAs, withSettings } from "./options.ts";

export function stats(cliff: Command): void {
  const command = cliff.command("stats")
    .description("tokens and money so far, from the usage that providers reported")
    .option(
      "--since <when>",
      "a date such as 2026-01-31, or a time ago such as 7d",
      parsedAs(day, "--since"),
    )
    .option("--json", "print the figures as JSON");
  withSettings(command, "store")
    .addHelpText("after", examples("cliff stats --since 7d"))
    .action(async ({ since = "", json }: { since?: string; json?: true }) => {
      const { readLedger } = await import("../../core/store/ledger.ts");
      const { storePath } = await import("../../core/store/database.ts");
      const { statsAsJson, statsAsText } = await import("../stats/report.ts");
      const rows = await readLedger(storePath(chosenFor(command).store), since);
      console.log(
        json ? JSON.stringify(await statsAsJson(rows), null, 2) : await statsAsText(rows),
      );
    });
}
