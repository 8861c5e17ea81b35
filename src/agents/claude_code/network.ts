// How Claude Code reaches its provider, which cliff must then do in its place.

import { resolve } from "node:path";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object } from "../../base/wire/json.ts";
import type { NetworkOf } from "../../core/server/server.ts";
import { type Network, networkIn, type Variables } from "../../core/upstreams/network.ts";
import { merged } from "../shared/config_files.ts";
import type { Environment } from "../shared/launcher.ts";
import { managedSettings, userSettings } from "./settings.ts";

/** The first of these that is set is its proxy, whatever the scheme of the request. */
const PROXIES = [
  "https_proxy",
  "HTTPS_PROXY",
  "http_proxy",
  "HTTP_PROXY",
  "all_proxy",
  "ALL_PROXY",
];

/** The network that `env` in these settings gives Claude Code in `cwd`. */
export function claudeNetwork(settings: JsonObject, cwd: string): Network {
  const env: Variables = Object.fromEntries(
    Object.entries(object(settings.env)).filter(([, value]) => typeof value === "string"),
  ) as Variables;
  const { authorities, trustsSystem } = networkIn(env, cwd);
  const { CLAUDE_CODE_CLIENT_CERT: cert, CLAUDE_CODE_CLIENT_KEY: key } = env;
  const passphrase = env.CLAUDE_CODE_CLIENT_KEY_PASSPHRASE;
  return {
    proxies: proxiesIn(env),
    authorities,
    trustsSystem: trustsSystem && (env.CLAUDE_CODE_CERT_STORE || "system").includes("system"),
    identity: cert && key
      ? { cert: resolve(cwd, cert), key: resolve(cwd, key), passphrase }
      : undefined,
  };
}

/** A request to the service does not name its folder, so a project's settings cannot count. */
export async function networkOf(env: Environment): Promise<NetworkOf> {
  const settings = merged({ env }, await userSettings(env), await managedSettings());
  const network = claudeNetwork(settings, home());
  return ({ headers }) =>
    headers.get("user-agent")?.startsWith("claude-cli/") ? network : undefined;
}

/** Its choice of proxy, in the spelling that Deno reads. */
function proxiesIn(env: Variables): Variables {
  const proxy = PROXIES.map((name) => env[name]).find(Boolean);
  const exempt = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/)
    .filter(Boolean).map((entry) => entry.replace(/^\*\./, "."));
  if (!proxy || exempt.includes("*")) return {};
  return { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, NO_PROXY: exempt.join(",") };
}
