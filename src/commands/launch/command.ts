import { basename, resolve } from "node:path";
import { LAUNCHERS } from "../../agents/registry.ts";
import { takeOption } from "../../agents/shared/arguments.ts";
import { readEnvFiles, usualEnvFiles } from "../../agents/shared/env_files.ts";
import type { Obstacle, Routing, Run, Start } from "../../agents/shared/launcher.ts";
import { loopbackUnproxied, sdkEndpoints, variablesFor } from "../../agents/shared/variables.ts";
import { UserError } from "../../base/system/errors.ts";
import type { Cap } from "../../core/proxy/cap.ts";
import { SETTINGS } from "../../core/settings/table.ts";
import { networkIn } from "../../core/upstreams/network.ts";
import { isInsideACap } from "./nesting.ts";

/** Programs that start the program named in their arguments, and the words that may come between. */
const WRAPPER = /^(?:npx|bunx|pnpx|pnpm|yarn|node|bun|nice|timeout|caffeinate)$/;
const WRAPPER_OPTION = /^(?:-.*|[\d.]+[smhd]?|dlx|exec)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

/** Where a whole command's requests go. */
export interface CommandRouting extends Required<Omit<Routing, "launch">> {
  launch(run: Run): Promise<RoutedCommand>;
}

/** A command, ready to start. */
export interface RoutedCommand {
  command: string[];
  /** Variables to add to the environment. */
  env: Record<string, string>;
}

/** Asks the agent that a command starts. Nothing is started or written until `launch`. */
export async function routingOf(words: readonly string[], cwd: string): Promise<CommandRouting> {
  const { command, assigned } = withoutEnvPrefix(words);
  const at = command.findIndex((word) => !WRAPPER.test(nameOf(word)) && !WRAPPER_OPTION.test(word));
  const name = nameOf(command[at] ?? "");
  const start = {
    program: at === 0 ? command[0] : undefined,
    args: command.slice(at + 1),
    env: { ...Deno.env.toObject(), ...assigned },
    cwd,
  };
  const routing = await LAUNCHERS.find(({ names }) => names.includes(name))?.routing(start) ??
    await routingOfUnknown(name, command, start);
  return {
    endpoints: routing.endpoints,
    obstacles: routing.obstacles ?? [],
    network: routing.network ?? networkIn(start.env, cwd),
    async launch(run) {
      const { args = start.args, env } = await routing.launch?.(run) ?? {};
      return {
        command: [...command.slice(0, at + 1), ...args],
        env: { ...assigned, ...loopbackUnproxied(start.env), ...env },
      };
    },
  };
}

/** Throws if an obstacle stops the agent, or would let it spend where a cap cannot count. */
export function refuseToStart(obstacles: readonly Obstacle[], cap: Cap | undefined): void {
  const refusal = obstacles.find(({ effect }) => effect === "stops");
  if (refusal) throw new UserError(sentenceFor(refusal));
  const isCapped = cap?.isSet || isInsideACap();
  const bypass = isCapped && obstacles.find(({ effect }) => effect === "bypasses");
  if (bypass) {
    throw new UserError(`not started, since the cap would not hold: ${sentenceFor(bypass)}`);
  }
}

/** An empty variable is unset, but it is also what a shell makes of `CLIFF_MAX_COST=$5`. */
export function emptyCapWarnings({ limits }: Cap): string[] {
  return (["maxCost", "maxRequests"] as const).flatMap((key) => {
    const { variable = "" } = SETTINGS[key];
    const isEmpty = limits[key] === undefined && Deno.env.get(variable)?.trim() === "";
    return isEmpty ? `${variable} is empty, so it sets no cap` : [];
  });
}

export function sentenceFor({ text, cure }: Obstacle): string {
  return `${text}; ${cure}`;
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

/** Any other program is taken to read the SDKs' variables, and perhaps a `.env`. */
async function routingOfUnknown(
  name: string,
  command: readonly string[],
  { env, cwd }: Start,
): Promise<Routing> {
  const named = takeOption(command, "--env-file", "--env-file-if-exists").values;
  const endpoints = await sdkEndpoints(env, [
    ...readEnvFiles(named.map((path) => resolve(cwd, path))),
    ...usualEnvFiles(cwd, name),
  ]);
  return { endpoints, launch: (run) => ({ env: variablesFor(endpoints, run) }) };
}

/** `codex` from `/bin/codex`, `codex.js` or `@openai/codex@latest`. */
function nameOf(word: string): string {
  return basename(word).replace(/(?:@.*|\.(?:[cm]?js|exe))$/, "");
}
