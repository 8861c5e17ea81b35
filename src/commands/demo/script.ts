// The demo's conversation: an agent moves a codebase to a new money type, one module at a time.

import type { JsonObject } from "../../base/wire/json.ts";

export const MODEL = "demo";
export const TASK = "Replace floating-point prices with the Money type in every module.";
export const INSTRUCTION = "Keep the public API as it is, and round half to even.";

/** The user types the instruction during this step, counted from 0. */
export const INSTRUCTION_STEP = 4;
/** All that the user types, by step. */
export const TYPED: ReadonlyMap<number, string> = new Map([
  [INSTRUCTION_STEP, INSTRUCTION],
  [52, "Those look right. Carry on with the rest."],
]);
/** The user is away before this step, for longer than the provider keeps its cache. */
export const BREAK = { beforeStep: 33, minutes: 45 };

const MODULES =
  "cart catalog checkout coupons currency exports invoices ledger orders payouts refunds reports returns shipping tax wallet quotes fees plans credits"
    .split(" ");

/** One step: what the model says and calls, and what the tool answers. */
export interface Step {
  says: string;
  tool: string;
  input: JsonObject;
  output: string;
}

/** Read, edit, test: three steps for each module. */
export const STEPS: readonly Step[] = MODULES.flatMap((name, index) => {
  const path = `src/${name}.ts`;
  return [
    {
      says: `Next is ${name}.`,
      tool: "Read",
      input: { path },
      output: source(name, 140 + index * 37 % 70),
    },
    {
      says: `The totals in ${name} are added as floats.`,
      tool: "Edit",
      input: { path, old: "sum + line.price", new: "sum.plus(line.price)" },
      output: `Edited ${path}`,
    },
    {
      says: "",
      tool: "Bash",
      input: { command: `npm test -- ${name}` },
      output: `${8 + index * 5 % 13} passed, 0 failed`,
    },
  ];
});

function source(name: string, functions: number): string {
  return Array.from(
    { length: functions },
    (_, n) =>
      `export function ${name}Total${n}(lines: Line[]) {\n` +
      "  return lines.reduce((sum, line) => sum + line.price, 0);\n}\n",
  ).join("\n");
}
