import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { PROVIDERS } from "../../core/upstreams/providers.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged, readConfig } from "../shared/config_files.ts";
import { asFetched, divertingFetch } from "../shared/diversion.ts";
import { installedPackage } from "../shared/installed.ts";
import {
  type Endpoint,
  type Launcher,
  type Obstacle,
  refused,
  type Routing,
  type Start,
} from "../shared/launcher.ts";

/** These must be the first argument, and make no requests to a model. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];
/** pi under its old name takes these for a prompt. */
const NEWER_SUBCOMMANDS = ["auth", "mcp"];
const OLD_PACKAGE = "@mariozechner/pi-coding-agent";

const ROUTED_PROVIDERS = ["anthropic", "openai", "openai-codex"];
const ROUTED_APIS = ["anthropic-messages", "openai-completions", "openai-responses"];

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

  async routing(start) {
    const { args, env } = start;
    if (SUBCOMMANDS.includes(args[0] ?? "")) return routingOfSubcommand(start);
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
      obstacles: await obstaclesFor(start, folder, providers),
      launch({ addressOf, isShadow, tempFile }) {
        const diversions = new Map<string, string>();
        for (const { endpoint, base, paths } of diverted) {
          const from = asFetched(base);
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

function routingOfSubcommand({ args: [word = ""], program }: Start): Routing {
  const isOld = program !== undefined && installedPackage(program)?.name === OLD_PACKAGE;
  if (!isOld || !NEWER_SUBCOMMANDS.includes(word)) return { endpoints: [] };
  return refused(
    `this pi has no \`${word}\` command, and would send those words to the model`,
    "install @earendil-works/pi-coding-agent, or put a prompt in quotes",
  );
}

/** Says so if the provider that pi will start with, or may choose, is not diverted. */
async function obstaclesFor(
  { args, cwd, isForService }: Start,
  folder: string,
  providers: JsonObject,
): Promise<Obstacle[]> {
  const isRouted = (name: string) => {
    const api = string(object(providers[name]).api);
    if (ROUTED_PROVIDERS.includes(name)) return true;
    if (addressesIn(providers[name]).length === 0) return false;
    return api ? ROUTED_APIS.includes(api) : !/^(?:google|amazon-bedrock|azure|mistral)/.test(name);
  };
  const around = (effect: "bypasses" | "mayBypass", names: string[]): Obstacle[] =>
    names.filter((name) => !isRouted(name)).map((name) => ({
      effect,
      text: `pi's requests to "${name}" go around cliff`,
      cure: `choose ${ROUTED_PROVIDERS.join(", ")}, or a provider that has a baseUrl in ` +
        "models.json and speaks Anthropic's or OpenAI's API",
    }));

  const option = (name: string) => takeOption(args, name).values.at(-1);
  const [provider, model] = [option("--provider"), option("--model")];
  if (provider) return around("bypasses", [provider]);
  // What comes before the slash may also be a part of a model's name.
  if (model?.includes("/")) return around("mayBypass", model.split("/", 1));
  const { defaultProvider } = merged(
    await readOrNothing(join(folder, "settings.json")),
    isForService ? {} : await readOrNothing(join(cwd, ".pi", "settings.json")),
  );
  if (defaultProvider && !model) return around("bypasses", [string(defaultProvider)]);
  return around("mayBypass", Object.keys(await readOrNothing(join(folder, "auth.json"))));
}

/** For files that decide only a warning, and no key's way. */
function readOrNothing(path: string): Promise<JsonObject> {
  return readConfig(path).catch(() => ({}));
}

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
  ${divertingFetch(diversions)}
  const baseUrl = ${JSON.stringify(codexAddress)};
  if (baseUrl) pi.registerProvider("openai-codex", { baseUrl });
  ${turnsThreadsOff ? WITHOUT_THREADS : ""}
}
`;
}
