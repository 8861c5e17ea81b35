import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import zlib from "node:zlib";
import { conversationsIn } from "../../src/commands/transcripts/files.ts";
import { scratch } from "../support/cliff.ts";
import { Conversation, filler } from "../support/conversation.ts";
import * as make from "../support/transcripts.ts";

const { jsonl, TRANSCRIPTS } = make;

/** The conversations in one file, and what was said of it. */
async function read(path) {
  const said = [];
  const report = {
    progress() {},
    warn: (text) => said.push(text),
    fail: (text) => said.push(text),
  };
  const found = await Array.fromAsync(conversationsIn([{ path, expected: true }], report));
  return { said, found, steps: found.map(({ transcript }) => transcript.steps.length) };
}

Deno.test("with no arguments, replay reads Codex's packed rollouts", async () => {
  await using box = scratch();
  box.write(".codex/sessions/2026/rollout.jsonl.zst", zlib.zstdCompressSync(TRANSCRIPTS.Codex(5)));
  const { stdout, stderr } = await box.cliff(["replay", "--json"]);
  assert.deepEqual([stderr, JSON.parse(stdout).map(({ steps }) => steps)], ["", [5]]);
});

for (const [name, pack] of Object.entries({ gzip: zlib.gzipSync, zstd: zlib.zstdCompressSync })) {
  Deno.test(`${name}: a file that was appended to is read whole, and one cut short is named`, async () => {
    await using box = scratch();
    const text = TRANSCRIPTS.Codex(200);
    const middle = text.indexOf("\n", text.length / 2);
    const packed = Buffer.concat([pack(text.slice(0, middle)), pack(text.slice(middle))]);
    const whole = await read(box.write("whole", packed));
    assert.deepEqual([whole.said, whole.steps], [[], [200]]);
    const { said } = await read(box.write("short", packed.subarray(0, -40)));
    assert.match(said.join(), /^cannot read \S+short: /);
  });
}

Deno.test("a line is whole however the file's pieces fall, and only a newline ends it", async () => {
  await using box = scratch();
  const text = `${filler(300_000)}\u2028\u2029`;
  const lines = [make.codexSaid("user", text), make.codexSaid("assistant", "done")];
  const { found } = await read(box.write("log", jsonl(lines)));
  assert.deepEqual(found[0].transcript.messages, lines.map(({ payload }) => payload));
});

Deno.test("a transcript that cannot be replayed is named, and the others are reported", async () => {
  await using box = scratch();
  const deep = `${"[".repeat(200_000)}${"]".repeat(200_000)}`;
  box.write("a.jsonl", TRANSCRIPTS.pi(3).replace('"arguments":{}', `"arguments":{"a":${deep}}`));
  const unprintable = { calls: [{ name: "wait", input: { cell_id: { toString: true } } }] };
  box.write("b.json", JSON.stringify(new Conversation("responses").steps(2, unprintable).body()));
  box.write("c.jsonl", TRANSCRIPTS.pi(3));
  const { code, stdout, stderr } = await box.cliff([
    "replay",
    "--json",
    "a.jsonl",
    "b.json",
    "c.jsonl",
  ]);
  assert.match(stderr, /^cliff: cannot replay a\.jsonl: .*\n$/);
  assert.deepEqual([code, JSON.parse(stdout).map(({ file }) => file)], [1, ["b.json", "c.jsonl"]]);
});

const BOOKKEEPING = {
  "Claude Code": [
    { type: "bridge-session", sessionId: "s" },
    { type: "worktree-state", sessionId: "s" },
    { type: "attribution-snapshot", messageId: "m" },
  ],
  "Codex": [{ type: "world_state", payload: {} }, { type: "token_usage_record", payload: {} }],
  "pi": [{ type: "leaf", id: "a", parentId: null }],
};

for (const [name, lines] of Object.entries(BOOKKEEPING)) {
  Deno.test(`${name}: bookkeeping passes in silence, and only what is not JSON is called broken`, async () => {
    await using box = scratch();
    const text = jsonl(lines) + TRANSCRIPTS[name](3) + jsonl(lines);
    const clean = await read(box.write("log", text));
    assert.deepEqual([clean.said, clean.steps], [[], [3]]);
    const { said } = await read(box.write("log", `${text}{"stray":1}\n{"cut sh`));
    assert.deepEqual(said.map((it) => it.split("log: ")[1]), [
      "skipped 1 broken line",
      "skipped 1 line of an unknown type",
    ]);
  });
}
