// Cline 3, and the older format of Cline's extension and its forks, Roo Code and Kilo Code. Those call
// tools natively or as XML in the model's text. In the second case a result is a user's text block,
// after a heading that names the call.

import { type JsonObject, object, parseEmbedded, string } from "../../base/wire/json.ts";
import type { Conventions, NoteKind, Tool } from "../../core/conventions/contract.ts";
import {
  delegates,
  hasChanged,
  looksUp,
  mayWrite,
  named,
} from "../../core/conventions/file_calls.ts";
import { pathsIn } from "../../core/conventions/shell/mod.ts";
import { ranUnseen } from "../../core/conventions/shell_calls.ts";
import {
  argument,
  changed,
  directive,
  file,
  herald,
  inside,
  item,
  type Meaning,
  output,
  PASSING,
  pathAfter,
  plan,
  reference,
  report,
  shown,
  words,
} from "../../core/conventions/vocabulary.ts";
import * as current from "./current.ts";
import * as files from "./files.ts";
import { filesRead, HEADING, NOT_DONE, READ_AGAIN, withoutHeading } from "./files.ts";

const EDITS =
  /^(?:write_to_file|replace_in_file|apply_diff|insert_content|search_and_replace|search_replace|edit_file|new_rule)$/;
const ASKS = /^(?:ask_followup_question|plan_mode_respond|plan_mode_response|attempt_completion)$/;
const SPEECH = /<(task|feedback|answer|user_message)>/;
/** What an `@` mention brings in, after the words that mention it. */
const MENTIONED =
  /^\s*<(?:file_content|folder_content|url_content|workspace_diagnostics|terminal_output|git_working_state|git_commit)[ >]/;

const BLOCKS: readonly NoteKind[] = [
  { opens: HEADING, means: resultBlock },
  { opens: /^<(?:task|feedback|answer|user_message)>/, means: (_match, text) => typed(text) },
  {
    opens:
      /^(?:The user (?:provided the following feedback|has provided feedback on the results|denied this operation and provided|approved this operation and provided)|You seem to be having trouble proceeding\.|New instructions for task continuation:|New message to respond to with plan_mode_respond|\[The user has switched to ACT MODE)/,
    means: (_match, text) => relayedInBlock(text),
  },
  { opens: /^\[TASK RESUMPTION\] /, means: (_match, text) => relayedInBlock(text) },
  {
    opens: /^<explicit_instructions type="([^"\n]{1,200})">/,
    means: ([, name = ""], text) => workflow(name, text),
  },
  {
    opens: /^# (?:TODO LIST|task_progress|Todo List \(Optional)/,
    means: (_match, text) => progressReminder(text),
  },
  { opens: /^<hook_context source=/, means: { is: "unknown" } },
  {
    opens:
      /^(?:\[ERROR\] You did not use a tool|\[NOTE\] Some previous conversation history|Tool \[\w{1,60}\] was not executed because|Skipping tool \[|Tool was interrupted and not executed)/,
    means: PASSING,
  },
];

const TOOLS: readonly Tool[] = [
  { name: "read_file", subject: filesRead, files: files.read, answered: readAnswered },
  { name: /list_files|list_code_definition_names/, subject: filesRead, files: looksUp },
  {
    name: EDITS,
    subject: argument("path", "absolutePath", "file_path"),
    files: files.edit,
    answered: editAnswered,
  },
  { name: "execute_command", subject: argument("command"), files: files.shell },
  {
    name: /search_files|codebase_search|search_codebase/,
    subject: argument("regex", "query"),
    files: looksUp,
  },
  { name: /web_fetch|browser_action|access_mcp_resource/, subject: argument("url", "uri") },
  { name: "use_mcp_tool", subject: argument("tool_name"), files: mayWrite },
  {
    name: /plan_mode_respon(?:d|se)/,
    asks: true,
    framed: true,
    called: (input) => [...checklist(input), proposal(string(input.response))],
    answered: relayed,
  },
  { name: ASKS, asks: true, framed: true, answered: relayed },
  { name: "use_skill", subject: argument("skill_name"), answered: skillAnswered },
  {
    name: "skill",
    takes: "skill",
    claims: isSkill,
    subject: argument("skill"),
    answered: skillAnswered,
  },
  {
    name: "run_slash_command",
    subject: argument("command"),
    answered: (text, name) => NOT_DONE.test(text) ? [] : reference(`command ${name}`),
  },
  {
    name: /new_task|use_subagents/,
    subject: argument("mode"),
    files: delegates,
    answered: (text) => NOT_DONE.test(text) ? [] : report("subtask"),
  },
  { name: /update_todo_list|focus_chain|act_mode_respond/ },
];

