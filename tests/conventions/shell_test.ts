import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import * as fc from "fast-check";
import type { FileAction } from "../../src/core/compaction/files/action.ts";
import { pathsIn, readShell, type ShellOptions } from "../../src/core/conventions/shell/mod.ts";

function describe(action: FileAction): string {
  switch (action.is) {
    case "read":
      return `read ${action.path}${action.range ? ` (${action.range})` : ""}`;
    case "wrote":
      return `${action.appends ? "appended" : "wrote"} ${action.path} ${action.text}`;
    case "moved":
      return `moved ${action.path} ${action.to}`;
    case "changed":
      return `${action.isCertain ? "changed" : "maybe"} ${action.paths.join(" ")}`;
    case "printed":
    case "named":
      return `${action.is} ${action.paths.join(" ")}`;
    default:
      return `${action.is} ${action.path}`;
  }
}

function testTable(title: string, rows: Record<string, string>, options?: ShellOptions): void {
  Deno.test(`shell: ${title}`, () => {
    const found = Object.keys(rows).map((script) => [
      script,
      readShell(script, options).actions.map(describe).join("; "),
    ]);
    assert.deepEqual(Object.fromEntries(found), rows);
  });
}

testTable("reads", {
  "cat a.ts": "read a.ts",
  "nl -ba a.ts | sed -n '5,9p'": "read a.ts (5-9)",
  "sed -n '20,$p;1,3p' a.ts": "read a.ts (1-3,20-)",
  "tail -n +4 a.ts | head -2": "read a.ts (4-5)",
  "rg -n -C2 retries a.ts": "read a.ts (rg -n -C2 retries)",
  "D=lib; /bin/cat $D/a.ts": "read lib/a.ts",
  "cat app/[id]/page.tsx": "read app/[id]/page.tsx",
  "cat a.ts; echo ---; cat b.ts": "read a.ts; read b.ts; printed a.ts b.ts",
  "cat a.ts && rm a.ts": "read a.ts; changed a.ts",
  "sed -i s/a/b/ a.ts && cat a.ts": "changed a.ts; read a.ts",
  "cat a.ts && rm a.ts && cat b.ts": "read a.ts; printed a.ts b.ts; changed a.ts; read b.ts",
  "git diff main -- a.ts | head": "printed a.ts",
  "git show HEAD:a.ts | sed -n 1,5p": "printed a.ts",
  "grep retries a.ts b.ts": "printed a.ts b.ts",
  "cat a.ts | sed s/a/b/": "printed a.ts",
  "git diff --stat -- a.ts": "",
  "rg -n retries src": "",
  "cat a.ts | wc -l": "",
  "cat *.ts": "",
  "cat a.ts && go test ./...": "",
  "rtk cat a.ts": "",
  "cat a.ts .env": "",
});

testTable("writes", {
  "cat > a.ts <<'E'\n$x\nE\ngo test": "wrote a.ts $x\n",
  "cat > a.ts <<E\n$x\nE": "changed a.ts",
  "echo one | sudo tee -a a.ts": "appended a.ts one\n",
  "echo one > a.ts; ls": "maybe a.ts",
  "test -f a.ts || echo one > a.ts": "maybe a.ts",
  "test -f a.ts && exit 0; echo one > a.ts": "maybe a.ts",
  "echo A=1 > .env": "changed .env",
  "go test > out.log 2>&1": "changed out.log",
  "go test 2>/dev/null": "",
  "git mv a.ts b.ts": "moved a.ts b.ts",
  "mv a.ts lib/b.ts src": "moved a.ts src/a.ts; moved lib/b.ts src/b.ts",
  "mv a.ts b.ts || true": "maybe a.ts b.ts",
  "sed -i '' -e 's|a|b|' a.ts": "changed a.ts",
  "perl -0pi -e 's/a/b/' a.ts": "changed a.ts",
  "rm src/{a,b}.ts lib/*.js": "changed src/a.ts src/b.ts lib/*.js",
  'rm "src/$NAME"': "maybe src",
  "rm $(cat list)": "maybe .",
  "for f in a.ts b.ts; do rm $f; done": "maybe a.ts b.ts",
  "find src -name '*.ts' -exec sed -i s/a/b/ {} +": "maybe src",
  "rg -l a | xargs sed -i s/a/b/": "maybe .",
  'd=$(mktemp -d); rm -r "$d"': "maybe /tmp/tmp.XXXXXXXXXX",
  "apply_patch <<'E'\n*** Update File: a.ts\nE": "",
});

