import assert from "node:assert/strict";
import { NOWHERE, scratch } from "../support/cliff.ts";

const SHOW = 'echo "started $COPILOT_PROVIDER_BASE_URL $COPILOT_PROVIDER_TRANSPORT" >&2';

async function run(box, args, env = {}) {
  const program = box.write("bin/copilot", `#!/bin/sh\n${SHOW}\n`, 0o755);
  return (await box.cliff(["run", "--", program, ...args], { env })).stderr;
}

Deno.test("run warns before Copilot CLI starts with GitHub's login, and leaves it on that", async () => {
  await using box = scratch();
  assert.match(
    await run(box, []),
    /^cliff: warning: Copilot CLI will go around.*GitHub.*\nstarted +\n/,
  );
});

Deno.test("Copilot CLI's subcommands that use no model start as they are, with no warning", async () => {
  await using box = scratch();
  for (const args of [["mcp", "list"], ["-C", ".", "skill", "list"], ["--version"]]) {
    assert.equal((await run(box, args)).trim(), "started");
  }
});

Deno.test("Copilot CLI gets the proxy's address over HTTP, and a warning where it may ignore that", async () => {
  await using box = scratch();
  const env = {
    COPILOT_PROVIDER_BASE_URL: `${NOWHERE}/v1`,
    COPILOT_PROVIDER_TRANSPORT: "websockets",
  };
  const stderr = await run(box, [], env);
  assert.match(stderr, /^started http:\/\/127\.0\.0\.1:\d+\/v1 http\n/);
  assert.ok(!stderr.includes(`${NOWHERE}/v1`));
  assert.match(await run(box, ["--headless"], env), /^cliff: warning: with --headless/);
  box.write(".copilot/providers.json", "{}");
  assert.match(await run(box, [], env), /^cliff: warning: .*providers\.json.*\nstarted /);
});
