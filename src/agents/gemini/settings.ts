// What Gemini CLI reads besides its environment: settings, one `.env`, and the folders it trusts.

import { dirname, join, resolve } from "node:path";
import { home, statOf } from "../../base/system/paths.ts";
import { type JsonObject, object } from "../../base/wire/json.ts";
import { merged, readConfig } from "../shared/config_files.ts";
import { foldersUpFrom, readEnvFiles } from "../shared/env_files.ts";
import type { EnvFile, Start } from "../shared/launcher.ts";

/** `undecided`: it will ask the user, and load the folder's files only after a yes. */
export type Trust = "trusted" | "untrusted" | "undecided";

export interface GeminiFiles {
  settings: JsonObject;
  trust: Trust;
  /** The `.env` that it loads, if it trusts the folder. */
  envFile?: EnvFile & { isUsersOwn: boolean };
}

/** Of a `.env`, only these count in a folder that it does not trust. */
const WITHOUT_TRUST = [
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_CLOUD_PROJECT",
  "GOOGLE_CLOUD_LOCATION",
];

/** Gemini CLI's files when it starts in `cwd`. */
export async function geminiFiles(start: Start): Promise<GeminiFiles> {
  const { env, cwd } = start;
  const root = resolve(cwd, env.GEMINI_CLI_HOME || home());
  const systemPath = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || usualSystemPath();
  const system = await systemSettings(systemPath);
  const defaults = await systemSettings(
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(systemPath), "system-defaults.json"),
  );
  const user = await readConfig(join(root, ".gemini", "settings.json"));
  const trust = await trustIn(start, root, merged(defaults, user, system));
  const project = trust === "trusted" && !start.isForService
    ? await readConfig(join(cwd, ".gemini", "settings.json"))
    : {};
  const settings = merged(defaults, user, project, system);
  return { settings, trust, envFile: nearestEnvFile(start, root, settings, trust) };
}

function usualSystemPath(): string {
  return Deno.build.os === "darwin"
    ? "/Library/Application Support/GeminiCli/settings.json"
    : "/etc/gemini-cli/settings.json";
}

/** It skips a system file unless only root can write to it and to every folder above it. */
async function systemSettings(path: string): Promise<JsonObject> {
  const isRootsAlone = foldersUpFrom(resolve(path)).map((at) => statOf(at))
    .every((stat) => stat?.uid === 0 && ((stat.mode ?? 0) & 0o022) === 0);
  return isRootsAlone ? await readConfig(path) : {};
}

async function trustIn(
  { args, env, cwd }: Start,
  root: string,
  settings: JsonObject,
): Promise<Trust> {
  const said = args.includes("--skip-trust") ? "true" : env.GEMINI_CLI_TRUST_WORKSPACE;
  if (said === "false" || env.GEMINI_RESTRICTED_MODE === "true") return "untrusted";
  if (said === "true" || object(object(settings.security).folderTrust).enabled === false) {
    return "trusted";
  }
  const rules = await readConfig(
    env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(root, ".gemini", "trustedFolders.json"),
  );
  const folders = foldersUpFrom(realPath(cwd));
  const [longest] = Object.entries(rules)
    .filter(([path, level]) =>
      folders.includes(realPath(level === "TRUST_PARENT" ? dirname(path) : path))
    )
    .sort(([a], [b]) => b.length - a.length);
  if (!longest) return "undecided";
  return longest[1] === "TRUST_FOLDER" || longest[1] === "TRUST_PARENT" ? "trusted" : "untrusted";
}

function realPath(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch {
    return path; // A rule outlives its folder.
  }
}

/** It loads the first that it finds on the way up, and looks in the home folder last. */
function nearestEnvFile(
  { args, cwd }: Start,
  root: string,
  settings: JsonObject,
  trust: Trust,
): GeminiFiles["envFile"] {
  const skipsLocal = args.includes("--ignore-env") || object(settings.advanced).ignoreLocalEnv;
  const pathsIn = (folder: string) => [
    ...trust === "untrusted" ? [] : [join(folder, ".gemini", ".env")],
    ...skipsLocal && folder !== root ? [] : [join(folder, ".env")],
  ];
  const [file] = readEnvFiles([...foldersUpFrom(cwd), root].flatMap(pathsIn));
  if (!file) return undefined;
  const variables = Object.entries(file.variables)
    .filter(([name]) => trust !== "untrusted" || WITHOUT_TRUST.includes(name));
  return {
    path: file.path,
    variables: Object.fromEntries(variables),
    isUsersOwn: pathsIn(root).includes(file.path),
  };
}
