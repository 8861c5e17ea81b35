import { join } from "node:path";
import { Command, Option } from "commander";
import { callersPath, runTask } from "../task.ts";
import { ROOT } from "./bundle.ts";
import { build, type Form, FORMS } from "./program.ts";

await runTask(
  new Command("compile")
    .description("build the standalone cliff for this machine")
    .option("--out <folder>", "where to put it", callersPath, join(ROOT, "dist"))
    .addOption(
      new Option("--form <form>", "what to build (default: an executable, or else a bundle)")
        .choices(FORMS),
    )
    .action(async ({ out, form }: { out: string; form?: Form }) => {
      await build(out, Deno.build.target, form);
      console.log(`built ${join(out, "cliff")}`);
    }),
);