testTable("git", {
  "git checkout -- a.ts": "changed a.ts",
  "git -C lib restore a.ts": "changed lib/a.ts",
  "git checkout main": "changed .",
  "git checkout -b fix origin/main": "changed .",
  "git rebase --continue 2>&1 | tail -3": "maybe .",
  "git stash pop": "changed .",
  "gh pr checkout 7": "changed .",
  "git checkout -b fix && git switch -c other && git stash list": "",
  "git restore --staged a.ts && git rm --cached a.ts && git reset HEAD~": "",
  "git add a.ts && git commit -m \"$(cat <<'E'\nFix a.ts; rm b.ts\nE\n)\"": "",
});

testTable("formatters and unknown programs", {
  "npx prettier@3 --write 'src/**/*.{ts,tsx}'": "maybe src",
  "timeout 9 env A=1 gofmt -w a.go": "maybe a.go",
  "uv run ruff check --fix lib": "maybe lib",
  "black --workers four": "maybe .",
  "go fmt ./lib/...": "maybe ./lib",
  "pnpm --filter web exec eslint --fix a.ts": "maybe .",
  "bun run lint:fix": "maybe .",
  "make fmt test": "maybe .",
  "./scripts/format.sh": "maybe .",
  "cargo add serde": "maybe Cargo.toml **/Cargo.toml Cargo.lock **/Cargo.lock",
  "gofmt -l . && cargo fmt --check && npm run format:check && eslint a.ts && pytest a.py": "",
  "python3 - <<'E'\nopen('src/a.ts', 'w')\nE": "named src/a.ts",
  "bin/test Makefile": "named Makefile",
  "rm 'src/a.ts": "named src/a.ts",
});

testTable("folders", {
  "cat a.ts /b.ts > c.ts": "changed /repo/c.ts",
  "(cd lib && rm a.ts) && rm b.ts": "changed /repo/lib/a.ts; changed /repo/b.ts",
  "bash -lc 'cd ../lib && cat a.ts'": "read /lib/a.ts",
  "test -d lib && cd lib; rm a.ts": "maybe /repo/a.ts /repo/lib/a.ts",
  'cd "$X" && cat a.ts && rm b.ts': "maybe .",
}, { folder: "/repo" });

testTable("a shell that keeps its folder", {
  "cd lib && cat a.ts": "read lib/a.ts; entered lib",
  "cd lib && cd ..": "",
  "(cd lib); cd lib | cat": "",
  "cd -": "entered /(unknown folder)",
}, { keepsFolder: true });

Deno.test("shell: a failed script shows nothing, and only may have changed files", () => {
  const script = "cd lib && cat a.ts && echo 1 > b.ts && mv c.ts d.ts && rm e.ts && fix f.ts";
  assert.deepEqual(readShell(script, { keepsFolder: true }).ifFailed.map(describe), [
    "maybe lib/b.ts",
    "maybe lib/c.ts lib/d.ts",
    "maybe lib/e.ts",
    "named lib/f.ts",
  ]);
});

Deno.test("shell: only look-ups are read-only", () => {
  const lookUps = ["cd a && ls | sort", "git -C a log -3", "rg a 2>/dev/null", "git branch -a"];
  const others = ["go test", "ls > a", "find . -delete", "ls $(rm a)", "git branch a", "mkdir a"];
  assert.deepEqual([...lookUps, ...others].filter((each) => readShell(each).isReadOnly), lookUps);
});

