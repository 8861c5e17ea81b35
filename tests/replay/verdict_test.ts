import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";
import { filler } from "../support/conversation.ts";
import {
  chained,
  jsonl,
  readCall,
  readResult,
  replied,
  TRANSCRIPTS,
  typed,
  used,
} from "../support/transcripts.ts";

const claude = TRANSCRIPTS["Claude Code"];
const money = (amount) => `$${amount.toFixed(amount < 0.1 ? 4 : 2)}`;

/** What replay prints, and the same on one line. */
async function report(box, ...args) {
  const { code, stdout, stderr } = await box.cliff(["replay", ...args]);
  assert.equal(code, 0, stderr);
  return { lines: stdout.trimEnd().split("\n"), text: stdout.replace(/\s+/g, " ") };
}

/** Reads twelve files, and then edits each of them. */
function readsThenEdits() {
  const files = Array.from({ length: 12 }, (_, n) => `f${n}`);
  const line = (file) => `const ${file} = "a line of file ${file}";`;
  const read = (file) =>
    used(`read-${file}`, "Read", { file_path: file }, `${filler(8000, file)}\n${line(file)}\n`);
  const edit = (file, n) =>
    used(
      `edit-${n}`,
      "Edit",
      { file_path: file, old_string: line(file), new_string: "new" },
      "done",
    );
  return jsonl(chained([typed("task"), ...files.flatMap(read), ...files.flatMap(edit)]));
}

Deno.test("a saving comes first, as the whole bill, with the command for each agent's own folder", async () => {
  await using box = scratch();
  box.write(".claude/projects/p/a.jsonl", claude(60));
  box.write(".codex/sessions/2026/rollout-b.jsonl", TRANSCRIPTS.Codex(5));
  const flags = ["--threshold", "24k", "--strict"];
  const { text } = await report(box, ...flags);
  const runs = JSON.parse((await box.cliff(["replay", "--json", ...flags])).stdout);
  const [before, after] = ["before", "after"]
    .map((side) => runs.reduce((sum, it) => sum + it[side].cost_with_rereads, 0));
  assert.ok(text.startsWith(`cliff would have saved ~${money(before - after)}, or `), text);
  assert.ok(text.includes(`whole bill ${money(before)} ${money(after)}`), text);
  assert.match(text, /cliff run --threshold 24000 --strict -- claude Tokens/);
  assert.match(text, /cannot see whether a task would still succeed/);
});

Deno.test("a loss that only re-reads make is a loss, in the verdict and in its row", async () => {
  await using box = scratch();
  const files = [box.write("edits.jsonl", readsThenEdits()), box.write("brief.jsonl", claude(2))];
  const args = [
    "--threshold",
    "16k",
    "--working-set",
    "0",
    "--model",
    "claude-sonnet-4-5",
    ...files,
  ];
  const [{ before, after }] = JSON.parse((await box.cliff(["replay", "--json", ...args])).stdout);
  assert.ok(after.cost < before.cost && before.cost < after.cost_with_rereads);
  const { text } = await report(box, ...args);
  assert.match(text, /^cliff would have cost you more: an extra ~\$/);
  assert.match(text, RegExp(`tokens again, in ${after.extra_steps} extra steps`));
  assert.ok(text.includes(`${money(before.cost)} ${money(after.cost_with_rereads)} +`), text);
  assert.match(text, /cliff run --shadow -- claude/);
});

Deno.test("a small saving and a session too short for a cliff are called what they are", async () => {
  await using box = scratch();
  const short = await report(box, box.write("short.jsonl", TRANSCRIPTS.pi(4)));
  assert.match(short.text, /^cliff would have changed nothing.*cliff run --shadow -- pi/);
  box.write("logs/long.jsonl", claude(40));
  for (let n = 0; n < 40; n++) box.write(`logs/${n}.jsonl`, claude(18));
  const { text } = await report(box, "--threshold", "24k", "logs");
  assert.match(text, /^cliff would have saved next to nothing.*--shadow -- claude/);
});

