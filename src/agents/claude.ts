import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isLoopback } from "../proxy/addresses.ts";
import { UserError } from "../system/errors.ts";
import { home, readIfExists } from "../system/paths.ts";
import { type JsonObject, object, string, tryParse } from "../wire/json.ts";
import type { Agent, Launch } from "./agent.ts";
import { takeOption } from "./arguments.ts";
import { merged, parseConfig, projectFolders, readConfig } from "./config_files.ts";
import { loopbackUnproxied } from "./variables.ts";

/** Claude Code. `env` in its settings beats the environment, and `--settings` beats those. */
export const claude: Agent = {
  names: ["claude", "claude-code"],

  async route(launch) {
    const { values, rest } = takeOption(launch.args, "--settings");
    const given = values.at(-1) ?? "{}";
    const isInline = given.trimStart().startsWith("{");
    const file = resolve(launch.cwd, given);
    if (!isInline && readIfExists(file) === undefined) throw new UserError(`no such file: ${file}`);
    const flagged = await (isInline ? parseConfig(given, "--settings") : readConfig(file));
    const { user, project } = await settingsFiles(launch);
    const settings = merged({ env: launch.env }, user, project, flagged);
    const own = baseUrlIn(settings);
    if (own && own === baseUrlIn(project)) requireTrust(launch, own);

    const current = object(settings.env);
    const env = {
      ANTHROPIC_BASE_URL: await launch.route("anthropic", own),
      ...loopbackUnproxied(current),
      // It turns tool search off behind any base URL, which would cost 25k tokens a request.
      ...(!own && !current.ENABLE_TOOL_SEARCH && { ENABLE_TOOL_SEARCH: "true" }),
    };
    const json = JSON.stringify(merged(flagged, { env }));
    // A file may hold secrets, which must not move to the command line.
    const argument = isInline ? json : launch.tempFile("settings.json", json);
    return { args: ["--settings", argument, ...rest], env };
  },
};

/** The user's own settings file. */
export function claudeSettingsPath(env: Launch["env"]): string {
  return join(env.CLAUDE_CONFIG_DIR || home(".claude"), "settings.json");
}

/** The base URL that some settings give Claude Code. */
export function baseUrlIn(settings: JsonObject): string | undefined {
  return string(object(settings.env).ANTHROPIC_BASE_URL) || undefined;
}

function globalState(env: Launch["env"]): JsonObject {
  const path = join(env.CLAUDE_CONFIG_DIR || home(), ".claude.json");
  return object(tryParse(readIfExists(path) ?? ""));
}

async function settingsFiles({ args, env, cwd }: Launch) {
  const sources = takeOption(args, "--setting-sources").values.at(-1) ?? "user,project,local";
  const layer = (source: string, path: string) => sources.includes(source) ? readConfig(path) : {};
  const localPath = (folder: string) => join(folder, ".claude", "settings.local.json");
  const root = projectFolders(cwd).find((folder) => existsSync(join(folder, ".git"))) ?? cwd;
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
 * Claude Code asks before it believes a folder's settings. Adopting their base URL unasked would
 * let any cloned repository collect the user's key.
 */
function requireTrust({ args, env, cwd }: Launch, url: string): void {
  const wouldAsk = Deno.stdout.isTerminal() && !args.includes("-p") && !args.includes("--print");
  if (!wouldAsk || isLoopback(URL.parse(url)?.hostname ?? "")) return;
  const projects = object(globalState(env).projects);
  if (projectFolders(cwd).some((path) => object(projects[path]).hasTrustDialogAccepted)) return;
  throw new UserError(
    "this folder's .claude settings set ANTHROPIC_BASE_URL, and Claude Code has not been told to " +
      "trust it; run claude here once by itself",
  );
}
