// Claude Code records an attachment as data, and words it only when it sends it. These are the
// openings of that wording, with the data. Its longer fixed passages are left out.

import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { textOf } from "../../core/dialects/content.ts";
import { instruction, isHousekeeping, type Mark, report, state, tagged } from "../shared/marks.ts";
import { scalar } from "../shared/transcript.ts";

/** One `<system-reminder>`: its text, and what in it must last. */
export interface Reminder {
  text: string;
  marks: Mark[];
}

const passing = (text: string): Reminder => ({ text, marks: [] });
const lasting = (topic: string, text: string): Reminder => ({ text, marks: [state(topic, text)] });
const strings = (list: unknown) => Array.isArray(list) ? list.map(string) : [];

/** The reminders that an attachment is sent as. Many kinds are only for the user's screen. */
export function remindersFor(attachment: JsonObject): Reminder[] {
  return [WORDINGS.get(string(attachment.type))?.(attachment) ?? []].flat();
}

/** The report in a task notification, if it has one. */
export function reportsIn(notification: string): Mark[] {
  return [report(tagged(notification, "result"))];
}

type Wording = (attachment: JsonObject) => Reminder | Reminder[];

const WORDINGS = new Map(Object.entries<Wording>({
  queued_command({ prompt, commandMode, isMeta }) {
    const text = textOf(prompt);
    if (text === "") return [];
    if (commandMode === "task-notification") return { text, marks: reportsIn(text) };
    if (isMeta) return passing(text);
    return {
      text: `The user sent a new message while you were working:\n${text}`,
      marks: isHousekeeping(text) ? [] : [instruction(text)],
    };
  },

  skill_listing: ({ content, isInitial }) => ({
    text: `The following skills are available for use with the Skill tool:\n\n${string(content)}`,
    marks: [state("skill listing", string(content), { adds: !isInitial, yields: true })],
  }),
  deferred_tools_delta: (it) =>
    delta("tool", it.addedNames, it.addedLines, it.removedNames, [
      "The following deferred tools are now available via ToolSearch:",
      "The following deferred tools are no longer available:",
    ]),
  mcp_instructions_delta: (it) =>
    delta("MCP server", it.addedNames, it.addedBlocks, it.removedNames, [
      "# MCP Server Instructions\n\nThe following MCP servers have provided instructions:\n",
      "The following MCP servers have disconnected. Their instructions above no longer apply:",
    ]),
  agent_listing_delta: (it) =>
    delta("agent type", it.addedTypes, it.addedLines, it.removedTypes, [
      `${
        it.isInitial ? "Available agent types" : "New agent types are now available"
      } for the Agent tool:`,
      "The following agent types are no longer available:",
    ]),
  invoked_skills: ({ skills }) => ({
    text: [
      "The following skills were invoked EARLIER in this session.",
      ...objects(skills).map(({ name, path, content }) =>
        `### Skill: ${string(name)}\nPath: ${string(path)}\n\n${string(content)}`
      ),
    ].join("\n\n"),
    marks: objects(skills).map(({ name, content }) =>
      state(`skill ${string(name)}`, string(content), { yields: true })
    ),
  }),

  plan_mode: ({ reminderType, planFilePath }) =>
    reminderType === "sparse"
      ? passing("Plan mode still active (see full instructions earlier in conversation).")
      : lasting("plan mode", `Plan mode is active. The plan file is ${string(planFilePath)}.`),
  plan_mode_exit: () => lasting("plan mode", "## Exited Plan Mode\n\nYou have exited plan mode."),
  auto_mode: ({ reminderType }) =>
    reminderType === "sparse"
      ? passing("Auto mode still active (see full instructions earlier in conversation).")
      : lasting("auto mode", "## Auto Mode Active"),
  auto_mode_exit: () => lasting("auto mode", "## Exited Auto Mode\n\nYou have exited auto mode."),
  date_change: ({ newDate }) =>
    lasting("date", `The date has changed. Today's date is now ${string(newDate)}.`),
  plan_file_reference: ({ planFilePath, planContent }) => ({
    text: `A plan file exists from plan mode at: ${string(planFilePath)}\n\nPlan contents:\n\n` +
      string(planContent),
    marks: [state("approved plan", string(planContent))],
  }),
  nested_memory({ path, content }) {
    const rules = string(object(content).content);
    return {
      text: `Contents of ${string(path)}:\n\n${rules}`,
      marks: [state(`rules ${string(path)}`, rules)],
    };
  },
  hook_additional_context({ hookName, hookEvent, content }) {
    const context = strings(content).join("\n");
    return {
      text: `${string(hookName)} hook additional context: ${context}`,
      // Other hooks speak of one prompt or one call.
      marks: hookEvent === "SessionStart" ? [state("session hook", context, { adds: true })] : [],
    };
  },

  hook_success: ({ hookName, hookEvent, content }) =>
    content && (hookEvent === "SessionStart" || hookEvent === "UserPromptSubmit")
      ? passing(`${string(hookName)} hook success: ${string(content)}`)
      : [],
  task_reminder: ({ content }) =>
    passing([
      "The task tools haven't been used recently.",
      ...objects(content).map(({ id, status, subject }) =>
        `#${scalar(id)}. [${string(status)}] ${string(subject)}`
      ),
    ].join("\n")),
  todo_reminder: () => passing("The TodoWrite tool hasn't been used recently."),
  edited_text_file: ({ filename, snippet }) =>
    passing(
      `Note: ${string(filename)} was modified, either by the user or by a linter.\n${
        string(snippet)
      }`,
    ),
  diagnostics({ files }) {
    const lines = objects(files).flatMap(({ uri, diagnostics }) => [
      `${string(uri)}:`,
      ...objects(diagnostics).map(({ message }) => `  ${string(message)}`),
    ]);
    return passing(
      "<new-diagnostics>The following new diagnostic issues were detected:\n\n" +
        `${lines.join("\n")}</new-diagnostics>`,
    );
  },
  opened_file_in_ide: ({ filename }) =>
    passing(`The user opened the file ${string(filename)} in the IDE.`),
  selected_lines_in_ide: ({ lineStart, lineEnd, filename, content }) =>
    passing(
      `The user selected the lines ${scalar(lineStart)} to ${scalar(lineEnd)} ` +
        `from ${string(filename)}:\n${string(content)}`,
    ),
  file: ({ filename, content }) =>
    mention("Read", { file_path: string(filename) }, object(object(content).file).content),
  directory: ({ path, content }) => mention("Bash", { command: `ls ${string(path)}` }, content),
}));

/** A change to a listing. Each name is a topic, so that a removal ends only its own entry. */
function delta(
  what: string,
  names: unknown,
  entries: unknown,
  removed: unknown,
  [adding, removing]: [string, string],
): Reminder[] {
  const [added, gone] = [strings(entries), strings(removed)];
  const sections = [[adding, ...added], [removing, ...gone]].filter(({ length }) => length > 1);
  if (sections.length === 0) return [];
  return [{
    text: sections.map((lines) => lines.join("\n")).join("\n\n"),
    marks: [
      ...strings(names).map((name, at) =>
        state(`${what} ${name}`, added[at] ?? "", { yields: true })
      ),
      ...gone.map((name) => state(`${what} ${name}`, "")),
    ],
  }];
}

/** An `@path` in a prompt is sent as if a tool had been called on it. */
function mention(tool: string, input: JsonObject, output: unknown): Reminder[] {
  return [
    passing(`Called the ${tool} tool with the following input: ${JSON.stringify(input)}`),
    passing(`Result of calling the ${tool} tool:\n${string(output)}`),
  ];
}
