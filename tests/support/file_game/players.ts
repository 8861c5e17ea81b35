// Each agent's tools, in the words that the real agent answers with. A player only reports what the
// game did to the folder, as a call: { name, input, result, error }.
//
// - `read({ path, file, text, range })`: `path` is as the model spelled it, and `file` is absolute.
//   `text` is undefined for a missing file. `range` is { first, count }, from line 1.
// - `edit({ path, file, old, text, everywhere, matches, after })`: it was made if `after` is set.
// - `patch({ text, listed, problem })`, `write({ path, file, text, existed })`
// - `shell({ command, workdir, output, code })`
// - `rejected(call)`: the same call, which the user did not allow.
// - `mcp`: the name of an MCP server's tool `edit_file`.

import { Conversation, TASK } from "../conversation.ts";
import { GeminiConversation } from "../gemini_conversation.ts";
import { notify, reminder } from "../notes.ts";
import { linesOf } from "./folder.ts";

const failure = (result) => ({ result, error: true });
const within = (lines, range) =>
  range ? lines.slice(range.first - 1, range.first - 1 + range.count) : lines;
const lastOf = (range) => range && range.first + range.count - 1;

function numbered(lines, range, write) {
  return within(lines, range).map((line, at) => write((range?.first ?? 1) + at, line)).join("\n");
}

/** The lines around the first change, as Gemini CLI and Qwen Code echo them. */
function around({ after, text }) {
  const lines = after.split("\n");
  const at = after.slice(0, Math.max(0, after.indexOf(text))).split("\n").length;
  const [first, last] = [Math.max(1, at - 4), Math.min(lines.length, at + 4)];
  return { first, last, total: lines.length, shown: lines.slice(first - 1, last).join("\n") };
}

const claudeTools = {
  mcp: "mcp__files__edit_file",
  replacesAll: true,
  read: ({ path, text, range }) => ({
    name: "Read",
    input: { file_path: path, offset: range?.first, limit: range?.count },
    ...text === undefined
      ? failure("File does not exist.")
      : { result: numbered(text.split("\n"), range, (n, line) => `${n}\t${line}`) },
  }),
  unchanged: () => "Wasted call — file unchanged since your last Read.",
  edit({ path, old, text, everywhere, matches, after }) {
    const input = { replace_all: everywhere, file_path: path, old_string: old, new_string: text };
    const problem = matches === 0
      ? "String to replace not found in file."
      : `Found ${matches} matches of the string to replace, but replace_all is false.`;
    const done = everywhere
      ? "updated. All occurrences were successfully replaced."
      : "updated successfully.";
    const outcome = after === undefined
      ? failure(`<tool_use_error>${problem}\nString: ${old}</tool_use_error>`)
      : { result: `The file ${path} has been ${done}` };
    return { name: "Edit", input, ...outcome };
  },
  write: ({ path, text, existed }) => ({
    name: "Write",
    input: { file_path: path, content: text },
    result: existed
      ? `The file ${path} has been updated successfully.`
      : `File created successfully at: ${path}`,
  }),
  shell({ command, output, code }) {
    const shown = output.replace(/^(?:\s*\n)+/, "").trimEnd();
    const outcome = code === 0
      ? { result: shown || "(Bash completed with no output)" }
      : failure(`Exit code ${code}\n${shown}`.trimEnd());
    return { name: "Bash", input: { command, description: "One step" }, ...outcome };
  },
  rejected: (call) => ({
    ...call,
    ...failure("The user doesn't want to proceed with this tool use. The tool use was rejected."),
  }),
  changedNotice: ({ file, text, range }) =>
    `Note: ${file} changed on disk since you last read it. Here are the relevant changes ` +
    `(shown with line numbers):\n${numbered(linesOf(text), range, (n, line) => `${n}\t${line}`)}`,
  /** Its shell stays where a command left it. */
  movedNotice: (to, from) =>
    `# Environment update\n - Primary working directory: ${to} (was ${from})`,
};

const claudeEnvironment = (root) =>
  "# Environment\nYou have been invoked in the following environment: \n" +
  ` - Primary working directory: ${root}\n - Is a git repository: true`;

const claude = {
  ...claudeTools,
  start: (root) => notify(new Conversation("anthropic"), claudeEnvironment(root)),
  tell: notify,
};

const claudeWithReminders = {
  ...claudeTools,
  start: (root) =>
    new Conversation("anthropic", { task: reminder(claudeEnvironment(root)) }).say(TASK),
  /** A reminder goes at the end of the last result. */
  tell(talk, text) {
    talk.messages.at(-1).content.at(-1).content += `\n\n${reminder(text)}`;
  },
};

