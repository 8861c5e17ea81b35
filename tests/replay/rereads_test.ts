import assert from "node:assert/strict";
import { baselinePlayer, floorPlayer } from "../../src/commands/replay/baselines.ts";
import { listPricing, play } from "../../src/commands/replay/play.ts";
import { cliffPlayer, WHOLE } from "../../src/commands/replay/player.ts";
import { recommend } from "../../src/commands/replay/recommend.ts";
import { playWithRereads } from "../../src/commands/replay/rereads.ts";
import { scriptOf } from "../../src/commands/replay/script.ts";
import { emptyTotals } from "../../src/commands/replay/totals.ts";
import { Validity } from "../../src/commands/replay/validity.ts";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { engineSettings, ruleSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import { filler } from "../support/conversation.ts";
import { chained, codexItem, codexSaid, jsonl, typed, used } from "../support/transcripts.ts";

const FILES = ["a", "b", "c", "d"];
const line = (file) => `const ${file} = "a line of file ${file}";`;
const listing = (file) => `${filler(6000, file)}\n    12\t${line(file)}\n`;
const patch = (file) => `*** Begin Patch\n*** Update File: ${file}\n@@\n-${line(file)}\n+new`;
const read = (file) => used(`read-${file}`, "Read", { file_path: file }, listing(file));
const edit = (file, id = `edit-${file}`, old_string = line(file)) =>
  used(id, "Edit", { file_path: file, old_string, new_string: "new" }, "done");
const claude = (...turns) => jsonl(chained([typed("task"), ...turns.flat()]));
const calledInChat = (id, name, input, content) => [
  {
    role: "assistant",
    tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(input) } }],
  },
  { role: "tool", tool_call_id: id, content },
];

/** Each reads four files, and then edits them in the same order. */
const SESSIONS = {
  anthropic: claude(...FILES.map(read), ...FILES.map((file) => edit(file))),
  responses: jsonl([
    { type: "session_meta", payload: { base_instructions: { text: "system" } } },
    { type: "turn_context", payload: { model: "gpt-5.4" } },
    codexSaid("user", "task"),
    ...[
      ...FILES.flatMap((file) => [
        { type: "function_call", call_id: file, name: "shell", arguments: `{"cmd":"cat ${file}"}` },
        {
          type: "function_call_output",
          call_id: file,
          output: JSON.stringify({ output: listing(file) }),
        },
      ]),
      ...FILES.flatMap((file) => [
        { type: "custom_tool_call", call_id: `e${file}`, name: "apply_patch", input: patch(file) },
        { type: "custom_tool_call_output", call_id: `e${file}`, output: "done" },
      ]),
    ].map(codexItem),
  ]),
  chat: JSON.stringify({
    model: "gpt-5.4",
    messages: [
      { role: "user", content: "task" },
      ...FILES.flatMap((file) => calledInChat(file, "read", { path: file }, listing(file))),
      ...FILES.flatMap((file) => calledInChat(`e${file}`, "edit", { oldText: line(file) }, "done")),
    ],
  }),
};

const transcriptOf = (text) => parseRecording(new TextEncoder().encode(text)).transcripts[0];
const scripted = (transcript) => scriptOf(transcript, ruleSettings(withDefaults({})), true);
const keepAll = () => undefined;
const dropAll = (history) => {
  const tailStart = history.length;
  return { ...WHOLE, tailStart, removed: history.tokens(0, tailStart), unchanged: 0 };
};
/** One cut, once the four reads are in. */
const dropTheReads = (history) => history.length === 8 ? dropAll(history) : undefined;

/** The figures, and the last history that the player was given. */
async function played(transcript, baseline, change = {}) {
  let history;
  const figures = await playWithRereads(scripted(transcript), (script) => {
    const player = baselinePlayer(script, baseline, 8000);
    return (given, step) => ({ ...player(history = given, step), ...change });
  }, listPricing());
  return { ...figures, history };
}
const score = ({ edits, blindEdits, extraSteps }) => [edits, blindEdits, extraSteps];

for (const [name, text] of Object.entries(SESSIONS)) {
  Deno.test(`${name}: the full history scores perfectly, and dropping everything badly`, async () => {
    const transcript = transcriptOf(text);
    assert.deepEqual(score(await played(transcript, keepAll)), [4, 0, 0]);
    const dropped = await played(transcript, dropAll);
    assert.deepEqual(score(dropped), [4, 4, 4]);

    const { history } = dropped;
    const calls = history.entries.flatMap(({ calls }) => calls);
    const repeats = calls.filter(({ id }) => id.startsWith("reread"));
    assert.deepEqual(repeats.map(({ name }) => name), FILES.map(() => calls[0].name));
    assert.equal(new Set(calls.map(({ id }) => id)).size, calls.length);
    assert.equal(history.entries.flatMap(({ answers }) => answers).length, calls.length);
    assert.ok(!new Validity(history, { tailStart: 8, pinned: [] }).isInvalid);
  });
}

