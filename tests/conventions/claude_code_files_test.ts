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

const A = { file_path: "/a.ts" };
const EDIT = { ...A, old_string: "OLD", new_string: "NEW" };
const REPLACED = edited("/a.ts", { old: "OLD", new: "NEW" });
const UPDATED = "The file /a.ts has been updated successfully.";
const SNIPPET =
  "The file /a.ts has been updated. Here's the result of running `cat -n` on a snippet of the edited file:\n     4→NEW\n     5→";
const CAT = { command: "cat a.ts" };
const REMOVE = { command: "rm a.ts" };
const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;

testActions("Claude Code", {
  "a whole read has no numbers, and no line for the last line end": [
    "Read",
    A,
    `     1→a\n     2→\n     3→\tb\n     4→\n\n${reminder("Token usage: 1")}`,
    readToEnd("/a.ts", 3, from(1, "a", "", "\tb")),
  ],
  "a read that fills its limit proves no end": [
    "Read",
    { ...A, offset: 7, limit: 2 },
    "7\ta\n8\tb",
    read("/a.ts", from(7, "a", "b")),
  ],
  "a read that falls short of its limit does": [
    "Read",
    { ...A, offset: 7, limit: 9 },
    "7\ta\n8\t",
    readToEnd("/a.ts", 7, from(7, "a")),
  ],
  "a first page is not the whole file": [
    "Read",
    A,
    "<system-reminder>[Truncated: PARTIAL view]</system-reminder>\n\n1\ta",
    read("/a.ts", from(1, "a")),
  ],
  "a line that was cut is a gap": [
    "Read",
    A,
    `1\ta\n2\t${"x".repeat(2000)}\n3\tb`,
    readToEnd("/a.ts", 3, from(1, "a"), from(3, "b")),
  ],
  "a missing file loses its text": ["Read", A, "File does not exist.", {
    is: "changed",
    paths: ["/a.ts"],
    isCertain: true,
  }],
  "a preview has no text": [
    "Read",
    A,
    "<persisted-output>\nPreview:\n1\ta\n...\n</persisted-output>",
  ],
  "a notebook has no text": ["Read", { file_path: "/a.ipynb" }, "1\ta"],
  "a stub has no text": ["Read", A, "File unchanged since last read."],
  "a search of one file is a read": [
    "Grep",
    { path: "/a.ts", pattern: "b", output_mode: "content" },
    "1-a\n2:b\n--\n8:[Omitted long matching line]\n9:b\n\n[Showing results with pagination]",
    read("/a.ts", from(1, "a", "b"), from(9, "b")),
  ],
  "a search without numbers is none": ["Grep", {
    "path": "/a.ts",
    "output_mode": "content",
    "-n": false,
  }, "12:30"],
  "a write": [
    "Write",
    { ...A, content: "a\n" },
    "File created successfully at: /a.ts",
    wrote("/a.ts", "a\n"),
  ],
  "an edit": ["Edit", EDIT, UPDATED, REPLACED],
  "several edits": [
    "MultiEdit",
    { ...A, edits: [EDIT, { old_string: "x", new_string: "y", replace_all: true }] },
    "Applied 2 edits to /a.ts:",
    edited("/a.ts", { old: "OLD", new: "NEW" }, { old: "x", new: "y", everywhere: true }),
  ],
  "an edit's snippet is a read after it": [
    "Edit",
    EDIT,
    SNIPPET,
    REPLACED,
    read("/a.ts", from(4, "NEW")),
  ],
  "a deletion that may take a line end is not applied": [
    "Edit",
    { ...EDIT, new_string: "" },
    UPDATED,
    changed("/a.ts"),
  ],
  "an edit that the user modified is not applied": [
    "Edit",
    EDIT,
    `${UPDATED} The user modified your proposed content before accepting it.`,
    changed("/a.ts"),
  ],
  "an edit with an unknown answer only may have happened": [
    "Edit",
    EDIT,
    "Hm.",
    mayHaveChanged("/a.ts"),
  ],
  "a failed edit needs no flag": ["Edit", EDIT, "<tool_use_error>Not found</tool_use_error>"],
  "a rejected edit needs no flag": ["Edit", EDIT, "The user doesn't want to proceed with this."],
  "a rejected command does nothing": ["Bash", REMOVE, "The user doesn't want to proceed."],
  "a command's trailer is not its file's text": [
    "Bash",
    { command: "head -n 1 a.ts" },
    "a\nShell cwd was reset to /p",
    read("a.ts", from(1, "a")),
    entered("/p"),
  ],
  "a placeholder is no text": ["Bash", CAT, "(Bash completed with no output)"],
  "a cut output is no text": ["Bash", CAT, "a\n\n... [90 characters truncated] ...\n\nb"],
  "a complaint is no text": ["Bash", { command: "cat a.ts | head" }, "cat: a.ts: Is a directory"],
  "a command that succeeds": ["Bash", REMOVE, "", changed("a.ts")],
  "a command that fails": ["Bash", REMOVE, "Exit code 1", mayHaveChanged("a.ts")],
  "a command that is still running": [
    "Bash",
    REMOVE,
    "Command running in background with ID: b1",
    mayHaveChanged("a.ts"),
  ],
  "the client's word on what a command modified": [
    "Bash",
    { command: "true" },
    "[This command modified 2 files you've previously read: a.ts, b.ts. Call Read before editing.]",
    changed("a.ts", "b.ts"),
  ],
  "a cd lasts": ["Bash", { command: "cd src" }, "", entered("src")],
  "an unknown tool may write": [
    "mcp__fs__put",
    { to: [{ name: "src/a.ts" }] },
    "ok",
    named("src/a.ts"),
  ],
  "a subagent may write what its prompt and its report name": [
    "Agent",
    { prompt: "Mend a.ts" },
    "I changed b.ts too.",
    named("a.ts", "b.ts"),
  ],
  "an explorer cannot": ["Agent", { prompt: "Read a.ts", subagent_type: "Explore" }, "See b.ts"],
  "bookkeeping changes nothing": ["TodoWrite", { todos: [{ content: "Mend a.ts" }] }, "ok"],
});

