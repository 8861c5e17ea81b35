import assert from "node:assert/strict";
import { call, long, passing, replaced, testDeliveries, user } from "./delivery.ts";
import {
  answered,
  changed,
  edited,
  from,
  named,
  read,
  readToEnd,
  testActions,
  wrote,
} from "./interpreted.ts";

const tag = (name, text) => `<${name}>\n${text}\n</${name}>`;
const DATE = "<current_datetime>2027-01-01T00:00:00Z</current_datetime>";
const sql = (query, result = "1 row(s) updated.") =>
  call("sql", { description: "d", query }, result);
const TWO_TODOS = sql(`INSERT INTO todos (id, title, description) VALUES -- it's a start
  ('a', 'First', 'It''s (1); or 2'), ('b', 'Second', '');`);
const inBackground = call(
  "task",
  { agent_type: "explore", description: "Survey" },
  "Agent started in background with agent_id: a1. Wait.",
);
const serving = call(
  "bash",
  { command: "serve" },
  "<command started in background with shellId: 4>",
);

testDeliveries("Copilot CLI", ["anthropic", "chat", "responses"], {
  "the user's words are told from the notes around them": {
    given: [user([
      DATE,
      tag("mode_changed_notice", tag("plan_mode", long("PLANNING"))),
      "[[PLAN]] Think first.",
      tag("system_reminder", tag("todo_status", "FLEETING")),
    ].join("\n\n"))],
    words: ["[[PLAN]] Think first."],
    keeps: [long("PLANNING")],
    drops: ["FLEETING"],
  },
  "a mode": replaced((text) => user(tag("mode_changed_notice", text))),
  "a skill": replaced((text) =>
    user(`<skill-context name="a">\nBase directory for this skill: /a\n\n${text}\n</skill-context>`)
  ),
  "a folder's rules": replaced((text) =>
    user(
      `\n${
        tag(
          "system_reminder",
          `Custom instructions from a/AGENTS.md. Apply these to any code.\n${text}`,
        )
      }`,
    )
  ),
  "autopilot's nudge": passing((text) =>
    user(
      `${DATE}\n\nYou have not yet marked the task as complete using the task_complete tool. ${text}`,
    )
  ),
  "to-dos are added and changed": {
    given: [
      TWO_TODOS,
      sql(
        "update todos set status = 'in_progress', updated_at = datetime('now') where id in ('a')",
      ),
    ],
    lists: { "task list": ["#a (in_progress) First: It's (1); or 2", "#b (pending) Second"] },
  },
  "to-dos are removed, but not by a query that failed": {
    given: [
      TWO_TODOS,
      sql("DELETE FROM todos WHERE id = 'a'"),
      sql("DELETE FROM todos", "SQL Error: locked"),
    ],
    lists: { "task list": ["#b (pending) Second"] },
  },
  "the whole list is cleared": {
    given: [TWO_TODOS, sql("DELETE FROM todos;")],
    lists: { "task list": [] },
  },
  "any other change to the to-dos is kept as written": {
    given: [
      TWO_TODOS,
      sql("UPDATE todos SET status = 'done' WHERE id = 'a' OR title LIKE 'S%'; SELECT 'UNRELATED'"),
    ],
    keeps: ["UPDATE todos SET status = 'done' WHERE id = 'a' OR title LIKE 'S%';"],
    lists: { "task list": ["#a (pending) First: It's (1); or 2", "#b (pending) Second"] },
  },
  "a subagent's report": {
    given: [call("task", { agent_type: "explore", description: "Survey" }, long("FOUND"))],
    keeps: [long("FOUND")],
  },
  "work in the background is listed": {
    given: [inBackground, serving],
    lists: { "still running": ["subagent a1: Survey", "shell 4: serve"] },
  },
  "work in the background ends, with its report": {
    given: [
      inBackground,
      serving,
      user(
        tag("system_notification", 'Shell command "d" (shellId: 4) has completed successfully.'),
      ),
      call("read_agent", { agent_id: "a1" }, `Agent is idle. status: idle\n\n${long("FOUND")}`),
    ],
    keeps: [long("FOUND")],
    lists: { "still running": [] },
  },
  "an answer": {
    given: [call("ask_user", { question: "Which?" }, "User responded: The second.")],
    words: ["The second."],
  },
  "the user's reason for refusing a plan": {
    given: [
      call(
        "exit_plan_mode",
        { summary: "s" },
        "Plan not approved. User feedback:\n\nToo big.\n\nPlease update the plan based on this feedback and try again.",
      ),
    ],
    words: ["Too big."],
  },
  "an approved plan ends plan mode": {
    given: [
      user(tag("mode_changed_notice", tag("plan_mode", "PLANNING"))),
      call("exit_plan_mode", { summary: long("STEPS") }, "Plan approved! Exited plan mode."),
    ],
    keeps: [long("STEPS")],
    drops: ["PLANNING"],
  },
});

