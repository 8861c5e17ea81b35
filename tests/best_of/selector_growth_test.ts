// Each input takes a moment if it is read once, and many minutes if it is read again from every place.

import assert from "node:assert/strict";
import { ROOT, scratch } from "../support/cliff.ts";

const PRELUDE = `
  import { groupFeatures } from "${ROOT}src/commands/selector/features.ts";
  import { candidateFrom } from "${ROOT}src/commands/selector/from_transcript.ts";
  import { parsePatch } from "${ROOT}src/commands/selector/patch.ts";
  const many = (text) => text.repeat(500_000);
  const reply = (part) => candidateFrom([{
    part: "", steps: [], userResults: true, messages: [{}], dialect: { read: () => ({ parts: [part] }) },
  }]).code;
  const script = (input) => reply({ kind: "call", name: "bash", input: input + "\\necho 1 > last" });
`;

/** An expression that gives hunks, and how many it must give. */
const INPUTS = {
  "a long line of shifts": [`script(many("<<1 "))`, 1],
  "spaces after echo": [`script("echo" + many("  ") + ";")`, 1],
  "echo upon echo": [`script(many("echo "))`, 1],
  "spaces after tee": [`script("cat <<E | tee" + many("  ") + "\\nE")`, 1],
  "many files": [
    `script(Array.from({ length: 200_000 }, (_, n) => "echo 1 > f" + n).join("\\n"))`,
    200_001,
  ],
  "fences that never close": [
    'reply({ kind: "text", text: "```\\necho 1 > f\\n```" + many("x```\\n") })',
    1,
  ],
  "a patch's header with a stray CR": [`parsePatch("diff --git" + many(" b/") + "\\rx")`, 1],
  "many hunks under a long name": [
    `(code => (groupFeatures([{ code }]), code))(
      parsePatch("--- " + many("name") + "\\n@@ -1 +0,0 @@\\n-x".repeat(50_000)))`,
    50_000,
  ],
};

for (const [name, [hunks, count]] of Object.entries(INPUTS)) {
  Deno.test(`the selector gets through ${name}`, async () => {
    await using box = scratch();
    const file = box.write("input.js", `${PRELUDE}\nconsole.log(${hunks}.length);`);
    const deno = [Deno.execPath(), "run", "-A", "--cached-only", "-c", `${ROOT}deno.json`, file];
    // The cap on processor time only turns a hang into a failure.
    const { stdout, stderr } = await box.exec([
      "sh",
      "-c",
      'ulimit -t 30; exec "$@"',
      "sh",
      ...deno,
    ]);
    assert.equal(stdout, `${count}\n`, stderr);
  });
}
