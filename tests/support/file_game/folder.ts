// A real git folder of made-up source files, in which no line is written twice by chance.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname } from "node:path";

/** Some share a name, and one's whole path is the end of another's. */
export const FIRST_PATHS = [
  "index.ts",
  "src/index.ts",
  "src/util.ts",
  "lib/util.ts",
  "lib/src/util.ts",
];
export const PATHS = [...FIRST_PATHS, "src/extra.ts", "lib/index.ts"];
/** Each stands on many lines. */
export const COMMON_WORDS = ["alpha", "bravo", "delta"];
/** Matches what `newWord` gives. */
export const MADE_UP_WORD = /w\d+x/;

export const linesOf = (text) => text === "" ? [] : text.replace(/\n$/, "").split("\n");
export const textOf = (lines) => lines.map((line) => `${line}\n`).join("");

export class Folder {
  root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "cliff-test-" }));
  #words = 100;

  constructor(random) {
    for (const path of FIRST_PATHS) this.write(path, textOf(this.newLines(random, 24)));
    const { code, output } = this.run("git init -q && git add . && git commit -qm Files");
    assert.equal(code, 0, output);
  }

  /** A word that no file has had. */
  newWord() {
    return `w${++this.#words}x`;
  }

  /** The first and last are always unlike any other line. */
  newLines(random, count) {
    const statement = () => `  const ${this.newWord()} = ${random.pick(COMMON_WORDS)}(1);`;
    const declaration = () => `export function ${this.newWord()}() {`;
    const inner = () => {
      if (random.oneIn(60)) return `[file ${random.pick(PATHS)}] `;
      return random.pick([statement, statement, statement, declaration, () => "}", () => ""])();
    };
    return Array.from(
      { length: count },
      (_, at) => at === 0 ? declaration() : at < count - 1 ? inner() : statement(),
    );
  }

  /** Undefined if there is no such file. */
  read(path) {
    const file = `${this.root}/${path}`;
    return existsSync(file) ? Deno.readTextFileSync(file) : undefined;
  }

  write(path, text) {
    Deno.mkdirSync(dirname(`${this.root}/${path}`), { recursive: true });
    Deno.writeTextFileSync(`${this.root}/${path}`, text);
  }

  remove(path) {
    Deno.removeSync(`${this.root}/${path}`);
  }

  run(command, within = "") {
    const { code, stdout } = new Deno.Command("/bin/sh", {
      args: ["-c", `exec 2>&1\n${command}`],
      cwd: `${this.root}/${within}`,
      clearEnv: true,
      env: {
        PATH: "/usr/local/bin:/usr/bin:/bin",
        HOME: this.root,
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_AUTHOR_NAME: "Test",
        GIT_COMMITTER_NAME: "Test",
        EMAIL: "test@example.com",
      },
    }).outputSync();
    return { code, output: new TextDecoder().decode(stdout) };
  }

  [Symbol.dispose]() {
    Deno.removeSync(this.root, { recursive: true });
  }
}
