import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Profile } from "../../src/commands/service/profile.ts";
import { scratch } from "../support/cliff.ts";

const bytes = (text) => Uint8Array.from(text, (character) => character.charCodeAt(0));
const [BEGIN, END] = ["# >>> cliffcompaction >>>\n", "# <<< cliffcompaction <<<\n"];

Deno.test("a profile comes back byte for byte, however it was saved", async () => {
  await using box = scratch();
  const texts = [
    "",
    "a\n",
    "a",
    "a\r\nb\r\n",
    "a\r\nb",
    "a\r",
    "a\n\n\n",
    "\xef\xbb\xbfa\n",
    "caf\xe9\n",
  ];
  for (const text of texts) {
    const path = box.write("profile", bytes(text), 0o640);
    assert.ok(new Profile(path).setBlock(["export A=é"]));
    assert.match(box.read("profile"), /^export A=é\n/m);
    assert.ok(!new Profile(path).setBlock(["export A=é"]));
    assert.ok(new Profile(path).setBlock(["export A=2"]) && new Profile(path).removeBlock());
    assert.deepEqual([Deno.readFileSync(path), Deno.statSync(path).mode & 0o777], [
      bytes(text),
      0o640,
    ]);
  }
});

Deno.test("a link stays a link, and a file that cliff made goes again", async () => {
  await using box = scratch();
  Deno.symlinkSync(box.write("dotfiles/rc", "mine"), `${box.home}/link`);
  for (const path of [`${box.home}/link`, `${box.home}/new/rc`]) new Profile(path).setBlock(["x"]);
  assert.ok(box.read("dotfiles/rc").includes(BEGIN));
  for (const path of [`${box.home}/link`, `${box.home}/new/rc`]) new Profile(path).removeBlock();
  assert.ok(Deno.lstatSync(`${box.home}/link`).isSymlink && !existsSync(`${box.home}/new/rc`));
  assert.equal(box.read("dotfiles/rc"), "mine");
});

Deno.test("edits made meanwhile are kept, a change to CRLF included", async () => {
  await using box = scratch();
  const edits = [
    [(text) => `top\n${text}bottom\n`, "top\na\nb\nbottom\n"],
    [(text) => text.replaceAll("\n", "\r\n"), "a\r\nb"],
  ];
  for (const [edit, expected] of edits) {
    const path = box.write("profile", "a\nb");
    new Profile(path).setBlock(["x"]);
    new Profile(box.write("profile", edit(box.read("profile")))).removeBlock();
    assert.equal(box.read("profile"), expected);
  }
});

Deno.test("broken markers are refused", async () => {
  await using box = scratch();
  for (const text of [BEGIN, END, END + BEGIN, BEGIN + END + BEGIN + END]) {
    assert.throws(
      () => new Profile(box.write("profile", text)),
      /profile was not changed: its markers/,
    );
  }
});
