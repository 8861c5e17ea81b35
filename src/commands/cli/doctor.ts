import type { Command } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { upstreamKey } from "../../core/settings/table.ts";
import { ROOT_NAMES } from "../../core/upstreams/providers.ts";
import { examples, flagsOf, withFlags } from "./options.ts";

export function doctor(cliff: Command): void {
  const command = cliff.command("doctor")
    .description("check the set-up, and say where each agent's key would go")
    .argument("[agent]", "such as claude or codex (default: all that are installed)")
    .option("--online", "also check that each provider answers; no key is sent")
    .option("--json", "print the findings as JSON");
  withFlags(command, ...ROOT_NAMES.map(upstreamKey), "store", "port")
    .addHelpText("after", examples("cliff doctor", "cliff doctor codex --online"))
    .action(async (agent: string | undefined, options: { online?: true; json?: true }) => {
      const { online = false, json } = options;
      const { examine } = await import("../doctor/doctor.ts");
      const { reportOf } = await import("../doctor/findings.ts");
      const findings = await examine({ agent, flags: flagsOf(command), online });
      const ok = findings.every(({ level }) => level !== "problem");
      console.log(json ? JSON.stringify({ ok, findings }, null, 2) : reportOf(findings));
      if (!ok) throw new Exit(1);
    });
}
