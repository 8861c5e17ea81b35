import { basename, resolve } from "node:path";
import { networkIn } from "../proxy/network.ts";
import type { Agent, Launch, Routed } from "./agent.ts";
import { takeOption } from "./arguments.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { readEnvFiles, usualEnvFiles } from "./env_files.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { qwen } from "./qwen.ts";
import { loopbackUnproxied, routedVariables } from "./variables.ts";

/** The clients that have an adapter. */
export const AGENTS: readonly Agent[] = [claude, codex, opencode, pi, qwen, gemini];

/** Programs that start the program named in their arguments, and the words that may come between. */
const LAUNCHER = /^(?:npx|bunx|pnpx|pnpm|yarn|node|bun|nice|timeout|caffeinate)$/;
const LAUNCHER_OPTION = /^(?:-.*|[\d.]+[smhd]?|dlx|exec)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

/** A command, ready to start. */
export interface RoutedCommand {
  command: string[];
  /** Variables to add to the environment. */
  env: Record<string, string>;
  warning?: string;
}

/** The command, changed so that its requests come to the proxy. No file of the user's is touched. */
export async function routeCommand(
  words: readonly string[],
  given: Omit<Launch, "args">,
): Promise<RoutedCommand> {
  const { command, assigned } = withoutEnvPrefix(words);
  const at = command.findIndex((word) =>
    !LAUNCHER.test(nameOf(word)) && !LAUNCHER_OPTION.test(word)
  );
  const launch = { ...given, env: { ...given.env, ...assigned }, args: command.slice(at + 1) };
  launch.useNetwork(networkIn(launch.env, launch.cwd));
  const routed: Routed = await agentNamed(command[at] ?? "")?.route(launch) ??
    { env: await routedVariables(launch, envFilesOf(command, command[at] ?? "", launch.cwd)) };
  return {
    command: [...command.slice(0, at + 1), ...routed.args ?? launch.args],
    env: { ...assigned, ...loopbackUnproxied(launch.env), ...routed.env },
    warning: routed.warning,
  };
}

/** `env NAME=value command` may choose the provider, so its variables count as the environment. */
function withoutEnvPrefix(
  words: readonly string[],
): { command: readonly string[]; assigned: Record<string, string> } {
  const start = words.findIndex((word, at) => at > 0 && !ASSIGNMENT.test(word));
  if (nameOf(words[0] ?? "") !== "env" || start < 0 || words[start]?.startsWith("-")) {
    return { command: words, assigned: {} };
  }
  const pairs = words.slice(1, start).map((word) => ASSIGNMENT.exec(word)?.slice(1) ?? []);
  return { command: words.slice(start), assigned: Object.fromEntries(pairs) };
}

/** The files that an unknown program may take its address from. */
function envFilesOf(command: readonly string[], program: string, cwd: string) {
  const named = takeOption(command, "--env-file", "--env-file-if-exists").values;
  return [
    ...readEnvFiles(named.map((path) => resolve(cwd, path))),
    ...usualEnvFiles(cwd, nameOf(program)),
  ];
}

function agentNamed(word: string): Agent | undefined {
  return AGENTS.find(({ names }) => names.includes(nameOf(word)));
}

/** `codex` from `/bin/codex`, `codex.js` or `@openai/codex@latest`. */
function nameOf(word: string): string {
  return basename(word).replace(/(?:@.*|\.(?:[cm]?js|exe))$/, "");
}
