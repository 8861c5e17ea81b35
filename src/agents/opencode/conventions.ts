// opencode adds its notes to the user's message as blocks of their own, and to the result of a read.
// Kilo Code's newer versions are built on it.

import type { Conventions } from "../../core/conventions/contract.ts";
import { delegatesUnless, looksUp } from "../../core/conventions/file_calls.ts";
import { patchTool } from "../../core/conventions/patch.ts";
import {
  argument,
  directive,
  entered,
  finished,
  herald,
  inside,
  type Meaning,
  output,
  PASSING,
  pathAfter,
  reference,
  report,
  setsPlan,
  shown,
  started,
  words,
} from "../../core/conventions/vocabulary.ts";
import * as files from "./files.ts";

const RULES = "Instructions from: ";
const TASK = /^<task id="([\w-]{1,100})" state="(\w{1,20})">/;

/** How each change to the system prompt opens. One message can hold several. */
const UPDATES = Object.entries({
  "The environment you are running in is now:": directive("environment"),
  "Today's date is now: ": directive("date"),
  "These instructions replace all previously loaded ambient": directive("rule files"),
  "Previously loaded instructions no longer apply": directive("rule files"),
  "The available skills have changed": reference("list of skills"),
  "Skill guidance is no longer available": reference("list of skills"),
});
const ANY_UPDATE = UPDATES.map(([opening]) => opening).join("|");
const BETWEEN_UPDATES = new RegExp(`\\n\\n(?=${ANY_UPDATE})`);

