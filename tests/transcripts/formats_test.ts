import assert from "node:assert/strict";
import { AGENTS } from "../../src/agents/registry.ts";
import { FORMATS, parseRecording } from "../../src/commands/transcripts/mod.ts";
import { parseRecords } from "../../src/commands/transcripts/records.ts";
import { APIS, Conversation } from "../support/conversation.ts";
import * as make from "../support/transcripts.ts";

const { chained, jsonl, typed, replied, readCall, readResult } = make;
const parse = (text) => parseRecording(new TextEncoder().encode(text));
const stepsIn = (lines) => parse(jsonl(lines)).transcripts.map(({ steps }) => steps.length);
const said = (id) => replied(id, { type: "text", text: id });

for (const [name, write] of Object.entries(make.TRANSCRIPTS)) {
  Deno.test(`${name} is known by its content, however the file was saved`, () => {
    const clean = parse(write(4));
    assert.deepEqual(
      [clean.format, clean.skipped, clean.transcripts.map((it) => it.steps.length)],
      [name, 0, [4]],
    );
    const saved = `\ufeff\r\n${write(4).replaceAll("\n", "\r\n\r\n")}`;
    assert.deepEqual(parse(saved).transcripts[0].steps, clean.transcripts[0].steps);
  });
}

Deno.test("each sample is recognised by one format alone, and tells which agent recorded it", () => {
  const samples = {
    "Gemini CLI": jsonl([{ sessionId: "s", projectHash: "p" }, {
      id: "u",
      type: "user",
      content: "task",
    }, { id: "g", type: "gemini", content: "done" }]),
    "opencode": JSON.stringify({
      info: { id: "ses_1" },
      messages: [{ info: { role: "user" }, parts: [] }],
    }),
    "a request body": JSON.stringify(new Conversation("chat").steps(2).body()),
    "a --debug-dir dump": JSON.stringify({
      incoming_messages: [{ role: "user", content: "task" }],
    }),
    ...Object.fromEntries(
      Object.entries(make.TRANSCRIPTS).map(([name, write]) => [name, write(4)]),
    ),
  };
  const agents = AGENTS.map(({ conventions }) => conventions.identity.name);
  for (const { name } of FORMATS) {
    assert.ok(samples[name], `${name} has no sample`);
    const { records } = parseRecords(new TextEncoder().encode(samples[name]));
    const claimants = FORMATS.filter((format) => records.some(format.recognises));
    assert.deepEqual(claimants.map((format) => format.name), [name]);
    for (const { agent } of parse(samples[name]).transcripts) {
      assert.equal(agent?.identity.name, agents.find((it) => it === name));
    }
  }
});

Deno.test("an unknown agent's log is not taken for that of one whose line types it shares", () => {
  for (
    const line of [
      { type: "user", uuid: "u", sessionId: "s", message: { role: "user", blocks: [] } },
      { type: "assistant", uuid: "u", sessionId: "s", text: "done" },
      { type: "system", uuid: "u", sessionId: "s" },
      { type: "summary", sessionId: "s" },
      { type: "message", id: "m", message: { role: "assistant", content: "done" } },
    ]
  ) {
    assert.equal(parse(jsonl([line, line])), undefined, JSON.stringify(line));
  }
});

Deno.test("broken, unknown and truncated lines change nothing but a count", () => {
  for (const name of ["Claude Code", "Codex", "pi", "Qwen Code"]) {
    const text = make.TRANSCRIPTS[name](4);
    const damaged = parse(
      `{"oops\n${text.replace("\n", '\n{"type":"novelty"}\nnull\n')}{"type":"us`,
    );
    assert.deepEqual([damaged.skipped, damaged.transcripts[0].steps], [
      4,
      parse(text).transcripts[0].steps,
    ]);
  }
});

Deno.test("a log that was made into one JSON list is the same log", () => {
  const text = make.TRANSCRIPTS.pi(4);
  assert.deepEqual(parse(`[\n${text.trim().replaceAll("\n", ",\n")}\n]`), parse(text));
});

Deno.test("what is no transcript is not taken for one", () => {
  const half = make.TRANSCRIPTS["mini-swe-agent"](4).slice(0, 900);
  const otherAgents = '{"info":{},"messages":[{"author":"user","parts":[]}]}';
  for (
    const text of ["", "notes", "[1, 2]", '{"name":"package"}', '{"messages":3}', half, otherAgents]
  ) {
    assert.equal(parse(text), undefined, text);
  }
});

