import { basename } from "node:path";
import type { Agent, Launch } from "./agent.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { loopbackUnproxied, routedVariables } from "./variables.ts";

const AGENTS: readonly Agent[] = [claude, codex, opencode, pi];

/** Programs that start the program named in their arguments. */
const LAUNCHERS = /^(?:npx|bunx|pnpx|pnpm|yarn|node|bun|env|nice|timeout|caffeinate)$/;

/** A command, ready to start. */
export interface RoutedCommand {
  command: string[];
  /** Variables to add to the environment. */
  env: Record<string, string>;
}

/** The command, changed so that its requests come to the proxy. No file of the user's is touched. */
export async function routeCommand(
  command: readonly string[],
  launch: Omit<Launch, "args">,
): Promise<RoutedCommand> {
  const searched = LAUNCHERS.test(nameOf(command[0] ?? "")) ? command : command.slice(0, 1);
  const at = searched.findIndex(agentNamed);
  const args = command.slice(at + 1);
  const routed = await agentNamed(command[at] ?? "")?.route({ ...launch, args }) ??
    { env: await routedVariables({ ...launch, args }) };
  return {
    command: [...command.slice(0, at + 1), ...routed.args ?? args],
    env: { ...loopbackUnproxied(launch.env), ...routed.env },
  };
}

function agentNamed(word: string): Agent | undefined {
  return AGENTS.find(({ names }) => names.includes(nameOf(word)));
}

/** `codex` from `/bin/codex`, `codex.js` or `@openai/codex@latest`. */
function nameOf(word: string): string {
  return basename(word).replace(/(?:@.*|\.(?:[cm]?js|exe))$/, "");
}
