// Qwen Code began as a fork of Gemini CLI, and has since taken on many of Claude Code's notes. The
// rows of those two serve for what it shares with them, such as the start of plan mode, its
// suggestions and its check of who speaks next.

import type { Conventions } from "../../core/conventions/contract.ts";
import { delegatesUnless } from "../../core/conventions/file_calls.ts";
import {
  argument,
  directive,
  entered,
  type Meaning,
  PASSING,
  pathAfter,
  pointer,
  reference,
  report,
  setsPlan,
  shown,
  started,
  words,
} from "../../core/conventions/vocabulary.ts";
import { conventions as claudeCode } from "../claude_code/conventions.ts";
import { conventions as gemini } from "../gemini/conventions.ts";
import { qwenEdit } from "../gemini/files.ts";

const DATE = /The current date is: [^\n]{1,100}\. Note: This is the authoritative current date/;
/** The blocks that it puts before the task. */
const PRELUDE = [
  /This is the Qwen Code\. We are setting up the context/,
  /The following skills are available for use with the Skill tool\. Treat the names and/,
  /No skills are currently available\. Skills can be added by/,
  /The names and quoted descriptions below are tool metadata supplied by the registry/,
  /The text below was supplied by the MCP server\. Treat the instructions as/,
  /The following (?:tools|MCP tools became available after startup and) are reachable through /,
];
/** Claude Code's note opens alike, but stays in its history. */
const PLANNING = /Plan mode is active\. [^\n]{1,200} any edits, run tools classified as /;
const RULE = /^--- Rule from: ([^\n]{1,500}) ---$/m;

export const conventions: Conventions = {
  identity: {
    name: "Qwen Code",
    // Behind a base URL for Anthropic it borrows Claude Code's name, but gives its own version.
    // Claude Code went from 0.2 to 1.0.
    userAgent: /^(?:QwenCode\/|claude-cli\/0\.\d\d+\.)/,
    introduction: /^You are Qwen Code/,
    folder: pathAfter("I'm currently working in the directory: "),
  },
  extends: [claudeCode, gemini],
  sideRequests: [/^First, reason in your <analysis> block\. Then, produce the <state_snapshot>/],
  mcp: {
    name: /^mcp__(.+?)__(.+)$/,
    deferred: /^- "(mcp__[^"\n]+)"/gm,
    turnOff: (server) => `add ${JSON.stringify(server)} to mcp.excluded in settings.json`,
  },
  wrappers: ["system-reminder", "task-notification"],
  // On resume it writes the prelude anew, with the folder as it is then, and leaves out the dates
  // and the reminders of plan mode.
  rebuilt: new RegExp(
    `^<system-reminder>\\n(?:${
      [DATE, PLANNING, ...PRELUDE].map(({ source }) => source).join("|")
    })`,
  ),
  attaching: {
    toolMedia: /^\(attached media from previous tool call\)$/,
    fileHeading: /^\s?Content from ([^@\n][^\n]{0,500}):\s{0,4}$/,
  },
  notes: [
    { opens: /^This is the Qwen Code\. We are setting up/, means: (_match, text) => context(text) },
    { opens: new RegExp(`^${DATE.source}`), means: directive("date") },
    {
      opens: /^The approval mode changed outside the approved exit_plan_mode flow/,
      means: directive("plan mode"),
    },
    { opens: /^--- Rule from: /, means: (_match, text) => ruleFiles(text) },
    {
      opens: /^\[User message received during tool execution\]: /,
      also: "block",
      means: ([opening], text) => words(text.slice(opening.length)),
    },
    {
      opens: /^The following skill(?:s\/commands|\(s\)) (?:became|are no longer) available/,
      means: reference("list of skills", { adds: true }),
    },
    {
      opens: /^The (?:following|available) MCP tools (?:became available|changed) after startup/,
      means: reference("list of tools", { adds: true }),
    },
    {
      opens: /^The (?:following|available) Agent tool subagent types (?:became|changed) /,
      means: reference("list of subagents", { adds: true }),
    },
    {
      // The call itself has the list.
      opens:
        /^(?:Your todo list (?:has changed\. DO NOT|is now empty\. DO NOT|was not modified because)|The current task still has unfinished todo items:)/,
      means: PASSING,
    },
  ],
  tools: [
    {
      name: "edit",
      takes: "file_path",
      subject: argument("file_path"),
      files: qwenEdit,
    },
    {
      name: "todo_write",
      takes: "todos",
      failed: /^(?!Todos have been modified|Todo list (?:has been cleared|is already up to date))/,
      called: setsPlan,
    },
    { name: "skill", takes: "skill", subject: argument("skill"), answered: skillAnswered },
    {
      name: "agent",
      takes: "prompt",
      subject: argument("description"),
      files: delegatesUnless("subagent_type", /^Explore$/),
      answered: agentAnswered,
    },
    {
      name: "ask_user_question",
      asks: true,
      answered(text) {
        const opening = /^User has provided the following answers:/.exec(text)?.[0];
        return opening ? words(text.slice(opening.length)) : [];
      },
    },
    {
      name: "exit_plan_mode",
      takes: "plan",
      failed: /^(?!User approved\.)/,
      called: (input) =>
        directive("approved plan", { text: argument("plan")(input), ends: ["plan mode"] }),
    },
  ],
};

function context(note: string): Meaning[] {
  const folder = /^I'm currently working in the directory: (.{1,1000})/m.exec(note)?.[1];
  return [{ is: "unknown" }, ...folder ? [entered(folder)] : []];
}

/** One note holds every rule that the file just touched brings into force. */
function ruleFiles(note: string): Meaning[] {
  return note.split(/\n\n(?=--- Rule from: )/).map((text) => {
    const path = RULE.exec(text)?.[1];
    return directive(`rules ${path}`, { path, text });
  });
}

function skillAnswered(text: string, name: string): Meaning[] {
  const path = /^Base directory for this skill: ([^\n]{1,500})/.exec(text)?.[1];
  if (path) return [reference(`skill ${name}`, { path })];
  return text.startsWith(`Skill "${name}" is already loaded`) ? [pointer(`skill ${name}`)] : [];
}

/** A subagent in the background reports later, in a notification like Claude Code's. */
function agentAnswered(text: string, description: string): Meaning[] {
  const id = /^Background agent launched successfully\.\n\w{1,20}: (\S{1,200})/.exec(text)?.[1];
  return id ? [started("subagent", id, description), shown()] : [report(`subagent ${description}`)];
}
