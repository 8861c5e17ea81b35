import assert from "node:assert/strict";
import { instruction, marksByRole } from "../../src/agents/shared/marks.ts";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import * as make from "../support/transcripts.ts";

const { attached, chained, codexItem, codexSaid, jsonl, piSaid, replied, typed, used } = make;
const read = (lines) => parseRecording(new TextEncoder().encode(jsonl(lines))).transcripts[0];
const session = (...lines) => read(chained([...lines, replied("end", { type: "text", text: "" })]));
const blocksIn = ({ messages }) => messages[0].content.map(({ text }) => text);
const marksIn = ({ messages, marks }) =>
  messages.flatMap((it) => marks.get(it) ?? []).filter(({ content }) => content.length > 0)
    .map(({ kind, topic, content }) => [topic ?? kind, content]);

Deno.test("Claude Code: a command's text is sent bare, and attachments as reminders", () => {
  const command = "<command-name>/ship</command-name><command-args>v2</command-args>";
  const transcript = session(
    typed(command),
    typed("Tag it.", { isMeta: true }),
    attached({ type: "queued_command", prompt: "and lint", commandMode: "prompt" }),
    attached({ type: "nested_memory", path: "a/CLAUDE.md", content: { content: "Use tabs." } }),
    attached({ type: "task_reminder", content: [] }),
    attached({ type: "hook_system_message", content: "for the screen" }),
  );
  assert.deepEqual(blocksIn(transcript), [
    command,
    "Tag it.",
    ...[
      "The user sent a new message while you were working:\nand lint",
      "Contents of a/CLAUDE.md:\n\nUse tabs.",
      "The task tools haven't been used recently.",
    ].map((text) => `<system-reminder>\n${text}\n</system-reminder>`),
  ]);
  assert.deepEqual(marksIn(transcript), [
    ["instruction", "/ship v2"],
    ["skill ship", "Tag it."],
    ["instruction", "and lint"],
    ["rules a/CLAUDE.md", "Use tabs."],
  ]);
});

Deno.test("Claude Code: results are marked by their calls, unless they failed", () => {
  const transcript = session(
    typed("<command-name>/model</command-name>"),
    typed("<local-command-stdout>Set</local-command-stdout>"),
    ...used("a", "TaskCreate", { subject: "Ship" }, "Task #7 created successfully: Ship"),
    ...used("b", "TaskUpdate", { taskId: "7", status: "completed" }, "Updated task #7 status"),
    ...used("c", "ExitPlanMode", { plan: "Refused" }, "No.", { is_error: true }),
    ...used("d", "Agent", {}, "Async agent launched successfully."),
    ...used("e", "Agent", {}, "It is in main.\nagentId: e1"),
    typed("<task-notification><result>It is not.</result></task-notification>"),
  );
  assert.deepEqual(marksIn(transcript), [
    ["task 7", ["7", "Ship"]],
    ["status of task 7", ["7", "pending", "Ship"]],
    ["status of task 7", ["7", "completed", "Ship"]],
    ["report", "It is in main."],
    ["report", "It is not."],
  ]);
});

Deno.test("Codex: its events say what the user typed, and a rollback counts only that", () => {
  const event = (payload) => ({ type: "event_msg", payload });
  const turn = (message) => [codexSaid("user", message), event({ type: "user_message", message })];
  const plan = JSON.stringify({ plan: [{ step: "Test", status: "pending" }] });
  const transcript = read([
    codexSaid("developer", "<collaboration_mode>Plan</collaboration_mode>"),
    ...turn("<rules>mine</rules>"),
    codexItem({ type: "function_call", call_id: "p", name: "update_plan", arguments: plan }),
    codexItem({ type: "function_call_output", call_id: "p", output: "Plan updated" }),
    codexSaid("user", "Warning: from the client"),
    ...turn("undone"),
    codexSaid("user", "<turn_aborted>stopped</turn_aborted>"),
    event({ type: "thread_rolled_back", num_turns: 1 }),
  ]);
  assert.deepEqual(marksIn(transcript), [
    ["collaboration_mode", "<collaboration_mode>Plan</collaboration_mode>"],
    ["instruction", "<rules>mine</rules>"],
    ["to-do list", ["Test", "pending"]],
  ]);
});

Deno.test("pi: the user's shell commands are worded as pi sends them, and are no instructions", () => {
  const ran = (fields) => piSaid("bashExecution", undefined, fields);
  const transcript = read([
    ran({ command: "ls", output: "a", exitCode: 0 }),
    ran({ command: "false", output: "", exitCode: 1 }),
    ran({ command: "env", output: "private", excludeFromContext: true }),
    piSaid("user", "go"),
    piSaid("assistant", "done"),
  ]);
  assert.deepEqual(blocksIn(transcript), [
    "Ran `ls`\n```\na\n```",
    "Ran `false`\n(no output)\n\nCommand exited with code 1",
    "go",
  ]);
  assert.deepEqual(marksIn(transcript), [["instruction", "go"]]);
});

Deno.test("a command to the client is no instruction, and one for the model is", () => {
  const transcript = session(
    typed("<command-name>/exit</command-name>"),
    typed("Continue from where you left off.", { isMeta: true }),
    attached({ type: "queued_command", prompt: "/copy", commandMode: "prompt" }),
    typed("/model opus"),
    typed("/status returns 500 for me"),
  );
  assert.deepEqual(marksIn(transcript), [["instruction", "/status returns 500 for me"]]);
  const content = ["<command-name>/clear</command-name>", "go on"]
    .map((text) => ({ type: "text", text }));
  assert.deepEqual(marksByRole({ role: "user", content }, false), [instruction("go on")]);
});
