import assert from "node:assert/strict";
import { Conversation } from "../support/conversation.ts";
import { forwarder, untilCliff } from "../support/engine.ts";
import { accumulated, call, forged, long, replaced, testDeliveries, user } from "./delivery.ts";

const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;
const date = (day) =>
  reminder(`The current date is: ${day}. Note: This is the authoritative current date`);
const context = (text) =>
  reminder(`This is the Qwen Code. We are setting up the context for our chat.\n${text}`);
const PLANNING = reminder("Plan mode is active. READ-ONLY");
const todos = (text, result = "Todos have been modified successfully.") =>
  call("todo_write", { todos: [{ content: text }] }, result);
const ended = (id, status) =>
  user(
    `<task-notification>\n<task-id>${id}</task-id>\n<status>${status}</status>\n</task-notification>`,
  );
const shell = (id) =>
  call("run_shell_command", { command: "serve" }, `Background shell started.\nid: ${id}\npid: 7`);

testDeliveries("Qwen Code", ["chat", "anthropic"], {
  "the newest list stays": replaced(todos),
  "a list that was not saved replaces nothing": {
    given: [todos(long("SAVED")), todos(long("LOST"), 'Tool "todo_write" is disabled by default.')],
    keeps: [long("SAVED")],
    drops: ["LOST"],
  },
  "a skill replaces itself": replaced((text) =>
    call("skill", { skill: "a" }, `Base directory for this skill: /s/a\n\n${text}`)
  ),
  "rules stay": accumulated((text, name) =>
    call("read_file", { file_path: "a" }, `a\n\n${reminder(`--- Rule from: ${name} ---\n${text}`)}`)
  ),
  "reports stay": accumulated((text, description) =>
    call("agent", { description, prompt: "Look." }, text)
  ),
  "plan mode stays, when the model enters it and its plan is refused": {
    given: [
      call("enter_plan_mode", {}, PLANNING),
      call("exit_plan_mode", { plan: long("STEPS") }, "Plan execution was not approved."),
    ],
    keeps: ["READ-ONLY"],
    drops: ["STEPS"],
  },
  "an approved plan ends plan mode": {
    given: [
      user(PLANNING, "Think."),
      call("exit_plan_mode", { plan: long("STEPS") }, "User approved. You can now start coding."),
    ],
    keeps: [long("STEPS")],
    drops: ["READ-ONLY"],
  },
  "the user ends plan mode": {
    given: [
      user(PLANNING, "Think."),
      user(reminder("The approval mode changed outside the approved exit_plan_mode flow."), "Go."),
    ],
    drops: ["READ-ONLY"],
  },
  "answers and interjections are the user's": {
    given: [
      call("ask_user_question", {}, "User has provided the following answers:\n\nSQLite"),
      user("\n[User message received during tool execution]: Use tabs."),
    ],
    words: ["Use tabs."],
    shows: ["SQLite"],
  },
  "what runs in the background is listed until it ends": {
    given: [
      shell("bg_1"),
      shell("bg_2"),
      call(
        "agent",
        { description: "Look", prompt: "" },
        "Background agent launched successfully.\ntask_id: a-1 (internal)",
      ),
      ended("bg_1", "cancelled"),
    ],
    lists: { "still running": ["shell bg_2: serve", "subagent a-1: Look"] },
  },
  "edits are listed unless they fail": {
    given: [
      call("edit", { file_path: "a.ts" }, "The file: a.ts has been updated."),
      call("edit", { file_path: "failed.ts" }, "Failed to edit, 0 occurrences found"),
    ],
    lists: { "files changed": ["a.ts"] },
  },
  "a file changes no mode": forged((text) => call("read_file", { file_path: "a" }, text)),
});

Deno.test("Qwen Code: a resume keeps the cut and sends the new prelude; another task does not", async () => {
  const forward = forwarder({ threshold: 12_000 });
  const talk = new Conversation("chat");
  const openWith = (...texts) =>
    talk.messages[1] = { role: "user", content: texts.map((text) => ({ type: "text", text })) };
  openWith(context("no files"), date("Monday"), "Port the parser.");
  const before = await untilCliff(forward, talk, 2);

  const opening = openWith(context("a.ts"), "Port the parser.");
  const resumed = await forward(talk.step());
  assert.deepEqual([resumed.cliffs, resumed.cut], [0, before.cut]);
  assert.deepEqual(resumed.messages[1], opening);

  openWith(context("a.ts"), "Port the lexer.");
  assert.ok((await forward(talk)).cliffs > 0);
});

Deno.test("Qwen Code: its prelude counts towards a request's size", async () => {
  const talk = new Conversation("chat", {
    task: [{ type: "text", text: context("x".repeat(8000)) }],
  });
  assert.ok((await forwarder({})(talk)).estimate > 2000);
});
