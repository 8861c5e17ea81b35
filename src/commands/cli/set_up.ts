// The commands that help with a set-up.

import { Argument, type Command } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { VERSION } from "../../base/system/program.ts";
import { printable } from "../../base/terminal/printable.ts";
import { userFilePath } from "../../core/settings/files.ts";
import { upstreamKey } from "../../core/settings/table.ts";
import { ROOT_NAMES } from "../../core/upstreams/providers.ts";
import { examples, flagsOf, layersFor, withEverySetting, withFlags } from "./options.ts";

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

export function selfCheck(cliff: Command): void {
  cliff.command("self-check")
    .description("check that this copy of cliff works, on loopback and in a scratch folder")
    .action(async () => {
      const { selfCheck } = await import("../self_check/self_check.ts");
      if (!await selfCheck((line) => console.log(printable(line, 1000)))) throw new Exit(1);
      console.log(`cliff ${VERSION} works on this machine.`);
    });
}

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

export function completions(cliff: Command): void {
  cliff.command("completions")
    .description("print the completion script for a shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        'eval "$(cliff completions bash)"    in ~/.bashrc',
        'eval "$(cliff completions zsh)"     in ~/.zshrc, after compinit',
        "cliff completions fish > ~/.config/fish/completions/cliff.fish",
      ),
    )
    .action(async (shell: "bash" | "zsh" | "fish") => {
      const { completionScript } = await import("./completion_scripts.ts");
      console.log(completionScript(shell, cliff));
    });
}