const codex = {
  mcp: "edit_file",
  hasWorkdir: true,
  start: (root) =>
    new Conversation("responses", {
      task:
        `<environment_context>\n  <cwd>${root}</cwd>\n  <shell>bash</shell>\n</environment_context>`,
    }).say(TASK),
  patch: ({ text, listed, problem }) => ({
    name: "apply_patch",
    input: text,
    result: problem
      ? `apply_patch verification failed: ${problem}`
      : `Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\n${listed}\n`,
  }),
  shell: ({ command, workdir, output, code }) => ({
    name: "exec_command",
    input: { cmd: command, workdir },
    result: `Chunk ID: 0a1b2c\nWall time: 0.0000 seconds\nProcess exited with code ${code}\n` +
      `Original token count: ${Math.ceil(output.length / 4)}\nOutput:\n${output}`,
  }),
  rejected: (call) => ({
    ...call,
    result: `${call.name === "apply_patch" ? "patch" : "exec command"} rejected by user`,
  }),
};

function script(input, ending, printed) {
  const texts = [`Script ${ending}\nWall time 0.0 seconds\nOutput:\n`, printed];
  return { name: "exec", input, result: texts.map((text) => ({ type: "input_text", text })) };
}

const codexScripts = {
  ...codex,
  mcp: undefined,
  patch({ text, problem }) {
    const input = `text(await tools.apply_patch(${JSON.stringify(text)}))`;
    return problem
      ? script(input, "failed", `Script error:\napply_patch verification failed: ${problem}`)
      : script(input, "completed", "{}");
  },
  shell({ command, workdir, output, code }, random) {
    const call = `await tools.exec_command(${JSON.stringify({ cmd: command, workdir })})`;
    const whole = { chunk_id: "0a1b2c", wall_time_seconds: 0.01, exit_code: code, output };
    const [input, printed] = random.pick([
      [`text(${call})`, JSON.stringify(whole)],
      [`text((${call}).output)`, output],
      [`const r = ${call};\ntext(r.output);`, output],
    ]);
    return script(input, "completed", printed);
  },
  rejected: ({ input }) => script(input, "failed", "Script error:\nexec command rejected by user"),
};

const opencode = {
  mcp: "files_edit_file",
  replacesAll: true,
  hasWorkdir: true,
  start: (root) =>
    new Conversation("chat", {
      system:
        `Here is some useful information about the environment you are running in:\n<env>\n  Working directory: ${root}\n</env>`,
    }),
  read({ path, file, text, range }) {
    const call = {
      name: "read",
      input: { filePath: path, offset: range?.first, limit: range?.count },
    };
    if (text === undefined) return { ...call, result: `File not found: ${file}` };
    const [lines, last] = [linesOf(text), lastOf(range)];
    const ending = last < lines.length
      ? `Showing lines ${range.first}-${last} of ${lines.length}. Use offset=${
        last + 1
      } to continue.`
      : `End of file - total ${lines.length} lines`;
    const shown = numbered(lines, range, (n, line) => `${n}: ${line}`);
    const result =
      `<path>${file}</path>\n<type>file</type>\n<content>\n${shown}\n\n(${ending})\n</content>`;
    return { ...call, result };
  },
  edit({ path, old, text, everywhere, matches, after }) {
    const input = { filePath: path, oldString: old, newString: text, replaceAll: everywhere };
    const problem = matches === 0
      ? "Could not find oldString in the file. It must match exactly."
      : "Found multiple matches for oldString. Provide more surrounding context.";
    return {
      name: "edit",
      input,
      result: after === undefined ? problem : "Edit applied successfully.",
    };
  },
  write: ({ path, text }) => ({
    name: "write",
    input: { filePath: path, content: text },
    result: "Wrote file successfully.",
  }),
  // It does not say that a command failed.
  shell: ({ command, workdir, output }) => ({
    name: "bash",
    input: { command, workdir, description: "One step" },
    result: output || "(no output)",
  }),
  rejected: (call) => ({
    ...call,
    result: "The user rejected permission to use this specific tool call.",
  }),
};