const LINES = "1\ta\n...\n9\tb\n\n... [3 lines truncated] ...";
const NOTICED = { is: "noticed", path: "/a.ts", seen: { stretches: [from(1, "a"), from(9, "b")] } };

Deno.test("Claude Code: a notice is only a file part, in each wording and place", () => {
  for (const wording of ["changed on disk since you read it", "was modified, either by the user"]) {
    const notice = `Note: /a.ts ${wording}:\n${LINES}`;
    for (const parts of [partsOf([notice], {}, "system"), partsOf([reminder(notice)])]) {
      assert.equal(parts.length, 1);
      assert.deepEqual(actionsIn(parts), [NOTICED]);
    }
    assert.deepEqual(answered("Edit", EDIT, `${UPDATED}\n\n${reminder(notice)}`).actions, [
      REPLACED,
      NOTICED,
    ]);
    assert.deepEqual(answered("Bash", { command: "true" }, `x\n${reminder(notice)}`).actions, [{
      ...NOTICED,
      foundIn: "Bash",
    }]);
    assert.deepEqual(partsOf([notice], PAPER, "system").map(({ kind }) => kind), ["note"]);
  }
});

Deno.test("Claude Code: a notice in an edit's result comes before the edit", () => {
  const result = `${UPDATED} (note: the file had been modified on disk since you last read it — ` +
    "the edit applied cleanly, but the file contains other changes not in your context.)";
  const noticed = { is: "noticed", path: EDIT.file_path };
  assert.deepEqual(answered("Edit", EDIT, result).actions, [noticed, REPLACED]);
});

Deno.test("Claude Code: a notice ends before the next section", () => {
  const parts = partsOf(
    [`Note: /a.ts changed on disk since then:\n${LINES}\n\nNew rule.`],
    {},
    "system",
  );
  assert.equal(parts.at(-1).text, "New rule.");
});

Deno.test("Claude Code: the folder counts unless a tool could have written it", () => {
  const update = "# Environment update\n - Primary working directory: /p/sub (was /p)";
  assert.deepEqual(actionsIn(partsOf([update], {}, "system")), [entered("/p/sub")]);
  assert.deepEqual(answered("Bash", { command: "true" }, `x\n${reminder(update)}`).actions, []);
});

Deno.test("Claude Code: the user's command and a background report may have changed files", () => {
  const typed = partsOf(["<bash-input>rm a.ts</bash-input>"]);
  assert.deepEqual(actionsIn(typed), [mayHaveChanged("a.ts")]);
  assert.equal(typed.at(-1).by, "! rm a.ts");
  const report =
    "<task-notification><task-id>1</task-id><result>Mended b.ts</result></task-notification>";
  assert.deepEqual(actionsIn(partsOf([report])), [named("b.ts")]);
});

Deno.test("Claude Code: an edit's lines have no text, unless there is no working set", () => {
  const { call, result } = answered("Edit", EDIT, SNIPPET);
  assert.equal(call.signature, 'Edit {"file_path":"/a.ts"}');
  assert.equal(result.shown, "The file /a.ts has been updated.");
  const without = answered("Edit", EDIT, SNIPPET, { workingSet: 0 });
  assert.equal(without.call.signature, `Edit ${JSON.stringify(EDIT)}`);
  assert.equal(without.result.shown, SNIPPET);
});

Deno.test("Claude Code: look-ups and edits are chores, and nothing else is", () => {
  const chores = (name, input) => {
    const { call, result } = answered(name, input, "x");
    return [call.isChore, result.isChore];
  };
  for (const call of [["Read", A], ["Glob", {}], ["Edit", EDIT], ["Bash", CAT]]) {
    assert.deepEqual(chores(...call), [true, true]);
  }
  for (const call of [["Bash", { command: "npm test" }], ["WebFetch", {}], ["mcp__a__b", {}]]) {
    assert.deepEqual(chores(...call), [undefined, undefined]);
  }
});

Deno.test("Claude Code: a cause is one short line", () => {
  const { by } = answered("Bash", { command: `rm a.ts\n${"true\n".repeat(99)}` }, "").parts.at(-1);
  assert.match(by, /^rm a\.ts true .{100,107}$/);
  assert.equal(answered("Edit", EDIT, UPDATED).parts.at(-1).by, "Edit /a.ts");
});
