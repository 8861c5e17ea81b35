import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { object, string } from "../../base/wire/json.ts";
import { PROVIDERS } from "../../core/upstreams/providers.ts";
import { readConfig } from "../shared/config_files.ts";
import type { Endpoint, Launcher } from "../shared/launcher.ts";

/** These must be the first argument, and make no requests to a model. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

/** What pi adds to a base URL. */
const PATHS = { anthropic: ["/v1/messages"], openai: ["/chat/completions", "/responses"] };
const USUAL_ADDRESS = {
  anthropic: PROVIDERS.anthropic.address,
  openai: `${PROVIDERS.openai.address}/v1`,
};

/**
 * pi ignores the base-URL variables, and picks a request's options by its model's base URL. So the
 * models keep their addresses, and an extension diverts each request once it is made.
 */
export const launcher: Launcher = {
  title: "pi",
  names: ["pi", "pi-coding-agent"],

  async routing({ args, env }) {
    if (SUBCOMMANDS.includes(args[0] ?? "")) return { endpoints: [] };
    const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, home()) || home(".pi", "agent");
    const providers = object((await readConfig(join(folder, "models.json"))).providers);

    const diverted: { endpoint: Endpoint; base: string; paths: string[] }[] = [];
    for (const provider of ["anthropic", "openai"] as const) {
      const own = string(object(providers[provider]).baseUrl) || undefined;
      const base = own ?? USUAL_ADDRESS[provider];
      diverted.push({ endpoint: { provider, own }, base, paths: PATHS[provider] });
    }
    for (const own of Object.values(providers).flatMap(addressesIn)) {
      if (diverted.some(({ base }) => base === own)) continue;
      diverted.push({ endpoint: { own }, base: own, paths: Object.values(PATHS).flat() });
    }

    const [own, ...others] = new Set(addressesIn(providers["openai-codex"]));
    const codex: Endpoint = own ? { own } : { provider: "openai", takesChatgpt: true };
    // One address for all its models would be wrong if some have their own.
    const isShared = !own || (others.length === 0 && object(providers["openai-codex"]).baseUrl);
    return {
      endpoints: [...diverted.map(({ endpoint }) => endpoint), codex],
      launch({ addressOf, isShadow, tempFile }) {
        const diversions = new Map<string, string>();
        for (const { endpoint, base, paths } of diverted) {
          const from = new URL(base).href.replace(/\/$/, "");
          for (const path of paths) diversions.set(from + path, addressOf(endpoint) + path);
        }
        const codexAddress = own
          ? addressOf(codex)
          : new URL("/backend-api", addressOf(codex)).href;
        const source = extension(diversions, isShared ? codexAddress : undefined, !isShadow);
        return { args: ["--extension", tempFile("cliff.js", source), ...args] };
      },
    };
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
