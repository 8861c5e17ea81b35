import assert from "node:assert/strict";
import { extendsHistory, mentions, summaryIn } from "../support/conversation.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";
import { CODEX_OFFLINE } from "./drivers/codex.ts";

const TASK = "Run the steps one by one until the model says that all is done.";
const SECOND = "From now on, never touch the vendor folder.";
const THRESHOLD = 30_000;

const flagsFor = ({ url }, openai = "--openai-upstream") => [
  ...["--threshold", "30k", "--anthropic-upstream", url, openai, url],
];

/** Checks the promises over the accepted requests, and gives the number of cliffs. */
function checkHistory(requests, limit) {
  let cliffs = 0;
  for (const [at, { messages, tokens }] of requests.entries()) {
    assert.ok(mentions(messages, TASK), `request ${at} lost the task`);
    assert.ok(tokens <= limit, `request ${at} has ${tokens} tokens, over ${limit}`);
    const previous = requests[at - 1]?.messages;
    if (!previous) continue;
    if (summaryIn(messages) !== summaryIn(previous)) cliffs++;
    else assert.ok(extendsHistory(messages, previous), `request ${at} rewrote the history`);
  }
  return cliffs;
}

/** 40 steps, then 24 more after a resume in a second `cliff run`. */
async function longTask(name, box, flags, env) {
  const accepted = () => box.provider.requests.filter((r) => isWork(r) && !r.refused);
  const first = await box.run(40, flags, AGENTS[name].start(TASK), env);
  const resumedAt = accepted().length;
  await box.run(24, flags, AGENTS[name].resume(SECOND), env);

  assert.match(first.stderr, /cliff: \d+ requests, \d+ cliffs, \d+ re-reads?, /);
  const raised = [...box.read(".local/state/cliff/run.log").matchAll(/limit raised to (\d+)/g)];
  const limit = Math.max(THRESHOLD, ...raised.map((match) => Number(match[1])));
  const requests = accepted();
  const cliffs = checkHistory(requests, limit);
  assert.ok(checkHistory(requests.slice(0, resumedAt), limit) >= 3);
  for (const { messages } of requests.slice(resumedAt)) assert.ok(mentions(messages, SECOND));
  assert.ok(summaryIn(requests.at(-1).messages).includes(SECOND), "the instruction was carried");
  const peak = Math.max(...requests.map(({ tokens }) => tokens));
  const refused = box.provider.refused().length;
  console.log({ requests: requests.length, cliffs, peak, limit, refused });
}

Deno.test("Claude Code finishes a long task and resumes it, whatever its own settings say", async () => {
  await using box = await workspace("claude", { scale: 1.2 });
  const settings = JSON.stringify({ env: { ANTHROPIC_BASE_URL: box.provider.url } });
  box.write(".claude/settings.json", settings);
  await longTask("claude", box, ["--threshold", "30k", "--openai-upstream", box.provider.url]);
  assert.deepEqual(box.provider.refused().map(({ refused }) => refused), []);
  assert.equal(box.read(".claude/settings.json"), settings);
});

Deno.test("Claude Code pays for one refusal when thinking is bound to its prefix", async () => {
  await using box = await workspace("claude", { bindThinking: true });
  await longTask("claude", box, flagsFor(box.provider));
  assert.equal(box.provider.refused().length, 1);
  assert.ok(mentions(box.provider.requests.filter(isWork).map((r) => r.messages), "signature"));
});

Deno.test("Codex finishes a long task with a ChatGPT login, and resumes it", async () => {
  await using box = await workspace("codex");
  const claims = {
    exp: 4102444800,
    "https://api.openai.com/auth": { chatgpt_account_id: "account", chatgpt_plan_type: "pro" },
  };
  const token = `e30.${btoa(JSON.stringify(claims)).replaceAll("=", "")}.c2ln`;
  const tokens = {
    id_token: token,
    access_token: token,
    refresh_token: "x",
    account_id: "account",
  };
  const last_refresh = new Date().toISOString();
  box.write(".codex/auth.json", JSON.stringify({ auth_mode: "chatgpt", tokens, last_refresh }));
  await longTask("codex", box, flagsFor(box.provider, "--chatgpt-upstream"), {});
  const [first] = box.provider.requests.filter(isWork);
  assert.deepEqual([first.path, first.headers.get("content-encoding")], ["/responses", "zstd"]);
  assert.deepEqual(box.provider.refused().map(({ refused }) => refused), []);
});

Deno.test("Codex finishes when the window is half the threshold and a 200 stream says so", async () => {
  await using box = await workspace("codex", { window: THRESHOLD, overflowInStream: true });
  await longTask("codex", box, flagsFor(box.provider).with(1, "60k"));
  const refusals = box.provider.refused().map(({ refused }) => refused);
  assert.deepEqual(refusals, ["overflow"]);
});

Deno.test("Codex is routed when it has a provider of its own and -c after the subcommand", async () => {
  await using box = await workspace("codex");
  const gateway = `[model_providers.gateway]
name = "Gateway"
base_url = "${box.provider.url}/gateway"
env_key = "CODEX_API_KEY"`;
  box.write(".codex/config.toml", CODEX_OFFLINE + gateway);
  const args = ["exec", "-c", "model_provider=gateway", ...AGENTS.codex.start(TASK).slice(1)];
  const { stderr } = await box.run(2, [], args);
  assert.match(stderr, /cliff: 3 requests/);
  assert.equal(box.provider.requests.findLast(isWork).path, "/gateway/responses");
});
