// Claude Code: what it injects, and what its tools mean.
//
// Its newest models get most notes as sections of an untagged system message. Other models get each
// in a <system-reminder>, at the end of a tool result if there is one. The wording is the same.

import { count, type JsonObject, string } from "../../base/wire/json.ts";
import type { Conventions, NoteKind, Tool } from "../../core/conventions/contract.ts";
import { delegatesUnless, instructs, looksUp } from "../../core/conventions/file_calls.ts";
import { ranByUser } from "../../core/conventions/shell_calls.ts";
import {
  argument,
  directive,
  finished,
  herald,
  inside,
  item,
  type Meaning,
  type Meanings,
  original,
  output,
  PASSING,
  pathAfter,
  pointer,
  reference,
  report,
  SECRET,
  setsPlan,
  shown,
  started,
  words,
} from "../../core/conventions/vocabulary.ts";
import * as files from "./files.ts";

/** For a note that may still matter but sets no state: it is carried while there is room. */
const WORTH_KEEPING: Meaning = { is: "unknown" };

// A command's tags are no wrappers, or what it printed could be matched as a note of another kind.
const EVENTS: NoteKind[] = [
  { opens: /^<local-command-stdout>Goal cleared/, also: "block", means: directive("goal") },
  { opens: /^<local-command-caveat>/, also: "block", means: PASSING },
  // A command that prints has no text to follow.
  { opens: /^<local-command-std(?:out|err)>/, also: "block", means: [PASSING, herald()] },
  { opens: /^<bash-std(?:out|err)>/, also: "block", means: output("the user's shell command") },
  { opens: /^<ide_\w{1,20}>/, means: PASSING },
  {
    opens:
      /^(?:<task-notification>|\[SYSTEM NOTIFICATION - NOT USER INPUT\]|A background agent completed a task:)/,
    closes: /<\/task-notification>/,
    also: "block",
    means: (_match, text) => notification(text),
  },
];

const AFTER_QUEUED_MESSAGE =
  /\n\n(?:IMPORTANT: After completing|This is how Claude Code surfaces|Please address this message)[^\n]{0,500}/;

const FROM_THE_USER: NoteKind[] = [
  {
    opens: /^The user sent (?:a new|the following) message[^:\n]{0,100}:/,
    closes: AFTER_QUEUED_MESSAGE,
    also: "block",
    means: ([opening], text) =>
      words(text.slice(opening.length).split(AFTER_QUEUED_MESSAGE, 1)[0] ?? ""),
  },
  {
    opens: /^<command-(?:message|name)>/,
    also: "block",
    means: (_match, text) => typedCommand(text),
  },
  {
    opens: /^<bash-input>/,
    also: "block",
    means(_match, text) {
      const command = inside(text, "bash-input");
      return [words(`! ${command}`), ...ranByUser(command)];
    },
  },
];

const FROM_OTHER_AGENTS: NoteKind[] = [
  {
    opens: /^The coordinator sent a message(?: while you were working)?:/,
    closes: /\n\nAddress this before completing your current task\./,
    also: "block",
    means: directive("messages from the coordinator", { adds: true }),
  },
  {
    opens: /^<teammate-message teammate_id="([^"]{1,100})"/,
    closes: /<\/teammate-message>/,
    also: "block",
    means: ([, name]) => report(`teammate ${name}`),
  },
  {
    opens: /^(?:Another Claude|A peer) session sent a message[^:\n]{0,40}:/,
    closes: /decide whether\/how to respond[^\n]{0,500}/,
    also: "block",
    means: report("another session"),
  },
];

const BACK_IN_PLAN_MODE = "return to plan mode";