export const conventions: Conventions = {
  identity: {
    name: "Cline",
    introduction: /^You are (?:Cline|Roo|Kilo Code)\b/,
    folder: pathAfter(
      String.raw`(?:# Current Work(?:ing|space) Directory \(|\\n4\. Working Directory: )`,
      String.raw`\) Files|\\n</env>`,
    ),
  },
  wrappers: ["environment_details"],
  startsIn: /^4\. Working Directory: (.{1,1000})\n<\/env>/m,
  notes: [
    // It restates the mode and the open terminals on every turn, so the newest turn has them.
    {
      opens: /^<environment_details>/,
      means: (_match, text) => [PASSING, ...files.recentlyModified(text)],
    },
    ...[...current.BLOCKS, ...BLOCKS].map((kind): NoteKind => ({ ...kind, also: "block" })),
  ],
  tools: [...current.TOOLS, ...TOOLS].map((tool) => ({ called: checklist, ...tool })),
  mcp: {
    // The command line's form. The extensions name the server in an argument of `use_mcp_tool`.
    name: /^(.+?)__(.+)$/,
    isLoose: true,
    turnOff: (server) =>
      `set "disabled": true for ${JSON.stringify(server)} in cline_mcp_settings.json`,
  },
  said: callsInText,
  notRun: /^(?:The user denied|\{"status":"denied")/,
  rejection:
    /^(?:The user denied this operation and provided the following feedback:\s*|\{"status":"denied",(?:"message":"[^"]{0,200}",)?"feedback":)/,
};

/** Cline's list rides on a call of any tool, and Roo Code's has a tool of its own. */
function checklist(input: JsonObject): Meaning[] {
  const list = argument("task_progress", "todos")(input);
  return list ? [plan(list)] : [];
}

/** The user approves the last of these by switching to act mode. */
function proposal(text: string): Meaning {
  return directive("last answer in plan mode", { text });
}

function callsInText(text: string): Meaning[] {
  // In the middle of a line the model is writing about the tag.
  const element = (tag: string) => {
    const start = `\n${text}`.indexOf(`\n<${tag}>`);
    return start < 0 ? "" : inside(text.slice(start), tag);
  };
  const list = element("task_progress") || inside(element("update_todo_list"), "todos");
  const response = inside(element("plan_mode_respond"), "response");
  return [...list ? [plan(list)] : [], ...response ? [proposal(response)] : []];
}

/** The user can edit the list, and this reminder has it as it now is. */
function progressReminder(text: string): Meaning {
  const start = text.indexOf("**Current Progress:");
  if (start < 0) return PASSING;
  const items = text.slice(start).split("\n").map((line) => line.trim())
    .filter((line) => line.startsWith("- ["));
  return items.length > 0 ? plan(items.join("\n")) : PASSING;
}

/** A heading, with the result after it or in the next block. */
function resultBlock([heading, tool = "", about = ""]: RegExpExecArray, text: string): Meaning[] {
  const subject = about.replace(/^['"]|['"]$/g, "") || tool;
  const body = text.slice(heading.length).trim();
  // The user's answer says what it is, in either place.
  if (ASKS.test(tool)) return relayedInBlock(body);
  const kept = /^(?:use_)?skill$/.test(tool)
    ? reference(`skill ${subject}`)
    : /^(?:new_task|use_subagents)$/.test(tool)
    ? report("subtask")
    : output(subject);
  const own = body ? kept : herald(kept);
  if (NOT_DONE.test(body)) return [own];
  const by = `${tool} ${subject}`;
  if (tool === "execute_command") return [own, ...ranUnseen(subject)];
  if (tool === "use_mcp_tool") return [own, ...named(pathsIn(text), by)];
  if (!EDITS.test(tool)) return [own];
  const listed = body
    ? changed(subject)
    : item("files", subject, { text: `${subject} (edit attempted)` });
  return [own, listed, file(hasChanged([subject], body !== ""), by)];
}

/** The user's words in a tag. Anyone may write such a tag, so only a mention's content is left out. */
function typed(text: string): Meaning[] {
  const [opening = "", tag] = SPEECH.exec(text) ?? [];
  const end = text.indexOf(`</${tag}>`);
  const rest = text.slice(end + `</${tag}>`.length);
  const isAll = end >= 0 && (rest.trim() === "" || MENTIONED.test(rest));
  return [words(isAll ? text.slice(opening.length, end) : text)];
}

/** The client's own sentence, and then perhaps the user's words. */
function relayed(text: string): Meaning[] {
  const at = text.search(SPEECH);
  if (at >= 0) return typed(text.slice(at));
  const feedback = text.startsWith("{") ? string(object(parseEmbedded(text)).feedback) : "";
  return feedback ? [words(feedback)] : [];
}

function relayedInBlock(text: string): Meaning[] {
  const said = relayed(text);
  return said.length > 0 ? said : [PASSING];
}

/** A workflow's text comes before the message that named it. */
function workflow(name: string, text: string): Meaning[] {
  const closing = "</explicit_instructions>";
  const at = text.indexOf(closing);
  if (at < 0) return [words(text)];
  const rest = text.slice(at + closing.length).trim();
  const command = reference(`command ${name}`, { text: text.slice(0, at + closing.length) });
  if (!rest) return [command];
  return [command, ...rest.search(SPEECH) === 0 ? typed(rest) : [words(rest)]];
}

/** A second read has the file again, after a claim that the model still has the first. */
function readAnswered(text: string): Meaning[] {
  const body = withoutHeading(text);
  const claim = READ_AGAIN.exec(body)?.[0];
  return claim ? [shown(body.slice(claim.length))] : [];
}

/** The result goes on to show the whole file, and to call that the reference for later edits. */
function editAnswered(text: string): Meaning[] {
  const body = withoutHeading(text);
  const end = NOT_DONE.test(body) ? -1 : body.search(files.SAVED_FILE);
  return end < 0 ? [] : [shown(body.slice(0, end).trim())];
}

function isSkill(text: string): boolean {
  return /^(?:# Skill "|Skill: )/.test(withoutHeading(text));
}

function skillAnswered(text: string, name: string): Meaning[] {
  return isSkill(text) ? [reference(`skill ${name}`)] : [];
}
