import { type Effect, LOOKS_UP, type Program, table } from "../effect.ts";

/** A program whose first word says what it does. */
export function bySubcommand(rows: Record<string, Program>, otherwise: Effect): Program {
  const subcommands = table(rows);
  return (call) => {
    const [first, ...args] = call.args;
    const subcommand = subcommands.get(first?.text ?? "");
    if (args.some(({ text }) => text === "--help")) return LOOKS_UP;
    return subcommand ? subcommand({ ...call, args }) : otherwise;
  };
}
