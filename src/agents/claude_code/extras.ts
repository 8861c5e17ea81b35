// What cliff adds to Claude Code: a status line, and the recall tool.

import { home, readIfExists, statOf } from "../../base/system/paths.ts";
import { onPath, ownCommand } from "../../base/system/program.ts";
import { shellWord } from "../../base/system/quote.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { RECALL_NAME, RECALL_SERVER } from "../../core/recall/names.ts";
import { readConfig } from "../shared/config_files.ts";
import { type Environment, recallUrl, type Run } from "../shared/launcher.ts";
import { managedSettings, userSettingsPath } from "./settings.ts";

const CALLS_CLIFF = /cliff.*\sstatusline\b/i;
const LARGEST_SCRIPT_BYTES = 256 * 1024;

/** Settings that add cliff's line. They replace the user's command, so a script runs that first. */
export function statusLineSettings(run: Run, settings: JsonObject, baseUrl: string) {
  const own = object(settings.statusLine);
  const ownLine = string(own.command);
  if (/\bcliff['"]? statusline\b/.test(ownLine)) return {};
  const ourLine = [...ownCommand(), "statusline", "--port", new URL(baseUrl).port];
  const script = [
    // The dot keeps the input's last line break.
    "cliff_input=$(cat; echo .)",
    `cliff_own=$(printf %s "\${cliff_input%.}" | eval ${shellWord(ownLine || ":")}) &&`,
    `  [ -n "$cliff_own" ] && printf '%s\\n' "$cliff_own"`,
    `printf %s "\${cliff_input%.}" | ${ourLine.map(shellWord).join(" ")} || true`,
  ];
  // In a file, since the user's command may hold a secret; sourced, so that it has its usual shell.
  const path = run.optionalFile("the status line", "status-line.sh", `${script.join("\n")}\n`);
  return path ? { statusLine: { ...own, type: "command", command: `. ${shellWord(path)}` } } : {};
}

/** Only `cliff run` can add the line by itself. Under the service, this edit is the user's to make. */
export async function howToAddStatusLine(env: Environment): Promise<string | undefined> {
  const path = userSettingsPath(env);
  // Settings that cannot be read are reported where routing is.
  const files = await Promise.all([readConfig(path), managedSettings()]).catch(() => undefined);
  if (!files) return undefined;
  const [user, managed] = files;
  if (managed.statusLine) return undefined;

  const program = onPath("cliff").length > 0 ? "cliff" : ownCommand().map(shellWord).join(" ");
  const command = `${program} statusline`;
  const own = string(object(user.statusLine).command);
  if (!own) {
    const setting = `{ "type": "command", "command": ${JSON.stringify(command)} }`;
    return `put this in ${path}:\n    "statusLine": ${setting}`;
  }
  const texts = [own, ...scriptsNamedIn(own)];
  if (texts.some((text) => text.includes(command) || CALLS_CLIFF.test(text))) return undefined;
  // The user's command is not quoted, since it may hold a secret.
  return `have your statusLine command in ${path} pass its input to this too:\n    ${command}`;
}

/** The text of each small file that a command names by its full path. */
function scriptsNamedIn(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|[^\s"';|&])+/g) ?? [];
  return words.flatMap((word) => {
    const path = word.replace(/["']/g, "").replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/)/, () => home());
    try {
      const file = path.startsWith("/") ? statOf(path) : undefined;
      return file?.isFile && file.size <= LARGEST_SCRIPT_BYTES ? readIfExists(path) ?? [] : [];
    } catch {
      return [];
    }
  });
}

/** Settings that let the tool run unasked, beside the rules in the user's own `--settings`. */
export function recallSettings(flagged: JsonObject): JsonObject {
  const { allow } = object(flagged.permissions);
  return { permissions: { allow: [...Array.isArray(allow) ? allow : [], RECALL_NAME] } };
}

/** The argument that adds the server, if the private file for its token can be written. */
export function recallArguments(run: Run, token: string, baseUrl: string): string[] {
  const server = {
    type: "http",
    url: recallUrl(baseUrl),
    headers: { Authorization: `Bearer ${token}` },
    // Otherwise it would be hidden behind tool search, and loading it would break the cache.
    alwaysLoad: true,
  };
  const json = JSON.stringify({ mcpServers: { [RECALL_SERVER]: server } });
  const path = run.optionalFile("the recall tool", "mcp.json", json);
  // Without the `=`, the option would swallow the prompt.
  return path ? [`--mcp-config=${path}`] : [];
}
