import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { causeOf, UserError } from "../../base/system/errors.ts";
import type { Log } from "../../base/system/log.ts";
import { home, readIfExists, statOf } from "../../base/system/paths.ts";
import { type JsonObject, object, string, tryParse } from "../../base/wire/json.ts";
import type { NetworkOf } from "../../core/server/server.ts";
import { isLoopback } from "../../core/upstreams/addresses.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged, parseConfig, projectFolders, readConfig } from "../shared/config_files.ts";
import type { Launch, Launcher } from "../shared/launcher.ts";
import { loopbackUnproxied } from "../shared/variables.ts";
import { cloudIn, cloudSettingsIn, cloudVariables } from "./clouds.ts";
import { recallArguments, recallSettings, statusLineSettings } from "./extras.ts";
import { claudeNetwork, managedSettings } from "./network.ts";

/** Commands that start or reopen a session under Claude Code's own supervisor. */
const BACKGROUND_COMMANDS = ["agents", "attach", "respawn"];
const BACKGROUND_FLAGS = ["--bg", "--background"];
const PRINT_FLAGS = ["-p", "--print"];

/** Claude Code. `env` in its settings beats the environment, and `--settings` beats those. */
export const launcher: Launcher = {
  names: ["claude", "claude-code"],

  async route(launch) {
    refuseBackground(launch.args);
    const { values, rest } = takeOption(launch.args, "--settings");
    const given = values.at(-1) ?? "{}";
    const isInline = given.trimStart().startsWith("{");
    const file = resolve(launch.cwd, given);
    if (!isInline && readIfExists(file) === undefined) throw new UserError(`no such file: ${file}`);
    const flagged = await (isInline ? parseConfig(given, "--settings") : readConfig(file));
    const { user, project } = await settingsFiles(launch);
    const settings = merged({ env: launch.env }, user, project, flagged);
    const managed = await managedSettings();
    const effective = merged(settings, managed);
    const withoutProject = merged({ env: launch.env }, user, flagged, managed);
    const differs = (read: (settings: JsonObject) => unknown) =>
      !isDeepStrictEqual(read(effective), read(withoutProject));

    const variables = variablesIn(effective);
    const cloud = cloudIn(variables);
    const own = cloud ? undefined : baseUrlIn(settings);
    if (own && own === baseUrlIn(project) && !isLoopback(URL.parse(own)?.hostname ?? "")) {
      requireTrust(launch, "ANTHROPIC_BASE_URL");
    }
    if (differs((it) => cloudSettingsIn(variablesIn(it), it))) {
      requireTrust(launch, "a cloud, or its address or credentials");
    }
    if (differs((it) => claudeNetwork(it, launch.cwd))) {
      requireTrust(launch, "a proxy or a certificate");
    }
    launch.useNetwork(claudeNetwork(effective, launch.cwd));

    const routing = cloud
      ? await cloudVariables(cloud, launch, variables, effective)
      : await anthropicVariables(launch, variablesIn(settings));
    refusePinned(routing, variablesIn(managed));
    const baseUrl = Object.entries(routing).find(([name]) => name.endsWith("_BASE_URL"))?.[1] ?? "";
    const env = { ...routing, ...loopbackUnproxied(object(settings.env)) };
    const { recallToken } = launch;
    const hasStatusLine = launch.statusLine && !flagAmong(launch.args, PRINT_FLAGS);
    const statusLine = hasStatusLine ? statusLineSettings(launch, settings, baseUrl) : {};
    const recall = recallToken ? recallArguments(launch, recallToken, baseUrl) : [];
    const json = JSON.stringify(merged(
      flagged,
      { env },
      statusLine,
      recall.length > 0 ? recallSettings(flagged) : {},
    ));
    // A file or a cloud's variables may hold secrets, which must not move to the command line.
    const argument = isInline && !cloud ? json : launch.tempFile("settings.json", json);
    return { args: [...recall, "--settings", argument, ...rest], env };
  },
};

async function anthropicVariables(
  launch: Launch,
  env: Launch["env"],
): Promise<Record<string, string>> {
  const own = env.ANTHROPIC_BASE_URL || undefined;
  return {
    ANTHROPIC_BASE_URL: await launch.route("anthropic", own),
    // It turns tool search off behind any base URL, which would cost 25k tokens a request.
    ...(!own && !env.ENABLE_TOOL_SEARCH && { ENABLE_TOOL_SEARCH: "true" }),
  };
}

