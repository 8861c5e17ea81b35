// What Qwen Code's settings mean for a run: what must be turned off, and what goes around cliff.

import { dirname, join, resolve } from "node:path";
import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Variables } from "../../core/upstreams/network.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged, readConfig } from "../shared/config_files.ts";
import type { Obstacle } from "../shared/launcher.ts";

const SYSTEM_SETTINGS = Deno.build.os === "darwin"
  ? "/Library/Application Support/QwenCode/settings.json"
  : "/etc/qwen-code/settings.json";
/** Clearing rewrites old results in place, which would make every request a new history. */
const NO_CLEARING = { toolResultsTotalCharsThreshold: -1, toolResultsThresholdMinutes: -1 };
/** Kinds of login whose address no variable of cliff's changes. */
const UNROUTED_LOGINS = ["qwen-oauth", "gemini", "vertex-ai"];
/** Settings may name a variable, and these two lead to cliff. */
const ROUTED_VARIABLE = /^\$\{?(?:OPENAI|ANTHROPIC)_BASE_URL\}?$/;
const NO_ADDRESS: Obstacle = {
  effect: "mayBypass",
  text: "qwen has no base URL, so a provider that you choose in it goes around cliff",
  cure: "set OPENAI_BASE_URL or ANTHROPIC_BASE_URL",
};

/**
 * The machine's defaults with clearing turned off, and all the settings that then apply. Qwen Code
 * saves only to the user's and the project's files, so a copy of the defaults loses nothing.
 */
export async function withoutClearing(
  own: JsonObject,
  env: Variables,
  cwd: string,
): Promise<{ defaults: JsonObject; settings: JsonObject }> {
  const systemPath = resolve(cwd, env.QWEN_CODE_SYSTEM_SETTINGS_PATH || SYSTEM_SETTINGS);
  const defaultsPath = env.QWEN_CODE_SYSTEM_DEFAULTS_PATH ||
    join(dirname(systemPath), "system-defaults.json");
  const defaults = merged(await readConfig(resolve(cwd, defaultsPath)), {
    context: { clearContextOnIdle: NO_CLEARING },
  });
  return { defaults, settings: merged(defaults, own, await readConfig(systemPath)) };
}

/** What the user should hear before Qwen Code starts. */
export function obstaclesIn(
  settings: JsonObject,
  authType: string,
  args: readonly string[],
  env: Variables,
  hasAddress: boolean,
): Obstacle[] {
  const model = takeOption(args, "--model", "-m").values.at(-1) ||
    string(object(settings.model).name) ||
    (authType === "anthropic" ? env.ANTHROPIC_MODEL : env.OPENAI_MODEL || env.QWEN_MODEL);
  const clearing = object(object(settings.context).clearContextOnIdle);
  const bypass = aboutLogin(authType) ?? aboutProviders(settings, model) ??
    (hasAddress ? undefined : NO_ADDRESS);
  return [
    ...bypass ? [bypass] : [],
    ...Object.keys(NO_CLEARING).filter((name) => clearing[name] !== -1).map((name): Obstacle => ({
      effect: "hampers",
      text: "qwen will clear old results in place, which brings an extra cliff and a cache miss",
      cure: `remove context.clearContextOnIdle.${name} from its settings`,
    })),
  ];
}

function aboutLogin(authType: string): Obstacle | undefined {
  if (!UNROUTED_LOGINS.includes(authType)) return undefined;
  return {
    effect: "bypasses",
    text: `qwen's ${authType} login is not routed, so nothing will be compacted`,
    cure: "to route it, use an API key with --auth-type openai or anthropic",
  };
}

/**
 * These addresses beat every variable and flag. Overriding the list would hide a provider that the
 * user adds during the run, and have Qwen Code save cliff's port as a model's address.
 */
function aboutProviders(settings: JsonObject, model: string | undefined): Obstacle | undefined {
  const unrouted = Object.values(object(settings.modelProviders)).flatMap(objects)
    .filter(({ baseUrl }) => !ROUTED_VARIABLE.test(string(baseUrl)))
    .map(({ id }) => string(id));
  if (unrouted.length === 0) return undefined;
  const isChosen = model && unrouted.includes(model);
  return {
    effect: isChosen ? "bypasses" : "mayBypass",
    text: isChosen
      ? `qwen's model ${model} is in modelProviders, so it goes around cliff`
      : "if you choose a model from qwen's modelProviders, it goes around cliff",
    cure: 'to route it, put its address in OPENAI_BASE_URL, and "$OPENAI_BASE_URL" in its baseUrl',
  };
}