export const conventions: Conventions = {
  identity: {
    name: "opencode",
    userAgent: /^opencode\//,
    introduction: /^You are opencode/i,
    folder: pathAfter("Working directory: "),
    sessionHeaders: ["x-session-id"],
    subagentHeaders: ["x-parent-session-id"],
    parentHeaders: ["x-parent-session-id"],
  },
  wrappers: ["system-reminder", "system-update"],
  startsIn: /^<env>\n {2}Working directory: (.{1,1000})/m,
  notes: [
    { opens: /^Instructions from: /, means: (_match, text) => ruleFiles(text) },
    {
      // The second is its experimental plan mode.
      opens: /^(?:# Plan Mode - System Reminder|Plan mode is active\.)/,
      means: directive("plan mode", { isPlanning: true }),
    },
    { opens: /^Your operational mode has changed from plan/, means: directive("plan mode") },
    {
      opens:
        /^(?:A plan file exists at ([^\n]{1,500})\. You should execute|The plan at ([^\n]{1,500}) has been approved, you can now edit)/,
      also: "block",
      means: ([, existing, approved]) => directive("approved plan", { path: existing ?? approved }),
    },
    {
      opens: /^The user has changed the current working directory to "(?:([^"\n]{1,900})")?/,
      means: ([, path]) => [directive("working directory"), ...path ? [entered(path)] : []],
    },
    {
      opens: new RegExp(`^(?:${ANY_UPDATE})`),
      // To the end, since the rule files in it open like the note that follows a read.
      closes: /$/,
      means: (_match, text) => [...updates(text), ...folderIn(text)],
    },
    { opens: /^<conversation-checkpoint>/, also: "block", means: directive("earlier summary") },
    { opens: TASK, also: "block", means: (_match, text) => taskState(text, "") },
    {
      // Older versions wrap a message that was typed while the agent was working.
      opens: /^The user sent the following message:\n/,
      means: ([opening], text) =>
        words(text.slice(opening.length).split("\n\nPlease address this message", 1)[0] ?? ""),
    },
    {
      opens: /^Use the above message and context to generate a prompt and call the task tool/,
      also: "block",
      means: { is: "unknown" },
    },

    // What the user attached to a message.
    {
      opens: /^<path>([^\n]{1,900})<\/path>\n<type>(?:file|directory)<\/type>/,
      also: "block",
      means: ([, path = ""], text) => [output(path), ...ruleFiles(reminderAfterFile(text))],
    },
    {
      opens: /^Reading MCP resource: ([^\n]{1,500})$/,
      also: "block",
      means: ([, name = ""]) => herald(output(name)),
    },
    {
      opens:
        /^(?:Called the Read tool with the following input: \{|Read tool failed to read |Failed to read MCP resource |Attached (?:media|image\(s\)) from tool result:$)/,
      also: "block",
      means: PASSING,
    },
    { opens: /^Note: The user (?:opened the file "|selected (?:Selection |#))/, means: PASSING },
    {
      opens:
        /^(?:The following tool was executed by the user|Summarize the task tool output above and continue with your task\.|Continue if you have next steps, or stop and ask for clarification if you are unsure how to proceed\.)$/,
      also: "block",
      means: PASSING,
    },
  ],
  tools: [
    // It numbers a file's lines, and closes them with a tag.
    {
      name: "read",
      takes: "filePath",
      framed: true,
      subject: argument("filePath"),
      files: files.read,
    },
    {
      name: /edit|multiedit|write/,
      takes: "filePath",
      subject: argument("filePath"),
      files: files.edit,
    },
    patchTool(/apply_patch|patch/, "patchText"),
    { name: "bash", subject: argument("command"), files: files.bash },
    { name: "grep", subject: argument("pattern", "path"), files: files.grep },
    { name: /glob|list/, subject: argument("pattern", "path"), files: looksUp },
    { name: /webfetch|websearch|codesearch/, subject: argument("url", "query") },
    {
      name: "skill",
      takes: "name",
      subject: argument("name"),
      answered(text, name) {
        if (!/^(?:<skill_content name=|## Skill: )/.test(text)) return [];
        const path = /^Base directory for this skill: ([^\n]{1,500})/m.exec(text)?.[1];
        return reference(`skill ${name}`, { path });
      },
    },
    { name: "todowrite", called: setsPlan },
    {
      name: "question",
      asks: true,
      framed: true,
      answered(text) {
        const opening = /^User has answered your questions: /.exec(text)?.[0];
        if (!opening) return [];
        const end = text.lastIndexOf(". You can now continue");
        return words(text.slice(opening.length, end < 0 ? undefined : end));
      },
    },
    {
      name: "task",
      takes: "subagent_type",
      subject: argument("description"),
      files: delegatesUnless("subagent_type", /^explore$/),
      answered: taskState,
    },
  ],
  ownSummary: /^What did we do so far\?$/,
  mcp: {
    name: /^(?!plan_(?:enter|exit)$|(?:list|read)_mcp_)([^_]+)_(.+)$/,
    isLoose: true,
    joiner: "_",
    declared: /^ {2}<server name="(.+)">$/gm,
    turnOff: (server) =>
      `set "enabled": false for ${JSON.stringify(server)} under "mcp" in opencode.json`,
  },
  notRun: /^(?:Error: )?The user (?:rejected permission|has specified a rule)/,
  attaching: { toolMedia: /^Attached (?:media|image\(s\)) from tool result:$/ },
  rejection:
    /^The user rejected permission to use this specific tool call with the following feedback:\s*/,
};

function updates(message: string): Meaning[] {
  return message.split(BETWEEN_UPDATES).flatMap((text) =>
    UPDATES.filter(([opening]) => text.startsWith(opening)).map(([, means]) => ({ ...means, text }))
  );
}

function folderIn(update: string): Meaning[] {
  if (!update.startsWith("The environment you are running in")) return [];
  const folder = /^ {0,4}Working directory: (.{1,1000})/m.exec(update)?.[1];
  return folder ? [entered(folder)] : [];
}

/** One note holds the rules of every folder above the file that was read. */
function ruleFiles(text: string): Meaning[] {
  if (!text.startsWith(RULES)) return [];
  return text.split(/\n\n(?=Instructions from: )/).map((file) => {
    const path = file.slice(RULES.length).split("\n", 1)[0];
    return directive(`rules ${path}`, { path, text: file });
  });
}

function reminderAfterFile(text: string): string {
  const end = text.indexOf("\n</content>\n");
  return end < 0 ? "" : inside(text.slice(end), "system-reminder");
}

/** A subagent answers in its call's result or, from the background, in a user message. */
function taskState(text: string, description: string): Meaning[] {
  const [, id, state] = TASK.exec(text) ?? [];
  if (id === undefined) return [];
  if (state !== "running") return [report(`subagent ${id}`), finished(id)];
  return [started("subagent", id, description), shown()];
}
