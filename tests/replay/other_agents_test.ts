// Gemini CLI's sessions, Gemini's request bodies and opencode's exports.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import zlib from "node:zlib";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { scratch } from "../support/cliff.ts";
import { filler } from "../support/conversation.ts";
import { jsonl, TRANSCRIPTS } from "../support/transcripts.ts";

const START = Date.UTC(2026, 0, 1);
const times = (length, make) => Array.from({ length }, (_, n) => make(n)).flat();
const read = (text) => parseRecording(new TextEncoder().encode(text)).transcripts;
const replayed = async (box, args, options) => {
  const { code, stdout, stderr } = await box.cliff(["replay", "--json", ...args], options);
  assert.deepEqual([code, stderr], [0, ""]);
  return JSON.parse(stdout);
};

/** The messages of each request. */
function requestsIn({ steps }) {
  let history = [];
  return steps.map(({ keep, added }) => history = [...history.slice(0, keep), ...added]);
}

const HEADER = { sessionId: "s", projectHash: "p", startTime: "2026-01-01T00:00:00Z" };
const user = (id, text) => ({ id, type: "user", content: [{ text }] });
const call = (n) => ({ id: `c${n}`, name: "read_file", args: { file_path: `f${n}` } });
const answer = (n, output) => [
  { functionResponse: { id: `c${n}`, name: "read_file", response: { output } } },
];
const reply = (n, more) => ({
  id: `g${n}`,
  timestamp: new Date(START + n * 1000).toISOString(),
  type: "gemini",
  content: `reply ${n}`,
  model: "gemini-2.5-pro",
  ...more,
});
const tokens = (n) => ({ input: 3000 + 1000 * n, cached: 100, output: 5, thoughts: 7 });
const finished = (n, output) =>
  reply(n, { tokens: tokens(n), toolCalls: [{ ...call(n), result: answer(n, output) }] });
/** A step as the log has it: the reply three times as it grows, and then its result again. */
const logged = (n, output = `output ${n}`) => [
  reply(n, { tokens: null }),
  { $set: { lastUpdated: "now" } },
  reply(n, { tokens: tokens(n), toolCalls: [call(n)] }),
  finished(n, output),
  { id: `r${n}`, type: "user", content: answer(n, output) },
];
const geminiLog = (...lines) => jsonl([HEADER, user("task", "task"), ...lines.flat()]);
const geminiDocument = (messages) =>
  JSON.stringify({ ...HEADER, messages: [user("task", "task"), ...messages] }, null, 2);
const outline = (turns) =>
  turns.map(({ parts }) =>
    parts.map((it) => it.text ?? it.functionCall?.id ?? it.functionResponse.response.output).join()
  );

Deno.test("Gemini CLI: the log and the document give the same requests, usage and times", () => {
  const [log] = read(geminiLog({ id: "i", type: "info", content: "Update!" }, times(3, logged)));
  const [document] = read(geminiDocument(times(3, (n) => finished(n, `output ${n}`))));
  assert.deepEqual(log.steps, document.steps);
  assert.deepEqual(outline(requestsIn(log)[1]), ["task", "reply 0,c0", "output 0"]);
  const { model, time, usage } = log.steps[2];
  assert.deepEqual(
    [model, time, usage.input, usage.cacheRead, usage.output],
    ["gemini-2.5-pro", START + 2000, 5000, 100, 12],
  );
});

Deno.test("Gemini CLI: a rewind and a shortened result change only later requests", () => {
  const [transcript, ...others] = read(geminiLog(
    times(2, logged),
    reply(2),
    user("wrong", "wrong"),
    reply(3),
    { $rewindTo: "wrong" },
    { $patch: { updates: [{ id: "r1", content: answer(1, "short") }] } },
    user("right", "right"),
    reply(4),
  ));
  assert.deepEqual(others, []);
  assert.deepEqual(requestsIn(transcript).slice(3).map((turns) => outline(turns).slice(4)), [
    ["output 1", "reply 2", "wrong"],
    ["short", "reply 2", "right"],
  ]);
});

