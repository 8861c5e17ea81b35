import type { Command } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { chosenFor, nameOption, withSettings } from "./options.ts";

export function status(cliff: Command): void {
  const command = cliff.command("status")
    .description("say whether the proxy is up, and what it has done")
    .addOption(nameOption());
  withSettings(command, "port").option("--json", "print the status as JSON")
    .action(async ({ name, json }: { name?: string; json?: true }) => {
      const { targetsFor } = await import("../live/targets.ts");
      const { statusReport } = await import("../status/report.ts");
      const report = await statusReport(await targetsFor(name, chosenFor(command)));
      console.log(json ? JSON.stringify(report.json, null, 2) : report.text);
      if (!report.up) throw new Exit(1);
    });
}
