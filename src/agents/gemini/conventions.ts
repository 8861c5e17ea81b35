// Gemini CLI adds its notes as parts of their own in a user turn, and a folder's rules to the end of
// a result. Qwen Code began as a fork of it, and shares some of its tools.

import { shellWord } from "../../base/system/quote.ts";
import { string } from "../../base/wire/json.ts";
import type { Conventions } from "../../core/conventions/contract.ts";
import { delegatesUnless, looksUp } from "../../core/conventions/file_calls.ts";
import {
  argument,
  directive,
  entered,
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

const IN_BACKGROUND =
  /^(?:Command is running in background\. PID: |Command moved to background \(PID: )(\d{1,10})/;
const QWEN_IN_BACKGROUND = /^Background shell started\.\nid: (\S{1,100})/;

export const conventions: Conventions = {
  identity: {
    name: "Gemini CLI",
    userAgent: /^GeminiCLI[/-]|proxy_client=geminicli/,
    introduction: /^You are Gemini CLI/,
    folder: pathAfter(String.raw`\*\*Workspace Directories:\*\*\\n  - `),
  },
  wrappers: [],
  sideRequests: [
    /^Analyze \*only\* the content and structure of your immediately preceding response/,
    /^(?:Generate a new <state_snapshot> based on|A previous <state_snapshot> exists in the history)/,
    /^Critically evaluate the <state_snapshot> you just generated/,
  ],
  mcp: {
    name: /^mcp_([^_]+)_(.+)$/,
    joiner: "_",
    declared: /^The following are instructions provided by the tool server '(.+)':$/gm,
    turnOff: (server) => `gemini mcp disable ${shellWord(server)}`,
  },
  notes: [
    {
      opens: /^<session_context>\nThis is the Gemini CLI\./,
      also: "block",
      means: (_match, text) => [directive("session context"), ...folderIn(text)],
    },
    { opens: /^<state_snapshot>/, also: "block", means: directive("earlier summary") },
    {
      opens: /^User has manually exited Plan Mode\. Switching to /,
      also: "block",
      means: directive("plan mode"),
    },
    {
      // What the user typed while it was working.
      opens: /^User (?:steering update|hints):\n<user_input>\n/,
      also: "block",
      means: (_match, text) => words(inside(text, "user_input")),
    },

    // What the user attached to a message, or ran.
    {
      opens: /^Content from @([^\n]{1,500}):\s*$/,
      also: "block",
      means: ([, path = ""]) => herald(output(path)),
    },
    {
      opens: /^I ran the following shell command:\n```sh\n([^\n]{1,500})/,
      also: "block",
      means: ([, command = ""], text) => [output(command), ...files.usersCommand(text)],
    },
    {
      opens: /^Background execution update:\n<background_output>\n/,
      also: "block",
      means: output("a command in the background"),
    },
    {
      opens:
        /^(?:--- (?:Content from referenced (?:files|context)|End of content) ---\s*$|Here is (?:the user's editor context as a JSON object|a summary of changes in the user's editor context, in JSON format)\. This is for your information only\.|System: Potential loop detected\. |\[System: You (?:previously|successfully executed a tool) )/,
      also: "block",
      means: PASSING,
    },
  ],
  tools: [
    {
      name: "read_file",
      takes: "file_path",
      subject: argument("file_path"),
      files: files.read,
      answered: folderRules,
    },
    // Older versions name these two arguments otherwise.
    {
      name: "read_file",
      takes: "absolute_path",
      subject: argument("absolute_path"),
      files: looksUp,
    },
    { name: "list_directory", takes: "path", subject: argument("path"), files: looksUp },
    {
      name: "read_many_files",
      takes: "include",
      subject: (input) => [input.include].flat().map(string).join(", "),
      files: looksUp,
      answered: folderRules,
    },
    {
      name: "list_directory",
      takes: "dir_path",
      subject: argument("dir_path"),
      files: looksUp,
      answered: folderRules,
    },
    {
      name: /replace|write_file/,
      takes: "file_path",
      subject: argument("file_path"),
      files: files.edit,
      answered: folderRules,
    },
    {
      name: "run_shell_command",
      subject: argument("command"),
      files: files.shell,
      answered(text, command) {
        const id = (IN_BACKGROUND.exec(text) ?? QWEN_IN_BACKGROUND.exec(text))?.[1];
        return id ? started("shell", id, command) : [];
      },
    },
    { name: /grep_search|search_file_content/, subject: argument("pattern"), files: looksUp },
    { name: "glob", subject: argument("pattern", "path"), files: looksUp },
    { name: "web_fetch", takes: "prompt", subject: argument("url", "prompt") },
    {
      name: "activate_skill",
      subject: argument("name"),
      answered: (text, name) =>
        text.startsWith("<activated_skill name=") ? reference(`skill ${name}`) : [],
    },
    { name: "write_todos", called: setsPlan },
    {
      name: "enter_plan_mode",
      answered: (text) =>
        text.startsWith("Switching to Plan mode.")
          ? directive("plan mode", { isPlanning: true })
          : [],
    },
    { name: "exit_plan_mode", takes: "plan_filename", answered: verdictOnPlan },
    {
      name: "ask_user",
      takes: "questions",
      asks: true,
      answered: (text) => text.startsWith('{"answers":') ? words(text) : [],
    },
    {
      name: "invoke_agent",
      subject: argument("agent_name"),
      files: delegatesUnless("agent_name", /^(?:codebase_investigator|cli_help)$/),
      answered: (_text, name) => report(`subagent ${name}`),
    },
  ],
};

/**
 * The rule files that come, once, with the first result from their folder. A file can end in the
 * same words, so they are kept as something that was found, and replace nothing.
 */
function folderRules(text: string, path: string): Meaning[] {
  const start = files.folderRulesAt(text);
  if (start < 0) return [];
  return [
    report(`project context that came with ${path}`, text.slice(start).trim()),
    shown(text.slice(0, start)),
  ];
}

/** The first of the workspace's folders is the one that it works in. */
function folderIn(context: string): Meaning[] {
  const folder = /\*\*Workspace Directories:\*\*\n {2}- (.{1,1000})/.exec(context)?.[1];
  return folder ? [entered(folder)] : [];
}

function verdictOnPlan(text: string): Meaning[] {
  if (text.startsWith("Plan approved. ")) {
    const path = /^The approved implementation plan is stored at: ([^\n]{1,500})/m.exec(text)?.[1];
    const mode = text.split("\n", 1)[0];
    return [directive("plan mode", { text: mode }), directive("approved plan", { path })];
  }
  const opening = "Plan rejected. User feedback: ";
  const end = text.lastIndexOf("\n\nThe plan is stored at: ");
  return text.startsWith(opening) && end > 0 ? [words(text.slice(opening.length, end))] : [];
}
