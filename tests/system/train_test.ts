import assert from "node:assert/strict";
import { ROOT, scratch } from "../support/cliff.ts";
import { jsonl, TRANSCRIPTS } from "../support/transcripts.ts";

Deno.test("real LightGBM learns from labelled runs, and select uses what it learned", async () => {
  await using box = scratch();
  const run = (task, steps) => ({
    task_name: `task ${task}`,
    reward: Number(steps > 3),
    trajectory: { steps: Array(steps).fill({ source: "agent", message: "…" }) },
  });
  box.write(
    "runs/agent.jsonl",
    jsonl(Array.from({ length: 100 }, (_, n) => run(n % 20, 1 + Math.floor(n / 20)))),
  );
  const python = Deno.env.get("LIGHTGBM_PYTHON") ?? "python3";
  const train = [
    Deno.execPath(),
    "run",
    "-A",
    `${ROOT}scripts/selector/train.ts`,
    "runs",
    "--python",
    python,
  ];
  const { stdout, stderr } = await box.exec([...train, "--out", "model", "--evaluate"]);
  assert.match(stderr, /its scores equal LightGBM's/);
  assert.match(stdout, /Best of 5[^]*one run \| 40\.0[^]*fewest-steps \| 0\.0[^]*sgv \| 100\.0/);
  const files = [1, 5, 2].map((steps) => box.write(`${steps}`, TRANSCRIPTS.ATIF(steps)));
  const [best] = JSON.parse(
    (await box.cliff(["select", "--json", "--selector-model", "model", ...files])).stdout,
  );
  assert.equal(best.steps, 5);
});
