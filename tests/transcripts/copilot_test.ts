import assert from "node:assert/strict";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { scratch } from "../support/cliff.ts";
import { copilotEvent as event, jsonl, TRANSCRIPTS } from "../support/transcripts.ts";

const read = (...lines) => parseRecording(new TextEncoder().encode(jsonl(lines))).transcripts;
const typed = (content, agentId) => event("user.message", { content }, agentId);
const called = (toolCallId, model) =>
  event("assistant.message", { model, toolRequests: [{ toolCallId, name: "view" }] });
const answered = (toolCallId) =>
  event("tool.execution_complete", { toolCallId, result: { content: "output" } });
const replied = (agentId) => event("assistant.message", { model: "m", content: "Done." }, agentId);
const outline = ({ messages }) => messages.map((it) => it.role === "user" ? it.content : it.role);

Deno.test("Copilot CLI: a skill follows the results, and the client's own call is no request", () => {
  const [{ steps, messages }] = read(
    typed("task"),
    event("session.usage_record", { usage: { inputTokens: 900, cacheReadTokens: 800 } }),
    called("1", "m"),
    event("skill.invoked", { name: "a", content: "skill" }),
    event("skill.context_delivered_ref", { source: "skill-a", prefix: "(", suffix: ")" }),
    answered("1"),
    called("2"),
    answered("2"),
    replied(),
  );
  assert.deepEqual(steps.map(({ usage }) => usage?.input), [900, undefined]);
  assert.deepEqual(outline({ messages }).slice(0, 5), [
    "task",
    "assistant",
    "tool",
    "(skill)",
    "assistant",
  ]);
});

Deno.test("Copilot CLI: a subagent and a compaction each start a conversation", () => {
  const transcripts = read(
    typed("task"),
    replied(),
    typed("look", "a1"),
    replied("a1"),
    event("session.compaction_complete", { success: false }),
    event("session.compaction_complete", { success: true, summaryContent: "summary" }),
    replied(),
  );
  assert.deepEqual(transcripts.map(outline), [["task", "assistant"], ["summary", "assistant"], [
    "look",
    "assistant",
  ]]);
});

Deno.test("Copilot CLI: replay finds its logs, and passes over the snapshots beside them", async () => {
  await using box = scratch();
  box.write(".copilot/session-state/s/events.jsonl", TRANSCRIPTS["Copilot CLI"](4));
  box.write(".copilot/session-state/s/rewind-file-snapshots/index.json", "{}");
  for (const paths of [[], [`${box.home}/.copilot/session-state`]]) {
    const { code, stdout, stderr } = await box.cliff(["replay", "--json", ...paths]);
    assert.equal(code, 0, stderr);
    assert.deepEqual(JSON.parse(stdout).map(({ steps }) => steps), [4]);
  }
});