/** Each step adds 2,000 tokens to the log. `sizeAt` gives the size that the provider reported. */
function recordedWith(sizeAt, output_tokens = 10) {
  const steps = Array.from({ length: 30 }, (_, n) => [
    replied(`m${n}`, readCall(`c${n}`), { input_tokens: sizeAt(n), output_tokens }),
    readResult(`c${n}`, filler(8000, `output ${n}`)),
  ]);
  return jsonl(chained([typed("task"), ...steps.flat()]));
}

Deno.test("a session that ran under cliff shows no further saving, and is left out", async () => {
  await using box = scratch();
  const cut = box.write("cut.jsonl", recordedWith((n) => 10_000 + 2000 * (n % 12)));
  const flags = ["--threshold", "24k"];
  const leftOut = /Left out: 1 conversation that had already been compacted/;
  const alone = await report(box, ...flags, cut);
  assert.match(alone.text, leftOut);
  assert.doesNotMatch(alone.text, /would have|does not need cliff/);

  const { stdout, stderr } = await box.cliff(["replay", "--json", ...flags, cut]);
  const [{ before, after, doubts }] = JSON.parse(stdout);
  assert.deepEqual([after, doubts], [before, [{ cause: "already_compacted", requests: 2 }]]);
  assert.match(stderr, /as after a cliff/);

  const { text } = await report(box, ...flags, cut, box.write("whole.jsonl", claude(60)));
  assert.match(text, /^cliff would have saved .* 1 conversation, /);
  assert.match(text, leftOut);
  assert.match((await report(box, ...flags, "--no-calibrate", cut)).text, /^cliff would have/);
});

Deno.test("a fall that dropped reasoning can explain is not taken for a cliff", async () => {
  await using box = scratch();
  const log = recordedWith((n) => 10_000 + 3000 * n - (n < 15 ? 0 : 15_000), 1000);
  const { text } = await report(box, "--threshold", "24k", box.write("a.jsonl", log));
  assert.match(text, /^cliff would have saved/);
});

Deno.test("no price is invented, and a borrowed one is named", async () => {
  await using box = scratch();
  const file = box.write("a.jsonl", claude(60));
  const pricedAs = async (model) =>
    (await report(box, "--threshold", "24k", "--model", model, file)).text;
  const unpriced = await pricedAs("home-made");
  assert.match(
    unpriced,
    /^cliff would have saved \d+% of the cost of input.*No price is known for home-made/,
  );
  assert.doesNotMatch(unpriced, /\$/);
  assert.match(await pricedAs("claude-opus-9-9"), /claude-opus-9-9 is not in the price list/);
});

Deno.test("a large, mixed folder fits one screen, and the tables come when they are asked for", async () => {
  await using box = scratch();
  for (const [name, write] of Object.entries(TRANSCRIPTS)) box.write(`logs/${name}`, write(20));
  for (let n = 0; n < 40; n++) {
    const model = n % 4 ? `claude-opus-9-${n}` : `${"home-made-".repeat(9)}${n}`;
    const log = claude(3).replace(/"model":"[^"]+"/g, `"model":"${model}"`);
    box.write(`logs/${"long-name-".repeat(12)}${n}.jsonl`, log);
  }
  const { lines, text } = await report(box, "--threshold", "16k", "logs");
  assert.match(text, /also borrowed for 29 other models.*No price is known.*█.*and \d+ more/);
  assert.ok(lines.length <= 45, `${lines.length} lines`);
  assert.deepEqual(lines.filter((line) => line.length > 80), []);

  const titles = ["Where the tokens go", "Other policies: cost", "By threshold: cost"];
  const shown = (text) => titles.filter((title) => text.includes(title));
  assert.deepEqual(shown(text), []);
  const shownBy = async (...args) => shown((await report(box, ...args, "logs/pi")).text);
  assert.deepEqual(await shownBy("--details"), [titles[0], titles[2]]);
  assert.deepEqual(await shownBy("--compare"), [titles[1]]);
  assert.deepEqual(await shownBy("--threshold", "16k,32k"), [titles[2]]);
});
