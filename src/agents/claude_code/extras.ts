// What `cliff run` adds to Claude Code: a status line, and the recall tool.

import { ownCommand } from "../../base/system/program.ts";
import { shellWord } from "../../base/system/quote.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { RECALL_NAME, RECALL_SERVER } from "../../core/proxy/recall_names.ts";
import { type Launch, recallUrl } from "../shared/launcher.ts";

/** Settings that add cliff's line. They replace the user's command, so a script runs that first. */
export function statusLineSettings(launch: Launch, settings: JsonObject, baseUrl: string) {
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
  const path = launch.optionalFile("the status line", "status-line.sh", `${script.join("\n")}\n`);
  return path ? { statusLine: { ...own, type: "command", command: `. ${shellWord(path)}` } } : {};
}

/** Settings that let the tool run unasked, beside the rules in the user's own `--settings`. */
export function recallSettings(flagged: JsonObject): JsonObject {
  const { allow } = object(flagged.permissions);
  return { permissions: { allow: [...Array.isArray(allow) ? allow : [], RECALL_NAME] } };
}

/** The argument that adds the server, if the private file for its token can be written. */
export function recallArguments(launch: Launch, token: string, baseUrl: string): string[] {
  const server = {
    type: "http",
    url: recallUrl(baseUrl),
    headers: { Authorization: `Bearer ${token}` },
    // Otherwise it would be hidden behind tool search, and loading it would break the cache.
    alwaysLoad: true,
  };
  const json = JSON.stringify({ mcpServers: { [RECALL_SERVER]: server } });
  const path = launch.optionalFile("the recall tool", "mcp.json", json);
  // Without the `=`, the option would swallow the prompt.
  return path ? [`--mcp-config=${path}`] : [];
}
