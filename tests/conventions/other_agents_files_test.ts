import assert from "node:assert/strict";
import {
  actionsIn,
  answered,
  changed,
  edited,
  entered,
  from,
  mayHaveChanged,
  named,
  PAPER,
  partsOf,
  read,
  readToEnd,
  testActions,
  wrote,
} from "./interpreted.ts";

const GONE = { is: "changed", paths: ["a.ts"], isCertain: true };
const REPLACED = edited("a.ts", { old: "x", new: "y" });
const WHOLE = readToEnd("a.ts", 2, from(1, "a", "b"));
const CAT = { command: "cat a.ts" };
const REMOVE = { command: "rm a.ts" };

const numbered = (body) => `<path>/a.ts</path>\n<type>file</type>\n<content>\n${body}\n</content>`;
const OPENCODE_EDIT = { filePath: "a.ts", oldString: "x", newString: "y" };

testActions("opencode", {
  "a whole read": [
    "read",
    { filePath: "a.ts" },
    numbered("1: a\n2: b\n\n(End of file - total 2 lines)"),
    WHOLE,
  ],
  "a part, with a line that was cut": [
    "read",
    { filePath: "a.ts" },
    numbered(
      `1: \n2: ${"x".repeat(2000)}... (line truncated to 2000 chars)\n\n(Showing lines 1-2 of 9.)`,
    ),
    read("a.ts", from(1, "")),
  ],
  "a failed read": ["read", { filePath: "a.ts" }, "File not found: a.ts", GONE],
  "an edit": ["edit", OPENCODE_EDIT, "Edit applied successfully.", REPLACED],
  "a failed edit": ["edit", OPENCODE_EDIT, "Could not find oldString in the file."],
  "a search of one file": [
    "grep",
    { path: "a.ts" },
    "Found 1 matches\n/p/a.ts:\n  Line 3:  a",
    read("a.ts", from(3, " a")),
  ],
  "a command that prints a file": ["bash", CAT, "a\nb\n", WHOLE],
  "a complaint is no file": ["bash", CAT, "cat: a.ts: No such file or directory\n", named("a.ts")],
  "a cut output is no file": [
    "bash",
    CAT,
    "...output truncated...\n\nFull output saved to: x\n\nb\n",
  ],
  "a shell with other arguments may write": ["bash", { script: "rm a.ts" }, "", named("a.ts")],
  "a silent command has worked": ["bash", REMOVE, "(no output)", changed("a.ts")],
  "a silent condition may not have": [
    "bash",
    { command: "test -d b && rm a.ts" },
    "(no output)",
    mayHaveChanged("a.ts"),
  ],
  "a rejected command": ["bash", REMOVE, "The user rejected permission to use this tool call."],
});

const piEdit = (...pairs) => ({
  path: "a.ts",
  edits: pairs.map(([oldText, newText]) => ({ oldText, newText })),
});

testActions("pi", {
  "an offset that is no number": [
    "read",
    { path: "a.ts", offset: [{ toString: 1 }] },
    "a\nb\n",
    WHOLE,
  ],
  "a whole read": ["read", { path: "a.ts" }, "a\nb\n", WHOLE],
  "a part": [
    "read",
    { path: "a.ts", offset: 4, limit: 2 },
    "a\n\n\n[7 more lines in file. Use offset=6 to continue.]",
    read("a.ts", from(4, "a", "")),
  ],
  "a failed read": ["read", { path: "a.ts" }, "ENOENT: no such file or directory", GONE],
  "an image": ["read", { path: "a.png" }, "Read image file [image/png]"],
  "an edit": ["edit", piEdit(["x", "y"]), "Successfully replaced 1 block(s)", REPLACED],
  "edits that would meet in order": [
    "edit",
    piEdit(["x", "y"], ["y", "z"]),
    "Successfully replaced 2 block(s)",
    changed("a.ts"),
  ],
  "a failed edit": ["edit", piEdit(["x", "y"]), "Could not find the exact text"],
  "a write": ["write", { path: "a.ts", content: "a" }, "Successfully wrote", wrote("a.ts", "a")],
  "a search of one file": [
    "grep",
    { path: "src/a.ts" },
    "a.ts-2- a\na.ts:3: b",
    read("src/a.ts", from(2, "a", "b")),
  ],
  "a failed command": ["bash", REMOVE, "\n\nCommand exited with code 1", mayHaveChanged("a.ts")],
});

