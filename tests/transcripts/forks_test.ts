// Each request counts once, however many logs repeat it.

import assert from "node:assert/strict";
import { conversationsIn, inputsFor } from "../../src/commands/transcripts/files.ts";
import { scratch } from "../support/cliff.ts";
import { filler } from "../support/conversation.ts";
import * as make from "../support/transcripts.ts";
import { LOGS } from "../support/usage_logs.ts";

const { codexCount, codexItem, codexSaid, jsonl } = make;
const sizes = (steps) => Array.from({ length: steps }, (_, n) => 3000 + 1000 * n);

async function ownRequestsIn(paths) {
  const report = { progress() {}, warn: assert.fail, fail: assert.fail };
  const found = await Array.fromAsync(conversationsIn(inputsFor(paths), report));
  return found.map(({ transcript }) => transcript.steps.filter(({ isCopy }) => !isCopy).length);
}

for (const [name, log] of Object.entries(LOGS).filter(([, log]) => log.length > 1)) {
  Deno.test(`${name}: a fork adds only its own requests, and a look-alike adds all`, async () => {
    await using box = scratch();
    const parent = box.write("parent.jsonl", log(sizes(3), "a"));
    const fork = box.write("fork.jsonl", log(sizes(5), "a"));
    const other = box.write("other.jsonl", log(sizes(3), "b"));
    assert.deepEqual(await ownRequestsIn([parent, fork, other]), [3, 2, 3]);
    assert.deepEqual(await ownRequestsIn([fork, parent]), [5]);
  });
}

Deno.test("a session and its fork cost what the fork alone does, with cliff and without", async () => {
  await using box = scratch();
  const log = LOGS["Claude Code"];
  const files = [12, 20].map((steps) => box.write(`${steps}.jsonl`, log(sizes(steps), "a")));
  const totals = async (paths) => {
    const { stdout } = await box.cliff(["replay", "--json", "--threshold", "10k", ...paths]);
    const sum = (figure) => JSON.parse(stdout).reduce((sum, it) => sum + figure(it), 0);
    return [
      sum((it) => it.steps),
      sum((it) => it.cliffs),
      ...["before", "after"].flatMap((run) =>
        ["requests", "input_tokens", "cache_read_tokens", "input_tokens_with_rereads"]
          .map((field) => sum((it) => it[run][field]))
      ),
    ];
  };
  const [both, alone] = await Promise.all([totals(files), totals(files.slice(1))]);
  // Each conversation's sizes are fitted to its own usage, so they round differently.
  assert.ok(both.every((it, at) => Math.abs(it / alone[at] - 1) < 0.001), `${both} and ${alone}`);
  assert.ok(both[0] === 20 && both[1] > 0);
});

const meta = (payload) => ({ type: "session_meta", payload });
const steps = (from, to) =>
  sizes(to).slice(from).flatMap((size) => [
    codexItem({ type: "function_call", call_id: `c${size}`, name: "read", arguments: "{}" }),
    codexCount(size),
    codexItem({ type: "function_call_output", call_id: `c${size}`, output: filler(4000) }),
  ]);
const rollout = (lines, first = 0) => jsonl(lines.map((it, n) => ({ ...it, ordinal: first + n })));
const PARENT = [meta({ id: "a" }), codexSaid("user", "task"), ...steps(0, 10)];

Deno.test("Codex: copied history counts once, with or without the parent's first line", async () => {
  await using box = scratch();
  const fork = meta({ id: "b", forked_from_id: "a" });
  const subagent = meta({ id: "d", subagent_history_start_ordinal: PARENT.length });
  const files = [
    PARENT,
    [fork, ...PARENT, ...steps(10, 11)],
    [fork, ...PARENT.slice(1), ...steps(11, 13)],
    [subagent, ...PARENT.slice(1), ...steps(10, 13)],
  ].map((lines, n) => box.write(`${n}.jsonl`, rollout(lines)));
  assert.deepEqual(await ownRequestsIn(files), [10, 1, 2, 3]);
});

Deno.test("Codex: a fork that points to an archived log has that history, and can cut it", async () => {
  await using box = scratch();
  const end = 2 + 3 * 8;
  const history_base = { thread_id: "a", end_ordinal_exclusive: end };
  const lines = [meta({ id: "b", history_base }), codexSaid("user", "go on"), ...steps(8, 10)];
  const fork = box.write(".codex/sessions/2026/rollout-b.jsonl", rollout(lines, end));
  const replay = (...paths) => box.cliff(["replay", "--json", "--threshold", "8k", ...paths]);
  assert.match((await replay()).stderr, /goes on from session a, whose log was not found/);

  box.write(".codex/archived_sessions/rollout-a.jsonl", rollout(PARENT));
  const [all, alone] = await Promise.all([replay(), replay(fork)]);
  assert.deepEqual([all.stderr, JSON.parse(all.stdout).map((it) => it.steps)], ["", [2, 10]]);
  const [{ before, after, estimated_tokens_by_kind }] = JSON.parse(alone.stdout);
  assert.equal(before.input_tokens, 11_000 + 12_000);
  assert.ok(after.peak <= 8000 && estimated_tokens_by_kind.system < 4000);
});

Deno.test("Codex: logs that point to each other are read once", async () => {
  await using box = scratch();
  for (const [id, thread_id] of ["ab", "ba"]) {
    const history_base = { thread_id, end_ordinal_exclusive: 99 };
    box.write(`logs/${id}.jsonl`, rollout([meta({ id, history_base }), ...steps(0, 1)]));
  }
  const { stdout } = await box.cliff(["replay", "--json", "logs"]);
  assert.deepEqual(JSON.parse(stdout).map(({ steps }) => steps), [1, 1]);
});
