import assert from "node:assert/strict";
import { NOWHERE } from "../support/cliff.ts";
import { FOUNDRY_KEY, startFoundry, startVertex } from "../support/clouds.ts";
import { extendsHistory, mentions, summaryIn } from "../support/conversation.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";

const TASK = "Run the steps one by one until the model says that all is done.";
const SECOND = "From now on, never touch the vendor folder.";
const SKILL = `${"One more sentence of this kind. ".repeat(20)}SKILL-TEXT`;

const OFFLINE = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
};

const CLOUDS = {
  Vertex: {
    start: startVertex,
    model: "claude-sonnet-4-5@20250929",
    flags: () => [],
    settings: ({ url }) => ({
      CLAUDE_CODE_USE_VERTEX: "1",
      CLAUDE_CODE_SKIP_VERTEX_AUTH: "1",
      ANTHROPIC_VERTEX_PROJECT_ID: "made-up",
      CLOUD_ML_REGION: "europe-west1",
      ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
    }),
  },
  // With a resource, beside which Claude Code takes no base URL.
  Foundry: {
    start: startFoundry,
    model: "claude-sonnet-4-5",
    flags: ({ url }) => ["--foundry-upstream", `${url}/anthropic`],
    settings: () => ({
      CLAUDE_CODE_USE_FOUNDRY: "1",
      ANTHROPIC_FOUNDRY_RESOURCE: "made-up",
      ANTHROPIC_FOUNDRY_API_KEY: FOUNDRY_KEY,
    }),
  },
};

/** Checks that the history only grows between cliffs, and gives their number. */
function cliffsIn(requests) {
  const pairs = requests.slice(1).map(({ messages }, at) => [messages, requests[at].messages]);
  const steady = pairs.filter(([later, earlier]) => summaryIn(later) === summaryIn(earlier));
  for (const [later, earlier] of steady) assert.ok(extendsHistory(later, earlier));
  return pairs.length - steady.length;
}

for (const [name, { start, model, flags, settings }] of Object.entries(CLOUDS)) {
  Deno.test(`Claude Code on ${name} finishes a long task, resumes it and keeps its state`, async () => {
    await using box = await workspace("claude", { scale: 1.2 });
    await using cloud = start(box.provider);
    const takeStep = box.provider.options.reply;
    const skill = [{ call: { name: "Skill", input: { skill: "release" } } }];
    box.provider.options.reply = (request) => isWork(request) && skill.shift() || takeStep(request);
    box.write(
      "project/.claude/skills/release/SKILL.md",
      `---\ndescription: Releases\n---\n${SKILL}`,
    );
    const own = JSON.stringify({ model, env: settings(cloud) });
    box.write(".claude/settings.json", own);

    const all = ["--threshold", "30k", "--anthropic-upstream", NOWHERE, ...flags(cloud)];
    const work = () => box.provider.requests.filter(isWork);
    await box.run(40, all, AGENTS.claude.start(TASK), OFFLINE);
    const resumedAt = work().length;
    await box.run(4, all, AGENTS.claude.resume(SECOND), OFFLINE);

    assert.deepEqual(cloud.refused().map(({ pathname, status }) => [pathname, status]), []);
    assert.ok(cliffsIn(work().slice(0, resumedAt)) >= 3);
    cliffsIn(work());
    const raised = [...box.read(".local/state/cliff/run.log").matchAll(/limit raised to (\d+)/g)];
    const limit = Math.max(30_000, ...raised.map((match) => Number(match[1])));
    for (const [at, { messages, tokens }] of work().entries()) {
      assert.ok(mentions(messages, TASK) && tokens <= limit, `request ${at}, of ${tokens} tokens`);
      assert.equal(mentions(messages, SKILL), at > 0, `the skill in request ${at}`);
      assert.equal(mentions(messages, SECOND), at >= resumedAt);
    }
    assert.equal(box.read(".claude/settings.json"), own);

    const stats = JSON.parse((await box.cliff(["stats", "--json"])).stdout);
    const { cost, cliffs, requests_without_price, requests_without_usage } = stats.models
      .find((row) => row.model === model);
    assert.ok(cost > 0 && cliffs >= 3);
    assert.deepEqual([requests_without_price, requests_without_usage], [0, 0]);
  });
}
