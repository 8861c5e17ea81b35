import assert from "node:assert/strict";
import { NOWHERE, scratch } from "../support/cliff.ts";

Deno.test("run refuses a Claude Code session that would outlive it, and names the way that works", async () => {
  await using box = scratch();
  const claude = box.write("claude", "#!/bin/sh\necho started\n", 0o755);
  const run = (args) => box.cliff(["run", "--anthropic-upstream", NOWHERE, "--", claude, ...args]);
  for (const args of [["--bg", "task"], ["task", "--background"], ["agents"], ["attach", "1"]]) {
    const { code, stdout, stderr } = await run(args);
    assert.deepEqual([code, stdout], [1, ""], `${args}`);
    assert.match(stderr, /would outlive.*cliff enable/);
  }
  for (const args of [["--", "--bg"], ["-p", "agents"], ["agents", "--json"]]) {
    assert.equal((await run(args)).stdout, "started\n", `${args}`);
  }
});
