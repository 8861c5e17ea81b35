// What `enable` is to install: the command, its environment, and the shell's variables.

import { resolve } from "node:path";
import { readIfExists } from "../../base/system/paths.ts";
import { ownCommand } from "../../base/system/program.ts";
import type { Provider } from "../../core/dialects/dialect.ts";
import { upstreamsIn, withDefaults } from "../../core/settings/resolve.ts";
import { flagName, SETTING_LIST, type Settings } from "../../core/settings/table.ts";
import { hasCredentials, originOf, pointsAt } from "../../core/upstreams/addresses.ts";
import { CA_VARIABLES, PROXY_VARIABLES } from "../../core/upstreams/network.ts";
import { PLATFORM_NAMES, platformAt, type Upstreams } from "../../core/upstreams/providers.ts";
import { adopt, type Adoption, overriding, USUAL_PATH } from "../launch/adopt.ts";
import type { Installation, Instance, Variable } from "./instance.ts";
import type { Manager } from "./manager.ts";
import { planPlatforms } from "./platform_plan.ts";

const CLAUDE_PATHS = ["CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY", "CLAUDE_CONFIG_DIR"];
const PATH_VARIABLES = [...CA_VARIABLES, ...CLAUDE_PATHS, "DENO_CERT", "DENO_DIR"];
const KEPT_VARIABLES = [
  ...PROXY_VARIABLES,
  "DENO_TLS_CA_STORE",
  "XDG_STATE_HOME",
  "XDG_CONFIG_HOME",
];
const SERVED_GROUPS = ["rule", "proxy", "listen"];

/** The variables that hold each provider's address. */
export const BASE_URLS: [Provider, string[]][] = [
  ["anthropic", ["ANTHROPIC_BASE_URL"]],
  ["openai", ["OPENAI_BASE_URL", "OPENAI_API_BASE"]],
];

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
  for (const [provider, names] of BASE_URLS) {
    const own = names.map((name) => Deno.env.get(name)).find(Boolean);
    // A shell that this service routes says nothing about the user's own provider.
    const isOurs = inherited !== undefined && pointsAt(own, ownOrigin);
    let adoption: Adoption = { upstreams: {}, path: USUAL_PATH[provider] };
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

function hidesBaseUrl(upstream: keyof Upstreams, variables: readonly Variable[]): boolean {
  const names = BASE_URLS.find(([provider]) => provider === upstream)?.[1] ?? [];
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