Deno.test("Gemini CLI: its own compaction starts a conversation, however it is written", () => {
  const summary = "<state_snapshot>so far</state_snapshot>";
  const copies = [user("sum", summary), { id: "ok", type: "gemini", content: [{ text: "ok" }] }];
  const forms = [
    [...copies, { $patch: { removeIds: ["task", "g0", "r0"] } }],
    [{ $set: { messages: copies } }],
    [{
      $patch: {
        updates: [{ ...copies[0], id: "task" }, { ...copies[1], id: "g0" }],
        removeIds: ["r0"],
      },
    }],
  ];
  for (const lines of forms) {
    const transcripts = read(geminiLog(logged(0), lines, user("next", "next"), reply(1)));
    assert.deepEqual(
      transcripts.map((it) => requestsIn(it).map(outline)),
      [[["task"]], [[summary, "ok", "next"]]],
    );
  }
});

Deno.test("Gemini CLI: a resume, which reorders the log, stays one conversation", () => {
  const context = user("env", "<session_context>today</session_context>");
  const transcripts = read(geminiLog(
    logged(0),
    context,
    { $patch: { orderIds: ["env", "task", "g0", "r0"] } },
    reply(1),
  ));
  assert.deepEqual(transcripts.map((it) => requestsIn(it).map((turns) => outline(turns)[0])), [
    ["task", "<session_context>today</session_context>,task"],
  ]);
});

Deno.test("Gemini CLI: the task stays when the log merges it into the message before", () => {
  const content = [{ text: "context" }, { text: "task" }];
  const [transcript] = read(jsonl([
    HEADER,
    user("env", "context"),
    user("task", "task"),
    ...logged(0),
    { $patch: { updates: [{ id: "env", content }], removeIds: ["task"] } },
    reply(1),
  ]));
  assert.deepEqual(requestsIn(transcript).map(([first]) => first.parts), [content, content]);
});

const said = (id, ...parts) => ({ info: { id, role: "user", summary: { diffs: [] } }, parts });
const text = (text) => ({ type: "text", text });
const step = (n, output = `output ${n}`, { info, state } = {}) => ({
  info: {
    id: `a${n}`,
    role: "assistant",
    modelID: "gpt-5.4",
    time: { created: START + n * 1000 },
    tokens: {
      total: 3012 + 1000 * n,
      input: 1000 + 1000 * n,
      output: 5,
      reasoning: 7,
      cache: { read: 2000, write: 0 },
    },
    ...info,
  },
  parts: [{ type: "step-start" }, {
    type: "tool",
    tool: "read",
    callID: `c${n}`,
    state: { status: "completed", input: { filePath: `f${n}` }, output, ...state },
  }],
});
const exported = (...messages) =>
  JSON.stringify(
    { info: { id: "ses_1" }, messages: [said("task", text("task")), ...messages.flat()] },
    null,
    2,
  );
const wordsOf = (messages) =>
  messages.map(({ content, tool_calls }) => tool_calls?.[0].id ?? content[0].text ?? content);

Deno.test("opencode: usage includes the cache and the reasoning, and results are cleared on time", () => {
  const state = { time: { compacted: START + 1500 } };
  const [transcript] = read(exported(step(0, "old", { state }), step(1), step(2)));
  assert.deepEqual(requestsIn(transcript).map(wordsOf), [
    ["task"],
    ["task", "c0", "old"],
    ["task", "c0", "[Old tool result content cleared]", "c1", "output 1"],
  ]);
  const { model, time, usage } = transcript.steps[1];
  assert.deepEqual(
    [model, time, usage.input, usage.cacheRead, usage.output],
    ["gpt-5.4", START + 1000, 4000, 2000, 12],
  );
});

Deno.test("opencode: a compaction that finished starts a conversation, with its tail", () => {
  const compaction = (more) => [
    said("ask", { type: "compaction", tail_start_id: "a1" }),
    { info: { role: "assistant", parentID: "ask", summary: true, ...more }, parts: [text("sum")] },
  ];
  const session = (more) => read(exported(step(0), step(1), compaction(more), step(2)));
  const [before, after] = session({ finish: "stop" });
  assert.equal(before.steps.length, 2);
  assert.deepEqual(requestsIn(after).map(wordsOf), [
    ["What did we do so far?", "sum", "c1", "output 1"],
  ]);
  assert.deepEqual(session({ error: {} }).map(({ steps }) => steps.length), [3]);
});

