import { basename, resolve } from "node:path";
import { AGENTS as REGISTRY } from "../../agents/registry.ts";
import { takeOption } from "../../agents/shared/arguments.ts";
import { readEnvFiles, usualEnvFiles } from "../../agents/shared/env_files.ts";
import type { Launch, Launcher, Routed } from "../../agents/shared/launcher.ts";
import { loopbackUnproxied, routedVariables } from "../../agents/shared/variables.ts";
import { networkIn } from "../../core/upstreams/network.ts";

/** The clients that have an adapter. */
export const AGENTS: readonly Launcher[] = REGISTRY.flatMap(({ launcher }) => launcher ?? []);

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

function agentNamed(word: string): Launcher | undefined {
  return AGENTS.find(({ names }) => names.includes(nameOf(word)));
}

/** `codex` from `/bin/codex`, `codex.js` or `@openai/codex@latest`. */
function nameOf(word: string): string {
  return basename(word).replace(/(?:@.*|\.(?:[cm]?js|exe))$/, "");
}
