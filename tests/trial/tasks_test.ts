import assert from "node:assert/strict";
import { commandFor, dashWarning, tasksFor } from "../../src/commands/trial/tasks.ts";
import { scratch } from "../support/cliff.ts";

const COMMAND = ["agent", "{prompt}"];

Deno.test("a tasks file may have a BOM, any line ends, blank lines and nulls", async () => {
  await using box = scratch();
  const text = '\ufeff{"prompt":"é","check":null}\r\n \r\n{"prompt":"b","name":"two"}\r\n\r\n';
  const tasks = tasksFor(COMMAND, box.write("tasks", text));
  assert.deepEqual(tasks.map(({ source: _, ...task }) => task), [
    { name: "line 1", prompt: "é" },
    { name: "two", prompt: "b" },
  ]);
});

Deno.test("a bad line is named, with its fault", async () => {
  await using box = scratch();
  for (
    const [line, fault] of [
      ['{"prompt":"b",}', /JSON/],
      ['["b"]', /expected one JSON object/],
      ["null", /expected one JSON object/],
      ['{"name":"b"}', /has no "prompt"/],
      ['{"prompt":" "}', /"prompt" is empty/],
      ['{"prompt":"b","chekc":"x"}', /unknown key "chekc"/],
      ['{"prompt":"b","commit":1234567}', /"commit" must be a string/],
      ['{"prompt":"b","check":["npm","test"]}', /"check" must be a string/],
      ['{"prompt":"b\\u0000"}', /NUL/],
      ['{"prompt":"b","name":"one"}', /"one" is already taken by .*line 1/],
      [`{"prompt":"${"é".repeat(70_000)}"}`, /too long/],
    ]
  ) {
    const file = box.write("tasks", `{"prompt":"a","name":"one"}\n\n${line}\n`);
    assert.throws(() => tasksFor(COMMAND, file), /tasks, line 3: /);
    assert.throws(() => tasksFor(COMMAND, file), fault);
  }
  assert.throws(() => tasksFor(COMMAND, box.write("tasks", "\n")), /holds no task/);
  assert.throws(() => tasksFor(COMMAND, box.write("tasks", new Uint8Array([233]))), /not UTF-8/);
});

Deno.test("{prompt} and --tasks need each other", () => {
  assert.throws(() => tasksFor(COMMAND, undefined), /needs --tasks/);
  assert.throws(() => tasksFor(["agent"], "tasks"), /--tasks needs \{prompt\}/);
});

Deno.test("a prompt is only text, and a dash is warned of where it could start a flag", () => {
  const task = { prompt: "-$& {prompt}", source: "line 1" };
  assert.deepEqual(commandFor(["a", "{prompt}/{prompt}"], task), [
    "a",
    "-$& {prompt}/-$& {prompt}",
  ]);
  const commands = [COMMAND, ["agent", "--", "{prompt}"], ["agent", "--task={prompt}"]];
  assert.deepEqual(commands.map((it) => Boolean(dashWarning(it, task))), [true, false, false]);
});
