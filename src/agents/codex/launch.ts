import { join } from "node:path";
import { home, namesIn } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { RECALL_SERVER } from "../../core/recall/names.ts";
import { networkIn } from "../../core/upstreams/network.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged, parseConfig, readConfig } from "../shared/config_files.ts";
import { readEnvFiles } from "../shared/env_files.ts";
import {
  bypassing,
  type BySetting,
  type Endpoint,
  type EnvFile,
  type Environment,
  type Launcher,
  recallUrl,
  refused,
} from "../shared/launcher.ts";

type Variables = EnvFile["variables"];

const OPENAI_ADDRESS = "openai_base_url";
const RECALL_TOKEN = "CLIFF_RECALL_TOKEN";

/**
 * Codex ignores `OPENAI_BASE_URL`. Its selected provider is given a new address and keeps its name,
 * because `resume` only finds sessions of the same provider.
 */
export const launcher: Launcher = {
  title: "Codex",
  names: ["codex"],

  async routing(start) {
    const { values: overrides, rest } = takeOption(start.args, "-c", "--config");
    const [envFile] = readEnvFiles([codexPath(start.env, ".env")]);
    const env = environmentUnder(envFile, start.env);
    const config = await codexConfig(start.env, start.args);
    const { key, url } = providerAddress(config);
    // A built-in provider such as ollama has an address that only Codex knows.
    const isBuiltIn = !object(config.model_providers)[string(config.model_provider)];
    if ((key !== OPENAI_ADDRESS && isBuiltIn) || rest.includes("--oss")) {
      return bypassing(
        "Codex will go around the proxy, since only it knows this provider's address",
        "to route it, select a provider of your own that has a base_url",
      );
    }
    if (envFile && proxiesLoopback(envFile, env)) {
      return refused(
        "Codex would send its key to the forward proxy",
        `add 127.0.0.1 to NO_PROXY in ${envFile.path}`,
      );
    }
    const setBy = settingAt(key, codexPath(start.env));
    const endpoint: Endpoint = { provider: "openai", own: url, setBy, takesChatgpt: true };
    return {
      endpoints: [endpoint],
      network: networkIn(env, start.cwd),
      launch({ addressOf, recallToken }) {
        const baseUrl = addressOf(endpoint);
        const ours = [
          `${key}=${JSON.stringify(baseUrl)}`,
          ...recallToken ? [recallServer(baseUrl)] : [],
        ];
        // A `-c` after a subcommand replaces all those before it, so they are gathered in front.
        const args = [...[...overrides, ...ours].flatMap((override) => ["-c", override]), ...rest];
        return { args, env: recallToken ? { [RECALL_TOKEN]: recallToken } : undefined };
      },
    };
  },

  addressFiles(env) {
    const profiles = namesIn(codexPath(env, ".")).filter((name) => name.endsWith(".config.toml"));
    return ["config.toml", ...profiles]
      .map((name) => ({ path: codexPath(env, name), provider: "openai" }));
  },
};

function settingAt(key: string, path: string): BySetting {
  const table = key.split(".");
  const name = table.pop();
  return {
    setting: `${name} = "{origin}/v1"`,
    place: table.length > 0 ? `under [${table.join(".")}] in ${path}` : `at the top of ${path}`,
    because: "it ignores OPENAI_BASE_URL",
  };
}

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
function environmentUnder(file: EnvFile | undefined, env: Environment): Variables {
  const loaded = Object.entries(file?.variables ?? {}).filter(([name]) => !/^CODEX_/i.test(name));
  return { ...env, ...Object.fromEntries(loaded) };
}

function proxiesLoopback(file: EnvFile, current: Variables): boolean {
  const exempt = file.variables.NO_PROXY?.split(/[\s,]+/);
  const hasProxy = current.HTTP_PROXY || current.http_proxy || current.ALL_PROXY ||
    current.all_proxy;
  if (!hasProxy || !exempt) return false;
  return !exempt.some((host) => host === "*" || host.startsWith("127."));
}

function codexPath(env: Environment, name = "config.toml"): string {
  return join(env.CODEX_HOME || home(".codex"), name);
}

/** Codex's settings under these arguments: its file, the profile, then each `-c`. */
async function codexConfig(
  env: Environment,
  args: readonly string[],
): Promise<JsonObject> {
  const base = args.includes("--ignore-user-config") ? {} : await readConfig(codexPath(env));
  const overrides = await Promise.all(takeOption(args, "-c", "--config").values.map(override));
  const profile = takeOption(args, "-p", "--profile").values.at(-1) ??
    string(merged(base, ...overrides).profile);
  const profileFile = profile ? await readConfig(codexPath(env, `${profile}.config.toml`)) : {};
  return merged(base, object(object(base.profiles)[profile]), profileFile, ...overrides);
}

/** The setting that holds the selected provider's address, and its value. */
function providerAddress(config: JsonObject): { key: string; url: string | undefined } {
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
