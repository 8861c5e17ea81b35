// Only `cliff run` can add the status line by itself. Under the service it is the user's to add.

import { claudeSettingsPath } from "../../agents/claude_code/launch.ts";
import { managedSettings } from "../../agents/claude_code/network.ts";
import { readConfig } from "../../agents/shared/config_files.ts";
import { home, readIfExists, statOf } from "../../base/system/paths.ts";
import { onPath, ownCommand } from "../../base/system/program.ts";
import { shellWord } from "../../base/system/quote.ts";
import { object, string } from "../../base/wire/json.ts";

const CALLS_CLIFF = /cliff.*\sstatusline\b/i;
const LARGEST_SCRIPT_BYTES = 256 * 1024;

/** What `enable` says of the status line: nothing if it is there, or Claude Code is not. */
export async function statusLineNotes(): Promise<string[]> {
  const hasClaude = onPath("claude").length > 0 || statOf(claudeSettingsPath(Deno.env.toObject()));
  if (!hasClaude) return ["For a status bar, such as tmux's, `cliff statusline` prints one line."];
  const steps = await howToAddStatusLine();
  return steps ? [`To see cliff in Claude Code's status line, ${steps}`] : [];
}

/** The edit that would add cliff's line; undefined if it is there, or the user can make none. */
export async function howToAddStatusLine(): Promise<string | undefined> {
  const path = claudeSettingsPath(Deno.env.toObject());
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
