import assert from "node:assert/strict";
import { groupFeatures } from "../../src/commands/selector/features.ts";
import { loadForest, predict } from "../../src/commands/selector/forest.ts";
import { parsePatch } from "../../src/commands/selector/patch.ts";
import { writesOf } from "../../src/commands/selector/written.ts";
import { scratch } from "../support/cliff.ts";
import { TRANSCRIPTS } from "../support/transcripts.ts";
import samples from "./fixtures/lightgbm_scores.json" with { type: "json" };

const patch = (...added) =>
  `diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1,${added.length} @@\n-old\n${
    added.map((line) => `+${line}\n`).join("")
  }`;
const hunk = (file, added, deleted = []) => ({ file, added, deleted });

Deno.test("the shipped model's scores equal LightGBM's, also with missing features", async () => {
  const forest = await loadForest();
  assert.ok(samples.length > 10 && samples.some(({ features }) => features.steps === null));
  for (const { features, score } of samples) {
    assert.ok(Math.abs(predict(forest, features) - score) < 1e-12);
  }
});

Deno.test("features describe behaviour, code and agreement, and what is unknown is missing", () => {
  const [a, b, c] = groupFeatures([
    { steps: 10, calls: 4, finished: true, code: [hunk("f", ["if x:", "  return y"], ["pass"])] },
    { steps: 30, code: [hunk("f", ["if x:"]), hunk("g", ["z"])] },
    {},
  ]);
  const expected = {
    ...{
      steps_minus_mean: -10,
      steps_over_max: 1 / 3,
      finished: 1,
      files: 1,
      lines: 3,
      identifiers: 4,
    },
    ...{
      line_length_mean: 7.5,
      line_length_max: 10,
      line_length_deviation: 2.5,
      indentation: 1,
      branches: 1,
    },
    ...{
      line_overlap_mean: 1 / 4,
      identifier_jaccard: 2 / 5,
      identifiers_shared: 0.5,
      file_overlap: 0.5,
      duplicates: 0,
    },
  };
  assert.deepEqual(a, { ...a, ...expected });
  assert.ok(Number.isNaN(b.calls) && Object.values(c).every(Number.isNaN));
  const twins = groupFeatures([{ code: parsePatch(patch("x")) }, {
    code: parsePatch(patch("  x")),
  }]);
  assert.equal(twins[0].duplicates, 1);
});

Deno.test("a patch is read as git, diff -u and mail write it", () => {
  const plain =
    "--- a/q.sql\t2026-01-01\n+++ b/q.sql\t2026-01-02\n@@ -1,2 +1,2 @@\n--- comment\n+++ more\n\n";
  assert.deepEqual(parsePatch(plain), [hunk("q.sql", ["++ more"], ["-- comment"])]);
  const mail = `Subject: x\n---\n f | 2\n\n${
    patch("new")
  }\\ No newline at end of file\n-- \n2.39\n`;
  for (const text of [mail, mail.replaceAll("\n", "\r\n")]) {
    assert.deepEqual(parsePatch(text), [hunk("f", ["new"], ["old"])]);
  }
  assert.deepEqual(parsePatch("diff --git a/i.png b/i.png\nGIT binary patch\n"), [
    hunk("i.png", []),
  ]);
  assert.equal(parsePatch("notes\n--- a rule\n"), undefined);
});

Deno.test("written code comes from file tools, here-documents and redirections, and nothing else", () => {
  const written = (input) =>
    writesOf({ input }).map(({ file, added }) => `${file}: ${added.join("|")}`);
  const cases = [
    [{ file_path: "a", content: "1\n2\n" }, ["a: 1|2"]],
    [{ path: "a", edits: [{ oldText: "0", newText: "1" }] }, ["a: 1"]],
    ["*** Begin Patch\n*** Update File: a\n@@\n-0\n+1\n*** End Patch", ["a: 1"]],
    [{ command: "cd x && cat > 'a b' <<'EOF'\necho 1 > inner\nEOF\nls" }, ["a b: echo 1 > inner"]],
    [{ cmd: ["bash", "-c", "cat <<-END | tee -a a\n\t1\n\tEND"] }, ["a: \t1"]],
    [{ keystrokes: `echo "1" >> a; printf 'x\\ny' > b` }, ["a: 1", "b: x|y"]],
    [{
      command:
        "python3 - <<PY > out\nprint(1)\nPY\nmake > log 2>&1; echo hi >/dev/null; echo no >&2",
    }, []],
    [{ command: "echo $((1<<n)); echo a b > c\ncat > d <<'END-X'\n1\nEND-X\nls" }, [
      "c: a b",
      "d: 1",
    ]],
    [{ file_path: "only read" }, []],
  ];
  for (const [input, expected] of cases) assert.deepEqual(written(input), expected);
});

Deno.test("select ranks patches by agreement, says that it fell back, and names a file it cannot read", async () => {
  await using box = scratch();
  const files = {
    odd: patch("zzz"),
    empty: "",
    one: `\ufeff${patch("a", "b")}`,
    two: patch("a", "b", "c"),
    notes: "hi",
  };
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  const { code, stdout, stderr } = await box.cliff([
    "select",
    "--json",
    ...Object.keys(files),
    "gone",
  ]);
  const ranked = JSON.parse(stdout);
  assert.deepEqual([code, ranked.map(({ file }) => file)], [1, ["one", "two", "odd", "empty"]]);
  assert.ok(ranked.every(({ score }, at) => at === 0 || score < ranked[at - 1].score));
  assert.match(stderr, /notes is neither[^]*cannot read gone[^]*falls back to agreement/);
});

Deno.test("select ranks transcripts in any format, with the shipped model or another", async () => {
  await using box = scratch();
  const files = Object.entries(TRANSCRIPTS).map(([name, write], at) =>
    box.write(name, write(9 - at))
  );
  const select = async (...flags) =>
    JSON.parse((await box.cliff(["select", "--json", ...flags, ...files])).stdout);
  const shortestFirst = files.map((_, at) => 9 - at).reverse();
  assert.deepEqual((await select()).map(({ steps }) => steps), shortestFirst);
  assert.ok((await select("--selector", "sgv")).every(({ score }) => score > 0 && score < 1));
  const likesLong = box.write(
    "model",
    JSON.stringify({ features: ["steps"], trees: [[0, 8.5, 1, -1, 1]] }),
  );
  assert.equal((await select("--selector-model", likesLong))[0].steps, 9);
  const { code, stderr } = await box.cliff(["select", "--selector-model", files[0], ...files]);
  assert.deepEqual([code, /Claude Code: expected a model/.test(stderr)], [2, true]);
});
