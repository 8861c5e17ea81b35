import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";
import { watch } from "./driving.ts";

// The inner shell holds the output open for as long as the scratch folder is there.
const HOLDER = `sh -c 'while [ -d "$HOME" ]; do sleep 0.1; done' &`;
const HANGS = {
  "has left a child behind": HOLDER,
  "will not stop": `trap "" TERM; ${HOLDER} wait`,
};

for (const [name, script] of Object.entries(HANGS)) {
  Deno.test(`the limit holds for an agent that ${name}`, async () => {
    await using box = scratch();
    const limit = AbortSignal.timeout(200);
    const agent = watch(box.spawn(["sh", "-c", script]), { limit, graceMs: 100 });
    await assert.rejects(agent.ended(), /did not end/);
  });
}