const pi = {
  start: (root) => new Conversation("chat", { system: `Current working directory: ${root}` }),
  read({ path, file, text, range }) {
    const call = { name: "read", input: { path, offset: range?.first, limit: range?.count } };
    if (text === undefined) {
      return { ...call, result: `ENOENT: no such file or directory, access '${file}'` };
    }
    const [lines, last] = [text.split("\n"), lastOf(range)];
    const ending = last < lines.length
      ? `\n\n[${lines.length - last} more lines in file. Use offset=${last + 1} to continue.]`
      : "";
    return { ...call, result: within(lines, range).join("\n") + ending };
  },
  edit({ path, old, text, matches, after }) {
    const problem = matches === 0
      ? `Could not find the exact text in ${path}. The old text must match exactly.`
      : `Found ${matches} occurrences of the text in ${path}. The text must be unique.`;
    return {
      name: "edit",
      input: { path, edits: [{ oldText: old, newText: text }] },
      result: after === undefined ? problem : `Successfully replaced 1 block(s) in ${path}.`,
    };
  },
  write: ({ path, text }) => ({
    name: "write",
    input: { path, content: text },
    result: `Successfully wrote ${text.length} bytes to ${path}`,
  }),
  shell: ({ command, output, code }) => ({
    name: "bash",
    input: { command },
    result: (output || "(no output)") + (code === 0 ? "" : `\n\nCommand exited with code ${code}`),
  }),
  rejected: (call) => ({ ...call, result: "Tool execution was blocked" }),
};

const geminiContext = (root) =>
  `<session_context>\nThis is the Gemini CLI. We are setting up the context for our chat.\n- **Workspace Directories:**\n  - ${root}\n</session_context>`;

/** How Gemini CLI and Qwen Code say which lines follow. Both count one after the last line end. */
function showing(text, range) {
  const lines = text.split("\n");
  const last = Math.min(lastOf(range), lines.length);
  return [
    `Showing lines ${range.first}-${last} of ${lines.length} total lines.`,
    within(lines, range).join("\n"),
  ];
}

const wrote = (file, existed) =>
  `Successfully ${existed ? "overwrote" : "created and wrote to new"} file: ${file}.`;

const gemini = {
  mcp: "mcp_files_edit_file",
  replacesAll: true,
  start: (root) => new GeminiConversation([geminiContext(root), TASK]),
  read({ path, file, text, range }) {
    const input = { file_path: path, start_line: range?.first, end_line: lastOf(range) };
    const call = { name: "read_file", input };
    if (text === undefined) return { ...call, ...failure(`File not found: ${file}`) };
    if (!range) return { ...call, result: text };
    const [status, shown] = showing(text, range);
    const result = `\nIMPORTANT: The file content has been truncated.\nStatus: ${status}\n` +
      `Action: To read more of the file, use start_line: ${lastOf(range) + 1}.\n\n` +
      `--- FILE CONTENT (truncated) ---\n${shown}`;
    return { ...call, result };
  },
  edit(edit) {
    const { path, file, old, text, everywhere, matches, after } = edit;
    const input = {
      file_path: path,
      old_string: old,
      new_string: text,
      allow_multiple: everywhere,
    };
    const problem = matches === 0
      ? `Could not find an exact match for 'old_string' in '${file}'.`
      : `Failed to edit, Expected 1 occurrence but found ${matches} for old_string in file: ${file}.`;
    if (after === undefined) return { name: "replace", input, ...failure(problem) };
    const result = `Successfully modified file: ${file} (${matches} replacements). ` +
      `Here is the updated code:\n${around(edit).shown}\n...`;
    return { name: "replace", input, result };
  },
  write: ({ path, file, text, existed }) => ({
    name: "write_file",
    input: { file_path: path, content: text },
    result: `${wrote(file, existed)} Here is the updated code:\n${text}`,
  }),
  shell: ({ command, output, code }) => ({
    name: "run_shell_command",
    input: { command },
    result: `<untrusted_context>\nOutput: ${output.trim() || "(empty)"}\n` +
      `${code === 0 ? "" : `Exit Code: ${code}\n`}Process Group PGID: 1234\n</untrusted_context>`,
  }),
  rejected: (call) => ({
    ...call,
    ...failure("[Operation Cancelled] Reason: User denied execution."),
  }),
};

const qwenContext = (root) =>
  reminder(
    "This is the Qwen Code. We are setting up the context for our chat.\n" +
      `I'm currently working in the directory: ${root}`,
  );

