import type { Command } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { oneOf, path } from "../../core/settings/values.ts";
import { DEFAULT_SELECTOR, type SelectorName, SELECTORS } from "../selector/names.ts";
import { examples, parsedAs } from "./options.ts";

/** The options that `select` and `best-of` share. */
export interface SelectorOptions {
  selector?: SelectorName;
  selectorModel?: string;
  json?: boolean;
}

export function withSelectorOptions(command: Command): Command {
  const help = `${SELECTORS.join(", ")} (default: ${DEFAULT_SELECTOR})`;
  return command
    .option("--selector <name>", help, parsedAs(oneOf(...SELECTORS), "--selector"))
    .option("--selector-model <file>", "another model for sgv", parsedAs(path, "--selector-model"))
    .option("--json", "print the result as JSON");
}

export function select(cliff: Command): void {
  const command = cliff.command("select")
    .description("rank attempts at one task that were made elsewhere")
    .argument("<file...>", "patches, or transcripts in any format that replay reads");
  withSelectorOptions(command)
    .addHelpText(
      "after",
      examples("cliff select a.patch b.patch c.patch", "cliff select --selector sgv runs/*.json"),
    )
    .action(async (files: string[], { selector, selectorModel, json = false }: SelectorOptions) => {
      const { selectorFor } = await import("../selector/rank.ts");
      const { selectAmong } = await import("../selector/select.ts");
      if (!await selectAmong(files, await selectorFor(selector, selectorModel), json)) {
        throw new Exit(1);
      }
    });
}
