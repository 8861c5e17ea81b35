// What each program does to files. One that is in no table may write to any file that it names.

import { type Call, type Effect, UNKNOWN } from "../effect.ts";
import { FORMATTERS } from "./formatters.ts";
import { HARMLESS } from "./harmless.ts";
import { PROJECT_TOOLS } from "./project_tools.ts";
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

export function effectOf(call: Call): Effect {
  const program = PROGRAMS.get(call.name);
  if (!program) return UNKNOWN;
  const [first, ...others] = call.args;
  const asksAboutItself = others.length === 0 && /^--(?:help|version)$/.test(first?.text ?? "");
  return asksAboutItself ? { kind: "lookUp" } : program(call);
}
