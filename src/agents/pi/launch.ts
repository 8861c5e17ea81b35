import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { object, string } from "../../base/wire/json.ts";
import { PROVIDERS } from "../../core/upstreams/providers.ts";
import { readConfig } from "../shared/config_files.ts";
import type { Launcher } from "../shared/launcher.ts";

/** These must be the first argument, and make no requests to a model. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

/** What pi adds to a base URL. */
const ENDPOINTS = { anthropic: ["/v1/messages"], openai: ["/chat/completions", "/responses"] };
const USUAL_ADDRESS = {
  anthropic: PROVIDERS.anthropic.address,
  openai: `${PROVIDERS.openai.address}/v1`,
};

/**
 * pi ignores the base-URL variables, and picks a request's options by its model's base URL. So the
 * models keep their addresses, and an extension diverts each request once it is made.
 */
export const launcher: Launcher = {
  names: ["pi", "pi-coding-agent"],

  async route({ args, env, isShadow, route, routeTo, tempFile }) {
    if (SUBCOMMANDS.includes(args[0] ?? "")) return {};
    const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, home()) || home(".pi", "agent");
    const providers = object((await readConfig(join(folder, "models.json"))).providers);

    const diversions = new Map<string, string>();
    const divert = (own: string, ours: string, endpoints: string[]) => {
      const base = new URL(own).href.replace(/\/$/, "");
      for (const endpoint of endpoints) diversions.set(base + endpoint, ours + endpoint);
    };
    const builtIn = [];
    for (const name of ["anthropic", "openai"] as const) {
      const own = string(object(providers[name]).baseUrl) || undefined;
      divert(own ?? USUAL_ADDRESS[name], await route(name, own), ENDPOINTS[name]);
      builtIn.push(own ?? USUAL_ADDRESS[name]);
    }
    for (const own of new Set(Object.values(providers).flatMap(addressesIn))) {
      if (builtIn.includes(own)) continue;
      divert(own, await routeTo(own), Object.values(ENDPOINTS).flat());
    }

    const [codex, ...others] = new Set(addressesIn(providers["openai-codex"]));
    const codexAddress = codex
      ? await routeTo(codex)
      : new URL("/backend-api", await route("openai", undefined)).href;
    // One address for all its models would be wrong if some have their own.
    const isShared = !codex || (others.length === 0 && object(providers["openai-codex"]).baseUrl);
    const source = extension(diversions, isShared ? codexAddress : undefined, !isShadow);
    return { args: ["--extension", tempFile("cliff.js", source), ...args] };
  },
};

/** A provider's base URL, and those of its models. */
function addressesIn(provider: unknown): string[] {
  const { models } = object(provider);
  return [provider, ...Array.isArray(models) ? models : []]
    .map((entry) => string(object(entry).baseUrl)).filter(Boolean);
}

/**
 * On a message thread the provider holds the history, so there is nothing to compact. An extension
 * cannot register `compat` for a provider, but pi reads it from the model for each request.
 */
const WITHOUT_THREADS = `pi.on("context", (_event, { model }) => {
    if (model?.api !== "anthropic-messages") return;
    Reflect.set(model, "compat", { ...model.compat, supportsMessageThreads: false });
  });`;

/** `openai-codex` tries a WebSocket, which does not go through `fetch`, so it gets a new address. */
function extension(
  diversions: Map<string, string>,
  codexAddress: string | undefined,
  turnsThreadsOff: boolean,
): string {
  return `export default function (pi) {
  const diversions = new Map(${JSON.stringify([...diversions])});
  const direct = globalThis.fetch;
  globalThis.fetch = Object.assign((input, init) => {
    const [, address, query] = /^([^?]*)(.*)$/s.exec(input.url ?? input);
    if (!diversions.has(address)) return direct(input, init);
    const url = diversions.get(address) + query;
    return direct(input.url ? new Request(url, input) : url, init);
  }, direct);
  const baseUrl = ${JSON.stringify(codexAddress)};
  if (baseUrl) pi.registerProvider("openai-codex", { baseUrl });
  ${turnsThreadsOff ? WITHOUT_THREADS : ""}
}
`;
}