const A = { file_path: "a.ts" };
const EDIT = { ...A, old_string: "x", new_string: "y" };
const MODIFIED = "Successfully modified file: a.ts (1 replacements). Here is the updated code:\ny";
const untrusted = (text) =>
  `<untrusted_context>\n${text}\nProcess Group PGID: 1\n</untrusted_context>`;

testActions("Gemini CLI", {
  "a read, without the folder's rules": [
    "read_file",
    A,
    "a\nb\n\n\n--- Newly Discovered Project Context ---\nRule.\n--- End Project Context ---",
    WHOLE,
  ],
  "a part, with a line that was cut": [
    "read_file",
    A,
    "\nIMPORTANT: The file content has been truncated.\nStatus: Showing lines 3-4 of 9 total lines.\nAction: More.\n\n--- FILE CONTENT (truncated) ---\na\nb... [truncated]",
    read("a.ts", from(3, "a")),
  ],
  "a masked read": ["read_file", A, "<tool_output_masked>\na\n</tool_output_masked>"],
  "an edit": ["replace", EDIT, MODIFIED, REPLACED],
  "an edit that matched loosely": [
    "replace",
    EDIT,
    `${MODIFIED} Applied fuzzy match at line 1.`,
    changed("a.ts"),
  ],
  "a command that prints a file": ["run_shell_command", CAT, untrusted("Output: a\nb\n"), WHOLE],
  "a trimmed output's first line may have lost its indentation": [
    "run_shell_command",
    CAT,
    untrusted("Output: a\n  b"),
    readToEnd("a.ts", 2, from(2, "  b")),
  ],
  "a numbered first line has not": [
    "run_shell_command",
    { command: "grep -n a a.ts" },
    untrusted("Output: 3:  a"),
    read("a.ts", from(3, "  a")),
  ],
  "a command that fails": [
    "run_shell_command",
    REMOVE,
    untrusted("Output: (empty)\nExit Code: 1"),
    mayHaveChanged("a.ts"),
  ],
  "a command in another folder": [
    "run_shell_command",
    { ...REMOVE, dir_path: "b" },
    untrusted("Output: (empty)"),
    changed("b/a.ts"),
  ],
});

const fields = (output, code) =>
  `Command: x\nDirectory: (root)\nOutput: ${output}\nError: (none)\nExit Code: ${code}\nSignal: (none)\nProcess Group PGID: 1`;

testActions("Qwen Code", {
  "a part that ends the file": [
    "read_file",
    A,
    "Showing lines 3-4 of 4 total lines.\n\n---\n\na\n",
    readToEnd("a.ts", 3, from(3, "a")),
  ],
  "a failed read": ["read_file", A, "File not found: a.ts", GONE],
  "a stub": ["read_file", A, "[File a.ts unchanged since last read in this session]"],
  "an edit and its snippet": [
    "edit",
    EDIT,
    "The file: a.ts has been updated. Showing lines 2-3 of 9 from the edited file:\n\n---\n\na\ny",
    REPLACED,
    read("a.ts", from(2, "a", "y")),
  ],
  "a failed edit": ["edit", EDIT, "Failed to edit, 0 occurrences found"],
  "a command that prints a file": ["run_shell_command", CAT, fields("a\nb\n", 0), WHOLE],
  "a command that fails": ["run_shell_command", CAT, fields("No.", 1)],
});

const SAVED =
  'Saved.\n\nHere is the full, updated content of the file:\n\n<final_file_content path="a.ts">\na\nb\n\n</final_file_content>';
const EDITOR = { path: "a.ts", old_text: "x", new_text: "y" };

