import { join, resolve } from "node:path";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { PROVIDERS } from "../../core/upstreams/providers.ts";
import { takeOption } from "../shared/arguments.ts";
import { readConfig } from "../shared/config_files.ts";
import { asFetched, divertingFetch } from "../shared/diversion.ts";
import {
  type Endpoint,
  type Launcher,
  type Obstacle,
  refused,
  type Start,
} from "../shared/launcher.ts";

const SETTINGS = "settings/providers.json";

/** These make no requests to a model. `history` is not among them, since it can resume a session. */
const SUBCOMMANDS = /^(?:auth|config|plugin|skill|mcp|doctor|hook|update|version)$/;
/** These give their work to a process that outlives the command. */
const BACKGROUND = /^(?:hub|connect|schedule|kanban|dashboard)$/;

/** Providers that sign in, sign their requests, or have an API or a program of their own. */
const NEVER_ROUTED =
  /^(?:cline|cline-pass|oca|openai-codex(?:-cli)?|claude-code|opencode|bedrock|vertex|sapaicore|dify|ollama)$/;
const USUAL_ADDRESS = new Map([
  ["openai-compatible", `${PROVIDERS.openai.address}/v1`],
  ["openrouter", "https://openrouter.ai/api/v1"],
]);
/** The providers that cliff has an upstream for, with what Cline adds to the upstream's address. */
const BUILT_IN = [
  { provider: "anthropic", version: "/v1", path: "/messages" },
  { provider: "gemini", version: "/v1beta", path: "/models/" },
] as const;
const PATHS = ["/messages", "/chat/completions", "/responses"];

/**
 * A hub serves every Cline on the machine, with the environment of the one that started it. Cline
 * works in its own process if it can neither find a hub nor record a new one. Its terminal interface
 * ignores the first variable, so the second names a file that cannot exist.
 */
const WITHOUT_HUB = {
  CLINE_SESSION_BACKEND_MODE: "local",
  CLINE_HUB_DISCOVERY_PATH: "/dev/null/hub.json",
};

/** Past these sizes Cline rewrites old results in place, which would lose the cut. */
const WITHOUT_REWRITES = {
  CLINE_MESSAGE_BUILDER_MIN_OUTDATED_REWRITE_BYTES: `${Number.MAX_SAFE_INTEGER}`,
  CLINE_MESSAGE_BUILDER_MAX_TOTAL_TEXT_BYTES: `${Number.MAX_SAFE_INTEGER}`,
};

/** The requests to `base` plus one of the `paths` go to the endpoint. */
interface Diversion {
  id: string;
  endpoint: Endpoint;
  base: string;
  paths: readonly string[];
}

/**
 * Cline keeps each address beside its key, in a file that it writes on every start. A copy would
 * hold the keys and lose a renewed login. So its runtime, Bun, loads a script that diverts requests.
 */
export const launcher: Launcher = {
  title: "Cline",
  names: ["cline"],

  async routing(start) {
    const { args, env } = start;
    if (SUBCOMMANDS.test(args[0] ?? "")) return { endpoints: [] };
    if (BACKGROUND.test(args[0] ?? "") || args.some((it) => /^(?:-z|--zen|--kanban)$/.test(it))) {
      return refused(
        "Cline's background hub would outlive the proxy",
        "run this without cliff, or run the task in the foreground",
      );
    }
    const settings = await readConfig(settingsPath(start));
    // The service asks about every agent, also one that was never set up.
    if (start.isForService && !settings.providers) return { endpoints: [] };
    const chosen = chosenProvider(start, settings);
    const diversions = diversionsFor(object(settings.providers), chosen);
    const obstacles = diversions.some(({ id }) => id === chosen) ? [] : [unrouted(chosen)];
    for (const { id, endpoint } of diversions) endpoint.isSpare = id !== chosen;
    return {
      endpoints: diversions.map(({ endpoint }) => endpoint),
      obstacles,
      launch({ addressOf, isShadow, tempFile }) {
        const addresses = diversions.flatMap(({ endpoint, base, paths }) =>
          paths.map((path) => [asFetched(base) + path, addressOf(endpoint) + path] as const)
        );
        const script = tempFile("cliff.js", preload(new Map(addresses), env.BUN_OPTIONS));
        const BUN_OPTIONS = `--preload ${script.replace(/[\s"'\\]/g, "\\$&")} ${
          env.BUN_OPTIONS ?? ""
        }`;
        return { env: { BUN_OPTIONS, ...WITHOUT_HUB, ...isShadow ? {} : WITHOUT_REWRITES } };
      },
    };
  },
};

