// A reader searches Troubleshooting for the words on their screen, so it must quote the real ones.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { explain } from "../../src/core/monitor/passthrough_reasons.ts";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const page = Deno.readTextFileSync(`${ROOT}docs/troubleshooting.md`);

/** The program without its comments, and with each string that spans lines joined. */
function programText() {
  return globSync("src/**/*.ts", { cwd: ROOT }).map((path) => Deno.readTextFileSync(ROOT + path))
    .join("\n").replace(/^\s*(?:\/\/|\/?\*).*/gm, "").replace(/["`] \+\s+["`]/g, "");
}

Deno.test("each message that Troubleshooting quotes is in the program", () => {
  const messages = [...page.matchAll(/^```text\n([^]*?)\n```/gm)].map(([, lines]) => lines);
  assert.ok(messages.length > 0);
  // A message is put together from clauses, and `…` stands for a part that varies.
  const pieces = messages.flatMap((message) => message.split(/\n|…|; /));
  const program = programText();
  assert.deepEqual(pieces.filter((piece) => !program.includes(piece)), []);
});

Deno.test("Troubleshooting gives each cause of passing through, and its cure, as cliff does", () => {
  const rows = [...page.matchAll(/^\| (.*?) +\| (.*?) +\| `(\w+)` +\|$/gm)];
  assert.ok(rows.length > 0);
  for (const [, because, whatToDo, reason] of rows) {
    const { why, cure } = explain(reason);
    assert.deepEqual([because, whatToDo.toLowerCase()], [why, cure.toLowerCase()]);
  }
});