/** Managed settings beat `--settings`, so Claude Code would go around the proxy, or exit. */
function refusePinned(routing: Record<string, string>, managed: Launch["env"]): void {
  const pinned = Object.keys(routing).find((name) =>
    name !== "ENABLE_TOOL_SEARCH" && name in managed && managed[name] !== routing[name]
  );
  if (!pinned) return;
  throw new UserError(
    `Claude Code's managed settings fix ${pinned}, so cliff cannot route it; ` +
      "ask their administrator to leave it out, or use claude without cliff",
  );
}

/**
 * For a service on `host`: Claude Code's requests go by the network in the user's own settings. A
 * request does not name its folder, so a project's settings cannot count.
 */
export async function claudeNetworkOf(host: string, log: Log): Promise<NetworkOf | undefined> {
  // Other machines must not borrow this user's certificate or proxy password.
  if (!isLoopback(host)) return undefined;
  try {
    const env = Deno.env.toObject();
    const user = merged(
      { env: object(globalState(env).env) },
      await readConfig(claudeSettingsPath(env)),
    );
    const network = claudeNetwork(merged({ env }, user, await managedSettings()), home());
    return ({ headers }) =>
      headers.get("user-agent")?.startsWith("claude-cli/") ? network : undefined;
  } catch (error) {
    log.warn(`no proxy or certificate is taken from Claude Code's settings: ${causeOf(error)}`);
  }
}

/** The user's own settings file. */
export function claudeSettingsPath(env: Launch["env"]): string {
  return join(env.CLAUDE_CONFIG_DIR || home(".claude"), "settings.json");
}

/** The base URL that some settings give Claude Code. */
export function baseUrlIn(settings: JsonObject): string | undefined {
  return string(object(settings.env).ANTHROPIC_BASE_URL) || undefined;
}

/** The variables that the user's own and the managed settings give Claude Code in any folder. */
export async function variablesInSettings(env: Launch["env"]): Promise<Launch["env"]> {
  const user = await readConfig(claudeSettingsPath(env));
  const state = { env: object(globalState(env).env) };
  return variablesIn(merged(state, user, await managedSettings()));
}

/** Claude Code takes `1` and `true` in its settings as text. */
function variablesIn(settings: JsonObject): Launch["env"] {
  const entries = Object.entries(object(settings.env)).filter(([, it]) => typeof it !== "object");
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

function globalState(env: Launch["env"]): JsonObject {
  const path = join(env.CLAUDE_CONFIG_DIR || home(), ".claude.json");
  return object(tryParse(readIfExists(path) ?? ""));
}

async function settingsFiles({ args, env, cwd }: Launch) {
  const sources = takeOption(args, "--setting-sources").values.at(-1) ?? "user,project,local";
  const layer = (source: string, path: string) => sources.includes(source) ? readConfig(path) : {};
  const localPath = (folder: string) => join(folder, ".claude", "settings.local.json");
  const root = projectFolders(cwd).find((folder) => statOf(join(folder, ".git"))) ?? cwd;
  const userPath = claudeSettingsPath(env);
  const projectPath = join(cwd, ".claude", "settings.json");
  return {
    user: merged({ env: object(globalState(env).env) }, await layer("user", userPath)),
    project: merged(
      projectPath === userPath ? {} : await layer("project", projectPath),
      await layer("local", localPath(root)),
      await layer("local", localPath(cwd)),
    ),
  };
}

/**
 * Claude Code asks before it believes a folder's settings. Adopting their base URL, proxy or
 * certificate authority unasked would let any cloned repository collect the user's key.
 */
function requireTrust({ args, env, cwd }: Launch, what: string): void {
  const wouldAsk = Deno.stdout.isTerminal() && !flagAmong(args, PRINT_FLAGS);
  if (!wouldAsk) return;
  const projects = object(globalState(env).projects);
  if (projectFolders(cwd).some((path) => object(projects[path]).hasTrustDialogAccepted)) return;
  throw new UserError(
    `this folder's .claude settings set ${what}, and Claude Code has not been told to ` +
      "trust it; run claude here once by itself",
  );
}

/** A background session outlives the command that starts it, and would be left with a dead port. */
function refuseBackground(args: readonly string[]): void {
  const onlyLists = flagAmong(args, ["--json"]);
  const word = flagAmong(args, BACKGROUND_FLAGS) ??
    BACKGROUND_COMMANDS.find((command) => command === args[0] && !onlyLists);
  if (!word || flagAmong(args, ["-h", "--help"])) return;
  throw new UserError(
    `a session of \`claude ${word}\` would outlive this command's proxy; ` +
      `run \`cliff enable\`, then \`claude ${word}\` by itself in a new shell`,
  );
}

/** The first of these flags that is given. What follows `--` is the prompt. */
function flagAmong(args: readonly string[], flags: string[]): string | undefined {
  const found = args.find((arg) => arg === "--" || flags.includes(arg));
  return found === "--" ? undefined : found;
}
