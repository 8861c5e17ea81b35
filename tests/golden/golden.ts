// Output that must not change by accident. `deno task golden` records it again; read the diff.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";

const isUpdating = Deno.args.includes("--update");

export const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex").slice(0, 16);

export const fixture = (name) => new URL(`fixtures/${name}`, import.meta.url);

/** Compares lines with the file of this name. */
export function assertGolden(name, lines) {
  const text = `${lines.join("\n")}\n`;
  if (isUpdating) return Deno.writeTextFileSync(fixture(name), text);
  assert.deepEqual(text.split("\n"), Deno.readTextFileSync(fixture(name)).split("\n"));
}
