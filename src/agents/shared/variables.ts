import { PROVIDERS } from "../../core/upstreams/providers.ts";
import { unlessHiding } from "./env_files.ts";
import type { ByVariable, Endpoint, EnvFile, Environment, Run } from "./launcher.ts";

export type VariableEndpoint = Endpoint & { setBy: ByVariable };

/** The variables in which SDKs look for each provider's address. */
export const SDK_VARIABLES = (["anthropic", "openai"] as const)
  .map((provider) => [provider, PROVIDERS[provider].root.baseUrlVariables] as const);

/** The endpoints of a program that reads the SDKs' variables, and perhaps `files` too. */
export function sdkEndpoints(
  env: Environment,
  files: readonly EnvFile[] = [],
): Promise<VariableEndpoint[]> {
  return Promise.all(SDK_VARIABLES.flatMap(([provider, names]) =>
    names.map(async (variable) => {
      const fallback = names.map((name) => env[name]).find(Boolean);
      const own = await unlessHiding(files, provider, variable, env[variable], fallback);
      return { provider, own, setBy: { variable } };
    })
  ));
}

/** Each endpoint's variable, pointed at the proxy. */
export function variablesFor(
  endpoints: readonly VariableEndpoint[],
  { addressOf }: Run,
): Record<string, string> {
  return Object.fromEntries(endpoints.map((it) => [it.setBy.variable, addressOf(it)]));
}

/** `NO_PROXY` with loopback in it, in both spellings: Claude Code would send it to `HTTPS_PROXY`. */
export function loopbackUnproxied(env: Readonly<Record<string, unknown>>): Record<string, string> {
  const listed = [env.NO_PROXY, env.no_proxy].flatMap((list) => String(list ?? "").split(/[\s,]+/));
  const hosts = new Set([...listed.filter(Boolean), "127.0.0.1", "localhost"]);
  const value = hosts.has("*") ? "*" : [...hosts].join(",");
  return { NO_PROXY: value, no_proxy: value };
}
