import { dirname, join, resolve } from "node:path";
import { readIfExists, xdg } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { merged, parseConfig, projectFolders, readConfig } from "../shared/config_files.ts";
import type { Launch, Launcher } from "../shared/launcher.ts";
import { routedVariables } from "../shared/variables.ts";

const CONFIG_NAMES = ["opencode.json", "opencode.jsonc"];

/** opencode reads the base-URL variables, but a provider's `baseURL` in its settings beats them. */
export const launcher: Launcher = {
  names: ["opencode", "opencode-ai"],

  async route(launch) {
    const content = launch.env.OPENCODE_CONFIG_CONTENT ?? "";
    const inline = await parseConfig(content, "OPENCODE_CONFIG_CONTENT");
    const addresses: Record<string, string> = {};
    for (const path of configPaths(launch)) {
      Object.assign(addresses, addressesIn(await readConfig(path), dirname(path), launch));
    }
    Object.assign(addresses, addressesIn(inline, launch.cwd, launch));

    const provider: JsonObject = {};
    for (const [name, own] of Object.entries(addresses)) {
      const isBuiltIn = name === "anthropic" || name === "openai";
      const baseURL = await (isBuiltIn ? launch.route(name, own) : launch.routeTo(own));
      provider[name] = { options: { baseURL } };
    }
    // Pruning rewrites old results in place, which would make every request a new history.
    const config = merged(inline, { provider, compaction: { prune: false } });
    const env = await routedVariables(launch);
    return { env: { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) } };
  },
};

/** Weakest first. */
function configPaths({ env, cwd }: Launch): string[] {
  const inFolders = (...folders: string[]) =>
    folders.flatMap((folder) => CONFIG_NAMES.map((name) => join(folder, name)));
  const global = xdg("XDG_CONFIG_HOME", ".config", "opencode");
  const project = env.OPENCODE_DISABLE_PROJECT_CONFIG ? [] : projectFolders(cwd);
  return [
    join(global, "config.json"),
    ...inFolders(global),
    ...(env.OPENCODE_CONFIG ? [resolve(cwd, env.OPENCODE_CONFIG)] : []),
    ...inFolders(...project, ...project.map((folder) => join(folder, ".opencode"))),
    ...(env.OPENCODE_CONFIG_DIR ? inFolders(env.OPENCODE_CONFIG_DIR) : []),
  ];
}

/** Each provider's `baseURL`, with opencode's `{env:…}` and `{file:…}` filled in. */
function addressesIn(config: JsonObject, folder: string, { env }: Launch): Record<string, string> {
  const fill = (_: string, kind: string, name: string) =>
    (kind === "env" ? env[name] : readIfExists(resolve(folder, name))?.trim()) ?? "";
  const addresses = Object.entries(object(config.provider)).map(([name, provider]) => [
    name,
    string(object(object(provider).options).baseURL).replace(/\{(env|file):([^}]+)\}/g, fill),
  ]);
  return Object.fromEntries(addresses.filter(([, url]) => url));
}
