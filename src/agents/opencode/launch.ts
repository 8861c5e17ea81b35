import { dirname, join, resolve } from "node:path";
import { readIfExists, xdg } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { merged, parseConfig, projectFolders, readConfig } from "../shared/config_files.ts";
import type { Endpoint, Launcher, Start } from "../shared/launcher.ts";
import { sdkEndpoints, variablesFor } from "../shared/variables.ts";

const CONFIG_NAMES = ["opencode.json", "opencode.jsonc"];

/** opencode reads the base-URL variables, but a provider's `baseURL` in its settings beats them. */
export const launcher: Launcher = {
  title: "opencode",
  names: ["opencode", "opencode-ai"],

  async routing(start) {
    const content = start.env.OPENCODE_CONFIG_CONTENT ?? "";
    const inline = await parseConfig(content, "OPENCODE_CONFIG_CONTENT");
    const addresses: Record<string, string> = {};
    for (const path of configPaths(start)) {
      Object.assign(addresses, addressesIn(await readConfig(path), dirname(path), start));
    }
    Object.assign(addresses, addressesIn(inline, start.cwd, start));

    const inSettings = new Map<string, Endpoint>();
    for (const [name, own] of Object.entries(addresses)) {
      const isBuiltIn = name === "anthropic" || name === "openai";
      inSettings.set(name, { provider: isBuiltIn ? name : undefined, own });
    }
    const inVariables = await sdkEndpoints(start.env);
    return {
      endpoints: [...inSettings.values(), ...inVariables],
      launch(run) {
        const provider: JsonObject = {};
        for (const [name, endpoint] of inSettings) {
          provider[name] = { options: { baseURL: run.addressOf(endpoint) } };
        }
        // Pruning rewrites old results in place, which would make every request a new history.
        const config = JSON.stringify(merged(inline, { provider, compaction: { prune: false } }));
        return { env: { ...variablesFor(inVariables, run), OPENCODE_CONFIG_CONTENT: config } };
      },
    };
  },
};

/** Weakest first. */
function configPaths({ env, cwd, isForService }: Start): string[] {
  const inFolders = (...folders: string[]) =>
    folders.flatMap((folder) => CONFIG_NAMES.map((name) => join(folder, name)));
  const global = xdg("XDG_CONFIG_HOME", ".config", "opencode");
  const project = isForService || env.OPENCODE_DISABLE_PROJECT_CONFIG ? [] : projectFolders(cwd);
  return [
    join(global, "config.json"),
    ...inFolders(global),
    ...(env.OPENCODE_CONFIG ? [resolve(cwd, env.OPENCODE_CONFIG)] : []),
    ...inFolders(...project, ...project.map((folder) => join(folder, ".opencode"))),
    ...(env.OPENCODE_CONFIG_DIR ? inFolders(env.OPENCODE_CONFIG_DIR) : []),
  ];
}

/** Each provider's `baseURL`, with opencode's `{env:…}` and `{file:…}` filled in. */
function addressesIn(config: JsonObject, folder: string, { env }: Start): Record<string, string> {
  const fill = (_: string, kind: string, name: string) =>
    (kind === "env" ? env[name] : readIfExists(resolve(folder, name))?.trim()) ?? "";
  const addresses = Object.entries(object(config.provider)).map(([name, provider]) => [
    name,
    string(object(object(provider).options).baseURL).replace(/\{(env|file):([^}]+)\}/g, fill),
  ]);
  return Object.fromEntries(addresses.filter(([, url]) => url));
}