testActions("Cline", {
  "a read": ["read_file", { path: "a.ts" }, "[read_file for 'a.ts'] Result:\na\nb\n", WHOLE],
  "a numbered read": [
    "read_file",
    { path: "a.ts" },
    "File: a.ts\n1 | a\n2 | b",
    read("a.ts", from(1, "a", "b")),
  ],
  "an edit gives the file as it was saved": [
    "replace_in_file",
    { path: "a.ts" },
    SAVED,
    changed("a.ts"),
    WHOLE,
  ],
  "the command line's reads, each with its own outcome": [
    "read_files",
    { files: [{ path: "b.ts" }, { path: "a.ts" }, { path: "c.ts", start_line: 9, end_line: 10 }] },
    JSON.stringify([
      { query: "b.ts", result: "", error: "Error reading file: ENOENT", success: false },
      { query: "a.ts", result: "1 | a\n2 | b", success: true },
      { query: "c.ts:9-10", result: " 9 | c\n10 |   d", success: true },
    ]),
    WHOLE,
    read("c.ts", from(9, "c", "  d")),
  ],
  "the command line's read that was cut": [
    "read_files",
    { files: [{ path: "a.ts" }] },
    JSON.stringify([{
      query: "a.ts",
      result: "1 | a\n2 | b [line truncated]\n\n[Showing lines 1-2 of 9. Use start_line.]",
      success: true,
    }]),
    read("a.ts", from(1, "a")),
  ],
  "the command line's read of credentials": [
    "read_files",
    { files: [{ path: ".env" }] },
    JSON.stringify([{ query: ".env", result: "1 | KEY=1", success: true }]),
  ],
  "a failed edit": ["replace_in_file", { path: "a.ts" }, "The tool execution failed"],
  "the command line's edit": ["editor", EDITOR, '{"result":"","success":true}', REPLACED],
  "the command line's failed edit": ["editor", EDITOR, '{"error":"No.","success":false}'],
  "a command": ["run_commands", { commands: ["rm a.ts"] }, "[]", mayHaveChanged("a.ts")],
});

Deno.test("Cline: its list of modified files, and calls in text", () => {
  const parts = partsOf([
    "[replace_in_file for 'b.ts'] Result:\nSaved.",
    "<environment_details>\n# Recently Modified Files\nThese have changed:\na.ts\n\n# Time\n</environment_details>",
  ]);
  assert.deepEqual(actionsIn(parts), [changed("b.ts"), { is: "noticed", path: "a.ts" }]);
});

Deno.test("the user's own commands in pi and Gemini CLI change files", () => {
  const gemini =
    "I ran the following shell command:\n```sh\nrm a.ts\n```\n\nThis produced the following result:\n```\n\n```";
  const parts = partsOf([gemini, "Ran `rm b.ts`\n(no output)\n\nCommand exited with code 1"]);
  assert.deepEqual(actionsIn(parts), [changed("a.ts"), mayHaveChanged("b.ts")]);
});

Deno.test("Gemini CLI, Qwen Code and opencode name their folders", () => {
  const parts = partsOf([
    "<session_context>\nThis is the Gemini CLI.\n- **Workspace Directories:**\n  - /a\n</session_context>",
    "<system-reminder>\nThis is the Qwen Code. We are setting up the context.\nI'm currently working in the directory: /b\n</system-reminder>",
    '<system-reminder>The user has changed the current working directory to "/c".</system-reminder>',
  ]);
  assert.deepEqual(actionsIn(parts), ["/a", "/b", "/c"].map(entered));
});

Deno.test("pi, opencode and Cline name their folders in the system prompt", () => {
  for (
    const prompt of [
      "You help.\nCurrent date: 2026-01-01\nCurrent working directory: /a",
      "You help.\n<env>\n  Working directory: /a\n  Workspace root folder: /\n</env>",
      "You help.\n<env>\n3. IDE: None\n4. Working Directory: /a\n</env>\nBe brief.",
    ]
  ) {
    assert.deepEqual(actionsIn(partsOf([prompt], {}, "system")), [entered("/a")]);
    assert.deepEqual(actionsIn(partsOf([prompt], PAPER, "system")), []);
    assert.deepEqual(actionsIn(partsOf([prompt])), []);
  }
});

Deno.test("Gemini CLI: an edit's result shows none of the file", () => {
  assert.equal(
    answered("replace", EDIT, MODIFIED).result.shown,
    "Successfully modified file: a.ts (1 replacements).",
  );
});
