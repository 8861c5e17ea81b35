import assert from "node:assert/strict";
import { startProxy } from "../support/cliff.ts";
import { summaryIn } from "../support/conversation.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";

const MINUTE = 60_000;
const { start, resume, shell } = AGENTS.claude;

Deno.test("Claude Code gets one cliff when resumed with a cold cache, and none when resumed at once", async () => {
  let now = Date.now();
  const clock = () => now;
  const commands = [];
  await using box = await workspace("claude", {
    clock,
    cacheMs: 5 * MINUTE,
    reply(request) {
      const command = isWork(request) && commands.shift();
      return command ? { call: shell(command) } : { text: "All done." };
    },
  });

  /** Runs the agent behind a new proxy on the same store, and gives its requests and cliffs. */
  async function run(args, steps) {
    const { provider } = box;
    const before = provider.requests.length;
    commands.push(...steps);
    await using cliff = startProxy(provider.url, { store: `${box.home}/store` }, { clock });
    const { code, stdout, stderr } = await box.exec([`${box.home}/bin/claude`, ...args], {
      cwd: box.cwd,
      env: { ...box.env, ANTHROPIC_BASE_URL: cliff.url },
      signal: AbortSignal.timeout(120_000),
    });
    assert.equal(code, 0, stdout.slice(-2000) + stderr.slice(-2000));
    assert.deepEqual(provider.refused().map(({ refused }) => refused), []);
    const requests = provider.requests.slice(before).filter(isWork);
    assert.equal(requests.length, steps.length + 1);
    const summaries = requests.map(({ messages }) => summaryIn(messages));
    return { requests, summaries, cliffs: (await cliff.status()).cliffs_by_reason };
  }

  // Enough to be worth cutting, in too few requests for a cliff to have paid for itself.
  const bulky = Array.from({ length: 9 }, (_, n) => `seq -f 'output of step ${n}, line %g' 800`);
  const first = await run(start("Take some steps."), [...bulky, "echo 1", "echo 2", "echo 3"]);
  assert.deepEqual(first.cliffs, {});

  now += MINUTE;
  const warm = await run(resume("Go on."), ["echo 4"]);
  assert.deepEqual(warm.cliffs, {});
  assert.ok(!warm.summaries.some(Boolean));
  assert.ok(warm.requests[0].bill.cacheRead > first.requests.at(-1).tokens / 2);

  now += 24 * 60 * MINUTE;
  const cold = await run(resume("Good morning."), ["echo 5", "echo 6"]);
  assert.deepEqual(cold.cliffs, { "cold cache": 1 });
  assert.ok(cold.summaries[0], "the first request was not cut");
  assert.equal(new Set(cold.summaries).size, 1);
  assert.ok(cold.requests[0].tokens < warm.requests.at(-1).tokens - 30_000);

  now += MINUTE;
  const again = await run(resume("One more thing."), []);
  assert.deepEqual(again.cliffs, {});
  assert.deepEqual(again.summaries, [cold.summaries[0]]);
});
