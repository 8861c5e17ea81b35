import assert from "node:assert/strict";
import { gemini } from "../../src/core/dialects/gemini.ts";

const calls = (...made) => ({
  role: "model",
  parts: made.map(([name, path, id]) => ({ functionCall: { id, name, args: { path } } })),
});
const results = (...given) => ({
  role: "user",
  parts: given.map(([name, output, id]) => ({
    functionResponse: { id, name, response: { output } },
  })),
});

/** For each result, the path of every call that has its id. */
function pathsAnswered(asked, answered) {
  const made = gemini.read(asked).parts;
  return gemini.read(answered).parts
    .map(({ id }) => made.filter((call) => call.id === id).map(({ input }) => input.path));
}

for (const [what, id] of [["no id", undefined], ["an empty id", ""], ["the same id", "0"]]) {
  Deno.test(`gemini: parallel calls with ${what} pair by position`, () => {
    const step = [["read_file", "a.ts", id], ["glob", "*", id], ["read_file", "b.ts", id]];
    assert.deepEqual(pathsAnswered(calls(...step), results(...step)), [["a.ts"], ["*"], ["b.ts"]]);
  });
}

Deno.test("gemini: real ids pair in any order, and stay as they are", () => {
  const [a, b] = [["read_file", "a.ts", "one"], ["read_file", "b.ts", "two"]];
  assert.deepEqual(pathsAnswered(calls(a, b), results(b, a)), [["b.ts"], ["a.ts"]]);
  assert.deepEqual(gemini.read(calls(a, b)).parts.map(({ id }) => id), ["one", "two"]);
});

Deno.test("gemini: when a response is missing, position proves nothing", () => {
  const [a, b] = [["read_file", "a.ts"], ["read_file", "b.ts"]];
  assert.deepEqual(pathsAnswered(calls(a, b), results(b)), [[]]);
});

Deno.test("gemini: an edit of results is given the ids that reading gives", () => {
  const content = results(["read_file", "A"], ["glob", "G", "id"], ["read_file", "B"]);
  const edited = gemini.editResults(content, (_, id) => id);
  assert.deepEqual(
    gemini.read(edited).parts.map(({ text }) => text),
    gemini.read(content).parts.map(({ id }) => id),
  );
});