const A = { path: "a.ts" };
const EDIT = { ...A, old_str: "x", new_str: "y" };
const CAT = { command: "cat a.ts" };
const exited = (code) => `<shellId: 0 completed with exit code ${code}>`;

testActions("Copilot CLI", {
  "a whole view": ["view", A, "a\nb\n", readToEnd("a.ts", 2, from(1, "a", "b"))],
  "a range": ["view", { ...A, view_range: [4, 5] }, "a\nb", read("a.ts", from(4, "a", "b"))],
  "a view that is cut loses its last line": [
    "view",
    { ...A, view_range: [1, 900] },
    "a\nhal\n\n[Output truncated. Use view_range=[3, ...] to continue reading.]",
    read("a.ts", from(1, "a")),
  ],
  "a file that is too large": ["view", A, "File too large to read at once (79.0 KB). Search it."],
  "numbered lines are another client's": ["view", A, "1. a\n2. b\n"],
  "so are those under a heading": ["view", A, "The text of a.ts:\n     1\ta\n"],
  "a status in other words is no part of a file": ["bash", CAT, "a\n<command with id 3 goes on>\n"],
  "a folder is no file": ["view", { path: "src" }, "a.ts\nb.ts"],
  "a new file": [
    "create",
    { ...A, file_text: "x" },
    "Created file a.ts with 1 characters",
    wrote("a.ts", "x"),
  ],
  "a file that was there already": ["create", { ...A, file_text: "x" }, "Path already exists"],
  "an edit": [
    "edit",
    EDIT,
    "File a.ts updated with changes.",
    edited("a.ts", { old: "x", new: "y" }),
  ],
  "a failed edit": ["edit", EDIT, "No match found"],
  "a patch": [
    "apply_patch",
    "*** Begin Patch\n*** Add File: a.ts\n+x\n*** End Patch",
    "Added 1 file(s): a.ts",
    wrote("a.ts", "x\n"),
  ],
  "a command that prints a file": [
    "bash",
    CAT,
    `a\nb\n${exited(0)}`,
    readToEnd("a.ts", 2, from(1, "a", "b")),
  ],
  "an older version's status is no part of a file": [
    "bash",
    CAT,
    "a\nb\n<exited with exit code 0>",
    readToEnd("a.ts", 2, from(1, "a", "b")),
  ],
  "a command that worked": ["bash", { command: "rm a.ts" }, `\n${exited(0)}`, changed("a.ts")],
  "a cut output is no file": [
    "bash",
    CAT,
    `Output too large to read at once (79.1 KB).\na\n${exited(0)}`,
  ],
  "a command that is still running shows no file": [
    "bash",
    CAT,
    "a\n<command with shellId: 1 is still running after 30 seconds.>",
  ],
});

Deno.test("an unknown client's edit may have worked, whatever words its result has", () => {
  const edits = [
    ["edit", EDIT],
    ["create", { ...A, file_text: "x" }],
    ["write", { ...A, content: "x" }],
    ["write", { filePath: "a.ts", content: "x" }],
  ];
  for (const [name, input] of edits) {
    assert.deepEqual(answered(name, input, "Saved.").actions, [named("a.ts")], name);
    assert.deepEqual(answered(name, input, "Saved.", { error: true }).actions, [], name);
  }
});
