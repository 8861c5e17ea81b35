import assert from "node:assert/strict";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { scratch } from "../support/cliff.ts";
import { chained, jsonl, qwenSaid, qwenStep, TRANSCRIPTS } from "../support/transcripts.ts";

const read = (lines) => parseRecording(new TextEncoder().encode(jsonl(lines))).transcripts;
const typed = (text, more) => qwenSaid("user", [{ text }], more);
const noted = (subtype, systemPayload) => ({ type: "system", subtype, systemPayload });
const rewoundTo = (parentUuid, ...after) => {
  const [rewind, ...rest] = chained([noted("rewind", {}), ...after], "after");
  return [{ ...rewind, parentUuid }, ...rest];
};
const outline = ({ messages }) =>
  messages.map(({ role, content, tool_calls }) =>
    role === "user" ? content[0].text : tool_calls?.map(({ id }) => id).join() ?? role
  );
const instructionsIn = ({ marks }) => [...marks.values()].flat().map(({ content }) => content);

Deno.test("Qwen Code: a rewind drops later turns, and a command that it answered itself is not sent", () => {
  const [transcript, ...others] = read([
    ...chained([typed("task"), ...qwenStep(0), typed("wrong"), ...qwenStep(1)]),
    ...rewoundTo(
      "u2",
      typed("/about"),
      noted("slash_command", { phase: "result", rawCommand: "/about" }),
      typed("right"),
      ...qwenStep(2),
    ),
  ]);
  assert.deepEqual([others, transcript.steps.map(({ keep }) => keep)], [[], [0, 1, 3]]);
  assert.deepEqual(outline(transcript), ["task", "c0", "tool", "right", "c2", "tool"]);
});

Deno.test("Qwen Code: its compression starts a conversation, and so does a rewind to before it", () => {
  const compressedHistory = [typed("summary").message];
  const transcripts = read([
    ...chained([
      typed("task"),
      ...qwenStep(0),
      noted("chat_compression", { compressedHistory }),
      ...qwenStep(1),
    ]),
    ...rewoundTo("u2", ...qwenStep(2)),
  ]);
  assert.deepEqual(transcripts.map(outline), [
    ["task", "c0", "tool"],
    ["summary", "c1", "tool"],
    ["task", "c0", "tool", "c2", "tool"],
  ]);
  assert.deepEqual(transcripts.map(instructionsIn), [["task"], [], ["task"]]);
});

Deno.test("Qwen Code: a subagent's reply over several lines is one step", () => {
  const called = (id) => qwenSaid("assistant", [{ functionCall: { id, name: "glob", args: {} } }]);
  const round = qwenSaid("assistant", [], { usageMetadata: { promptTokenCount: 900 } });
  const lines = chained([typed("look"), round, called("a"), called("b")]);
  const [transcript] = read(lines.map((line) => ({ ...line, isSidechain: true })));
  assert.deepEqual(transcript.steps.map(({ usage }) => usage.input), [900]);
  assert.deepEqual(outline(transcript), ["look", "a,b"]);
});

Deno.test("Qwen Code: only what was typed is an instruction", () => {
  const [transcript] = read(chained([
    typed("task"),
    typed("A task has ended.", { subtype: "notification" }),
    typed("\n[User message received during tool execution]: stop", {
      subtype: "mid_turn_user_message",
    }),
    ...qwenStep(0),
  ]));
  assert.deepEqual(instructionsIn(transcript), ["task", "stop"]);
});

Deno.test("with no file, replay finds Qwen Code's logs wherever its variables put them", async () => {
  await using box = scratch();
  for (const [steps, root] of [[2, ".qwen"], [3, "own"], [4, "runtime"]]) {
    box.write(`${root}/projects/p/chats/s.jsonl`, TRANSCRIPTS["Qwen Code"](steps));
  }
  const stepsFound = async (env) =>
    JSON.parse((await box.cliff(["replay", "--json"], { env })).stdout).map(({ steps }) => steps);
  assert.deepEqual(await stepsFound({}), [2]);
  box.write(".qwen/projects/p/chats/s.meta.json", "{}");
  assert.equal((await box.cliff(["replay", ".qwen/projects"])).stderr, "");
  assert.deepEqual(await stepsFound({ QWEN_HOME: "~/own" }), [3]);
  assert.deepEqual(await stepsFound({ QWEN_HOME: "~/own", QWEN_RUNTIME_DIR: "~/runtime" }), [4]);
});
