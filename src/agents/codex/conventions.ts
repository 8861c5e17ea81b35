// Codex sends its state as differences from a baseline, each in a text block of its own. Its newer
// models call most tools from a script, and its older ones call them directly.

import { shellWord } from "../../base/system/quote.ts";
import { type JsonObject, object, parseEmbedded, string } from "../../base/wire/json.ts";
import type { Conventions, NoteKind, Tool } from "../../core/conventions/contract.ts";
import { delegates, instructs, looksUp, mayWrite } from "../../core/conventions/file_calls.ts";
import { patchedFiles, patchTool } from "../../core/conventions/patch.ts";
import {
  allFinished,
  argument,
  directive,
  finished,
  inside,
  item,
  type Meaning,
  output,
  PASSING,
  pathAfter,
  plan,
  reference,
  report,
  setsPlan,
  skillAt,
  skillIfRead,
  started,
  words,
} from "../../core/conventions/vocabulary.ts";
import * as files from "./files.ts";

const GOAL_STEERING = "how to pursue the goal";

/** Sent as the user. */
const USER_BLOCKS: readonly NoteKind[] = [
  // One text holds every file that applies, so it replaces or withdraws all the earlier ones.
  {
    opens: /^(?:# AGENTS\.md instructions|<user_instructions>\n\n)/,
    means: directive("AGENTS.md"),
  },
  {
    opens: /^<environment_context>/,
    means: (_match, text) => [environment(text), ...files.folderIn(text)],
  },
  {
    opens: /^<skill>\s{0,4}<name>([^<]{1,200})<\/name>\s{0,4}<path>([^<]{1,700})</,
    means: ([, name, path]) => reference(`skill ${path}`, { name: `skill ${name}`, path }),
  },
  { opens: /^<skill>\s{0,4}<name>([^<]{1,200})</, means: ([, name = ""]) => skillAt(name) },
  { opens: /^<recommended_plugins>/, means: reference("recommended plugins") },
  {
    opens: /^<external_([\w.-]{1,100})>/,
    means: ([, key]) => reference(`external context ${key}`),
  },
  { opens: /^<heartbeat>/, means: directive("automation") },
  { opens: /^(?:<side_conversation>|Side conversation boundary\.)/, means: directive("side chat") },
  { opens: /^Another language model started to solve/, means: directive("earlier summary") },

  {
    opens: /^<codex_internal_context source="user_goal">\s{0,4}User cleared/,
    means: directive("goal", { ends: [GOAL_STEERING] }),
  },
  {
    opens: /^<codex_internal_context source="user_goal">\s{0,4}User set the goal: "/,
    means: directive("goal"),
  },
  {
    opens: /^<codex_internal_context source="user_goal">/,
    means: directive("goal", { adds: true }),
  },
  {
    opens: /^(?:<codex_internal_context source="goal">|<goal_context>)/,
    means: (_match, text) =>
      /<(?:untrusted_)?objective>/.test(text)
        ? directive("goal", { ends: [GOAL_STEERING] })
        : directive(GOAL_STEERING),
  },
  { opens: /^<(?:codex_internal_context|hook_prompt)[ >]/, means: { is: "unknown" } },

  { opens: /^<subagent_notification>/, means: (_match, text) => notification(text) },
  { opens: /^<agent_message_board_notification>/, means: report("message board") },
  { opens: /^<codex_delegation>/, means: directive("delegated task") },
  { opens: /^<user_action>\s{0,8}<context>User initiated a review/, means: report("review") },

  { opens: /^<send_user_message_question_reply>/, means: (_match, text) => questionReply(text) },
  {
    opens: /^<realtime_delegation>/,
    means: (_match, text) => words(inside(text, "input") || text),
  },
  { opens: /^# Context from my IDE setup:/, means: (_match, text) => requestFromIde(text) },

  {
    opens: /^<user_shell_command>/,
    means: (_match, text) => [output(inside(text, "command")), ...files.usersCommand(text)],
  },
  { opens: /^<(?:turn_aborted|user_verification_notice)>/, means: PASSING },
  { opens: /^<(?:image|audio) name=\[[^\n]{1,900}>$|^<\/?(?:image|audio)>$/, means: PASSING },
  {
    opens:
      /^Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged)/,
    means: PASSING,
  },
];

/** Sent as the developer. Each of these tags holds the whole of its state. */
const WHOLE_STATE: Record<string, Meaning> = {
  "persistent_mode": directive("persistent mode"),
  "multi_agent_mode": directive("multi-agent mode"),
  "multi_agent_role": directive("role among the agents"),
  "personality_spec": directive("personality"),
  "model_switch": directive("model instructions"),
  "model_instructions": directive("model instructions"),
  "managed_developer_instructions": directive("managed instructions"),
  "git_attribution": directive("git attribution"),
  "realtime_conversation": directive("voice mode"),
  "thread_network_requirements": directive("network requirements"),
  "context_window_guidance": directive("context window guidance"),
  "app-context": reference("desktop app"),
  "apps_instructions": reference("apps"),
  "catalog_apps_instructions": reference("app catalog"),
  "plugins_instructions": reference("plugins"),
  "environments_instructions": reference("environments"),
  "mcp_tools": reference("MCP tools"),
  "model_catalog": reference("model catalog"),
  "model_catalog_change": reference("model catalog"),
};

const DEVELOPER_SECTIONS: readonly NoteKind[] = [
  ...Object.entries(WHOLE_STATE).map(([tag, means]) => ({ opens: new RegExp(`^<${tag}>`), means })),
  {
    opens: /^<collaboration_mode>/,
    // Its text can quote its own tags, with dots between them.
    closes: /(?<!\.\.\.)<\/collaboration_mode>/,
    means: (_match, text) =>
      directive("collaboration mode", { isPlanning: /^<\w+>\s*# Plan Mode/.test(text) }),
  },
  { opens: /^<command_sessions>/, means: (_match, text) => commandSessions(text) },
  {
    opens: /^<permissions instructions>\s{0,4}(?:<environment id="([^"]{1,200})")?/,
    means: ([, scope]) => directive(scope ? `permissions in ${scope}` : "permissions"),
  },
  {
    opens:
      /^(?:Approved command prefix saved:|(?:Allowed|Denied) network rule saved in execpolicy)/,
    means: reference("saved approvals", { adds: true }),
  },
  {
    opens: /^<skills_instructions>\s{0,4}## (\w{1,20} )?[Ss]kills update/,
    means: ([, source = ""]) => reference(`${source}skills update`),
  },
  { opens: /^<skills_instructions>/, means: (_match, text) => skillListing(text) },
  { opens: /^<tools>\s{0,4}Deferred tool namespaces/, means: reference("tool namespaces") },
  { opens: /^<tools>/, means: reference("tool namespaces", { adds: true }) },
  {
    opens: /^The following tools are no longer available\. Do not call them/,
    means: reference("removed tools", { adds: true }),
  },
  {
    opens: /^Capabilities from the `([^`\n]{1,200})` plugin:/,
    means: ([, name]) => reference(`plugin ${name}`),
  },
  {
    opens:
      /^<(?:current_time_reminder|current_time_unavailable|context_window|context_window_reminder|token_budget|rollout_budget|image_resize_notice|content_filter_guidance)>/,
    means: PASSING,
  },
  { opens: /^You have \w{1,12} tokens left in this context window/, means: PASSING },
];

const AGENT_MESSAGE: NoteKind = {
  opens: /^Message Type: (\w{1,30})\n(?:Task name: ([^\n]{1,300})\nSender: ([^\n]{1,300}))?/,
  also: "agent",
  means([, type, recipient = "", sender = ""]) {
    if (type === "NEW_TASK") return directive("task");
    // What a parent says to an agent at work amends that agent's task.
    if (recipient.startsWith(`${sender}/`)) return directive("task", { adds: true });
    const found = report(`subagent ${sender}`.trim());
    return type === "FINAL_ANSWER" ? [found, finished(agentId(sender))] : found;
  },
};

const TOOLS: readonly Tool[] = [
  {
    name: "exec",
    takes: "text",
    failed: /^Script failed/,
    files: files.exec,
    subject: (input) => scriptSubject(string(input.text)),
    called: (input) => scriptEffects(string(input.text)),
    answered: scriptAnswered,
  },
  {
    name: "wait",
    takes: "cell_id",
    subject: (input) => `cell ${scalar(input.cell_id)}`,
    answered: (text, cell) => text.startsWith("Script running") ? [] : finished(cell),
  },
  {
    name: /exec_command|shell_command|shell|container\.exec/,
    subject: command,
    files: files.shell,
    answered(text, subject) {
      const id = /^Process running with session ID (\d{1,12})$/m.exec(header(text))?.[1];
      if (!id) return skillIfPrinted(subject, text);
      // The versions that call this directly never say that a shell has ended, unless it is polled.
      return [started("shell", id, subject), item("running", id, { status: "when last seen" })];
    },
  },
  {
    name: "write_stdin",
    files: mayWrite,
    subject: (input) => `session ${scalar(input.session_id)}`,
    answered: (text, session) =>
      /^(?:Process exited|write_stdin failed: Unknown process)/m.test(header(text))
        ? finished(session.slice("session ".length))
        : [],
  },
  // Free text for most models, and an argument for those without custom tools.
  patchTool("apply_patch", "text"),
  patchTool("apply_patch", "input"),
  { name: "view_image", subject: argument("path"), files: looksUp },
  { name: "read_mcp_resource", subject: argument("uri") },

  { name: "update_plan", failed: /^(?:update_plan is|failed to parse)/, called: setsPlan },
  { name: "create_goal", called: (input) => directive("goal", { text: JSON.stringify(input) }) },
  { name: "update_goal", called: (input) => goalUpdate(`update_goal ${JSON.stringify(input)}`) },
  // Codex states the goal as the result of a call that nobody made.
  { name: "goal_objective", framed: true, answered: () => directive("goal") },

  {
    name: "request_user_input",
    asks: true,
    answered: (text) => text.startsWith('{"answers"') ? words(text) : [],
  },
  { name: "request_user_input_async", asks: true },

  {
    name: "spawn_agent",
    // Where a task has a name, its message is encrypted.
    subject: argument("task_name", "message"),
    files: (input) => input.agent_type === "explorer" ? undefined : instructs(input),
    answered(text, task) {
      const id = argument("task_name", "agent_id")(object(parseEmbedded(text)));
      return id ? started("subagent", agentId(id), task) : [];
    },
  },
  {
    name: /followup_task|send_input/,
    subject: argument("target", "id"),
    files: instructs,
    called: (_input, target) => started("subagent", agentId(target), "a follow-up task"),
  },
  { name: "wait_agent", files: delegates, answered: statuses },
  { name: "wait", takes: "ids", files: delegates, answered: statuses },
  {
    name: /close_agent|interrupt_agent/,
    subject: argument("target", "id"),
    files: delegates,
    answered(text, target) {
      const last = string(object(object(parseEmbedded(text)).previous_status).completed);
      return [finished(agentId(target)), ...last ? [report(`subagent ${target}`, last)] : []];
    },
  },
];

export const conventions: Conventions = {
  identity: {
    name: "Codex",
    userAgent: /^codex[_ -]/i,
    introduction: /^You are Codex/,
    proof: "thread-id",
    folder: pathAfter("<cwd>", "</cwd>"),
    sessionHeaders: ["session-id"],
    threadHeaders: ["thread-id"],
    parentHeaders: ["x-codex-parent-thread-id"],
    subagentHeaders: ["x-openai-subagent", "x-codex-parent-thread-id"],
  },
  wrappers: [],
  sideRequests: [/^You are performing a CONTEXT CHECKPOINT COMPACTION\./],
  notes: [
    ...USER_BLOCKS.map((kind): NoteKind => ({ ...kind, also: "block" })),
    ...DEVELOPER_SECTIONS,
    AGENT_MESSAGE,
  ],
  tools: TOOLS,
  mcp: {
    // The server is a namespace. Older versions put it in the tool's name, in the same form.
    name: /^mcp__(.+?)(?:__(.*))?$/,
    deferred: /^- (mcp__\w+)(?::|$)/gm,
    turnOff: (server) => `codex -c ${shellWord(`mcp_servers.${server}.enabled=false`)}`,
  },
  attaching: {
    captionAbove: /^<(?:image|audio)(?: name=\[[^\]\n]{1,100}\](?: path="?([^"\n]{1,900})"?)?)?>$/,
    captionBelow: /^<\/(?:image|audio)>$/,
  },
  // In plan mode the plan is the model's own text, which the user approves without repeating it.
  said(text) {
    const start = text.search(/^<proposed_plan>/m);
    if (start < 0) return [];
    return directive("proposed plan", { text: inside(text.slice(start), "proposed_plan") });
  },
};

/** Every update repeats the date and the sandbox, but names only the folders that have changed. */
function environment(text: string): Meaning {
  if (text.includes("<environments>")) return directive("environment", { adds: true });
  if (text.includes("<cwd>")) return directive("environment", { ends: ["date and sandbox"] });
  return directive("date and sandbox");
}

/** The ids of all the shells that Codex still has, without their commands. */
function commandSessions(text: string): Meaning[] {
  const snapshot = directive("command sessions");
  if (!text.includes("running")) return [snapshot, allFinished("shell")];
  const exited = text.matchAll(/\bexited (\d{1,12})/g);
  return [snapshot, ...Array.from(exited, ([, id = ""]) => finished(id))];
}

/** Each source of skills has a listing of its own, which shows only in how it locates them. */
function skillListing(text: string): Meaning {
  const source = /^- .{1,2000}?\((\w{1,20}) (?:package|resource): /m.exec(text)?.[1];
  return reference(source ? `list of ${source} skills` : "list of skills");
}

function questionReply(text: string): Meaning {
  return words(inside(text, "send_user_message_question_reply"));
}

/** The editor's open files and selection come before what the user typed. */
function requestFromIde(text: string): Meaning[] {
  const heading = "## My request for Codex:";
  const at = text.indexOf(heading);
  if (at < 0) return [words(text)];
  return [
    { is: "unknown", text: text.slice(0, at).trim() },
    words(text.slice(at + heading.length)),
  ];
}

function goalUpdate(text: string): Meaning {
  const complete = /["'`]complete["'`]/.test(text);
  return directive("goal", { text, adds: !complete, ends: [GOAL_STEERING] });
}

/** An agent is addressed by its path or by the last name in it. */
function agentId(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function notification(text: string): Meaning[] {
  const body = object(parseEmbedded(inside(text, "subagent_notification")));
  const id = argument("agent_path", "agent_id")(body);
  return id ? finalStatus(id, body.status) : [report("subagent")];
}

function statuses(text: string): Meaning[] {
  return Object.entries(object(object(parseEmbedded(text)).status))
    .flatMap(([id, status]) => finalStatus(id, status));
}

/** The same status comes by up to three routes. In the same words, it counts once. */
function finalStatus(id: string, status: unknown): Meaning[] {
  const text = string(object(status).completed) || JSON.stringify(status);
  return [report(`subagent ${id}`, text), finished(agentId(id))];
}

/** An argument that should be a string or a number. A template would throw on some objects. */
function scalar(value: unknown): string {
  return typeof value === "number" ? String(value) : string(value);
}

function command({ cmd, command }: JsonObject): string {
  return Array.isArray(command) ? command.map(scalar).join(" ") : string(cmd) || string(command);
}

/** The lines that Codex writes above a command's output. */
function header(text: string): string {
  const end = text.indexOf("\nOutput:");
  return end < 0 ? text : text.slice(0, end);
}

function skillIfPrinted(command: string, text: string): Meaning[] {
  const path = /^(?:cat|sed -n \S{1,20}) ["']?([^\s"';|&]{1,500})["']?$/.exec(command)?.[1];
  return path ? skillIfRead(path, text) : [];
}

/** The commands that a script runs, else the files that it patches or the sessions that it polls. */
function scriptSubject(script: string): string {
  const commands = script.matchAll(/\bcmd"?: ?(["'`])((?:\\.|(?!\1)[^\\]){1,500})/g);
  const sessions = script.matchAll(/\bsession_id"?: ?(\d{1,12})/g);
  return Array.from(commands, (match) => match[2]).join("; ") ||
    patchedFiles(script, true).join(", ") ||
    Array.from(sessions, ([, id]) => `session ${id}`).join(", ");
}

function scriptEffects(script: string): Meaning[] {
  const effects: Meaning[] = [];
  const planned = lastCall(script, "update_plan");
  // A plan that was built in a variable is somewhere else in the script.
  if (planned) effects.push(plan(planned.includes("step") ? planned : script));
  const created = lastCall(script, "create_goal");
  if (created) effects.push(directive("goal", { text: created }));
  const updated = lastCall(script, "update_goal");
  if (updated) effects.push(goalUpdate(updated));
  return effects;
}

function scriptAnswered(text: string, subject: string): Meaning[] {
  const cell = /^Script running with cell ID (\w{1,40})/.exec(text)?.[1];
  if (cell) return [started("shell", `cell ${cell}`, subject)];
  // These fields are there only if the script printed the whole of what a tool returned.
  const running = /"wall_time_seconds":[\d.e-]{1,30},"session_id":(\d{1,12})/.exec(text)?.[1];
  const polled = /^session (\d+)$/.exec(subject)?.[1];
  if (polled) return /"exit_code":-?\d/.test(text) ? [finished(polled)] : [];
  return running ? [started("shell", running, subject)] : skillIfPrinted(subject, text);
}

/** The source of a script's last call of a tool. A mention inside a string is no call. */
function lastCall(script: string, tool: string): string | undefined {
  if (!script.includes(tool)) return undefined;
  const code = withBlankStrings(script);
  const calls = code.matchAll(new RegExp(`\\btools\\.(?:\\w{1,40}__)?${tool}\\(`, "g"));
  const start = Array.from(calls).at(-1)?.index;
  if (start === undefined) return undefined;
  let depth = 0;
  for (let at = start; at < code.length; at++) {
    if (code[at] === "(") depth++;
    if (code[at] === ")" && --depth === 0) return script.slice(start, at + 1);
  }
  return script.slice(start);
}

/** The script at the same length, with spaces for what stands between quotes. */
function withBlankStrings(script: string): string {
  const chars = script.split("");
  let quote = "";
  let escaped = false;
  for (const [at, char] of chars.entries()) {
    if (!quote) {
      if ("\"'`".includes(char)) quote = char;
      continue;
    }
    // An apostrophe in a comment opens nothing beyond its line.
    if (!escaped && (char === quote || (char === "\n" && quote !== "`"))) quote = "";
    else chars[at] = " ";
    escaped = !escaped && char === "\\";
  }
  return chars.join("");
}