/** A mode's end shares its topic, since the head may still say that the mode is on. */
const MODES: NoteKind[] = [
  { opens: /^Plan mode is active\./, means: directive("plan mode", { isPlanning: true }) },
  { opens: /^## Re-entering Plan Mode/, means: directive(BACK_IN_PLAN_MODE) },
  { opens: /^## Exited Plan Mode/, means: directive("plan mode", { ends: [BACK_IN_PLAN_MODE] }) },
  {
    opens: /^A plan (?:file )?exists from plan mode(?: at: ([^\n]{1,500}))?/,
    closes: /\n\nIf this plan is relevant to the current work[^\n]{0,200}/,
    means: ([, path]) => directive("approved plan", { path }),
  },
  {
    opens: /^(?:While (?:auto|bypass permissions) mode is active:|## (?:Exited )?Auto Mode)/,
    means: directive("permission mode"),
  },
  {
    opens: /^(?:# Output Style: |The output style was reset)/,
    means: directive("output style"),
  },
  {
    opens: /^(?:# Language\nAlways respond in|The language preference was cleared)/,
    means: directive("language"),
  },
  { opens: /^Ultracode is o(?:n|ff)\b/, means: directive("ultracode") },
  { opens: /^The command sandbox has been disabled/, means: directive("sandbox") },
  { opens: /^The proactivity setting announced earlier/, means: directive("proactivity") },
  {
    opens: /^(?:Coordinator mode has ended|The worker tools have changed)/,
    means: directive("worker tools"),
  },
  { opens: /^# Team Coordination\n/, means: directive("team") },
  {
    opens: /^A session-scoped Stop hook is now active with condition/,
    also: "block",
    means: directive("goal"),
  },
];

const RULES: NoteKind[] = [
  {
    opens: /^Contents of [^\n]{1,700}:\n/,
    means: (_match, text) => ruleFile(text),
  },
  {
    opens: /^(?:Codebase and user instructions are shown below|Instruction files were re-read)/,
    means: (_match, text) => sections(text, NEXT_RULE_FILE, ruleFile),
  },
  { opens: /^# Plugin Rules\n/, means: directive("plugin rules", { adds: true }) },
  { opens: /^Attribution for git commits and pull requests/, means: directive("attribution") },
  // What a hook prints as a session starts is there to instruct it, and there can be several hooks.
  {
    opens:
      /^(?:Session|Subagent)Start(?::\S{1,100})? hook (?:additional context|success): (?!Success\b)/,
    means: reference("context from start hooks", { adds: true }),
  },
  {
    opens: /^UserPromptSubmit hook additional context: /,
    means: reference("context from the prompt hook"),
  },
  {
    opens:
      /^(?:\w{0,20}(?:Stop|Idle|Completed) hook (?:feedback:|blocking error)|The text below is the output of a hook)/,
    also: "block",
    means: WORTH_KEEPING,
  },
];

const SURROUNDINGS: NoteKind[] = [
  {
    opens: /^# Environment\nYou have been invoked/,
    means: (
      _match,
      text,
    ) => [directive("environment", { ends: ["folder", "worktree"] }), ...files.folderIn(text)],
  },
  {
    opens: /^# Environment update\n/,
    means: (_match, text) => [environmentUpdate(text), ...files.folderIn(text)],
  },
  { opens: /^You are powered by the model /, means: reference("model") },
  {
    opens: /^(?:Today's date is |The date has changed\.|The UTC date is now )/,
    means: directive("date"),
  },
  {
    opens:
      /^(?:As you answer the user's questions, you can use|The session context (?:has changed|was re-read))/,
    // Older versions put the rule files in it.
    means: (_match, text) =>
      (text.includes("\n# claudeMd\n") ? directive : reference)("session context"),
  },
];

const SKILLS: NoteKind[] = [
  // A herald has usually named it already. A bundled skill has no such opening.
  {
    opens: /^Base directory for this skill: ([^\n]{1,500})/,
    also: "block",
    means: ([, path = ""]) => skill(path.split(/[\\/]/).at(-1) ?? "", { path }),
  },
  {
    opens: /^Skill \/(\S{1,200}) (?:is already loaded above|was loaded earlier)/,
    also: "block",
    means: ([, name]) => pointer(`skill ${name}`),
  },
  {
    opens: /^The following skills were invoked (?:EARLIER )?in this session/,
    means: (_match, text) =>
      sections(
        text,
        /\n\n(?=### Skill: )/,
        (section, text) => skill(/^### Skill: (\S{0,200})/.exec(section)?.[1] ?? "", { text }),
      ),
  },
];

/** Each lists only what has changed, so none replaces another. */
const LISTINGS: NoteKind[] = [
  {
    opens:
      /^The following (?:deferred tools|previously-announced MCP tools|tools (?:are (?:no longer available|available again)|were loaded earlier))/,
    means: reference("list of tools", { adds: true }),
  },
  {
    opens: /^(?:# MCP Server Instructions\n|The following MCP servers have disconnected)/,
    means: reference("MCP instructions", { adds: true }),
  },
  { opens: /^The following MCP servers are still connecting/, means: PASSING },
  {
    opens:
      /^(?:The following MCP servers (?:are|require|provide) |The user's plugins have MCP servers)/,
    means: reference("unavailable MCP servers", { adds: true }),
  },
  {
    opens: /^(?:The following skills are available|New skills discovered in )/,
    means: reference("list of skills", { adds: true }),
  },
  {
    opens:
      /^(?:Available agent types for|New agent types are now|The following agent types are no longer)/,
    means: reference("list of agents", { adds: true }),
  },
];

/** Reminders of what is kept elsewhere, and news that tools can give again. */
const PASSING_OPENINGS = [
  /(?:Plan mode|Auto mode) still active|Ultracode is still on/,
  /[^\n]{1,100} output style is active\./,
  /The user hasn't heard from you in a while/,
  /Some available tools' schemas are not loaded/,
  /<total_tokens>|<tools-used-before-summary>|Token usage: |USD budget: |Output tokens — /,
  /\S{1,200} hook (?:success|additional context|blocking error|stopped continuation)\b/,
  /Note: [^\n]{1,500} (?:was read before the last|was read or changed before|was too large and)/,
  /You changed a file after you sent it|About the update above only|The user may read only your last/,
  /Called the \w{1,30} tool with the following input|Result of calling the \w{1,30} tool/,
  /The user (?:opened the file|selected the (?:lines|following)|included the keyword)/,
  /The user(?: has expressed a desire to invoke|'s message (?:contains|starts with) )/,
  /Whenever you read a file, you should consider/,
  /Warning: the file exists but|\[Truncated: PARTIAL view/,
];

/** The same, where they come as a user's text block with no wrapper. */
const PASSING_BLOCKS = [
  /\[Request interrupted by user[^\]\n]{0,40}\]\s{0,10}$/,
  /(?:Tool loaded|Continue from where you left off)\.\s{0,10}$/,
  /Caveat: The messages below were generated/,
  /\(Re-invocation of \//,
  /(?:Full transcript available at|Read the output file to retrieve the result): /,
  /\[Image: (?:source: |original \d)/,
  /\[Your previous response (?:had no visible output|reached the output limit)/,
  /Your response (?:above )?was cut off (?:mid-stream|because it exceeded)|Output token limit hit\./,
  /Your tool call was malformed and|The previous response failed to produce a valid tool call/,
  /The turn did not end: a tool call/,
];

const REMINDERS: NoteKind[] = [
  {
    opens: /^Note: ([^\n]{1,500}?) (?:changed on disk since|was modified, either by)/,
    closes: /\n\n(?! {0,10}\d{1,10}[\t→]|\.\.\.)/,
    means: ([, path = ""], text) => files.notice(path, text),
  },
  // A file that the user attached. Its name may be in another message, so any could be a secret.
  { opens: /^Result of calling the Read tool/, closes: /\n\n/, means: [PASSING, SECRET] },
  {
    opens: /^The (?:task tools haven't|TodoWrite tool hasn't) been used recently/,
    closes:
      /^[^\n]{0,1000}(?:\n{1,4}Here are the existing [^\n]{1,50}\n(?:\n[^\n]{1,2000}){0,1000})?/,
    means: (_match, text) => [PASSING, ...listedTasks(text)],
  },
  { opens: /^<new-diagnostics>/, closes: /<\/new-diagnostics>/, means: PASSING },
  {
    opens: /^This file is already in your context[^\n]{0,40}?Contents of ([^\n"]{1,500})"/,
    means: ([, path]) => pointer(`rules ${path}`),
  },
  { opens: anyOf(PASSING_OPENINGS), means: PASSING },
  { opens: anyOf(PASSING_BLOCKS), also: "block", means: PASSING },
];

const NUMBERED_OR_EMPTY = /^(?: {0,10}\d{1,10}(?:[\t→:]|$)|$)/;
const UNCHANGED_FILE = /^(?:Wasted call — file unchanged|File unchanged since last read)/;
const STILL_IN_CONTEXT = / ?\(file state is current in your context[^)\n]{0,100}\)/;
const BACKGROUND_SHELL =
  /^Command (?:running in|did not complete|was m)[^\n]{0,120}?\bID: ([\w-]{1,60})/;
const BACKGROUND_AGENT = /^(?:Async agent launched|The agent is working in the background)/;
const LOOKED_UP = argument("pattern", "url", "query", "uri", "path", "filePath");

// Claude Code does not escape its wrappers in what a tool prints, so few results are framed.
const TOOLS: Tool[] = [
  {
    name: "Read",
    files: files.read,
    // It numbers the lines of a text file, but gives a notebook's cells as they are.
    framed: (text, range) =>
      !/\.(?:ipynb|pdf)(?:, |$)/i.test(range) &&
      (NUMBERED_OR_EMPTY.test(text) || UNCHANGED_FILE.test(text)),
    subject: fileRange,
    answered: (text, range) => {
      if (UNCHANGED_FILE.test(text)) return pointer(`read ${range}`);
      return text === "" ? [] : original(`read ${range}`);
    },
  },
  {
    name: /Edit|MultiEdit|Write/,
    framed: true,
    subject: argument("file_path"),
    files: files.edit,
    answered: (text) =>
      STILL_IN_CONTEXT.test(text) ? shown(text.replace(STILL_IN_CONTEXT, "")) : [],
  },
  { name: "NotebookEdit", subject: argument("notebook_path"), files: files.editNotebook },
  {
    name: /Bash|PowerShell/,
    files: files.bash,
    subject: argument("command"),
    answered: (text, command) => launched("shell", BACKGROUND_SHELL, text, command),
  },
  {
    name: "Monitor",
    files: files.monitor,
    subject: argument("description", "command"),
    answered: (text, subject) =>
      launched("shell", /^Monitor started \(task ([\w-]{1,60})/, text, subject),
  },
  {
    name: /Agent|Task/,
    files: delegatesUnless("subagent_type", /^(?:Explore|Plan|claude-code-guide)$/),
    subject: argument("description"),
    // "Still working" would be false by the time that it is read.
    answered: (text, subject) =>
      BACKGROUND_AGENT.test(text)
        ? [shown(), ...launched("subagent", /^agentId: ([\w-]{1,60})/m, text, subject)]
        : [],
  },
  {
    name: "SendMessage",
    files: instructs,
    subject: argument("summary", "to"),
    answered: (text, summary) =>
      launched("subagent", /"resumedAgentId":"([\w-]{1,60})"/, text, summary),
  },
  {
    name: "Workflow",
    files: instructs,
    subject: argument("name", "scriptPath"),
    answered: (text, name) =>
      launched(
        "subagent",
        /^Workflow launched in background\. Task ID: ([\w-]{1,60})/,
        text,
        /^Summary: (.{1,300})/m.exec(text)?.[1] ?? name,
      ),
  },
  {
    name: /TaskOutput|AgentOutputTool|BashOutput/,
    subject: argument("task_id", "agentId", "bash_id"),
    files: () => files.MAY_REPORT,
    answered: taskOutput,
  },
  {
    name: /TaskStop|KillShell|KillBash/,
    subject: argument("task_id", "shell_id"),
    called: (_input, id) => finished(id),
  },
  {
    name: "TaskCreate",
    answered: (text) => {
      const [, id, subject] = /^Task #(\w{1,20}) created successfully: (.*)/.exec(text) ?? [];
      return id ? item("tasks", id, { text: subject, status: "pending" }) : [];
    },
  },
  { name: "TaskUpdate", framed: true, called: taskUpdate },
  { name: "TaskList", answered: listedTasks },
  { name: "TodoWrite", framed: true, called: setsPlan },
  { name: "AskUserQuestion", asks: true, answered: answers },
  {
    name: "EnterPlanMode",
    framed: true,
    answered: () => directive("plan mode", { isPlanning: true }),
  },
  // The plan is a file's text, so a note after it proves nothing. The approval ends the mode itself.
  {
    name: "ExitPlanMode",
    answered: (text) =>
      /^(?:User has approved|## Approved Plan)/.test(text)
        ? directive("approved plan", {
          path: /^Your plan has been saved to: (.{1,500})/m.exec(text)?.[1],
          ends: ["plan mode", BACK_IN_PLAN_MODE],
        })
        : WORTH_KEEPING,
  },
  {
    name: /Skill|SlashCommand/,
    framed: (text) => /^Launching skill: \S{1,200}$/.test(text),
    subject: argument("skill", "command"),
    files: () => files.MAY_REPORT,
    answered: (text, name) => {
      if (text.startsWith("Launching skill: ")) return herald(skill(name));
      return /^Skill "[^\n]{1,200}" completed \(forked/.test(text) ? report(`skill ${name}`) : [];
    },
  },
  { name: /EnterWorktree|ExitWorktree|ToolSearch|ScheduleWakeup|CronDelete/, framed: true },
  { name: "Grep", subject: LOOKED_UP, files: files.grep },
  { name: /Glob|LSP?/, subject: LOOKED_UP, files: looksUp },
  { name: /WebFetch|WebSearch|(?:List|Read)McpResources?(?:Dir)?Tool/, subject: LOOKED_UP },
  {
    name:
      /ListAgents|TaskGet|Cron(?:Create|List)|Team(?:Create|Delete)|ProposeGoal|ProposeSkills|ReportFindings|RemoteTrigger|PushNotification|ReadNotifications|RefreshMcpTools|Artifact|Projects/,
  },
];

/** Built-in commands that ask nothing of the model and set nothing that it must know. */
const HOUSEKEEPING =
  /agents|bashes|bug|clear|color|config|context|copy|cost|doctor|effort|exit|export|extra-usage|fast|feedback|help|hooks|ide|keybindings|login|logout|mcp|memory|model|permissions|plugins?|privacy-settings|quit|release-notes|reload-plugins|rename|resume|skills|stats|status|tasks|terminal-setup|theme|todos|upgrade|usage|vim|voice/;

export const conventions: Conventions = {
  identity: {
    name: "Claude Code",
    userAgent: /^claude-cli\//,
    introduction: /^You are Claude Code/,
    proof: "x-claude-code-session-id",
    folder: pathAfter("[Ww]orking directory: "),
    sessionHeaders: ["x-claude-code-session-id"],
    threadHeaders: ["x-claude-code-agent-id"],
    subagentHeaders: ["x-claude-code-agent-id"],
  },
  wrappers: [
    "system-reminder",
    "task-notification",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
  ],
  notes: [
    ...EVENTS,
    ...FROM_THE_USER,
    ...FROM_OTHER_AGENTS,
    ...MODES,
    ...RULES,
    ...SURROUNDINGS,
    ...SKILLS,
    ...LISTINGS,
    ...REMINDERS,
  ],
  sideRequests: [
    /^\[SUGGESTION MODE\b/,
    /^Describe your most recent action in 3-5 words/,
    /^<system-reminder>\s?This is a side question from the user\./,
    /^The user stepped away and is coming back\. Recap/,
    /^You are now acting as the memory extraction subagent\./,
    /^(?:CRITICAL: Respond with TEXT ONLY|Your task is to create a detailed summary of the conversation)/,
  ],
  tools: TOOLS,
  ownSummary: /^This session is being continued from a previous conversation/,
  mcp: {
    name: /^mcp__(.+?)(?:__(.*))?$/,
    deferred: /^(mcp__[\w-]+)$/gm,
    turnOff: (server) => `/mcp disable ${server}`,
  },
  notRun:
    /^(?:<tool_use_error>|The user doesn't want to|Permission (?:for|to) [^\n]{0,2000} denied|Claude requested permissions|PreToolUse:\S{1,200} hook|Hook PreToolUse:)/,
  housekeeping: {
    // A user's own command of the same name puts its message first.
    command: new RegExp(
      `^<command-name>/(?:${HOUSEKEEPING.source})</command-name>(?:\\s{0,40}<command-(?:message|args)>[^<]{0,500}</command-\\w{4,7}>){0,2}\\s{0,9}$`,
    ),
    before: /^(?:<local-command-caveat>|Caveat: The messages below were generated)/,
    after: /^<local-command-std(?:out|err)>/,
  },
  attaching: {
    captionInList: /^\[Image:? source: ([^\n]{1,1000}?)(?:, original \d[^\n]{1,200})?\]\s{0,9}$/,
  },
  rejection:
    /^(?:The user doesn't want to|Permission (?:for|to) [^\n]{0,200} denied)[^]{0,400}?the user said:\s*(?=([^]*?)(?:\n\nNote: The user's next message|$))/,
};

function anyOf(openings: RegExp[]): RegExp {
  return new RegExp(`^(?:${openings.map(({ source }) => source).join("|")})`);
}

/** A skill and a slash command are one thing to Claude Code, whoever invokes it. */
function skill(name: string, details: { path?: string; text?: string } = {}): Meaning {
  return reference(`skill ${name.replace(/^\//, "")}`, details);
}

/** A command's text follows it, unless it is built in. Those put their message after their name. */
function typedCommand(text: string): Meanings {
  const name = inside(text, "command-name");
  const typed = words(`${name} ${inside(text, "command-args")}`);
  const isBuiltIn = text.indexOf("<command-message>") > 0;
  return isBuiltIn ? typed : [typed, herald(skill(name))];
}

/** Splits a note about several things, so that each is replaced alone. Each keeps the heading. */
function sections(
  note: string,
  boundary: RegExp,
  meaning: (section: string, text: string) => Meaning,
): Meanings {
  const [heading, ...rest] = note.split(boundary);
  if (rest.length === 0) return WORTH_KEEPING;
  // A heading is a sentence or two. Repeating a longer one would make the work quadratic.
  const repeated = (heading?.length ?? 0) <= 1000;
  return rest.map((section, at) =>
    meaning(section, at === 0 || repeated ? `${heading}\n\n${section}` : section)
  );
}

const NEXT_RULE_FILE = /\n\n(?=Contents of [^\n]{1,700}:\n|Instructions no longer present: )/;

/** A rule file's contents, or the news that some are gone. */
function ruleFile(section: string, text?: string): Meaning {
  const gone = /^Instructions no longer present: (.{1,5000})/.exec(section)?.[1];
  if (gone) {
    const [topic = "", ...ends] = gone.split(", ").map((path) => `rules ${path}`);
    return directive(topic, { ends, text });
  }
  const path = /^Contents of (.{1,500}?)(?: \([^()\n]{1,200}\))?:\n/.exec(section)?.[1];
  return directive(`rules ${path}`, { path, text });
}

/** An update lists only what changed. Every `cd` makes one, so those must not pile up. */
function environmentUpdate(text: string): Meaning {
  const moved = text.includes("\n - Primary working directory: ");
  if (moved && text.trim().split("\n").length === 2) return directive("folder");
  const ends = moved ? ["folder"] : [];
  return / is (?:no longer )?a git worktree/.test(text)
    ? directive("worktree", { ends })
    : directive("environment", { adds: true, ends });
}

/** News from the background: a subagent's report, a shell's end, or a monitor's event. */
function notification(text: string): Meanings {
  if (!text.includes("<task-notification>")) {
    return text.trim().includes("\n\n") ? WORTH_KEEPING : PASSING;
  }
  const resultAt = text.indexOf("<result>");
  const fields = resultAt < 0 ? text : text.slice(0, resultAt);
  const id = inside(fields, "task-id");
  const ended = hasEnded(fields) ? [finished(id)] : [];
  if (resultAt < 0) return [PASSING, ...ended];
  // Older versions do not escape the report, so its end is the last closing tag.
  const end = text.lastIndexOf("</result>");
  const result = text.slice(resultAt + "<result>".length, end < resultAt ? undefined : end);
  const name = `subagent ${id} ${inside(fields, "summary").slice(0, 100)}`.trim();
  return [report(name, result), ...ended];
}

function taskOutput(text: string, id: string): Meanings {
  const [fields = ""] = text.split(/<(?:output|stdout)>/, 1);
  if (!hasEnded(fields)) return [];
  const isAgent = inside(fields, "task_type").endsWith("_agent");
  return isAgent ? [report(`subagent ${id}`), finished(id)] : finished(id);
}

function hasEnded(fields: string): boolean {
  // The last is Qwen Code's, whose notifications have the same form.
  const endings = ["completed", "failed", "killed", "stopped", "cancelled"];
  return endings.includes(inside(fields, "status"));
}

function launched(
  what: "shell" | "subagent",
  idPattern: RegExp,
  text: string,
  subject: string,
): Meaning[] {
  const id = idPattern.exec(text)?.[1];
  return id ? [started(what, id, subject)] : [];
}

/** "Unchanged" is said of the same lines, so a read of other lines cannot stand in for it. */
function fileRange(input: JsonObject): string {
  const offset = count(input.offset) ?? 1;
  return [
    string(input.file_path),
    offset > 1 && `from line ${offset}`,
    count(input.limit) && `${input.limit} lines`,
    string(input.pages) && `pages ${input.pages}`,
  ].filter(Boolean).join(", ");
}

function taskUpdate(input: JsonObject): Meaning {
  const id = string(input.taskId) || String(count(input.taskId));
  const [subject, status] = [string(input.subject), string(input.status)];
  if (status === "deleted") return item("tasks", id, { removed: true });
  return item("tasks", id, {
    ...(subject && { text: subject }),
    ...(status && { status }),
  });
}

/** A listing also has the tasks that other agents made or changed. */
function listedTasks(text: string): Meaning[] {
  return [...text.matchAll(/^#(\w{1,20})\.? \[(\w{1,20})\] (.*)/gm)]
    .map(([, id = "", status, subject]) => item("tasks", id, { text: subject, status }));
}

/** The questions and their answers, without the client's sentences around them. */
function answers(text: string): Meanings {
  const opening =
    /^(?:User has answered your questions|Your questions have been answered|The user answered): /;
  if (!opening.test(text)) return WORTH_KEEPING;
  const closing = /\. (?:You can now continue with|Read the answers carefully)[^\n]{0,200}$/;
  return words(text.trimEnd().replace(opening, "").replace(closing, ""));
}
