// What `enable` is to install: the command, its environment, and the shell's variables.

import { resolve } from "node:path";
import { LAUNCHERS } from "../../agents/registry.ts";
import { fileThatDiffers, usualEnvFiles } from "../../agents/shared/env_files.ts";
import { SDK_VARIABLES } from "../../agents/shared/variables.ts";
import { readIfExists } from "../../base/system/paths.ts";
import { ownCommand } from "../../base/system/program.ts";
import { upstreamsIn, withDefaults } from "../../core/settings/resolve.ts";
import { flagName, SETTING_LIST, type Settings } from "../../core/settings/table.ts";
import { hasCredentials, originOf, pointsAt } from "../../core/upstreams/addresses.ts";
import { CA_VARIABLES, PROXY_VARIABLES } from "../../core/upstreams/network.ts";
import {
  isPlatform,
  mountOf,
  PLATFORM_NAMES,
  platformAt,
  PROVIDERS,
  type Upstreams,
  usualUpstream,
} from "../../core/upstreams/providers.ts";
import { adopt, type Adoption, adoptPlatform, overriding } from "../launch/adopt.ts";
import { endpointsInUse, shellWithout } from "./agents.ts";
import type { Installation, Instance, Variable } from "./instance.ts";
import type { Manager } from "./manager.ts";

const AGENTS_PATHS = LAUNCHERS.flatMap(({ pathVariables }) => pathVariables ?? []);
const PATH_VARIABLES = [...CA_VARIABLES, ...AGENTS_PATHS, "DENO_CERT", "DENO_DIR"];
const KEPT_VARIABLES = [
  ...PROXY_VARIABLES,
  "DENO_TLS_CA_STORE",
  "XDG_STATE_HOME",
  "XDG_CONFIG_HOME",
];
const SERVED_GROUPS = ["rule", "proxy", "listen"];

/** Tools with a `.env` of their own, that have no launcher to name it. */
const TOOLS = ["mini", "aider"];

/** What the user chose for a service. */
export interface Choice {
  all: Partial<Settings>;
  /** By flag or by variable. The service reads the rest from the settings file whenever it starts. */
  given: Partial<Settings>;
}

/** The installation for these settings, with the user's present base URLs as its upstreams. */
export async function plan(
  instance: Instance,
  manager: Manager,
  { all: chosen, given }: Choice,
  profile: string | undefined,
): Promise<Installation> {
  const { host, port } = withDefaults(chosen);
  const origin = originOf(host, port);
  const named = upstreamsIn(chosen);
  const previous = instance.installation();
  const ownOrigin = previous?.origin ?? origin;
  const inherited = previous?.upstreams ?? pythonUpstreams(instance, manager);

  let upstreams: Upstreams = {};
  const variables: Variable[] = [];
  for (const [provider, names] of SDK_VARIABLES) {
    const own = names.map((name) => Deno.env.get(name)).find(Boolean);
    // A shell that this service routes says nothing about the user's own provider.
    const isOurs = inherited !== undefined && pointsAt(own, ownOrigin);
    let adoption: Adoption = { upstreams: {}, path: PROVIDERS[provider].root.basePath };
    if (own && !named[provider]) {
      const path = URL.parse(own)?.pathname.replace(/\/$/, "") ?? "";
      adoption = isOurs
        ? { upstreams: { [provider]: inherited[provider], chatgpt: inherited.chatgpt }, path }
        : await adopt(provider, own);
    }
    upstreams = overriding(upstreams, adoption.upstreams);
    for (const name of names) {
      const before = isOurs
        ? previous?.variables.find((variable) => variable.name === name)?.before
        : Deno.env.get(name) || undefined;
      variables.push({ name, value: origin + adoption.path, before });
    }
  }
  const platforms = await planPlatforms(origin, named, previous);
  variables.push(...platforms.variables);
  upstreams = overriding(overriding(upstreams, platforms.upstreams), named);

  // The profile is written for this address, and hides the user's own base URLs. If a later edit
  // of the file could move either, a key would go astray.
  const fixed = (name: keyof Upstreams) => {
    const isFromFile = named[name] && !upstreamsIn(given)[name];
    return isFromFile && !hidesBaseUrl(name, variables) ? undefined : upstreams[name];
  };
  const { flags, env } = asArguments({
    ...given,
    host: chosen.host,
    port,
    anthropicUpstream: fixed("anthropic"),
    openaiUpstream: fixed("openai"),
    chatgptUpstream: fixed("chatgpt"),
    ...Object.fromEntries(PLATFORM_NAMES.map((name) => [`${name}Upstream`, fixed(name)])),
  });
  const command = [...ownCommand(), "serve", ...flags, instance.marker];
  const everything = { ...keptEnvironment(), ...env };
  return { manager: manager.name, command, env: everything, origin, upstreams, variables, profile };
}

