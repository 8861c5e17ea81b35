// Claude Code on Bedrock, by `InvokeModel`, by Mantle or by both. It goes on signing its requests,
// so its own refresh of a login still works; the proxy then puts a signature of its own in place.

import { join } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, string } from "../../base/wire/json.ts";
import type { Variables } from "../../core/upstreams/network.ts";
import type { Launch } from "../shared/launcher.ts";

const ENDPOINTS = [
  {
    platform: "bedrock",
    turnedOnBy: "CLAUDE_CODE_USE_BEDROCK",
    unsignedBy: "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
    baseUrl: "ANTHROPIC_BEDROCK_BASE_URL",
    usual: (region: string) => `https://bedrock-runtime.${region}.amazonaws.com`,
  },
  {
    platform: "mantle",
    turnedOnBy: "CLAUDE_CODE_USE_MANTLE",
    unsignedBy: "CLAUDE_CODE_SKIP_MANTLE_AUTH",
    baseUrl: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    usual: (region: string) => `https://bedrock-mantle.${region}.api.aws/anthropic`,
  },
] as const;

/**
 * The variables that route Claude Code, given its effective ones and its settings; undefined if it
 * is not on Bedrock. They may hold a secret, so they must stay off command lines.
 */
export async function bedrockVariables(
  launch: Launch,
  env: Variables,
  settings: JsonObject,
): Promise<Record<string, string> | undefined> {
  const inUse = ENDPOINTS.filter(({ turnedOnBy }) => isOn(env[turnedOnBy]));
  if (inUse.length === 0) return undefined;
  const line = string(settings.awsCredentialExport);
  const login = { env, exportCommand: line ? { line, cwd: launch.cwd } : undefined };
  const variables: Record<string, string> = {};
  for (const { platform, unsignedBy, baseUrl, usual } of inUse) {
    const routed = await launch.routePlatform(platform, env[baseUrl] || usual(await regionIn(env)));
    const signs = !env.AWS_BEARER_TOKEN_BEDROCK && !isOn(env[unsignedBy]);
    variables[baseUrl] = signs ? routed + await launch.signWith(login) : routed;
  }
  return variables;
}

function isOn(value = ""): boolean {
  return /^(?:1|true|yes|on)$/i.test(value.trim());
}

async function regionIn(env: Variables): Promise<string> {
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || await profileRegion(env) ||
    "us-east-1";
  // It becomes part of a host's name.
  if (!/^[a-z0-9-]+$/.test(region)) throw new UserError(`"${region}" is not an AWS region`);
  return region;
}

async function profileRegion(env: Variables): Promise<string | undefined> {
  const { parseKnownFiles } = await import("@smithy/core/config");
  const profiles = await parseKnownFiles({
    configFilepath: env.AWS_CONFIG_FILE || join(home(".aws"), "config"),
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || join(home(".aws"), "credentials"),
  });
  return profiles[env.AWS_PROFILE || "default"]?.region;
}
