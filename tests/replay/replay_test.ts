import assert from "node:assert/strict";
import zlib from "node:zlib";
import { scratch, startRig } from "../support/cliff.ts";
import { APIS, Conversation, filler } from "../support/conversation.ts";
import { TRANSCRIPTS } from "../support/transcripts.ts";

const replayed = async (box, ...args) => {
  const { stdout, stderr } = await box.cliff(["replay", "--json", ...args]);
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
};

Deno.test("every format replays within its threshold, from a folder, packed or not", async () => {
  await using box = scratch();
  for (const [name, write] of Object.entries(TRANSCRIPTS)) box.write(`logs/${name}`, write(30));
  box.write("logs/deeper/packed.jsonl.gz", zlib.gzipSync(TRANSCRIPTS.Codex(30)));
  box.write("logs/README.md", "not a transcript");
  const conversations = await replayed(box, "--threshold", "10k", "logs");
  assert.equal(conversations.length, Object.keys(TRANSCRIPTS).length + 1);
  for (
    const { format, steps, cliffs, peak_before, peak_after, invalid_requests, after }
      of conversations
  ) {
    assert.deepEqual([steps, invalid_requests, after.with_all_instructions], [30, 0, 30], format);
    assert.ok(cliffs >= 3 && peak_before > 30_000 && peak_after <= 10_000, format);
  }
  const named = (name) => conversations.find(({ format }) => format === name);
  assert.equal(named("Codex").peak_before, 3000 + 1500 * 29, "recorded usage is used");
  assert.equal(named("ATIF").after.cost, null, "no price is invented");
  assert.ok(named("pi").after.cost > 0);
});

for (const api of APIS) {
  Deno.test(`${api}: replay makes the cuts that the live proxy made`, async () => {
    await using box = scratch();
    for (const calibrate of [false, true]) {
      const debugDir = `${box.home}/dumps-${calibrate}`;
      await using rig = startRig({ threshold: 9000, calibrate, debugDir }, { scale: 1.7 });
      const talk = new Conversation(api);
      for (let n = 0; n < 40; n++) {
        await rig.forward(n ? talk.step({ text: filler(n * 31) }) : talk);
      }
      const live = (await rig.events(40)).filter(({ kind }) => kind === "compact")
        .map(({ seq, cut }) => ({ request: seq - 1, cut, reason: "size" }));
      const source = calibrate ? debugDir : box.write("body.json", JSON.stringify(talk.body()));
      const [{ cuts }, ...others] = await replayed(box, "--threshold", "9k", source);
      assert.ok(live.length >= 3);
      assert.deepEqual([cuts, others], [live, []]);
    }
  });
}

Deno.test("--compare shows what each policy forgets and what it does to the cache", async () => {
  await using box = scratch();
  const file = box.write("session", TRANSCRIPTS["Claude Code"](80));
  const [{ compared, thresholds }] = await replayed(
    box,
    "--compare",
    "--threshold",
    "16,000,32k",
    file,
  );
  const [full, window, micro, paper, ours] = compared;
  assert.deepEqual(thresholds.map(({ threshold }) => threshold), [16_000, 32_000]);
  assert.ok(ours.input_cost < full.input_cost && window.input_cost > full.input_cost);
  assert.ok(micro.cliffs > 0 && micro.peak < full.peak && window.peak <= 16_000);
  assert.deepEqual(compared.map((it) => it.with_newest_instruction === 80), [
    true,
    false,
    true,
    false,
    true,
  ]);
  assert.ok(paper.with_all_instructions > window.with_all_instructions);
});

Deno.test("a file that is no transcript is named, the others still run, and none is written", async () => {
  await using box = scratch();
  const good = box.write("good.jsonl", `${TRANSCRIPTS.pi(3)}{"cut off`);
  const { code, stdout, stderr } = await box.cliff([
    "replay",
    "--json",
    box.write("notes.txt", "hi"),
    "gone",
    good,
  ]);
  assert.deepEqual([code, JSON.parse(stdout).map(({ warnings }) => warnings)], [1, [1]]);
  assert.match(
    stderr,
    /notes.txt is not a transcript.*Claude Code, Codex[^]*gone: No such[^]*skipped 1 /,
  );
  assert.equal((await box.cliff(["replay", "--html", good, good])).code, 2);
  assert.ok(box.read("good.jsonl").endsWith("cut off"));
});
