import { Command, CommanderError } from "commander";
import { Exit } from "../../base/system/errors.ts";
import { reportFailure } from "../../base/system/failure.ts";
import { restoreUserEnvironment } from "../../base/system/launcher_variables.ts";
import { VERSION } from "../../base/system/program.ts";
import { bestOf, select, trial } from "./attempts.ts";
import { disable, enable, restart, serve } from "./background.ts";
import { stats, status, statusline, watch, web } from "./looking.ts";
import { examples } from "./options.ts";
import { completions, config, doctor, selfCheck } from "./set_up.ts";
import { demo, replay, run } from "./starting.ts";
import { cut, hold, show, undo } from "./steering.ts";

// Each command imports what it needs when it runs, so that starting one loads no other.
const GROUPS = {
  "Start here:": { demo, run, replay },
  "In the background:": { enable, disable, restart, serve },
  "Look and steer:": { status, watch, web, show, cut, hold, undo, stats, statusline },
  "Several attempts:": { "best-of": bestOf, select, trial },
  "Set-up and help:": { doctor, "self-check": selfCheck, config, completions },
};

const COMMANDS = new Map(Object.values(GROUPS).flatMap((group) => Object.entries(group)));

/** As much of the command line's definition as a line that starts with `first` needs. */
function program(first = ""): Command {
  const cliff = new Command("cliff")
    .description(
      "A local API proxy that keeps a coding agent's conversation short. From time to time it " +
        "makes a cliff: it replaces the older turns by a summary of excerpts.",
    )
    .version(`cliff ${VERSION}`)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "cliff:")) })
    .addHelpText(
      "after",
      examples(
        "cliff demo             see it work, with no key and no network",
        "cliff replay           what it would have saved on your own sessions",
        "cliff run -- claude    one session through the proxy",
        "cliff enable           keep it running in the background",
      ),
    );
  const named = COMMANDS.get(first);
  // Defining every command's flags slows a start, and only help and completions list them.
  if (named && named !== completions) {
    named(cliff);
    return cliff;
  }
  for (const [heading, commands] of Object.entries(GROUPS)) {
    cliff.commandsGroup(heading);
    for (const define of Object.values(commands)) define(cliff);
  }
  // Asking for the help command puts it under the last heading.
  return cliff.helpCommand(true);
}

/** Runs a command line, and gives its exit code. */
export async function main(args: readonly string[]): Promise<number> {
  try {
    restoreUserEnvironment();
    await program(args[0]).parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof Exit) return error.code;
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    return reportFailure(error);
  }
}
