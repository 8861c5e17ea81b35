import type { Provider } from "../../core/dialects/dialect.ts";
import { type EnvFile, unlessHiding } from "./env_files.ts";
import type { Launch } from "./launcher.ts";

/** The base-URL variables that SDKs read, pointed at the proxy. The command may also read `files`. */
export async function routedVariables(
  { env, route }: Launch,
  files: readonly EnvFile[] = [],
): Promise<Record<string, string>> {
  const routed = async (provider: Provider, name: string, fallback?: string) =>
    await route(provider, await unlessHiding(files, provider, name, env[name], fallback));
  return {
    OPENAI_BASE_URL: await routed("openai", "OPENAI_BASE_URL", env.OPENAI_API_BASE),
    ANTHROPIC_BASE_URL: await routed("anthropic", "ANTHROPIC_BASE_URL"),
    OPENAI_API_BASE: await routed("openai", "OPENAI_API_BASE", env.OPENAI_BASE_URL),
  };
}

/** `NO_PROXY` with loopback in it, in both spellings: Claude Code would send it to `HTTPS_PROXY`. */
export function loopbackUnproxied(env: Readonly<Record<string, unknown>>): Record<string, string> {
  const listed = [env.NO_PROXY, env.no_proxy].flatMap((list) => String(list ?? "").split(/[\s,]+/));
  const hosts = new Set([...listed.filter(Boolean), "127.0.0.1", "localhost"]);
  const value = hosts.has("*") ? "*" : [...hosts].join(",");
  return { NO_PROXY: value, no_proxy: value };
}
