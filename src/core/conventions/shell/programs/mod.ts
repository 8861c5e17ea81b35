// What each program does to files. One that is in no table may write to any file that it names.

import { type Call, type Effect, UNKNOWN } from "../effect.ts";
import { FORMATTERS } from "./formatters.ts";
import { HARMLESS } from "./harmless.ts";
import { PROJECT_TOOLS, task } from "./project_tools.ts";
import { READERS } from "./readers.ts";
import { VERSION_CONTROL } from "./version_control.ts";
import { WRITERS } from "./writers.ts";

const PROGRAMS = new Map([
  ...HARMLESS,
  ...READERS,
  ...WRITERS,
  ...VERSION_CONTROL,
  ...FORMATTERS,
  ...PROJECT_TOOLS,
]);

const PROGRAM_FOLDER = /^(?:[/~$].*)?\/s?bin\/$|(?:\.bin|venv\/bin|vendor\/bin)\/$/s;

/** An installed program's bare name. A project's own script, such as `bin/test`, keeps its path. */
export function programNameOf(path: string): string {
  const start = path.lastIndexOf("/") + 1;
  return PROGRAM_FOLDER.test(path.slice(0, start)) ? path.slice(start) : path;
}

/** A project's own script may do anything, and what its name suggests as well. */
function effectOfScript(call: Call): Effect {
  const name = call.name.slice(call.name.lastIndexOf("/") + 1).replace(/\.\w{1,4}$/, "");
  const suggested = PROGRAMS.get(name)?.({ ...call, name }) ?? task(call, name);
  return { ...UNKNOWN, mayChange: suggested.mayChange };
}

export function effectOf(call: Call): Effect {
  if (call.name.includes("/")) return effectOfScript(call);
  const program = PROGRAMS.get(call.name);
  if (!program) return UNKNOWN;
  const [first, ...others] = call.args;
  const asksAboutItself = others.length === 0 && /^--(?:help|version)$/.test(first?.text ?? "");
  return asksAboutItself ? { kind: "lookUp" } : program(call);
}
