import type { Launch } from "./agent.ts";

/** The base-URL variables that SDKs read, pointed at the proxy. */
export async function routedVariables({ env, route }: Launch): Promise<Record<string, string>> {
  const openai = await route("openai", env.OPENAI_BASE_URL || env.OPENAI_API_BASE);
  return {
    ANTHROPIC_BASE_URL: await route("anthropic", env.ANTHROPIC_BASE_URL),
    OPENAI_BASE_URL: openai,
    OPENAI_API_BASE: env.OPENAI_API_BASE ? await route("openai", env.OPENAI_API_BASE) : openai,
  };
}

/** `NO_PROXY` with loopback in it, in both spellings: Claude Code would send it to `HTTPS_PROXY`. */
export function loopbackUnproxied(env: Readonly<Record<string, unknown>>): Record<string, string> {
  const listed = [env.NO_PROXY, env.no_proxy].flatMap((list) => String(list ?? "").split(/[\s,]+/));
  const hosts = new Set([...listed.filter(Boolean), "127.0.0.1", "localhost"]);
  const value = hosts.has("*") ? "*" : [...hosts].join(",");
  return { NO_PROXY: value, no_proxy: value };
}
