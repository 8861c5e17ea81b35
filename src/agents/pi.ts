import { join } from "node:path";
import { home } from "../system/paths.ts";
import { object, string } from "../wire/json.ts";
import type { Agent } from "./agent.ts";
import { readConfig } from "./config_files.ts";

/** These must be the first argument, and make no requests. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config"];

/** pi ignores the base-URL variables, but an extension can give a provider a new address. */
export const pi: Agent = {
  names: ["pi", "pi-coding-agent"],

  async route({ args, env, route, routeTo, tempFile }) {
    if (SUBCOMMANDS.includes(args[0] ?? "")) return {};
    const folder = env.PI_CODING_AGENT_DIR || home(".pi", "agent");
    const providers = object((await readConfig(join(folder, "models.json"))).providers);
    const own = (name: string) => string(object(providers[name]).baseUrl) || undefined;

    const addresses: Record<string, string> = {
      "anthropic": await route("anthropic", own("anthropic")),
      "openai": await route("openai", own("openai")),
      "openai-codex": new URL("/backend-api", await route("openai", undefined)).href,
    };
    for (const name of Object.keys(providers)) {
      const url = own(name);
      if (url && name !== "anthropic" && name !== "openai") addresses[name] = await routeTo(url);
    }
    const extension = `export default function (pi) {
  for (const [name, baseUrl] of ${JSON.stringify(Object.entries(addresses))}) {
    pi.registerProvider(name, { baseUrl });
  }
}
`;
    return { args: ["--extension", tempFile("cliff.js", extension), ...args] };
  },
};
