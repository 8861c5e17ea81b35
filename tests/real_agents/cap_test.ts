import assert from "node:assert/strict";
import { AGENTS, isWork, workspace } from "./agents.ts";

/** List prices in dollars for a million tokens, written out so as to owe nothing to cliff's. */
const MODELS = {
  claude: {
    flags: ["--model", "claude-sonnet-4-6"],
    prices: { plain: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 },
  },
  codex: {
    flags: ["--model", "gpt-5.2"],
    prices: { plain: 1.75, cacheRead: 0.175, cacheWrite: 1.75, output: 14 },
  },
};
const CAPS = { "--max-requests": 4, "--max-cost": { claude: 0.12, codex: 0.03 } };

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function charge({ input, cacheRead, cacheWrite, output }, prices) {
  const tokens = { plain: input - cacheRead - cacheWrite, cacheRead, cacheWrite, output };
  return sum(Object.entries(tokens).map(([kind, count]) => count * prices[kind] / 1e6));
}

for (const [name, { flags, prices }] of Object.entries(MODELS)) {
  for (const [flag, amounts] of Object.entries(CAPS)) {
    Deno.test(`${name}, looping without end, stops at ${flag} and does not retry`, async () => {
      const { command, shell, start } = AGENTS[name];
      const amount = amounts[name] ?? amounts;
      let steps = 0;
      const reply = (request) =>
        isWork(request) ? { call: shell(`sh step.sh ${++steps}`) } : { text: "A made-up title." };
      await using box = await workspace(name, { reply });
      const { url, requests } = box.provider;
      const { code, stdout, stderr } = await box.cliff([
        ...["run", flag, `${amount}`, "--report", `${box.home}/report.json`],
        ...["--anthropic-upstream", url, "--openai-upstream", url],
        ...["--", command, ...start("Run the steps."), ...flags],
      ], { cwd: box.cwd, env: box.env, signal: AbortSignal.timeout(120_000) });
      assert.equal(code, 3, stdout + stderr);
      assert.doesNotMatch(stderr, /went on after the cap/);
      const refusals = box.read(".local/state/cliff/run.log").match(/the cap set by/g);
      assert.equal(refusals.length, 1);

      const charges = requests.filter(({ bill }) => bill).map(({ bill }) => charge(bill, prices));
      const report = JSON.parse(box.read("report.json"));
      assert.ok(Math.abs(report.cost - sum(charges)) < 1e-9, `${report.cost} for ${charges}`);
      assert.equal(report.requests, charges.length);
      assert.ok(charges.length > 1, `the cap is too low to show a loop: ${charges}`);
      if (flag === "--max-requests") assert.equal(charges.length, amount);
      else assert.ok(sum(charges.slice(0, -1)) < amount && sum(charges) >= amount, `${charges}`);
    });
  }
}
