import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { callersPath, runTask } from "../task.ts";
import { evaluate } from "./evaluate.ts";
import { fit } from "./lightgbm.ts";
import { readGroups } from "./runs.ts";

interface Options {
  python: string;
  out?: string;
  behaviourOnly?: string;
  evaluate?: true;
}

const inProject = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

await runTask(
  new Command("train")
    .description("train the sgv selector on labelled runs")
    .argument("<folder>", "a .jsonl or .jsonl.gz of labelled runs for each agent", callersPath)
    .option("--python <program>", "a Python that has LightGBM", "python3")
    .option(
      "--out <file>",
      "write the model here, instead of replacing the shipped one",
      callersPath,
    )
    .option("--behaviour-only <text>", "files with this in their name do not record whole writes")
    .option("--evaluate", "also print how each selector does on held-out tasks")
    .action(async (folder: string, options: Options) => {
      const groups = await readGroups(folder, options.behaviourOnly);
      const [fitted] = await fit(options.python, [groups]);
      const path = options.out ?? inProject("src/commands/selector/model.json");
      await Deno.writeTextFile(path, JSON.stringify(fitted?.forest));
      if (!options.out) {
        const samples = JSON.stringify(fitted?.samples);
        await Deno.writeTextFile(
          inProject("tests/selector/fixtures/lightgbm_scores.json"),
          samples,
        );
      }
      console.error(`wrote ${path}; its scores equal LightGBM's`);
      if (options.evaluate) console.log(await evaluate(options.python, groups));
    }),
);