Deno.test("what was fetched again stays, and serves the next edit", async () => {
  const other = "the second long line of this file";
  const both = used("read-a", "Read", { file_path: "a" }, listing("a") + other);
  const session = claude(both, ...FILES.slice(1).map(read), edit("a"), edit("a", "next", other));
  assert.deepEqual(score(await played(transcriptOf(session), dropTheReads)), [2, 1, 1]);
});

Deno.test("a line that a summary quotes is not missing", async () => {
  const summary = { text: `> ${line("a")}`, own: [{ text: `> 12\t${line("b")}` }] };
  const transcript = transcriptOf(SESSIONS.anthropic);
  assert.deepEqual(score(await played(transcript, dropAll, { summary })), [4, 2, 2]);
});

Deno.test("a name takes a step only if it came from the conversation, and fetches little", async () => {
  for (const name of ["src/deep/file.ts", "4f2a9c1e", "parseLongName", "MOST_OPEN_FILES"]) {
    const listed = used("ls", "Bash", { command: "ls" }, `${filler(9000)} ${name} ${filler(9000)}`);
    const use = used("use", "Bash", { command: `show ${name}` }, "ok");
    const { extraSteps, history } = await played(transcriptOf(claude(listed, use)), dropAll);
    assert.equal(extraSteps, 1, name);
    assert.ok(history.tokens(2, 4) > 500 && history.tokens(2, 4) < 700);
    assert.equal((await played(transcriptOf(claude(read("a"), use)), dropAll)).extraSteps, 0);
  }
});

Deno.test("a rewind takes the extra turns after it, and keeps those before", async () => {
  const transcript = transcriptOf(SESSIONS.anthropic);
  transcript.rewind(1 + 8 + 2);
  transcript.request();
  const { history } = await played(transcript, dropAll);
  const ids = history.entries.flatMap(({ calls }) => calls).map(({ id }) => id);
  assert.deepEqual(ids.slice(3), ["read-d", "reread_4_0", "edit-a"]);
  assert.equal(history.length, 12);
});

Deno.test("re-reads bring the engine more cliffs and a larger bill, above the floor", async () => {
  const files = Array.from({ length: 12 }, (_, n) => `f${n}`);
  const script = scripted(transcriptOf(claude(...files.map(read), ...files.map((it) => edit(it)))));
  const settings = withDefaults({ threshold: 8000 });
  const playerOf = (of) => cliffPlayer(of, engineSettings(settings));
  const floor = await play(script, floorPlayer(script), settings);
  const first = await play(script, playerOf(script), settings);
  const second = await playWithRereads(script, playerOf, listPricing());
  assert.ok(second.cliffs.length > first.cliffs);
  assert.ok(floor.inputCost < first.inputCost && first.inputCost < second.inputCostWithRereads);
});

Deno.test("heavier re-reads add their tokens to every later request, and fetch nothing more", async () => {
  const script = scripted(transcriptOf(claude(...FILES.map(read), edit("a"), read("b"))));
  const playerOf = (of) => baselinePlayer(of, dropTheReads, 8000);
  const [once, thrice] = await Promise.all(
    [1, 3].map((weight) => playWithRereads(script, playerOf, listPricing(), weight)),
  );
  assert.deepEqual([score(once), score(thrice)], [[1, 1, 1], [1, 1, 1]]);
  assert.ok(once.rereadTokens > 1500);
  const added = thrice.rereadTokens - once.rereadTokens;
  assert.equal(Math.round(added), Math.round(2 * once.rereadTokens));
  const requestsAfter = script.steps.length - FILES.length;
  const eachRequest = (thrice.inputWithRereads - once.inputWithRereads) / requestsAfter;
  assert.ok(Math.abs(eachRequest - added) <= 1, `${eachRequest} against ${added}`);
});

Deno.test("a threshold is recommended only if it is cheaper and has fewer blind edits", () => {
  const totals = (inputCostWithRereads, blindEdits) => ({
    ...emptyTotals(),
    ...{ requests: 100, withAll: 100, inputCost: 100, inputCostWithRereads, blindEdits },
  });
  const advice = (fixed) => recommend(totals(100, 0), totals(70, 5), [[64_000, fixed]]);
  assert.match(advice(totals(60, 4)), /^Use --threshold 64k: it comes to 60%/);
  const unsound = { ...totals(60, 4), withAll: 90 };
  for (const fixed of [totals(50, 6), totals(69, 0), unsound]) {
    assert.match(advice(fixed), /^Set no threshold: the default comes to 70%/);
  }
  const atALoss = recommend(totals(100, 0), totals(104, 5), [[64_000, totals(100, 0)]]);
  assert.match(atALoss, /^No setting is recommended: the default comes to 104%/);
});
