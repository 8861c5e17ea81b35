import assert from "node:assert/strict";
import { answered, changed, PAPER, partsOf } from "./interpreted.ts";

const KEY = `-----BEGIN ${"PRIVATE"} KEY-----\nHUNTER2`;
const PATCH = "*** Begin Patch\n*** Add File: .env\n+A=HUNTER2\n*** End Patch";
const CREATED = "File created successfully at: x";

/** All that a summary could repeat of these parts. */
function repeatable(parts) {
  return JSON.stringify(parts.map((part) => {
    if (part.kind === "call") return part.signature;
    if (part.kind === "result") return [part.shown ?? part.text, part.subject];
    return part.action?.seenIn || part.action?.textIn ? "HUNTER2, by way of the result" : part;
  }));
}

const CALLS = {
  "a read": ["Read", { file_path: "/p/.env" }, "1\tA=HUNTER2"],
  "a key under any name": ["read", { path: "notes.txt" }, `${KEY}\n`],
  "a command that prints one": ["Bash", { command: "cat .env" }, "A=HUNTER2"],
  "a search that finds one": ["Bash", { command: "grep -rn A ." }, "./.env:3:A=HUNTER2"],
  "a search under a heading": ["grep_search", { pattern: "A" }, "File: .env\nL3: A=HUNTER2"],
  "a search in one": ["Grep", { pattern: "A", glob: ".env*" }, "A=HUNTER2"],
  "a write": ["Write", { file_path: ".env", content: "A=HUNTER2" }, CREATED],
  "a write of a key": ["Write", { file_path: "a.txt", content: KEY }, CREATED],
  "a failed edit": [
    "Edit",
    { file_path: ".env", old_string: "HUNTER2" },
    "<tool_use_error>No HUNTER2",
  ],
  "a command that writes one": ["Bash", { command: "echo A=HUNTER2 >> .env" }, ""],
  "a command that edits one": ["Bash", { command: "sed -i s/x/HUNTER2/ .env" }, ""],
  "a patch": ["apply_patch", PATCH, "Success. Updated the following files:"],
  "a patch in a command": ["exec_command", { cmd: `apply_patch <<EOF\n${PATCH}\nEOF` }, "?"],
  "an unknown tool": ["mcp__fs__put", { path: ".env", text: "A=HUNTER2" }, "Wrote A=HUNTER2"],
};

for (const [title, call] of Object.entries(CALLS)) {
  Deno.test(`credentials are not repeated: ${title}`, () => {
    for (const workingSet of [0, 12_000]) {
      assert.doesNotMatch(repeatable(answered(...call, { workingSet }).parts), /HUNTER2/);
    }
    assert.match(repeatable(answered(...call, PAPER).parts), /HUNTER2/);
  });
}

const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;
const BLOCKS = {
  "a notice": [reminder("Note: /p/.env was modified, either by the user:\n1\tA=HUNTER2")],
  "a selection": [reminder("The user selected the lines 1 to 1 from /p/.env:\nA=HUNTER2")],
  "the user's command": ["<bash-input>cat .env</bash-input>", "<bash-stdout>HUNTER2</bash-stdout>"],
  "Claude Code's attachment": [reminder("Result of calling the Read tool:\n1\tA=HUNTER2")],
  "Gemini CLI's attachment": ["\nContent from @.env:\n", "A=HUNTER2"],
  "Qwen Code's attachment": ["\nContent from /p/.env:\n", "A=HUNTER2"],
  "opencode's attachment": ["<path>/p/.env</path>\n<type>file</type>\n<content>\n1: A=HUNTER2"],
  "pi's attachment": ['<file name="/p/.env">\nA=HUNTER2\n</file>\nLook.'],
};

for (const [title, blocks] of Object.entries(BLOCKS)) {
  Deno.test(`credentials are not repeated: ${title}`, () => {
    assert.doesNotMatch(repeatable(partsOf(blocks)), /HUNTER2/);
    assert.match(repeatable(partsOf(blocks, PAPER)), /HUNTER2/);
  });
}

Deno.test("a write to a credential file still says that it changed", () => {
  const { actions, listed } = answered(...CALLS["a write"]);
  assert.deepEqual([actions, listed], [[changed(".env")], [".env"]]);
});

Deno.test("what only sounds like credentials is kept", () => {
  assert.equal(
    answered("Bash", { command: "cat ci.yml" }, "secrets:\n").result.shown,
    "secrets:\n",
  );
  assert.equal(answered("Read", { file_path: ".env.example" }, "1\tA=").actions.length, 1);
});
