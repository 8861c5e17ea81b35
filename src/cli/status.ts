import type { Command } from "commander";
import { withDefaults } from "../settings/resolve.ts";
import { UserError } from "../system/errors.ts";
import { chosenFor, withSettings } from "./options.ts";

export function status(cliff: Command): void {
  const command = cliff.command("status").description("say whether the proxy is up");
  withSettings(command, "port").option("--json", "print the status as JSON")
    .action(async ({ json }: { json?: true }) => {
      const { host, port } = withDefaults(chosenFor(command));
      const { originOf } = await import("../proxy/addresses.ts");
      const { probe } = await import("../proxy/probe.ts");
      const { describeStatus } = await import("../status/describe.ts");
      const origin = originOf(host, port);
      const found = await probe(origin);
      if (!found) throw new UserError(`no proxy answers at ${origin}`);
      console.log(json ? JSON.stringify(found, null, 2) : describeStatus(origin, found));
    });
}
