import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { scratch } from "../support/cliff.ts";

const CHECK = fileURLToPath(new URL("../../scripts/imports/check.ts", import.meta.url));
const PAGE = `# Layout

| Folder in \`src/\` | Job |
| --- | --- |
| \`top/\` | Uses \`low/\` |
| \`agents/\` | One folder each |
| \`left/\`, \`right/\` | Share a row |
| \`low/\` | Uses nothing |
`;
const IN_ORDER = {
  "top/a.ts": 'import "../left/a.ts"; import "../low/a.ts";',
  "top/b.ts": 'import "../agents/registry.ts"; import "../agents/shared/a.ts";',
  "agents/registry.ts": 'import "./one/mod.ts";',
  "agents/one/mod.ts": 'import "../shared/a.ts";',
  "agents/shared/a.ts": "",
  "left/a.ts": 'import "../low/a.ts";',
  "right/a.ts": "export type A = 1;",
  "low/a.ts": 'import "./b.ts";',
  "low/b.ts": "",
};

async function check(changed) {
  await using box = scratch();
  box.write("docs/architecture.md", PAGE);
  for (const [name, text] of Object.entries({ ...IN_ORDER, ...changed })) {
    box.write(`src/${name}`, text);
  }
  return await box.exec([Deno.execPath(), "run", "-A", CHECK, box.home]);
}

Deno.test("imports that follow the table pass", async () => {
  const { code, stderr } = await check({});
  assert.deepEqual([code, stderr], [0, ""]);
});

const FAULTS = [
  ["an import upwards", "low/c.ts", 'import "../top/a.ts";', /low.c.ts imports src.top.a.ts/],
  ["a type from above", "low/c.ts", 'import type { A } from "../right/a.ts";', /c.ts imports/],
  ["a late import upwards", "low/c.ts", 'await import("../top/a.ts");', /c.ts imports/],
  ["an import along a row", "left/a.ts", 'import "../right/a.ts";', /left.a.ts imports/],
  ["an import of one agent", "top/c.ts", 'import "../agents/one/mod.ts";', /use the registry/],
  ["a cycle of types", "low/b.ts", 'import type { A } from "./a.ts";', /a cycle: low.* -> low/],
  ["a folder that the table lacks", "new/a.ts", "", /src.new is not in the table/],
  ["an import of a missing file", "low/b.ts", 'import "./gone.ts";', /gone\.ts/],
];
for (const [fault, name, text, complaint] of FAULTS) {
  Deno.test(`the import check fails on ${fault}`, async () => {
    const { code, stderr } = await check({ [name]: text });
    assert.match(stderr, complaint);
    assert.equal(code, 1);
  });
}
