// Claude Code's and Codex's names are checked in recall_test.ts.

import assert from "node:assert/strict";
import { AGENTS } from "./agents.ts";
import { watchNames } from "./looking.ts";
import { scriptedWorkspace } from "./scripted.ts";

for (const model of ["anthropic/claude-sonnet-4-5", "openai/gpt-5"]) {
  const keys = { ANTHROPIC_API_KEY: "made-up", OPENAI_API_KEY: "made-up" };

  Deno.test(`opencode, its subagent and its title call are named, on ${model}`, async () => {
    await using box = await scriptedWorkspace("opencode", "100k");
    const names = watchNames(box);
    const input = { description: "Survey", prompt: "Look around.", subagent_type: "general" };
    await box.run(["run", "--pure", "-m", model, "Hi"], [{ call: { name: "task", input } }], keys);
    assert.deepEqual(names(), [
      ["main", "opencode", box.cwd],
      ["side call", "opencode", box.cwd],
      ["subagent", "opencode", box.cwd],
    ]);
  });

  Deno.test(`pi is named, on ${model}`, async () => {
    await using box = await scriptedWorkspace("pi", "100k");
    const names = watchNames(box);
    await box.run(["--model", model, "-p", "Hi"], [{ call: AGENTS.pi.shell("true") }], keys);
    assert.deepEqual(names(), [["main", "pi", box.cwd]]);
  });
}