Deno.test("shell: credentials are noticed however they are reached", () => {
  const touching = [
    "cat .env",
    "grep A < .env.local",
    "cat .e*",
    "head ~/.ssh/*",
    "cat certs/*.pem",
    "git show HEAD:.env",
    "cd ~/.kube && cat config",
    "for f in .env; do cat $f; done",
    "env | grep A",
    "printenv",
    "echo $API_KEY",
    "node -e \"read('.env')\"",
    "cat '.env",
  ];
  const others = ["cat .env.example", "rg process.env src", "env A=1 ls", "git commit -m .env"];
  const found = [...touching, ...others].filter((each) => readShell(each).touchesCredentials);
  assert.deepEqual(found, touching);
});

Deno.test("shell: path-like words are found in any text", () => {
  const text = `{"a": "src/a.ts", "b": "see Makefile, then b.md.", "c": "my notes.txt", "n": 1.5}`;
  assert.deepEqual(pathsIn(text), ["src/a.ts", "Makefile", "b.md", "notes.txt", "my notes.txt"]);
  assert.ok(pathsIn("edit app/[id]/page.tsx").includes("app/[id]/page.tsx"));
});

function shownBy(script: string, output: string) {
  return readShell(script).actions.map((action) => {
    if (action.is === "read") return action.seenIn(output);
    return action.is === "printed" ? action.textIn(output) : action.is;
  });
}

Deno.test("shell: output is divided only where that is certain", () => {
  const whole = (line: string) => ({ stretches: [{ start: 1, lines: [line] }], lineCount: 1 });
  const script = "cat a.ts; echo ---; cat b.ts";
  assert.deepEqual(shownBy(script, "a\n---\nb\n"), [whole("a"), whole("b"), undefined]);
  const twice = "a\n---\n---\nb\n";
  assert.deepEqual(shownBy(script, twice), [undefined, undefined, twice]);
  const failed = "---\nb\ncat: a.ts: No such file or directory\n";
  assert.deepEqual(shownBy(script, failed), [undefined, undefined, undefined]);
});

Deno.test("shell: output that may have been trimmed proves no start and no end", () => {
  const lines = ["a", "b"];
  assert.deepEqual(shownBy("sed -n 5,9p a.ts", "a\nb"), [{ stretches: [{ lines }] }]);
  assert.deepEqual(shownBy("head a.ts", "a\nb"), [{ stretches: [{ start: 1, lines }] }]);
  assert.deepEqual(shownBy("sed -n 5,9p a.ts", "a\nb\n"), [
    { stretches: [{ start: 5, lines }], lineCount: 6 },
  ]);
});

Deno.test("shell: no input takes long or throws", () => {
  const units = ["(", "$(", "a|", "a;", "{a,", "[", '"${a:-', "<<a ", "$((", "a/", "a.", "-", " "];
  const choices = Array.from({ length: 60 }, (_, index) => "a".repeat(400) + index).join(" ");
  const scripts = [
    ...units.flatMap((unit) => [290, 250_000 / unit.length].map((n) => `rm ${unit.repeat(n)}`)),
    ...["sed", "awk", "printf", "rg", "make", "git diff", "npx", "fix"].flatMap((program) =>
      [" ", "1", "a.", "print", "%s"].map((unit) => `${program} '${unit.repeat(50_000)}' a.ts`)
    ),
    `${"$(".repeat(290)}${"a ".repeat(100_000)}`,
    `${"sudo ".repeat(4000)}rm a.ts`,
    `a=b; ${"a=$a$a; ".repeat(500)}rm $a`,
    `for f in ${choices}; do rm ${"$f ".repeat(2000)}; done`,
    "a/b.ts ".repeat(1_000_000),
  ];
  for (const script of scripts) {
    const start = performance.now();
    readShell(script);
    const took = performance.now() - start;
    assert.ok(took < 2000, `${script.slice(0, 30)} took ${took} ms`);
  }
});

// What follows runs real commands in a scratch folder, and compares the claims with what happened.

const numberedLines = (name: string, count: number) =>
  Array.from({ length: count }, (_, at) => at % 4 === 3 ? "\n" : `  ${name} ${at + 1}\n`).join("");

