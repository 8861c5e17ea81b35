// Claude Code on a cloud account, where it ignores `ANTHROPIC_BASE_URL`.

import { UserError } from "../../base/system/errors.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import { boolean } from "../../core/settings/values.ts";
import type { PlatformName } from "../../core/upstreams/providers.ts";
import type { Launch } from "../shared/launcher.ts";
import { bedrockVariables } from "./bedrock.ts";

type Variables = Launch["env"];

export interface Cloud {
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
export function cloudIn(env: Variables): Cloud | undefined {
  return CLOUDS.find((cloud) => isOn(cloud, env));
}

/** The settings that decide where a cloud's requests go, and as whom. Empty off a cloud. */
export function cloudSettingsIn(env: Variables, { awsCredentialExport }: JsonObject): JsonObject {
  const switches = CLOUDS.filter((cloud) => isOn(cloud, env)).map((
    { variable },
  ) => [variable, "1"]);
  if (switches.length === 0) return {};
  const settings = Object.entries(env).filter(([name]) => CLOUD_SETTING.test(name));
  return { ...Object.fromEntries([...switches, ...settings]), awsCredentialExport };
}

/** The variables that bring a cloud's requests to the proxy. They may hold a secret. */
export async function cloudVariables(
  { variable, platform }: Cloud,
  launch: Launch,
  env: Variables,
  settings: JsonObject,
): Promise<Record<string, string>> {
  if (platform === "foundry") return await foundryVariables(launch, env);
  if (platform === "vertex") {
    const own = env.ANTHROPIC_VERTEX_BASE_URL || undefined;
    return { ANTHROPIC_VERTEX_BASE_URL: await launch.routePlatform("vertex", own) };
  }
  if (platform === "bedrock" || platform === "mantle") {
    const variables = await bedrockVariables(launch, env, settings);
    if (variables) return variables;
  }
  throw new UserError(
    `${variable} sends Claude Code to a provider that cliff does not route; ` +
      `unset ${variable}, or use claude without cliff`,
  );
}

async function foundryVariables(launch: Launch, env: Variables): Promise<Record<string, string>> {
  const own = env.ANTHROPIC_FOUNDRY_BASE_URL || resourceUrl(env.ANTHROPIC_FOUNDRY_RESOURCE) || {
    doubt: "neither ANTHROPIC_FOUNDRY_RESOURCE nor ANTHROPIC_FOUNDRY_BASE_URL is set",
  };
  return {
    ANTHROPIC_FOUNDRY_BASE_URL: await launch.routePlatform("foundry", own),
    // Claude Code exits if it has both.
    ANTHROPIC_FOUNDRY_RESOURCE: "",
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

function isOn({ variable }: Cloud, env: Variables): boolean {
  return boolean.parse(env[variable]?.trim() ?? "") === true;
}
