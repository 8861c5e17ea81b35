import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";

const fakeAgent = (box, name) => box.write(`bin/${name}`, "#!/bin/sh\necho started >&2\n", 0o755);

Deno.test("run warns before Codex starts on a provider that it cannot route", async () => {
  await using box = scratch();
  const codex = fakeAgent(box, "codex");
  for (const args of [["--oss"], ["-c", "model_provider=ollama"]]) {
    const { stderr } = await box.cliff(["run", "--", codex, ...args]);
    assert.match(stderr, /^cliff: warning: Codex will go around.*\nstarted\n/);
  }
  assert.match((await box.cliff(["run", "--", codex])).stderr, /^started\n/);
});

Deno.test("run does not start Claude Code on a cloud that it cannot route", async () => {
  await using box = scratch();
  const claude = fakeAgent(box, "claude");
  const foundry = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "other.example/" };
  const aws = { CLAUDE_CODE_USE_ANTHROPIC_AWS: "1", CLAUDE_CODE_USE_VERTEX: "1" };
  for (const [env, reason] of [[foundry, /a resource's name/], [aws, /does not route/]]) {
    const { code, stderr } = await box.cliff(["run", "--", claude], { env });
    assert.match(stderr, reason);
    assert.deepEqual([code, stderr.includes("started")], [1, false]);
  }
});

Deno.test("run says nothing of a subcommand that uses no model", async () => {
  await using box = scratch();
  const { stderr } = await box.cliff(["run", "--", fakeAgent(box, "pi"), "mcp", "list"]);
  assert.equal(stderr.trim(), "started");
});