const REWRITING = {
  "opencode": (steps) =>
    exported(times(steps, (n) => {
      const state = { time: { compacted: START + (n / 2 + steps / 2) * 1000 } };
      return step(n, "whole", { state });
    })),
  "Gemini CLI": (steps) =>
    geminiLog(times(steps, (n) => {
      const old = Math.floor(n / 2);
      return [...logged(n, "whole"), { $patch: { id: `r${old}`, content: answer(old, "short") } }];
    })),
};

for (const [name, log] of Object.entries(REWRITING)) {
  Deno.test(`${name}: rewriting old results at every step leaves work in line with the length`, () => {
    const { steps } = read(log(1000))[0];
    let [length, visited] = [0, 0];
    for (const { keep, added } of steps) {
      // After a rewrite, a replay goes through the whole history.
      visited += added.length + (keep < length ? keep : 0);
      length = keep + added.length;
    }
    assert.ok(visited > 10 * steps.length && visited < 70 * steps.length, `${visited} messages`);
    assert.ok(steps.some(({ lacksARewrite }) => lacksARewrite));
    assert.ok(!read(log(30))[0].steps.some(({ lacksARewrite }) => lacksARewrite));
  });
}

const large = (n) => filler(4000, `output ${n}`);

Deno.test("each replays validly within its threshold, and keeps a later instruction", async () => {
  await using box = scratch();
  const rule = "Never touch the vendored folder, whatever happens.";
  const contents = [
    { role: "user", parts: [{ text: "task" }] },
    ...times(30, (n) => [
      { role: "model", parts: [{ functionCall: call(n), thoughtSignature: "c2ln" }] },
      { role: "user", parts: [...answer(n, large(n)), ...n === 1 ? [{ text: rule }] : []] },
    ]),
  ];
  const withRule = (make, typed) =>
    times(30, (n) => [make(n, large(n)), n === 1 ? typed : []].flat());
  const files = [
    box.write("log", geminiLog(withRule(logged, user("rule", rule)))),
    box.write(
      "document",
      geminiDocument(withRule(finished, user("rule", rule))).replaceAll('"id": "g', '"id": "d'),
    ),
    box.write("export", exported(withRule(step, said("rule", text(rule))))),
    box.write("body", JSON.stringify({ contents })),
    box.write("wrapped", JSON.stringify({ model: "gemini-2.5-pro", request: { contents } })),
    box.write("checkpoint", JSON.stringify(contents)),
  ];
  const conversations = await replayed(box, ["--threshold", "10k", ...files]);
  assert.equal(conversations.length, files.length);
  for (const { file, steps, cliffs, peak_before, peak_after, ...it } of conversations) {
    assert.deepEqual([steps, it.invalid_requests], [30, 0], file);
    assert.equal(it.after.with_all_instructions, it.after.requests, file);
    assert.ok(cliffs >= 3 && peak_before > 30_000 && peak_after <= 10_000, file);
  }
  // The audit does see the instruction: a sliding window loses it.
  for (const it of await replayed(box, ["--threshold", "10k", "--compare", ...files])) {
    const { requests, with_all_instructions } = it.compared.find(({ policy }) =>
      policy === "sliding window"
    );
    assert.ok(with_all_instructions < requests / 2, it.file);
  }
});