function settingsPath({ args, env, cwd }: Start): string {
  const option = (...names: string[]) => takeOption(args, ...names).values.at(-1);
  const isolated = option("--data-dir") ||
    (env.CLINE_SANDBOX === "1" && env.CLINE_SANDBOX_DATA_DIR);
  if (isolated) return resolve(cwd, option("--cwd", "-c") ?? "", isolated, SETTINGS);
  const data = env.CLINE_DATA_DIR ||
    join(option("--config") || env.CLINE_DIR || home(".cline"), "data");
  return resolve(cwd, env.CLINE_PROVIDER_SETTINGS_PATH || join(data, SETTINGS));
}

/** An editor's session takes no notice of the flag or of the provider that was last used. */
function chosenProvider({ args, env }: Start, settings: JsonObject): string {
  if (args.includes("--acp")) return env.CLINE_PROVIDER || "cline";
  return takeOption(args, "--provider", "-P").values.at(-1) ||
    string(settings.lastUsedProvider) || "cline";
}

/** The user can change to any provider that is set up. */
function diversionsFor(providers: JsonObject, chosen: string): Diversion[] {
  return [...new Set([chosen, ...Object.keys(providers)])].flatMap((id) => {
    const own = string(object(object(providers[id]).settings).baseUrl).replace(/\/$/, "");
    const diversion = NEVER_ROUTED.test(id) ? undefined : diversionFor(id, own || undefined);
    return diversion && URL.canParse(diversion.base) ? [{ id, ...diversion }] : [];
  });
}

function diversionFor(id: string, own: string | undefined): Omit<Diversion, "id"> | undefined {
  if (id === "openai-native") {
    const base = own ?? `${PROVIDERS.openai.address}/v1`;
    return { endpoint: { provider: "openai", own }, base, paths: PATHS };
  }
  const builtIn = BUILT_IN.find((it) => it.provider === id);
  if (builtIn) {
    const { provider, version, path } = builtIn;
    const root = own?.endsWith(version) ? own.slice(0, -version.length) : own;
    const base = root ?? PROVIDERS[provider].address;
    const paths = [version + path, path];
    return base ? { endpoint: { provider, own: root }, base, paths } : undefined;
  }
  const base = own ?? USUAL_ADDRESS.get(id);
  return base ? { endpoint: { own: base }, base, paths: PATHS } : undefined;
}

function unrouted(id: string): Obstacle {
  const login = /^cline(?:-pass)?$/.test(id) ? "its own account" : `the provider "${id}"`;
  return {
    effect: "bypasses",
    text: `Cline's requests with ${login} will go around cliff`,
    cure: "use an API key for anthropic, openai-native, gemini or openrouter, " +
      "or for any other address with `cline auth -p openai-compatible -b URL`",
  };
}

/** It acts only in a compiled program, so not in `bunx`, and keeps itself from Cline's commands. */
function preload(addresses: ReadonlyMap<string, string>, usersOptions: string | undefined): string {
  return `if (process.argv[1]?.startsWith("/$bunfs/")) {
  const usersOptions = ${JSON.stringify(usersOptions)};
  if (usersOptions) process.env.BUN_OPTIONS = usersOptions;
  else delete process.env.BUN_OPTIONS;
  ${divertingFetch(addresses)}
}
`;
}
