// How Claude Code reaches its provider, which cliff must then do in its place.

import { join, resolve } from "node:path";
import { namesIn } from "../../base/system/paths.ts";
import { type JsonObject, object } from "../../base/wire/json.ts";
import { type Network, networkIn, type Variables } from "../../core/upstreams/network.ts";
import { merged, readConfig } from "../shared/config_files.ts";

/** The first of these that is set is its proxy, whatever the scheme of the request. */
const PROXIES = [
  "https_proxy",
  "HTTPS_PROXY",
  "http_proxy",
  "HTTP_PROXY",
  "all_proxy",
  "ALL_PROXY",
];

const MANAGED_FOLDER = Deno.build.os === "darwin"
  ? "/Library/Application Support/ClaudeCode"
  : "/etc/claude-code";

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

/** The settings that an administrator has put in files. They beat all others. */
export async function managedSettings(): Promise<JsonObject> {
  const dropIns = join(MANAGED_FOLDER, "managed-settings.d");
  const paths = [
    join(MANAGED_FOLDER, "managed-settings.json"),
    ...namesIn(dropIns).filter((name) => /^[^.].*\.json$/.test(name))
      .map((name) => join(dropIns, name)),
  ];
  return merged(...await Promise.all(paths.map(readConfig)));
}

/** Its choice of proxy, in the spelling that Deno reads. */
function proxiesIn(env: Variables): Variables {
  const proxy = PROXIES.map((name) => env[name]).find(Boolean);
  const exempt = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/)
    .filter(Boolean).map((entry) => entry.replace(/^\*\./, "."));
  if (!proxy || exempt.includes("*")) return {};
  return { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, NO_PROXY: exempt.join(",") };
}
