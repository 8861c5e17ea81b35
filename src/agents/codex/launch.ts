import { join } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { RECALL_SERVER } from "../../core/proxy/recall_names.ts";
import { networkIn } from "../../core/upstreams/network.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged, parseConfig, readConfig } from "../shared/config_files.ts";
import { type EnvFile, readEnvFiles } from "../shared/env_files.ts";
import { type Launch, type Launcher, recallUrl } from "../shared/launcher.ts";

type Variables = EnvFile["variables"];

const OPENAI_ADDRESS = "openai_base_url";
const RECALL_TOKEN = "CLIFF_RECALL_TOKEN";
const GOES_AROUND =
  "Codex will go around the proxy, since only it knows this provider's address; " +
  "to route it, select a provider of your own that has a base_url";

/**
 * Codex ignores `OPENAI_BASE_URL`. Its selected provider is given a new address and keeps its name,
 * because `resume` only finds sessions of the same provider.
 */
export const launcher: Launcher = {
  names: ["codex"],

  async route(launch) {
    const { values: overrides, rest } = takeOption(launch.args, "-c", "--config");
    const [envFile] = readEnvFiles([codexConfigPath(launch.env, ".env")]);
    const env = environmentUnder(envFile, launch);
    launch.useNetwork(networkIn(env, launch.cwd));
    const config = await codexConfig(launch.env, launch.args);
    const { key, url } = providerAddress(config);
    // A built-in provider such as ollama has an address that only Codex knows.
    const isBuiltIn = !object(config.model_providers)[string(config.model_provider)];
    if ((key !== OPENAI_ADDRESS && isBuiltIn) || rest.includes("--oss")) {
      return { warning: GOES_AROUND };
    }
    if (envFile) requireLoopbackExempt(envFile, env);
    const baseUrl = await launch.route("openai", url);
    const { recallToken } = launch;
    const ours = [
      `${key}=${JSON.stringify(baseUrl)}`,
      ...recallToken ? [recallServer(baseUrl)] : [],
    ];
    // A `-c` after a subcommand replaces all those before it, so they are gathered in front.
    const args = [...[...overrides, ...ours].flatMap((override) => ["-c", override]), ...rest];
    return { args, env: recallToken ? { [RECALL_TOKEN]: recallToken } : undefined };
  },
};

/** The setting that adds the recall tool. */
function recallServer(baseUrl: string): string {
  const fields = [
    `url=${JSON.stringify(recallUrl(baseUrl))}`,
    `bearer_token_env_var="${RECALL_TOKEN}"`,
    // A tool that was deferred, or that came after the first request, would break the cache.
    'omit_tools_from=["deferred"]',
    "required=true",
  ];
  return `mcp_servers.${RECALL_SERVER}={${fields.join(",")}}`;
}

/** Codex lets its `.env` beat the environment, apart from variables of its own. */
function environmentUnder(file: EnvFile | undefined, { env }: Launch): Variables {
  const loaded = Object.entries(file?.variables ?? {}).filter(([name]) => !/^CODEX_/i.test(name));
  return { ...env, ...Object.fromEntries(loaded) };
}

function requireLoopbackExempt(file: EnvFile, current: Variables): void {
  const exempt = file.variables.NO_PROXY?.split(/[\s,]+/);
  const hasProxy = current.HTTP_PROXY || current.http_proxy || current.ALL_PROXY ||
    current.all_proxy;
  if (hasProxy && exempt && !exempt.some((host) => host === "*" || host.startsWith("127."))) {
    throw new UserError(
      `Codex would send its key to the forward proxy; add 127.0.0.1 to NO_PROXY in ${file.path}`,
    );
  }
}

/** The user's own settings file. */
export function codexConfigPath(env: Launch["env"], name = "config.toml"): string {
  return join(env.CODEX_HOME || home(".codex"), name);
}

/** Codex's settings under these arguments: its file, the profile, then each `-c`. */
export async function codexConfig(
  env: Launch["env"],
  args: readonly string[],
): Promise<JsonObject> {
  const base = args.includes("--ignore-user-config") ? {} : await readConfig(codexConfigPath(env));
  const overrides = await Promise.all(takeOption(args, "-c", "--config").values.map(override));
  const profile = takeOption(args, "-p", "--profile").values.at(-1) ??
    string(merged(base, ...overrides).profile);
  const profileFile = profile
    ? await readConfig(codexConfigPath(env, `${profile}.config.toml`))
    : {};
  return merged(base, object(object(base.profiles)[profile]), profileFile, ...overrides);
}

/** The setting that holds the selected provider's address, and its value. */
export function providerAddress(config: JsonObject): { key: string; url: string | undefined } {
  const provider = string(config.model_provider) || "openai";
  const [key, url] = provider === "openai" ? [OPENAI_ADDRESS, config[OPENAI_ADDRESS]] : [
    `model_providers.${provider}.base_url`,
    object(object(config.model_providers)[provider]).base_url,
  ];
  return { key, url: string(url) || undefined };
}

/** `key=value`, where a value that is not TOML is a plain string. */
async function override(assignment: string): Promise<JsonObject> {
  const [, key = "", text = ""] = /^([^=]*)=(.*)$/s.exec(assignment) ?? [];
  const { value } = await parseConfig(`value = ${text}`, ".toml")
    .catch(() => ({ value: text.trim() }));
  return object(key.trim().split(".").reduceRight((inner, name) => ({ [name]: inner }), value));
}