const qwen = {
  mcp: "mcp__files__edit_file",
  replacesAll: true,
  start: (root) =>
    new Conversation("chat", { task: qwenContext(root) })
      .say(TASK),
  // Its file tools take only absolute paths.
  read({ file, text, range }) {
    const input = { file_path: file, offset: range && range.first - 1, limit: range?.count };
    if (text === undefined) return { name: "read_file", input, result: `File not found: ${file}` };
    return {
      name: "read_file",
      input,
      result: range ? showing(text, range).join("\n\n---\n\n") : text,
    };
  },
  unchanged: (path) =>
    `[File ${path} unchanged since last read in this session — the full content was provided ` +
    "earlier in this conversation.]",
  edit(edit) {
    const { file, old, text, everywhere, matches, after } = edit;
    const input = { file_path: file, old_string: old, new_string: text, replace_all: everywhere };
    const problem = matches === 0
      ? `Failed to edit, 0 occurrences found for old_string in ${file}. No edits made.`
      : `Failed to edit. Found ${matches} occurrences for old_string in ${file} but replace_all was not enabled.`;
    if (after === undefined) return { name: "edit", input, result: problem };
    const { first, last, total, shown } = around(edit);
    const result =
      `The file: ${file} has been updated. Showing lines ${first}-${last} of ${total} ` +
      `from the edited file:\n\n---\n\n${shown}`;
    return { name: "edit", input, result };
  },
  write: ({ file, text, existed }) => ({
    name: "write_file",
    input: { file_path: file, content: text },
    result: wrote(file, existed),
  }),
  shell: ({ command, output, code }) => ({
    name: "run_shell_command",
    input: { command, is_background: false },
    result: `Command: ${command}\nDirectory: (root)\nOutput: ${output.trim() || "(empty)"}\n` +
      `Error: (none)\nExit Code: ${code}\nSignal: (none)\nProcess Group PGID: (none)`,
  }),
  rejected: (call) => ({
    ...call,
    result: "[Operation Cancelled] Reason: User did not allow tool call",
  }),
};

const outcomeOf = (query, result, error) => ({ query, result, error, success: !error });

function editor(input, result, problem) {
  const error = problem && `Editor operation failed: ${problem}`;
  const outcome = outcomeOf(`edit:${input.path}`, error ? "" : result, error);
  return { name: "editor", input, result: JSON.stringify(outcome) };
}

const cline = {
  mcp: "files__edit_file",
  /** Its editor writes only a file that is not there. */
  onlyCreates: true,
  start: (root) =>
    new Conversation("chat", {
      system: `<env>\n4. Working Directory: ${root}\n</env>`,
      task: `<user_input mode="act">${TASK}</user_input>`,
    }),
  read({ path, file, text, range }) {
    const lines = linesOf(text ?? "");
    const width = String(Math.min(lastOf(range) ?? Infinity, lines.length)).length;
    const outcome = outcomeOf(
      range ? `${path}:${range.first}-${lastOf(range)}` : path,
      numbered(lines, range, (n, line) => `${String(n).padStart(width)} | ${line}`),
      text === undefined
        ? `Error reading file: ENOENT: no such file or directory, stat '${file}'`
        : undefined,
    );
    return {
      name: "read_files",
      input: { files: [{ path, start_line: range?.first, end_line: lastOf(range) }] },
      result: JSON.stringify([outcome]),
    };
  },
  edit({ path, file, old, text, matches, after }) {
    const why = matches === 0 ? "text not found" : "multiple occurrences of text found";
    const problem = after === undefined
      ? `No replacement performed: ${why} in ${file}.`
      : undefined;
    return editor({ path, old_text: old, new_text: text }, `Edited ${file}`, problem);
  },
  write: ({ path, file, text, existed }) =>
    editor(
      { path, new_text: text },
      `File created successfully at: ${file}`,
      existed ? `${file} already exists, but \`old_text\` was omitted.` : undefined,
    ),
  shell({ command, output, code }) {
    const error = code === 0 ? undefined : `Command exited with code ${code}`;
    const outcome = outcomeOf(command, error ? `[${error}]\n${output}` : output, error);
    return {
      name: "run_commands",
      input: { commands: [command] },
      result: JSON.stringify([outcome]),
    };
  },
  rejected: (call) => ({
    ...call,
    result: JSON.stringify({ error: "This tool call was rejected by the user and not executed." }),
  }),
};

export const PLAYERS = {
  "Claude Code": claude,
  "Claude Code with reminders": claudeWithReminders,
  "Claude Code on a server that gives every call one id": { ...claude, callId: "call_0" },
  "Codex": codex,
  "Codex with scripts": codexScripts,
  "opencode": opencode,
  "pi": pi,
  "pi on a server that gives every call one id": { ...pi, callId: "call_0" },
  "Gemini CLI": gemini,
  "Gemini CLI without ids": {
    ...gemini,
    start: (root) => new GeminiConversation([geminiContext(root), TASK], { hasIds: false }),
  },
  "Qwen Code": qwen,
  "Cline": cline,
};
