import assert from "node:assert/strict";
import zlib from "node:zlib";
import { CLIFF, scratch } from "../support/cliff.ts";
import * as make from "../support/transcripts.ts";

const { codexItem, codexSaid, jsonl, piSaid } = make;
const PARTS = 100;
const OUTPUT = "a line of output\n".repeat(120_000);
/** Half of what each transcript's text alone would take. */
const HEAP_CAP = "--v8-flags=--max-old-space-size=100";

const codexTurn = (call_id, output) => [
  codexSaid("user", "task"),
  codexItem({ type: "function_call", call_id, name: "read", arguments: "{}" }),
  codexItem({ type: "function_call_output", call_id, output }),
  codexSaid("assistant", "done"),
];

/** The lines of each part, and how many conversations they make in all. */
const KINDS = {
  "a Codex rollout of events": [1, (n) => [
    ...codexTurn(`c${n}`, "ok"),
    { type: "event_msg", payload: { type: "exec_command_end", stdout: OUTPUT } },
  ]],
  "a Codex rollout of outputs": [PARTS, (n) => [
    ...codexTurn(`c${n}`, OUTPUT),
    { type: "compacted", payload: { message: "summary" } },
  ]],
  "a Claude Code session": [PARTS, (n) =>
    make.chained([
      make.typed("task"),
      ...make.used(`c${n}`, "Bash", {}, OUTPUT),
      { type: "system", subtype: "compact_boundary" },
    ], `u${n}-`)],
  "a pi session": [PARTS, (n) => [
    piSaid("user", "task"),
    piSaid("assistant", [{ type: "toolCall", id: `c${n}`, name: "read", arguments: {} }]),
    piSaid("toolResult", OUTPUT, { toolCallId: `c${n}` }),
    { type: "compaction", summary: "summary", firstKeptEntryId: "none" },
  ]],
};

for (const [name, [conversations, part]] of Object.entries(KINDS)) {
  Deno.test(`${name} that is twice the heap is replayed`, async () => {
    await using box = scratch();
    const text = Array.from({ length: PARTS }, (_, n) => jsonl(part(n))).join("");
    const file = box.write("log.jsonl.gz", zlib.gzipSync(text, { level: 1 }));
    const command = [...CLIFF.toSpliced(2, 0, HEAP_CAP), "replay", "--json", file];
    const { code, stdout, stderr } = await box.exec(command);
    assert.deepEqual([code, stderr], [0, ""]);
    assert.equal(JSON.parse(stdout).length, conversations);
  });
}

Deno.test("a line without end is refused by name", async () => {
  await using box = scratch();
  box.write("endless.jsonl.zst", zlib.zstdCompressSync(new Uint8Array(300 * 2 ** 20)));
  const { code, stderr } = await box.cliff(["replay", "endless.jsonl.zst"]);
  assert.deepEqual([code, stderr], [
    1,
    "cliff: cannot read endless.jsonl.zst: a line is over 256 MiB\n",
  ]);
});