/** A variable for each agent that one can route, with the agent's present address as the upstream. */
async function planPlatforms(
  origin: string,
  named: Upstreams,
  previous: Installation | undefined,
): Promise<{ upstreams: Upstreams; variables: Variable[] }> {
  const shell = shellWithout(previous);
  const upstreams: Upstreams = {};
  const variables: Variable[] = [];
  const endpoints = (await endpointsInUse(shell)).flatMap(({ endpoints }) => endpoints);
  for (const { provider: platform, setBy } of endpoints) {
    if (!platform || !isPlatform(platform) || !setBy || !("variable" in setBy)) continue;
    const { variable, implied, conditions } = setBy;
    const before = shell[variable] || undefined;
    const isOurs = pointsAt(Deno.env.get(variable), previous?.origin ?? "");
    const inherited = isOurs ? previous?.upstreams[platform] : undefined;
    const upstream = named[platform] ?? inherited ?? await adoptPlatform(platform, before) ??
      implied;
    if (!upstream && !usualUpstream(platform)) continue;
    // Two agents on Vertex can share only Google's own hosts: a gateway's address suits one.
    if (platform in upstreams && (upstream || upstreams[platform])) continue;
    upstreams[platform] = upstream;
    variables.push({ name: variable, value: origin + mountOf(platform), before, conditions });
  }
  return { upstreams, variables };
}

/**
 * The variables that a profile can set, and a note on those that it cannot: a shell's variable
 * hides the address in a tool's own files, and would send that tool's key to another provider.
 */
export async function harmlessVariables(
  { variables, upstreams, origin }: Installation,
): Promise<{ variables: Variable[]; notes: string[] }> {
  const start = { args: [], env: Deno.env.toObject(), cwd: Deno.cwd() };
  const files = [
    ...(await Promise.all(LAUNCHERS.map(({ envFiles }) => envFiles?.(start) ?? []))).flat(),
    ...TOOLS.flatMap((tool) => usualEnvFiles(start.cwd, tool)),
  ];
  const notes = [];
  for (const [provider, names] of SDK_VARIABLES) {
    const upstream = upstreams[provider] ?? PROVIDERS[provider].address;
    // One that the user has set hid the file before cliff did.
    const unset = variables.filter(({ name, before }) => names.includes(name) && !before);
    const file = unset.map(({ name }) => fileThatDiffers(files, name, upstream, origin))
      .find(Boolean);
    if (!file) continue;
    variables = variables.filter((variable) => !unset.includes(variable));
    notes.push(
      `cliff leaves ${unset.map(({ name }) => name).join(" and ")} unset, so as not to override ` +
        `the address in ${file.path}. To route that one, give it as --${provider}-upstream.`,
    );
  }
  return { variables, notes };
}

function hidesBaseUrl(upstream: keyof Upstreams, variables: readonly Variable[]): boolean {
  const names = SDK_VARIABLES.find(([provider]) => provider === upstream)?.[1] ?? [];
  return variables.some(({ name, value, before }) =>
    before && (names.includes(name) || platformAt(new URL(value).pathname) === upstream)
  );
}

/** The Python package does not report its upstreams, but its unit or plist names them. */
function pythonUpstreams(instance: Instance, { definition }: Manager): Upstreams | undefined {
  const text = definition && readIfExists(definition.path(instance));
  const named = (provider: string) =>
    RegExp(`${provider}[-_]upstream[^]{0,60}?(https?://[^\\s"'<]+)`, "i").exec(text ?? "")?.[1];
  return text ? { anthropic: named("anthropic"), openai: named("openai") } : undefined;
}

/** Settings as flags; as variables where there is no flag, or where `ps` would show a credential. */
function asArguments(settings: Partial<Settings>) {
  const flags: string[] = [];
  const env: Record<string, string> = {};
  for (const [key, setting] of SETTING_LIST) {
    const [value, flag] = [settings[key], flagName(setting)];
    if (value === undefined || !SERVED_GROUPS.includes(setting.group)) continue;
    if (typeof value === "boolean") {
      if (flag && value !== setting.default) flags.push(flag);
    } else if (flag && !hasCredentials(String(value))) flags.push(flag, String(value));
    else if (setting.variable) env[setting.variable] = String(value);
  }
  return { flags, env };
}

function keptEnvironment(): Record<string, string> {
  const env: Record<string, string> = {};
  for (const name of [...KEPT_VARIABLES, ...PATH_VARIABLES]) {
    const value = Deno.env.get(name);
    if (value) env[name] = PATH_VARIABLES.includes(name) ? resolve(value) : value;
  }
  const folders = Deno.env.get("SSL_CERT_DIR")?.split(":").filter(Boolean) ?? [];
  if (folders.length > 0) env.SSL_CERT_DIR = folders.map((folder) => resolve(folder)).join(":");
  return env;
}
