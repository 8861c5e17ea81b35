import { isDeepStrictEqual } from "node:util";
import { type JsonObject, object } from "../../base/wire/json.ts";
import { isLoopback } from "../../core/upstreams/addresses.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged } from "../shared/config_files.ts";
import {
  type Environment,
  type Launcher,
  refused,
  type Routing,
  type Start,
} from "../shared/launcher.ts";
import { loopbackUnproxied } from "../shared/variables.ts";
import { type Account, cloudAccount, cloudIn, cloudSettingsIn } from "./clouds.ts";
import {
  howToAddStatusLine,
  recallArguments,
  recallSettings,
  statusLineSettings,
} from "./extras.ts";
import { claudeNetwork, networkOf } from "./network.ts";
import {
  flaggedSettings,
  isTrusted,
  managedSettings,
  settingsFiles,
  userSettingsPath,
  variablesIn,
} from "./settings.ts";

/** Commands that start or reopen a session under Claude Code's own supervisor. */
const BACKGROUND_COMMANDS = ["agents", "attach", "respawn"];
const BACKGROUND_FLAGS = ["--bg", "--background"];
const PRINT_FLAGS = ["-p", "--print"];

/** Claude Code. `env` in its settings beats the environment, and `--settings` beats those. */
export const launcher: Launcher = {
  title: "Claude Code",
  names: ["claude", "claude-code"],
  routing: async (start) => refusalOfBackground(start.args) ?? await routing(start),
  addressFiles: (env) => [{ path: userSettingsPath(env), provider: "anthropic" }],
  networkOf,
  pathVariables: ["CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY", "CLAUDE_CONFIG_DIR"],
  howToAddStatusLine,
};

async function routing(start: Start): Promise<Routing> {
  const { values, rest } = takeOption(start.args, "--settings");
  const { isInline, flagged } = await flaggedSettings(values.at(-1) ?? "{}", start.cwd);
  const { user, project } = await settingsFiles(start);
  const managed = await managedSettings();
  const settings = merged({ env: start.env }, user, project, flagged);
  const effective = merged(settings, managed);
  const withoutProject = merged({ env: start.env }, user, flagged, managed);
  const distrust = refusalOfProject(start, project, effective, withoutProject);
  if (distrust) return distrust;

  const cloud = cloudIn(variablesIn(effective));
  const inFiles = variablesIn(merged(user, project, flagged, managed));
  const account = cloud
    ? await cloudAccount(cloud, start, effective, inFiles)
    : anthropicAccount(start.env, inFiles);
  if (!account) {
    return refused(
      `${cloud?.variable} sends Claude Code to a provider that cliff does not route`,
      `unset ${cloud?.variable}, or use claude without cliff`,
    );
  }
  return refusalOfPinned(account, variablesIn(managed)) ?? {
    endpoints: account.endpoints,
    network: claudeNetwork(effective, start.cwd),
    launch(run) {
      const addresses = account.endpoints.map((it) => [it.variable, run.addressOf(it)] as const);
      const baseUrl = addresses[0]?.[1] ?? "";
      const env = {
        ...Object.fromEntries(addresses),
        ...account.alsoSets,
        ...loopbackUnproxied(object(settings.env)),
      };
      const hasStatusLine = run.statusLine && !flagAmong(start.args, PRINT_FLAGS);
      const statusLine = hasStatusLine ? statusLineSettings(run, settings, baseUrl) : {};
      const recall = run.recallToken ? recallArguments(run, run.recallToken, baseUrl) : [];
      const json = JSON.stringify(
        merged(flagged, { env }, statusLine, recall.length > 0 ? recallSettings(flagged) : {}),
      );
      // A file or a cloud's variables may hold secrets, which must not move to the command line.
      const argument = isInline && !cloud ? json : run.tempFile("settings.json", json);
      return { args: [...recall, "--settings", argument, ...rest], env };
    },
  };
}

function anthropicAccount(shell: Environment, inFiles: Environment): Account {
  const variable = "ANTHROPIC_BASE_URL";
  const env = { ...shell, ...inFiles };
  const own = env[variable] || undefined;
  const setBy = !inFiles[variable] ? { variable } : {
    setting: `"env": { "${variable}": "{origin}" }`,
    place: `in ${userSettingsPath(shell)}`,
    because: "its own settings set a base URL",
  };
  return {
    endpoints: [{ provider: "anthropic", variable, own, setBy }],
    // It turns tool search off behind any base URL, which would cost 25k tokens a request.
    alsoSets: own || env.ENABLE_TOOL_SEARCH ? {} : { ENABLE_TOOL_SEARCH: "true" },
  };
}

/** Managed settings beat `--settings`, so Claude Code would go around the proxy, or exit. */
function refusalOfPinned({ endpoints }: Account, managed: Environment): Routing | undefined {
  const isOnFoundry = endpoints.some(({ provider }) => provider === "foundry");
  const pinned = endpoints.find(({ variable }) => variable in managed)?.variable ??
    (isOnFoundry && managed.ANTHROPIC_FOUNDRY_RESOURCE && "ANTHROPIC_FOUNDRY_RESOURCE");
  if (!pinned) return undefined;
  return refused(
    `Claude Code's managed settings fix ${pinned}, so cliff cannot route it`,
    "ask their administrator to leave it out, or use claude without cliff",
  );
}

/**
 * Claude Code asks before it believes a folder's settings. Adopting their base URL, proxy or
 * certificate authority unasked would let any cloned repository collect the user's key.
 */
function refusalOfProject(
  start: Start,
  project: JsonObject,
  effective: JsonObject,
  withoutProject: JsonObject,
): Routing | undefined {
  const wouldAsk = Deno.stdout.isTerminal() && !flagAmong(start.args, PRINT_FLAGS);
  if (!wouldAsk || isTrusted(start)) return undefined;
  const differs = (read: (settings: JsonObject) => unknown) =>
    !isDeepStrictEqual(read(effective), read(withoutProject));
  const variables = variablesIn(effective);
  const own = cloudIn(variables) ? undefined : variables.ANTHROPIC_BASE_URL;
  const isRemote = own && !isLoopback(URL.parse(own)?.hostname ?? "");
  const what = [
    isRemote && own === variablesIn(project).ANTHROPIC_BASE_URL && "ANTHROPIC_BASE_URL",
    differs(cloudSettingsIn) && "a cloud, or its address or credentials",
    differs((it) => claudeNetwork(it, start.cwd)) && "a proxy or a certificate",
  ].find(Boolean);
  if (!what) return undefined;
  return refused(
    `this folder's .claude settings set ${what}, and Claude Code has not been told to trust it`,
    "run claude here once by itself",
  );
}

/** A background session outlives the command that starts it, and would be left with a dead port. */
function refusalOfBackground(args: readonly string[]): Routing | undefined {
  const onlyLists = flagAmong(args, ["--json"]);
  const word = flagAmong(args, BACKGROUND_FLAGS) ??
    BACKGROUND_COMMANDS.find((command) => command === args[0] && !onlyLists);
  if (!word || flagAmong(args, ["-h", "--help"])) return undefined;
  return refused(
    `a session of \`claude ${word}\` would outlive this command's proxy`,
    `run \`cliff enable\`, then \`claude ${word}\` by itself in a new shell`,
  );
}

/** The first of these flags that is given. What follows `--` is the prompt. */
function flagAmong(args: readonly string[], flags: string[]): string | undefined {
  const found = args.find((arg) => arg === "--" || flags.includes(arg));
  return found === "--" ? undefined : found;
}
