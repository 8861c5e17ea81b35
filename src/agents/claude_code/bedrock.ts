// Claude Code on Bedrock, by `InvokeModel`, by Mantle or by both. It goes on signing its requests,
// so its own refresh of a login still works; the proxy then puts a signature of its own in place.

import { join } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, string } from "../../base/wire/json.ts";
import type { Endpoint, Environment, Start } from "../shared/launcher.ts";

const API_KEY = "AWS_BEARER_TOKEN_BEDROCK";

const APIS = [
  {
    provider: "bedrock",
    turnedOnBy: "CLAUDE_CODE_USE_BEDROCK",
    unsignedBy: "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
    variable: "ANTHROPIC_BEDROCK_BASE_URL",
    usual: (region: string) => `https://bedrock-runtime.${region}.amazonaws.com`,
  },
  {
    provider: "mantle",
    turnedOnBy: "CLAUDE_CODE_USE_MANTLE",
    unsignedBy: "CLAUDE_CODE_SKIP_MANTLE_AUTH",
    variable: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    usual: (region: string) => `https://bedrock-mantle.${region}.api.aws/anthropic`,
  },
] as const;

/** The endpoints that are turned on, given Claude Code's effective variables and settings. */
export async function bedrockEndpoints(
  start: Start,
  env: Environment,
  settings: JsonObject,
): Promise<(Endpoint & { variable: string })[]> {
  const line = string(settings.awsCredentialExport);
  const login = { env, exportCommand: line ? { line, cwd: start.cwd } : undefined };
  const inUse = APIS.filter(({ turnedOnBy }) => isOn(env[turnedOnBy]));
  return await Promise.all(inUse.map(async (api, at) => {
    const { provider, variable, usual } = api;
    const unsignedBy = env[API_KEY] ? API_KEY : isOn(env[api.unsignedBy]) && api.unsignedBy;
    const setBy = !unsignedBy
      ? { onlyRunBecause: "its requests need signing, which the service never does" }
      : at > 0
      ? { onlyRunBecause: "Bedrock is on too" }
      : wayToSet(api, unsignedBy, env, start.env);
    const own = env[variable] || usual(await regionIn(env));
    return { provider, variable, own, setBy, signWith: unsignedBy ? undefined : login };
  }));
}

/** The variable, in a shell that is as this one is. */
function wayToSet(
  { variable, usual }: typeof APIS[number],
  unsignedBy: string,
  env: Environment,
  shell: Environment,
): Endpoint["setBy"] {
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "";
  if ((env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION || region) !== region) {
    return { onlyRunBecause: "it uses two regions" };
  }
  // Other partitions have other hosts, and AWS's variables can name any endpoint.
  const isUsual = /^(?!cn-|us-iso)[a-z]{2}(?:-[a-z]+)+-\d$/.test(region) &&
    !Object.keys(env).some((name) => /^AWS_(?:ENDPOINT_URL|USE_FIPS_ENDPOINT)/.test(name));
  return {
    variable,
    implied: isUsual ? usual(region) : undefined,
    // A shell without the key would sign, and one in another region must not be sent to this one.
    conditions: [
      ...shell[unsignedBy] ? [{ name: unsignedBy }] : [],
      ...["AWS_REGION", "AWS_DEFAULT_REGION"].map((name) => ({ name, value: shell[name] ?? "" })),
    ],
  };
}

/** Whether Claude Code takes a variable's value for a yes. */
export function isOn(value = ""): boolean {
  return /^(?:1|true|yes|on)$/i.test(value.trim());
}

async function regionIn(env: Environment): Promise<string> {
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || await profileRegion(env) ||
    "us-east-1";
  // It becomes part of a host's name.
  if (!/^[a-z0-9-]+$/.test(region)) throw new UserError(`"${region}" is not an AWS region`);
  return region;
}

async function profileRegion(env: Environment): Promise<string | undefined> {
  const { parseKnownFiles } = await import("@smithy/core/config");
  const profiles = await parseKnownFiles({
    configFilepath: env.AWS_CONFIG_FILE || join(home(".aws"), "config"),
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || join(home(".aws"), "credentials"),
  });
  return profiles[env.AWS_PROFILE || "default"]?.region;
}
