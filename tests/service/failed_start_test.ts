import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";
import { enabler } from "../support/service.ts";

const FOLDER = ".local/state/cliff/services/default";

Deno.test("a failed start gives its reason without a log, and does not fail the next", async () => {
  await using box = scratch();
  const service = enabler(box);
  // With a folder in its place, the log can be neither written nor read.
  box.write(`${FOLDER}/log/in the way`, "");
  assert.equal((await service.enable()).code, 0);
  const own = await service.enable(["--openai-upstream", service.url]);
  assert.match(own.stderr, /is this proxy.*nothing was changed/);
  assert.ok(await service.isUp());

  box.write(`${FOLDER}/failure`, "an earlier reason");
  const { code, stderr } = await box.cliff(["restart"]);
  assert.deepEqual([code, stderr], [0, ""]);
});