Deno.test("a request body is read in its own dialect, and its last request has no reply", () => {
  const read = APIS.map((api) =>
    parse(JSON.stringify(new Conversation(api).steps(2).body())).transcripts[0]
  );
  assert.deepEqual(read.map(({ dialect }) => dialect.name), [
    "anthropic",
    "openai",
    "openai-responses",
  ]);
  for (const { steps } of read) {
    assert.deepEqual(steps.map(({ replied }) => replied), [true, true, false]);
  }
});

Deno.test("Claude Code: one reply over lines that are not adjacent is one step, with its usage once", () => {
  const usage = (output_tokens) => ({
    input_tokens: 3,
    cache_read_input_tokens: 90,
    output_tokens,
  });
  const lines = chained([
    typed("task"),
    replied("m", readCall("a"), usage(1)),
    readResult("a"),
    { ...replied("m", readCall("b"), usage(40)), parentUuid: "u1" },
    readResult("b"),
    { type: "assistant", message: { id: "error", model: "<synthetic>", content: "API Error" } },
    said("n"),
  ]);
  const [{ steps, messages }] = parse(jsonl([...lines, ...lines.slice(0, 3)])).transcripts;
  assert.deepEqual(messages.map(({ content }) => content.length), [1, 2, 2, 1]);
  assert.deepEqual([steps.length, steps[0].usage.input, steps[0].usage.output], [2, 93, 40]);
});

Deno.test("Claude Code: a rewind drops what was abandoned, and restarts and subagents stand alone", () => {
  const rewound = chained([
    typed("task"),
    said("a"),
    typed("wrong"),
    said("b"),
    typed("right", { parentUuid: "u1" }),
    said("c"),
  ]);
  const [{ steps, messages }] = parse(jsonl(rewound)).transcripts;
  assert.deepEqual(messages.map(({ content }) => content[0].text), ["task", "a", "right", "c"]);
  assert.deepEqual(steps.map(({ keep }) => keep), [0, 1, 2]);

  const subagent = (name) =>
    chained([typed("look"), said(`${name}1`), typed("more"), said(`${name}2`)], name).map((
      line,
    ) => ({ ...line, isSidechain: true }));
  const restart = chained([
    { type: "system", subtype: "compact_boundary" },
    typed("summary"),
    said("d"),
  ], "r");
  assert.deepEqual(stepsIn([...rewound, ...subagent("x"), ...subagent("y"), ...restart]), [
    3,
    2,
    2,
    1,
  ]);
});

Deno.test("Codex: a token count closes a step, and a compaction starts a conversation", () => {
  const { codexItem, codexSaid, codexCount } = make;
  const call = (call_id) => [
    codexItem({ type: "function_call", call_id }),
    codexItem({ type: "function_call_output", call_id, output: "" }),
  ];
  const compacted = {
    type: "compacted",
    payload: { replacement_history: [codexSaid("user", "task").payload] },
  };
  const lines = [
    codexSaid("user", "task"),
    ...call("a"),
    ...call("b"),
    codexCount(10),
    ...call("c"),
    codexCount(20),
  ];
  assert.deepEqual(stepsIn([...lines, compacted, codexSaid("assistant", "done"), codexCount(5)]), [
    2,
    1,
  ]);
});

Deno.test("pi: an empty reply is a step, and a compaction keeps the entries that it names", () => {
  const { piSaid } = make;
  const lines = [
    { type: "session", id: "s" },
    piSaid("user", "old"),
    piSaid("assistant", []),
    piSaid("user", "kept"),
  ];
  const compaction = { type: "compaction", summary: "summary", firstKeptEntryIndex: 3 };
  const [first, second] =
    parse(jsonl([...lines, compaction, piSaid("assistant", "hi")])).transcripts;
  assert.equal(first.steps.length, 1);
  const [summary, ...kept] = second.steps[0].added[0].content.map(({ text }) => text);
  assert.match(summary, /^The conversation history before[^]*<summary>\nsummary\n<\/summary>$/);
  assert.deepEqual(kept, ["kept"]);
});

Deno.test("Claude Code: the first prompt can be edited, and an abandoned branch taken up again", () => {
  const textsAfter = (...more) => {
    const lines = chained([typed("task"), said("a"), typed("A"), said("b"), ...more, said("end")]);
    return parse(jsonl(lines)).transcripts[0].messages.map(({ content }) => content[0].text);
  };
  assert.deepEqual(textsAfter(typed("new task", { parentUuid: null })), ["new task", "end"]);
  const detour = [typed("B", { parentUuid: "u1" }), said("c"), typed("back", { parentUuid: "u3" })];
  assert.deepEqual(textsAfter(...detour), ["task", "a", "A", "b", "back", "end"]);
});
