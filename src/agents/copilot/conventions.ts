// GitHub Copilot CLI. Its notes are user messages, or share one with the user's words.

import { shellWord } from "../../base/system/quote.ts";
import { string } from "../../base/wire/json.ts";
import type { Conventions } from "../../core/conventions/contract.ts";
import { delegatesUnless, instructs, looksUp } from "../../core/conventions/file_calls.ts";
import {
  argument,
  directive,
  finished,
  type Meaning,
  PASSING,
  pathAfter,
  reference,
  report,
  shown,
  started,
  words,
} from "../../core/conventions/vocabulary.ts";
import * as files from "./files.ts";
import { changesToTodos } from "./todos.ts";

/** Its User-Agent is the SDK's, so a subagent too is known only by its prompt. */
const ROLES = [
  "the GitHub Copilot CLI",
  "GitHub Copilot, an AI coding agent built by GitHub",
  "an exploration agent\\. Answer the question as fast",
  "a command execution agent that runs development",
  "a code review agent with an extremely high bar",
  "a critic agent specialized in oppositional",
  "a research specialist subagent responsible for",
  "the security-review subagent, acting as",
];
const AS_SUBAGENT = "As a sub-agent, complete your parent's task yourself; use another";
const REJECTED = /^The user rejected this tool call\.?(?: User feedback: )?/;
const ANSWERED = /^User (?:selected|responded):\s/;

export const conventions: Conventions = {
  identity: {
    name: "Copilot CLI",
    introduction: new RegExp(`^(?:You are (?:${ROLES.join("|")})|${AS_SUBAGENT})`),
    folder: pathAfter(String.raw`\* Current working directory: `),
  },
  startsIn: /^\* Current working directory: (.{1,1000})$/m,
  sideRequests: [/^Please create a detailed summary of the conversation so far\. The history is/],
  mcp: {
    name: /^(.+)-([^-]+)$/,
    isLoose: true,
    joiner: "-",
    turnOff: (server) => `copilot --disable-mcp-server ${shellWord(server)}`,
  },
  wrappers: [
    "current_datetime",
    "mode_changed_notice",
    "skill-context",
    "system_notification",
    "system_reminder",
    "tools_changed_notice",
  ],
  rejection: REJECTED,
  notRun: REJECTED,
  notes: [
    { opens: /^<current_datetime>/, means: directive("date") },
    {
      opens: /^<mode_changed_notice>/,
      means: (_match, text) => directive("mode", { isPlanning: text.includes("<plan_mode>") }),
    },
    { opens: /^<tools_changed_notice>/, means: reference("list of tools", { adds: true }) },
    {
      opens: /^<skill-context name="([^"\n]{1,200})">(?:\nBase directory for this skill: (.+))?/,
      means: ([, name, path]) => reference(`skill ${name}`, { path }),
    },
    {
      opens: /^Custom instructions from ([^\n]{1,500})\. Apply these to any code/,
      means: ([, path]) => directive(`rules ${path}`, { path }),
    },
    // It has only counts, and the summary has the list.
    { opens: /^<todo_status>/, means: PASSING },
    {
      opens: /^Shell command "[^\n]{0,500}" \(shellId: ([^\s)]{1,100})\) has (?:completed|exited)/,
      means: ([, id = ""]) => finished(id),
    },
    // It then calls `read_agent` itself, which gives the report.
    { opens: /^Agent "[^\n]{1,200}" \([\w-]{1,100}\) has /, means: PASSING },
    {
      opens: /^You have not yet marked the task as complete using the task_complete tool/,
      also: "block",
      means: PASSING,
    },
  ],
  tools: [
    { name: "view", takes: "path", subject: argument("path"), files: files.view },
    { name: "create", takes: "file_text", subject: argument("path"), files: files.create },
    {
      name: "edit",
      takes: "old_str",
      claims: () => true,
      subject: argument("path"),
      files: files.edit,
    },
    {
      name: "apply_patch",
      takes: "text",
      claims: files.isPatched,
      subject: files.patchedPaths,
      files: files.patch,
    },
    { name: /grep|rg|glob/, takes: "pattern", subject: argument("pattern"), files: looksUp },
    {
      name: "bash",
      claims: files.hasShellStatus,
      subject: argument("command"),
      files: files.bash,
      answered(text, command) {
        const id = files.runningShell(text);
        return id ? started("shell", id, command) : [];
      },
    },
    {
      name: "read_bash",
      subject: argument("shellId"),
      answered: (text, id) => files.endedShell(text) === id ? finished(id) : [],
    },
    { name: "stop_bash", subject: argument("shellId"), called: (_input, id) => finished(id) },
    { name: /list_bash|session_store_sql|fetch_copilot_cli_documentation|task_complete/ },
    // The skill's text follows, as a note.
    { name: "skill", takes: "skill", subject: argument("skill") },
    {
      name: "sql",
      takes: "query",
      subject: argument("description"),
      failed: /^(?:SQL )?Error: /,
      called: ({ query }) => changesToTodos(string(query)),
    },
    {
      name: "task",
      takes: "agent_type",
      subject: argument("description"),
      files: delegatesUnless("agent_type", /^explore$/),
      answered: taskAnswered,
    },
    { name: "read_agent", subject: argument("agent_id"), answered: agentRead },
    { name: "write_agent", subject: argument("agent_id"), files: instructs },
    { name: "list_agents" },
    {
      name: "ask_user",
      takes: "question",
      asks: true,
      answered: (text) => ANSWERED.test(text) ? words(text.replace(ANSWERED, "")) : [],
    },
    {
      name: "exit_plan_mode",
      takes: "summary",
      subject: argument("summary"),
      answered: planAnswered,
    },
  ],
};

function taskAnswered(text: string, description: string): Meaning[] {
  const id = /^Agent started in background with agent_id: ([\w-]{1,100})/.exec(text)?.[1];
  return id ? [started("subagent", id, description), shown()] : [report(`subagent ${description}`)];
}

function agentRead(text: string, id: string): Meaning[] {
  const hasEnded = /^[^\n]{0,300}? status: (?:idle|completed|failed|cancelled)\b/.test(text);
  return hasEnded ? [report(`subagent ${id}`), finished(id)] : [];
}

function planAnswered(text: string, plan: string): Meaning[] {
  if (text.startsWith("Plan approved")) {
    return [directive("approved plan", { text: plan, ends: ["mode"] })];
  }
  const opening = /^Plan not approved\. User feedback:/.exec(text)?.[0];
  const closing = /Please update the plan based on this feedback and try again\.$/;
  return opening ? [words(text.slice(opening.length).replace(closing, ""))] : [];
}