Deno.test("the audit follows each agent's skill, to-do list and report, and the rule keeps them", async () => {
  await using box = scratch();
  const [skill, found] = [filler(3000, "skill"), filler(1500, "report")];
  const geminiUses = [
    [
      "activate_skill",
      { name: "ship" },
      `<activated_skill name="ship">\n<instructions>\n${skill}\n</instructions>\n</activated_skill>`,
    ],
    [
      "write_todos",
      { todos: [{ description: "Tag it", status: "pending" }] },
      "Successfully updated the todo list.",
    ],
    [
      "invoke_agent",
      { agent_name: "scout", prompt: "look" },
      `Subagent 'scout' finished.\nTermination Reason: GOAL\nResult:\n${found}`,
    ],
  ].map(([name, args, result]) =>
    reply(name.length, { id: name, toolCalls: [{ id: name, name, args, result }] })
  );
  const opencodeUses = [
    ["skill", { name: "ship" }, `<skill_content name="ship">\n${skill}\n</skill_content>`],
    ["todowrite", { todos: [{ content: "Tag it", status: "pending" }] }, "[]"],
    [
      "task",
      { subagent_type: "scout" },
      `<task id="t" state="completed">\n<task_result>\n${found}\n</task_result>\n</task>`,
    ],
  ].map(([tool, input, output]) => ({
    info: { role: "assistant" },
    parts: [{ type: "tool", tool, callID: tool, state: { status: "completed", input, output } }],
  }));
  const files = [
    box.write("log", geminiLog(geminiUses, times(20, (n) => logged(n, large(n))))),
    box.write("export", exported(opencodeUses, times(20, (n) => step(n, large(n))))),
  ];
  const flags = ["--threshold", "12k", "--no-calibrate", "--compare"];
  for (const { file, after, compared } of await replayed(box, [...flags, ...files])) {
    const held = (run) => [run.with_all_standing_state, run.with_newest_report];
    assert.ok(after.cliffs > 0, file);
    assert.deepEqual(held(after), [23, 20], file);
    const window = compared.find(({ policy }) => policy === "sliding window");
    assert.ok(held(window).every((requests) => requests < 18), file);
  }
});

Deno.test("an export reads the same however it was saved, or the message says what is wrong", async () => {
  await using box = scratch();
  const whole = exported(times(3, (n) => step(n)));
  const forms = [
    `Exporting session: ses_1\n${whole}`,
    `Exporting session: ses_1${whole}`,
    `\uFEFF${whole.replaceAll("\n", "\r\n")}`,
    zlib.gzipSync(whole),
  ];
  const results = await Promise.all(
    forms.map((form, n) => replayed(box, [box.write(`form${n}`, form)])),
  );
  assert.deepEqual(
    results.flat().map((it) => [it.steps, it.peak_before]),
    forms.map(() => [3, 5000]),
  );

  const { code, stderr } = await box.cliff([
    "replay",
    box.write("short", whole.slice(0, -200)),
    box.write("wide", Buffer.from(`\uFEFF${whole}`, "utf16le")),
  ]);
  assert.equal(code, 1);
  assert.match(stderr, /short is not a transcript; its JSON is cut short[^]*wide .* UTF-16/);
});

Deno.test("with no file it looks in each agent's folder, and counts a resumed session once", async () => {
  await using box = scratch();
  const chats = ".gemini/tmp/project/chats";
  box.write(`${chats}/session-old.json`, geminiDocument([reply(0)]));
  box.write(`${chats}/session-resumed.json`, geminiDocument([reply(0)]));
  box.write(`${chats}/session-resumed.jsonl`, geminiLog(times(2, logged)));
  box.write(".gemini/tmp/project/checkpoint-a.json", geminiDocument([reply(0)]));
  box.write(".pi/agent/sessions/project/a.jsonl", TRANSCRIPTS.pi(3));
  box.write(`moved/${chats}/session-new.jsonl`, geminiLog(times(4, logged)));
  box.write("moved/pi/sessions/project/a.jsonl", TRANSCRIPTS.pi(5));
  box.write("moved/mini/last_mini_run.traj.json", TRANSCRIPTS["mini-swe-agent"](6));
  const stepsFound = async (env) =>
    (await replayed(box, [], { env })).map(({ steps }) => steps).sort();
  assert.deepEqual(await stepsFound({}), [1, 2, 3]);
  const moved = {
    GEMINI_CLI_HOME: `${box.home}/moved`,
    PI_CODING_AGENT_DIR: "~/moved/pi",
    MSWEA_GLOBAL_CONFIG_DIR: `${box.home}/moved/mini`,
  };
  assert.deepEqual(await stepsFound(moved), [4, 5, 6]);
});
