// `deno compile` downloads its runtime. With Deno itself in that place it needs no network, and it
// still embeds everything, though the result cannot run.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { basename } from "node:path";
import { namesIn } from "../../src/base/system/paths.ts";
import { BUILD, chunksIn, copyBuild, ok } from "../support/build.ts";
import { ROOT, scratch } from "../support/cliff.ts";

const env = { ...BUILD, DENORT_BIN: Deno.execPath() };

/** A file's longest run of characters that a bundler has no reason to escape. */
const plainPartOf = (text) =>
  text.match(/[ !#%&(-;=?-[\]^_a-~]+/g).reduce((a, b) => b.length > a.length ? b : a);

Deno.test("the executable embeds every chunk and every asset", async () => {
  await using box = scratch();
  const compile = [`${ROOT}scripts/deno`, "task", "compile", "--form", "executable"];
  await ok(box, [...compile, "--out", `${box.home}/out`], { env });
  assert.deepEqual(namesIn(`${box.home}/out`), ["cliff"]);
  const executable = Buffer.from(Deno.readFileSync(`${box.home}/out/cliff`).buffer);

  await copyBuild(`${box.home}/bundle`);
  const chunks = chunksIn(`${box.home}/bundle`);
  assert.ok(chunks.length > 20);
  const missing = chunks.filter(({ text }) => executable.lastIndexOf(text) < 0);
  assert.deepEqual(missing.map(({ path }) => basename(path)), []);

  const browser = namesIn(`${ROOT}src/commands/web/browser`).filter((name) => name !== "deno.json");
  for (const asset of [...browser.map((name) => `web/browser/${name}`), "page/look.css"]) {
    const part = plainPartOf(Deno.readTextFileSync(`${ROOT}src/commands/${asset}`));
    assert.ok(executable.lastIndexOf(part) >= 0, asset);
  }
});

Deno.test("an executable that fails its check gives way to the bundle, and the installer says so", async () => {
  await using box = scratch();
  const said = await ok(box, ["sh", `${ROOT}install.sh`], { env });
  assert.match(said, /single executable failed its check, so cliff is built as a bundle/);
  assert.deepEqual(namesIn(`${box.home}/.local/bin`), [".cliff-runtime", "cliff"]);
  assert.match(await ok(box, [`${box.home}/.local/bin/cliff`, "--version"]), /^cliff \d/);
});
