import assert from "node:assert/strict";
import { play } from "../../src/commands/replay/play.ts";
import { WHOLE } from "../../src/commands/replay/player.ts";
import { scriptOf } from "../../src/commands/replay/script.ts";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { ruleSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import * as make from "../support/transcripts.ts";

const { attached, chained, codexItem, codexSaid, jsonl, replied, typed, used } = make;
const settings = withDefaults({});
const usage = { input: 1, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };

/** Plays a recording with one cliff, at `request`, that keeps `keptMessages` and sends `text`. */
function playWithCliff(lines, { request, text, keptMessages = 0 }) {
  const [transcript] = parseRecording(new TextEncoder().encode(jsonl(lines))).transcripts;
  const script = scriptOf(transcript, ruleSettings(settings), false);
  let sent = { kept: WHOLE };
  const player = (history, step) => {
    const isCut = step === script.steps[request];
    if (isCut) {
      const kept = { tailStart: history.length - keptMessages, pinned: [] };
      sent = { kept, summary: { text, own: [] } };
    }
    return { ...sent, restored: [], isCut, usage };
  };
  return play(script, player, settings);
}

const PATH = "/app/[id]/config.py";
const fileWith = (retries) =>
  Array.from({ length: 30 }, (_, n) => n === 15 ? `RETRIES = ${retries}` : `setting_${n} = ${n}`);
const [OLD, NEW] = [fileWith(3), fileWith(9)];
const view = (lines, label = `file ${PATH}`) => `[user] go\n[${label}] \n${lines.join("\n")}`;

let calls = 0;
const call = (...details) => used(`call${calls++}`, ...details);
const said = (text) => replied(`reply${calls++}`, { type: "text", text });
const numbered = (lines, first) => lines.map((line, n) => `${first + n}\t${line}`).join("\n");
const read = (lines, file_path = PATH) => call("Read", { file_path }, numbered(lines, 1));
const readPart = (lines, offset, limit) =>
  call(
    "Read",
    { file_path: PATH, offset, limit },
    numbered(lines.slice(offset - 1, offset - 1 + limit), offset),
  );
const edit = (more) =>
  call("Edit", { file_path: PATH, old_string: "S = 3", new_string: "S = 9" }, "done", more);
const bash = (command) => call("Bash", { command }, "");

/** What the audit makes of a summary, given the turns that are sent with it and those after it. */
async function verdict(text, later, kept = []) {
  const lines = chained([typed("task"), ...read(OLD), ...kept, ...later, said("Done.")]);
  const cliff = { request: 1 + kept.length / 2, text, keptMessages: kept.length };
  const { staleViews, checkedViews } = await playWithCliff(lines, cliff);
  return staleViews > 0 ? "stale" : checkedViews > 0 ? "true" : "unchecked";
}

Deno.test("a view is stale if the next read contradicts it, and has no warning", async () => {
  assert.equal(await verdict(view(OLD), read(OLD)), "true");
  assert.equal(await verdict(view(OLD), read(NEW)), "stale");
  assert.equal(await verdict(view(OLD, "file [id)/config.py"), read(NEW)), "stale");
  assert.equal(await verdict(view(OLD), read(NEW, "/app/other/config.py")), "unchecked");
  const missing = call("Read", { file_path: PATH }, "File does not exist.", { is_error: true });
  assert.equal(await verdict(view(OLD), missing), "stale");
  const warned = view(OLD, `file ${PATH}, which may have changed since: Bash make`);
  assert.equal(await verdict(warned, read(NEW)), "unchecked");
});

Deno.test("a read of a part checks only the lines that it covers", async () => {
  assert.equal(await verdict(view(OLD), readPart(NEW, 8, 18)), "stale");
  assert.equal(await verdict(view(OLD), readPart(NEW, 1, 14)), "true");
  assert.equal(await verdict(view(OLD), [...readPart(NEW, 1, 14), ...read(NEW)]), "stale");
  assert.equal(await verdict(view(OLD.slice(0, 10)), readPart(NEW, 12, 18)), "unchecked");
});

Deno.test("lines may be left out only where a gap says so", async () => {
  const around = (...gap) => view([...OLD.slice(0, 10), ...gap, ...OLD.slice(20)]);
  assert.equal(await verdict(around("[… lines 11-20 not shown …]"), read(NEW)), "true");
  assert.equal(await verdict(around("setting_1", "[… not shown …]"), read(NEW)), "true");
  assert.equal(await verdict(around(), read(NEW)), "stale");
});

Deno.test("outlines, diffs and quoted views are checked too", async () => {
  const outline = view([OLD[2], OLD[15], OLD[20], OLD[25]], `outline of ${PATH}`);
  const hunk = ["@@ -1,3 +1,3 @@", ` ${OLD[14]}`, "-RETRIES = 1", `+${OLD[15]}`, ` ${OLD[16]}`];
  const diff = view(["diff --git a/x b/x", "+++ b/config.py", ...hunk], "output of git diff");
  for (const text of [outline, diff]) {
    assert.deepEqual([await verdict(text, read(OLD)), await verdict(text, read(NEW))], [
      "true",
      "stale",
    ]);
  }
  const quoted = view(["[user] <system-reminder>", ...OLD].map((line) => `> ${line}`))
    .replace("<", "&lt;") + "\n[other files] a.py";
  assert.equal(await verdict(quoted, read(["[user] <system-reminder>", ...OLD])), "true");
  assert.equal(await verdict(quoted, read(["[user] <system-reminder>", ...NEW])), "stale");
});

Deno.test("a change after the cliff does not make a view stale", async () => {
  const after = (...lines) => verdict(view(OLD), [...lines, ...read(NEW)]);
  assert.equal(await after(...edit()), "true");
  assert.equal(await after(...edit({ is_error: true })), "stale");
  assert.equal(await after(...bash("git status && grep -rn 'a > b' . 2>&1 | head")), "stale");
  assert.equal(await after(...bash("git checkout .")), "unchecked");
  assert.equal(await after(...bash("echo 9 > config.py")), "unchecked");
  assert.equal(await after(...call("mcp__editor__save", {}, "ok")), "unchecked");
  assert.equal(await after(said("Over to you."), typed("I changed it.")), "unchecked");
  const notice = attached({ type: "edited_text_file", filename: PATH, snippet: "" });
  assert.equal(await after(...bash("ls"), notice), "unchecked");
});

Deno.test("a view that the kept turns correct is not stale", async () => {
  assert.equal(await verdict(view(OLD), read(NEW), edit()), "true");
  assert.equal(await verdict(view(OLD), read(NEW), readPart(NEW, 8, 18)), "true");
  assert.equal(await verdict(view(OLD), read(NEW), bash("ls")), "stale");
});

Deno.test("Codex: shell reads check a view, and only a patch that applied explains one", async () => {
  const answered = (type, fields, output) => {
    const call_id = `call${calls++}`;
    return [{ type, call_id, ...fields }, { type: `${type}_output`, call_id, output }]
      .map(codexItem);
  };
  const run = (cmd, output) =>
    answered(
      "function_call",
      { name: "exec_command", arguments: JSON.stringify({ cmd, workdir: "/app/[id]" }) },
      `Chunk ID: 1\nProcess exited with code 0\nOutput:\n${output}\n`,
    );
  const input = `*** Begin Patch\n*** Update File: config.py\n@@\n-${OLD[15]}\n+${NEW[15]}\n`;
  const patch = (output) => answered("custom_tool_call", { name: "apply_patch", input }, output);
  const sed = (lines) => run("sed -n '1,200p' config.py", lines.join("\n"));
  const staleOfChecked = async (...later) => {
    const lines = [codexSaid("user", "task"), ...sed(OLD), ...later, codexSaid("assistant", "ok")];
    const played = await playWithCliff(lines, { request: 1, text: view(OLD) });
    return `${played.staleViews}/${played.checkedViews}`;
  };
  assert.equal(await staleOfChecked(...sed(OLD)), "0/1");
  assert.equal(await staleOfChecked(...sed(NEW)), "1/1");
  assert.equal(await staleOfChecked(...run("nl -ba config.py", numbered(NEW, 1))), "1/1");
  const truncated = [...OLD.slice(0, 14), "sett…90 tokens truncated…= 16", ...OLD.slice(17)];
  assert.equal(await staleOfChecked(...sed(truncated)), "0/1");
  assert.equal(await staleOfChecked(...patch("Success."), ...sed(NEW)), "0/1");
  const failed = patch("apply_patch verification failed: no such lines");
  assert.equal(await staleOfChecked(...failed, ...sed(NEW)), "1/1");
});

Deno.test("replies are held if each of the last five that ended a turn is sent whole", async () => {
  const replies = [1, 2, 3, 4, 5, 6].map((n) => `Part ${n} is done.\nShall I go on to the next?`);
  const turns = replies.flatMap((reply) => {
    const [calling, result] = bash("ls");
    calling.message.content.unshift({ type: "text", text: "This ends no turn." });
    return [calling, result, said(reply), typed("yes")];
  });
  const lines = chained([typed("task"), ...turns, said("Done.")]);
  const held = async (texts, keptMessages) => {
    const text = texts.map((it) => `[assistant] ${it}`).join("\n");
    const run = await playWithCliff(lines, { request: 12, text, keptMessages });
    return `${run.withReplies}/${run.afterReply}`;
  };
  assert.equal(await held(replies.slice(1)), "11/11");
  assert.equal(await held(replies.slice(1, 5), 2), "11/11");
  assert.equal(await held(replies.slice(2)), "10/11");
  assert.equal(await held(replies.with(3, "Part 4 is done. […]").slice(1)), "10/11");
});
