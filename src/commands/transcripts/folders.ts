// Where each agent saves its sessions. opencode keeps its own in a database, and SWE-agent and ATIF
// harnesses write wherever they were run.

import { join } from "node:path";
import { home, namesIn } from "../../base/system/paths.ts";

/** A folder to search, and the names of the transcripts in it. */
export interface AgentFolder {
  path: string;
  names: RegExp;
}

/** The agents that `agentFolders` covers, for messages. */
export const AGENTS_WITH_FOLDERS = "Claude Code, Codex, Gemini CLI, pi or mini-swe-agent";

const LINES = /\.jsonl(?:\.gz|\.zst)?$/;
const LINES_OR_DOCUMENT = /\.jsonl?(?:\.gz|\.zst)?$/;

/** The folders, whether or not they exist, each as its agent's own variable sets it. */
export function agentFolders(): AgentFolder[] {
  const geminiProjects = join(setting("GEMINI_CLI_HOME") || home(), ".gemini", "tmp");
  const piSessions = setting("PI_CODING_AGENT_SESSION_DIR") ||
    join(setting("PI_CODING_AGENT_DIR") || home(".pi", "agent"), "sessions");
  const configs = Deno.build.os === "darwin"
    ? home("Library", "Application Support")
    : setting("XDG_CONFIG_HOME") || home(".config");
  return [
    { path: join(setting("CLAUDE_CONFIG_DIR") || home(".claude"), "projects"), names: LINES },
    { path: join(setting("CODEX_HOME") || home(".codex"), "sessions"), names: LINES },
    // Beside `chats` are checkpoints and logs, which would count a session twice.
    ...namesIn(geminiProjects).map((project) => ({
      path: join(geminiProjects, project, "chats"),
      names: LINES_OR_DOCUMENT,
    })),
    { path: piSessions, names: LINES },
    {
      path: setting("MSWEA_GLOBAL_CONFIG_DIR") || join(configs, "mini-swe-agent"),
      names: /\.traj\.json$/,
    },
  ];
}

function setting(variable: string): string | undefined {
  return Deno.env.get(variable)?.replace(/^~(?=\/|$)/, () => home());
}
