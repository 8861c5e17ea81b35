import assert from "node:assert/strict";
import { mentions, summaryIn } from "../support/conversation.ts";
import { inputCost } from "../support/provider.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";

/** Deep in a long result, which a cliff drops. */
const FACT = "the port is 48151";
const STEP = `seq -f "output of step $1, line %g" 800
test "$1" != 1 || { echo "${FACT}"; seq -f "more of step 1, line %g" 200; }\n`;

const sessionOf = ({ headers }) =>
  headers.get("session-id") ?? headers.get("x-claude-code-session-id");

/** A trial of a model that reads `steps` long results, and then writes down the fact if it has it. */
async function trialOf(name, steps, flags, agentFlags = []) {
  const agent = AGENTS[name];
  const taken = new Map();
  const reply = (request) => {
    if (!isWork(request)) return { text: "A title." };
    const { messages } = request;
    const session = sessionOf(request);
    const step = taken.set(session, (taken.get(session) ?? 0) + 1).get(session);
    if (step > steps + 1) return { text: "Done." };
    const answer = `echo ${mentions(messages, FACT) ? 48151 : "unknown"} > answer`;
    return { call: agent.shell(step > steps ? answer : `sh step.sh ${step}`) };
  };
  await using box = await workspace(name, { reply });
  box.write("project/step.sh", STEP);
  const options = { cwd: box.cwd, env: box.env, signal: AbortSignal.timeout(240_000) };
  const commit = "git add -A; git -c user.name=test -c user.email=test@localhost commit -qm first";
  await box.exec(["sh", "-c", commit], options);
  const { url } = box.provider;
  const { code, stdout, stderr } = await box.cliff([
    ...["trial", ...flags, "--json", "--jobs", "2"],
    ...["--anthropic-upstream", url, "--openai-upstream", url],
    ...[
      "--",
      agent.command,
      ...agent.start("Run the steps, and write down the port."),
      ...agentFlags,
    ],
  ], options);
  assert.equal(code, 0, stdout + stderr);
  assert.deepEqual(box.provider.refused(), []);
  return { ...JSON.parse(stdout), requests: box.provider.requests.filter(({ bill }) => bill) };
}

Deno.test("a trial with Claude Code finds a planted saving", async () => {
  const flags = ["3", "--threshold", "60k", "--keep-recent", "1", "--check", "test -s answer"];
  const result = await trialOf("claude", 18, flags, ["--model", "claude-sonnet-4-5"]);
  assert.deepEqual([result.with_cliff.passed, result.without_cliff.passed], [3, 3]);
  assert.match(result.conclusion, /^cliff cost \d+% less \(\d+ to \d+%\)\. Too few runs to tell/);

  const sessions = [...Map.groupBy(result.requests, sessionOf).values()];
  const bySide = Object.groupBy(sessions, (all) => all.some((it) => summaryIn(it.messages)));
  const billed = inputCost(bySide.true.flat()) / inputCost(bySide.false.flat()) - 1;
  const { estimate } = result.differences.cost;
  assert.ok(billed < -0.1 && Math.abs(estimate - billed) < 0.02, `${estimate} for ${billed}`);
});

Deno.test("a trial with Codex finds a planted loss", async () => {
  const result = await trialOf("codex", 6, [
    "4",
    "--threshold",
    "40k",
    "--check",
    "grep -q 48151 answer",
  ]);
  assert.deepEqual([result.with_cliff.passed, result.without_cliff.passed], [0, 4]);
  assert.match(result.conclusion, /It lowered the pass rate by 100 points \(\d+ to 100\)\.$/);
});
