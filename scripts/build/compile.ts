import { join } from "node:path";
import { Command } from "commander";
import { callersPath, runTask } from "../task.ts";
import { ROOT } from "./bundle.ts";
import { build } from "./program.ts";

await runTask(
  new Command("compile")
    .description("build the standalone cliff for this machine")
    .option("--out <folder>", "where to put it", callersPath, join(ROOT, "dist"))
    .action(async ({ out }: { out: string }) => {
      await build(out, Deno.build.target, true);
      console.log(`built ${join(out, "cliff")}`);
    }),
);
