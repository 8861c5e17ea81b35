// Claude Code's settings files.

import { join, resolve } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import { home, namesIn, readIfExists, statOf } from "../../base/system/paths.ts";
import { type JsonObject, object, tryParse } from "../../base/wire/json.ts";
import { takeOption } from "../shared/arguments.ts";
import { merged, parseConfig, projectFolders, readConfig } from "../shared/config_files.ts";
import type { Environment, Start } from "../shared/launcher.ts";

const MANAGED_FOLDER = Deno.build.os === "darwin"
  ? "/Library/Application Support/ClaudeCode"
  : "/etc/claude-code";

export function userSettingsPath(env: Environment): string {
  return join(env.CLAUDE_CONFIG_DIR || home(".claude"), "settings.json");
}

/** The user's own file, over the variables in Claude Code's state. */
export async function userSettings(env: Environment): Promise<JsonObject> {
  return merged(variablesInState(env), await readConfig(userSettingsPath(env)));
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

/** The user's settings and the project's, as far as `--setting-sources` lets them count. */
export async function settingsFiles({ args, env, cwd, isForService }: Start) {
  const sources = takeOption(args, "--setting-sources").values.at(-1) ??
    (isForService ? "user" : "user,project,local");
  const layer = (source: string, path: string) => sources.includes(source) ? readConfig(path) : {};
  const localPath = (folder: string) => join(folder, ".claude", "settings.local.json");
  const root = projectFolders(cwd).find((folder) => statOf(join(folder, ".git"))) ?? cwd;
  const projectPath = join(cwd, ".claude", "settings.json");
  return {
    user: sources.includes("user") ? await userSettings(env) : variablesInState(env),
    project: merged(
      projectPath === userSettingsPath(env) ? {} : await layer("project", projectPath),
      await layer("local", localPath(root)),
      await layer("local", localPath(cwd)),
    ),
  };
}

/** The value of `--settings`, which is JSON or the path of a file. */
export async function flaggedSettings(given: string, cwd: string) {
  const isInline = given.trimStart().startsWith("{");
  if (isInline) return { isInline, flagged: await parseConfig(given, "--settings") };
  const file = resolve(cwd, given);
  if (readIfExists(file) === undefined) throw new UserError(`no such file: ${file}`);
  return { isInline, flagged: await readConfig(file) };
}

/** Claude Code takes `1` and `true` in its settings as text. */
export function variablesIn(settings: JsonObject): Environment {
  const entries = Object.entries(object(settings.env)).filter(([, it]) => typeof it !== "object");
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

/** Whether the user has told it to trust this folder. */
export function isTrusted({ env, cwd }: Start): boolean {
  const projects = object(globalState(env).projects);
  return projectFolders(cwd).some((path) => object(projects[path]).hasTrustDialogAccepted);
}

function variablesInState(env: Environment): JsonObject {
  return { env: object(globalState(env).env) };
}

function globalState(env: Environment): JsonObject {
  const path = join(env.CLAUDE_CONFIG_DIR || home(), ".claude.json");
  return object(tryParse(readIfExists(path) ?? ""));
}
