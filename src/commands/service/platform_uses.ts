// Which platforms the user's agents are on, and whether a variable in the shell can route each.

import { join } from "node:path";
import { cloudIn } from "../../agents/claude_code/clouds.ts";
import { variablesInSettings } from "../../agents/claude_code/launch.ts";
import { readConfig } from "../../agents/shared/config_files.ts";
import { usualEnvFiles } from "../../agents/shared/env_files.ts";
import { UserError } from "../../base/system/errors.ts";
import { home } from "../../base/system/paths.ts";
import { isObject, type JsonObject, object, string } from "../../base/wire/json.ts";
import { boolean } from "../../core/settings/values.ts";
import type { PlatformName } from "../../core/upstreams/providers.ts";
import type { Condition } from "./instance.ts";

type Variables = Readonly<Record<string, string>>;

/** An agent on a platform. */
export interface PlatformUse {
  agent: "claude" | "gemini";
  platform: PlatformName;
  /** The variable that holds the agent's base URL there. */
  variable: string;
  /** Where the agent goes without it, if that is not the platform's usual upstream. */
  implied?: string;
  /** What must still hold in a shell for the variable to do no harm. */
  conditions?: Condition[];
  /** Why the variable cannot route it. */
  obstacle?: string;
}

const CLAUDE_VARIABLES: Partial<Record<PlatformName, string>> = {
  foundry: "ANTHROPIC_FOUNDRY_BASE_URL",
  vertex: "ANTHROPIC_VERTEX_BASE_URL",
  bedrock: "ANTHROPIC_BEDROCK_BASE_URL",
  mantle: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
};

/** By Gemini CLI's `security.auth.selectedType`. With none, a base URL makes it exit. */
const GEMINI_LOGINS = new Map<string, Pick<PlatformUse, "platform" | "variable">>([
  ["gemini-api-key", { platform: "gemini", variable: "GOOGLE_GEMINI_BASE_URL" }],
  ["vertex-ai", { platform: "vertex", variable: "GOOGLE_VERTEX_BASE_URL" }],
  ["oauth-personal", { platform: "codeAssist", variable: "CODE_ASSIST_ENDPOINT" }],
]);

/** Every variable that may hold a platform's base URL. */
export const PLATFORM_VARIABLES = [
  ...Object.values(CLAUDE_VARIABLES),
  ...[...GEMINI_LOGINS.values()].map(({ variable }) => variable),
];

const BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK";

/** What this shell and the agents' own settings show. An agent with broken settings is left out. */
export async function platformUses(env: Variables): Promise<PlatformUse[]> {
  const leaveOut = (error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    return undefined;
  };
  const uses = [await claudeUse(env).catch(leaveOut), await geminiUse(env).catch(leaveOut)];
  return uses.filter((use) => use !== undefined);
}

async function claudeUse(shell: Variables): Promise<PlatformUse | undefined> {
  const settings = await variablesInSettings(shell);
  const env = { ...shell, ...settings };
  const platform = cloudIn(env)?.platform;
  const variable = platform && CLAUDE_VARIABLES[platform];
  if (!platform || !variable) return undefined;
  const use = { agent: "claude", platform, variable } as const;
  if (variable in settings) {
    return { ...use, obstacle: `its own settings set ${variable}` };
  }
  if (platform === "vertex") return use;
  return { ...use, ...platform === "foundry" ? onFoundry(env) : onBedrock(platform, env, shell) };
}

function onFoundry(env: Variables): Partial<PlatformUse> {
  return env.ANTHROPIC_FOUNDRY_RESOURCE
    ? { obstacle: "it would exit with a base URL beside ANTHROPIC_FOUNDRY_RESOURCE" }
    : { conditions: [{ name: "ANTHROPIC_FOUNDRY_RESOURCE", value: "" }] };
}

function onBedrock(platform: PlatformName, env: Variables, shell: Variables): Partial<PlatformUse> {
  const skip = `CLAUDE_CODE_SKIP_${platform.toUpperCase()}_AUTH`;
  const unsignedBy = env[BEDROCK_KEY] ? BEDROCK_KEY : boolean.parse(env[skip] ?? "") && skip;
  if (!unsignedBy) return { obstacle: "its requests need signing, which the service never does" };
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "";
  if ((env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION || region) !== region) {
    return { obstacle: "it uses two regions" };
  }
  const address = platform === "mantle"
    ? `https://bedrock-mantle.${region}.api.aws/anthropic`
    : `https://bedrock-runtime.${region}.amazonaws.com`;
  // Other partitions have other hosts, and AWS's variables can name any endpoint.
  const isUsual = /^(?!cn-|us-iso)[a-z]{2}(?:-[a-z]+)+-\d$/.test(region) &&
    !Object.keys(env).some((name) => /^AWS_(?:ENDPOINT_URL|USE_FIPS_ENDPOINT)/.test(name));
  return {
    implied: isUsual ? address : undefined,
    // A shell without the key would sign, and one in another region must not be sent to this one.
    conditions: [
      ...shell[unsignedBy] ? [{ name: unsignedBy }] : [],
      ...["AWS_REGION", "AWS_DEFAULT_REGION"].map((name) => ({ name, value: shell[name] ?? "" })),
    ],
  };
}

async function geminiUse(env: Variables): Promise<PlatformUse | undefined> {
  const settings = await readConfig(join(env.GEMINI_CLI_HOME || home(), ".gemini/settings.json"));
  const login = GEMINI_LOGINS.get(string(object(object(settings.security).auth).selectedType));
  return login && { agent: "gemini", ...login, obstacle: geminiObstacle(login, settings, env) };
}

function geminiObstacle(
  { platform, variable }: Pick<PlatformUse, "platform" | "variable">,
  settings: JsonObject,
  env: Variables,
): string | undefined {
  const { sandbox } = object(settings.tools);
  const choice = env.GEMINI_SANDBOX || (isObject(sandbox) ? sandbox.enabled : sandbox) || false;
  if (boolean.parse(String(choice)) !== false) return "its sandbox may not reach the service";
  // A value that the user has set hid any file before cliff did.
  if (env[variable]) return undefined;
  const hidden = usualEnvFiles(Deno.cwd(), "gemini").find(({ variables }) => variables[variable]);
  if (hidden) return `${variable} would override the address in ${hidden.path}`;
  const isMultiRegion = ["us", "eu"].includes(env.GOOGLE_CLOUD_LOCATION ?? "");
  return platform === "vertex" && isMultiRegion && env.GOOGLE_API_KEY
    ? "with an API key, its requests do not name their location"
    : undefined;
}