const FILES = {
  "a.ts": numberedLines("a", 30),
  "b.ts": numberedLines("b", 6).trimEnd(),
  "notes.md": "title\n---\n12:30 lunch\n---\nend\n",
  "src/c.ts": numberedLines("c", 11),
  "src/my file.ts": numberedLines("d", 3),
};

function snapshot(folder: string): Map<string, string> {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => !path.startsWith(".git") && statSync(join(folder, path)).isFile());
  return new Map(paths.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

function runInScratch(script: string) {
  const cwd = Deno.makeTempDirSync();
  const env = { PATH: "/usr/bin:/bin", HOME: cwd, GIT_CONFIG_NOSYSTEM: "1" };
  const bash = (text: string) =>
    new Deno.Command("bash", { args: ["-c", `exec 2>&1\n${text}`], cwd, env, clearEnv: true })
      .outputSync();
  try {
    for (const [path, text] of Object.entries(FILES)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    if (script.includes("git ")) {
      const commit = "git -c user.name=a -c user.email=a@example.com commit -qm first";
      assert.ok(bash(`git init -q && git add . && ${commit} && echo more >> a.ts`).success);
    }
    const before = snapshot(cwd);
    const { success, stdout } = bash(script);
    return { before, after: snapshot(cwd), success, output: new TextDecoder().decode(stdout) };
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
}

function covers(pattern: string, path: string): boolean {
  const source = posix.normalize(pattern).replaceAll(".", "\\.").replaceAll("*", ".*");
  return pattern === "." || new RegExp(`^${source}(?:/|$)`).test(path);
}

/** Plays the claims, checks each against the real files, and returns how many reads showed lines. */
function checkAgainstBash(script: string): number {
  const { before, after, success, output } = runInScratch(script);
  const call = readShell(script);
  const believed = new Map(before);
  const doubted = new Set<string>();
  const paths = [...new Set([...before.keys(), ...after.keys()])];
  let reads = 0;
  for (const action of success ? call.actions : call.ifFailed) {
    if (action.is === "read" && !doubted.has(action.path)) {
      const lines = believed.get(action.path)?.replace(/\n$/, "").split("\n") ?? [];
      if (action.seenIn(output)) reads++;
      // Some clients trim the output.
      for (const shown of [output, output.replace(/^\n+/, "").trimEnd()]) {
        const seen = action.seenIn(shown);
        if (seen?.lineCount !== undefined) assert.equal(seen.lineCount, lines.length, script);
        for (const { start, lines: claimed } of seen?.stretches ?? []) {
          const starts = start === undefined ? [...lines.keys()] : [start - 1];
          const isAt = (at: number) => claimed.every((line, index) => lines[at + index] === line);
          assert.ok(starts.some(isAt), `${script}: ${JSON.stringify(seen)}`);
        }
      }
    } else if (action.is === "wrote") {
      const old = action.appends ? believed.get(action.path) ?? "" : "";
      believed.set(action.path, old + action.text);
      if (!action.appends) doubted.delete(action.path);
    } else if (action.is === "moved") {
      believed.set(action.to, believed.get(action.path) ?? "");
      believed.delete(action.path);
      if (doubted.has(action.path)) doubted.add(action.to);
    } else if (action.is === "changed" || action.is === "named") {
      const isCovered = (path: string) => action.paths.some((each) => covers(each, path));
      for (const path of [...paths, ...action.paths].filter(isCovered)) doubted.add(path);
    }
  }
  for (const path of new Set([...paths, ...believed.keys()])) {
    if (!doubted.has(path)) assert.equal(believed.get(path), after.get(path), `${script}: ${path}`);
  }
  if (call.isReadOnly) assert.deepEqual(after, before, script);
  return reads;
}

const READS = [
  "cat a.ts",
  "cat b.ts",
  "cat notes.md",
  "cat -n b.ts",
  "cat < 'src/my file.ts'",
  "nl -ba a.ts | sed -n '4,8p'",
  "nl -ba a.ts | sed -n '2,3p;28,40p'",
  "nl -ba a.ts | tail -3",
  "sed -n 4,8p a.ts",
  "sed -n 1,6p b.ts",
  "sed -n '8,+20p' src/c.ts",
  "sed -n -e 9,10p -e 1,2p -e '29,$p' a.ts",
  "sed -n 5,20p a.ts | sed -n 2,3p",
  "head -4 a.ts",
  "cat a.ts | head -n 50",
  "tail -3 a.ts",
  "tail -n +8 src/c.ts",
  "grep -n -A1 'a 1' a.ts | head -5",
  "grep -n lunch notes.md",
  "(cd src && head -2 c.ts)",
];

const OTHERS = [
  "cat missing.ts",
  "cat missing.ts | head -3",
  "sed -n 1,3p missing.ts 2>/dev/null",
  "cat src | head",
  "sed -n '1,5p;3,7p' a.ts",
  "sed 2,3p a.ts",
  "head -2 a.ts b.ts",
  "sed -n 5,9p a.ts | cat -n",
  "grep -no a a.ts",
  "echo ---",
  "echo",
  "printf '\\n== %s ==\\n' next",
  "ls",
  "false",
  "exit 0",
  "echo new > a.ts",
  "printf '%s\\n' one two >> b.ts",
  "echo one | tee notes.md src/c.ts",
  "echo lost > missing/a.ts",
  "{ echo one; false && echo two; echo three; } > a.ts",
  "{ cat > a.ts <<-'E'\n\t$one\n\tE\n}",
  "{ cat > b.ts <<E\n$HOME\nE\n}",
  "sed -i.bak 's|a|b|' a.ts",
  "sed -Ei -e s/b/c/ b.ts",
  "sed -n 'w b.ts' a.ts",
  "perl -pi -e s/c/d/ src/*.ts",
  "awk '{ print > \"b.ts\" }' a.ts",
  "sort -o a.ts a.ts",
  "mv a.ts z.ts",
  "mv b.ts notes.md src/",
  "cp a.ts src",
  "dd if=a.ts of=b.ts",
  "rm -r src",
  'for f in src/*.ts; do echo x > "$f"; done',
  "find src -name 'c*' -delete",
  "ls *.md | xargs rm",
  "ls *.md | xargs -I{} sh -c 'echo x > {}'",
  "if test -f b.ts; then rm b.ts; fi",
  'echo "$(rm notes.md)"',
  "env A=1 bash -c 'cd src && rm c.ts'",
];

/** Not joined with others: git is slow to set up, and a write through a link is not followed. */
const ALONE = [
  "ln -f a.ts notes.md",
  "git checkout -- a.ts",
  "git checkout a.ts",
  "git restore '*.ts'",
  "git stash",
  "git reset --hard",
  "git -C src rm c.ts",
  "git mv b.ts src/e.ts",
  "git diff | git apply -R",
];

Deno.test("shell: reads give the file's true lines", () => {
  for (const script of READS) assert.equal(checkAgainstBash(script), 1, script);
  assert.equal(checkAgainstBash("sed -n 2,4p a.ts && head -2 b.ts"), 2);
  assert.equal(checkAgainstBash("echo '# b'; cat b.ts; echo '# a'; sed -n 25,99p a.ts"), 2);
});

Deno.test("shell: every file that really changes is covered", () => {
  for (const script of [...OTHERS, ...ALONE]) checkAgainstBash(script);
});

Deno.test("shell: claims hold for commands joined at random", async () => {
  const command = fc.oneof(fc.constantFrom(...READS), fc.constantFrom(...OTHERS));
  const step = fc.tuple(fc.constantFrom(" && ", " && ", "; ", "\n", " || "), command);
  await fc.assert(
    fc.property(command, fc.array(step, { minLength: 1, maxLength: 3 }), (first, steps) => {
      checkAgainstBash(first + steps.flat().join(""));
    }),
    { seed: 1, numRuns: 200 },
  );
});
