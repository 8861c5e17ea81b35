// Claude Code on a cloud account, where it ignores `ANTHROPIC_BASE_URL`.

import { UserError } from "../../base/system/errors.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import type { PlatformName } from "../../core/upstreams/providers.ts";
import type { Endpoint, Environment, Start } from "../shared/launcher.ts";
import { bedrockEndpoints, isOn } from "./bedrock.ts";
import { variablesIn } from "./settings.ts";

/** Where Claude Code's requests go, on Anthropic's own API or on a cloud. */
export interface Account {
  /** Each with the variable that holds its address. */
  endpoints: (Endpoint & { variable: string })[];
  /** What else it needs once those lead to the proxy. */
  alsoSets?: Environment;
}

interface Cloud {
  /** The variable that turns it on. */
  variable: string;
  /** Undefined if cliff does not route it. */
  platform?: PlatformName;
}

/** Where several are on, Claude Code takes the first. */
const CLOUDS: readonly Cloud[] = [
  { variable: "CLAUDE_CODE_USE_BEDROCK", platform: "bedrock" },
  { variable: "CLAUDE_CODE_USE_FOUNDRY", platform: "foundry" },
  { variable: "CLAUDE_CODE_USE_ANTHROPIC_AWS" },
  { variable: "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD" },
  { variable: "CLAUDE_CODE_USE_MANTLE", platform: "mantle" },
  { variable: "CLAUDE_CODE_USE_VERTEX", platform: "vertex" },
];

/** These choose an address, or the credentials. An AWS profile can also name a command to run. */
const CLOUD_SETTING =
  /^(?:HOME$|AWS_|ANTHROPIC_(?:BEDROCK|FOUNDRY|VERTEX)_|CLAUDE_CODE_SKIP_\w+_AUTH$)/;

/** The cloud that these variables put Claude Code on, if any. */
export function cloudIn(env: Environment): Cloud | undefined {
  return CLOUDS.find(({ variable }) => isOn(env[variable]));
}

/** The settings that decide where a cloud's requests go, and as whom. Empty off a cloud. */
export function cloudSettingsIn(settings: JsonObject): JsonObject {
  const env = variablesIn(settings);
  const switches = CLOUDS.map(({ variable }) => variable).filter((name) => isOn(env[name]));
  if (switches.length === 0) return {};
  const variables = Object.entries(env).filter(([name]) => CLOUD_SETTING.test(name));
  const { awsCredentialExport } = settings;
  return { switches, variables: Object.fromEntries(variables), awsCredentialExport };
}

/** Undefined if cliff does not route the cloud. `inFiles` are the variables that beat the shell's. */
export async function cloudAccount(
  { platform }: Cloud,
  start: Start,
  settings: JsonObject,
  inFiles: Environment,
): Promise<Account | undefined> {
  if (!platform) return undefined;
  const env = variablesIn(settings);
  const account: Account = platform === "foundry"
    ? foundryAccount(env)
    : platform === "vertex"
    ? vertexAccount(env)
    : { endpoints: await bedrockEndpoints(start, env, settings) };
  for (const endpoint of account.endpoints.filter(({ variable }) => variable in inFiles)) {
    endpoint.setBy = { onlyRunBecause: `its own settings set ${endpoint.variable}` };
  }
  return account;
}

function vertexAccount(env: Environment): Account {
  const variable = "ANTHROPIC_VERTEX_BASE_URL";
  const own = env[variable] || undefined;
  return { endpoints: [{ provider: "vertex", variable, own, setBy: { variable } }] };
}

/** Claude Code exits if it has both a base URL and a resource. */
function foundryAccount(env: Environment): Account {
  const [variable, resource] = ["ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE"];
  const own = env[variable] || resourceUrl(env[resource]) ||
    { doubt: `neither ${resource} nor ${variable} is set` };
  const setBy = env[resource]
    ? { onlyRunBecause: `it would exit with a base URL beside ${resource}` }
    : { variable, conditions: [{ name: resource, value: "" }] };
  return {
    endpoints: [{ provider: "foundry", variable, own, setBy }],
    alsoSets: { [resource]: "" },
  };
}

function resourceUrl(resource: string | undefined): string | undefined {
  if (!resource) return undefined;
  // Anything but a name could move the key to another host.
  if (!/^[a-z\d-]+$/i.test(resource)) {
    throw new UserError("ANTHROPIC_FOUNDRY_RESOURCE: expected a resource's name, not an address");
  }
  return `https://${resource}.services.ai.azure.com/anthropic`;
}
