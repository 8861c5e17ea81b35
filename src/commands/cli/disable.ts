import { type Command, Option } from "commander";
import { printableLines } from "../../base/terminal/printable.ts";
import { path } from "../../core/settings/values.ts";
import { nameOption, parsedAs } from "./options.ts";

export function disable(cliff: Command): void {
  cliff.command("disable")
    .description("undo all that enable did")
    .addOption(nameOption())
    .addOption(new Option("--all", "the named instances too").conflicts("name"))
    .option("--profile <file>", "a shell profile to restore", parsedAs(path, "--profile"))
    .action(async ({ name, all, profile }: { name?: string; all?: true; profile?: string }) => {
      const service = await import("../service/lifecycle.ts");
      const { Instance } = await import("../service/instance.ts");
      const named = all ? Instance.all().filter((instance) => instance.name) : [];
      for (const instance of [new Instance(name), ...named]) {
        console.log(printableLines(...await service.disable(instance, profile)));
      }
    });
}
