import assert from "node:assert/strict";
import { API_KEY, KEYS, MODEL, startBedrock } from "../support/bedrock.ts";
import { extendsHistory, mentions, summaryIn } from "../support/conversation.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";

const TASK = "Run the steps one by one until the model says that all is done.";
const SECOND = "From now on, never touch the vendor folder.";
const RULE = "Never push to main.";
const FLAGS = ["--threshold", "30k"];
const OFFLINE = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  AWS_EC2_METADATA_DISABLED: "true",
};
const PROFILE = `[work]
aws_access_key_id = ${KEYS.accessKeyId}
aws_secret_access_key = ${KEYS.secretAccessKey}
`;

const { start, resume } = AGENTS.claude;

/** Claude Code with Bedrock turned on in its own settings, and nothing of it in the environment. */
async function onBedrock(env, more = {}) {
  const box = await workspace("claude");
  const bedrock = startBedrock(box.provider);
  const settings = JSON.stringify({
    ...more,
    env: {
      CLAUDE_CODE_USE_BEDROCK: "1",
      ANTHROPIC_BEDROCK_BASE_URL: bedrock.url,
      ANTHROPIC_BEDROCK_MANTLE_BASE_URL: `${bedrock.url}/anthropic`,
      ANTHROPIC_MODEL: MODEL,
      AWS_REGION: bedrock.options.region,
      ...env,
    },
  });
  box.write(".claude/settings.json", settings);
  return {
    ...box,
    bedrock,
    settings,
    async [Symbol.asyncDispose]() {
      await bedrock[Symbol.asyncDispose]();
      await box[Symbol.asyncDispose]();
    },
  };
}

function assertAllFrom({ bedrock, provider }, caller) {
  const seen = new Set(bedrock.requests.map((it) => `${it.status} ${it.caller}`));
  assert.deepEqual([...seen], [`200 ${caller}`]);
  assert.deepEqual(provider.refused(), []);
}

/** Checks that the history only grows between cliffs, and counts those. */
function cliffsIn(requests) {
  const isCliff = ({ messages }, at) => {
    const previous = requests[at - 1]?.messages ?? messages;
    if (summaryIn(messages) !== summaryIn(previous)) return true;
    assert.ok(extendsHistory(messages, previous), `request ${at} rewrote the history`);
  };
  return requests.filter(isCliff).length;
}

async function longTask(box, caller) {
  box.write("project/CLAUDE.md", RULE);
  const work = () => box.provider.requests.filter(isWork);
  const { stderr } = await box.run(40, FLAGS, start(TASK), OFFLINE);
  const first = work();
  await box.run(14, FLAGS, resume(SECOND), OFFLINE);

  assertAllFrom(box, caller);
  assert.match(stderr, /cliff: \d+ requests, \d+ cliffs, \d+ re-reads?, /);
  assert.ok(cliffsIn(first) >= 3, `only ${cliffsIn(first)} cliffs`);
  assert.ok(cliffsIn(work()) > cliffsIn(first), "no cliff after the resume");
  for (const [at, { messages }] of work().entries()) {
    const standing = at < first.length ? [TASK, RULE] : [TASK, RULE, SECOND];
    for (const text of standing) assert.ok(mentions(messages, text), `request ${at} lost: ${text}`);
  }
  assert.ok(summaryIn(work().at(-1).messages).includes(SECOND));
  assert.equal(box.read(".claude/settings.json"), box.settings);
}

Deno.test("Claude Code finishes and resumes a long task on Bedrock with an API key", async () => {
  await using box = await onBedrock({ AWS_BEARER_TOKEN_BEDROCK: API_KEY });
  await longTask(box, API_KEY);
});

Deno.test("Claude Code does the same with SigV4, by the profile in its settings", async () => {
  await using box = await onBedrock({ AWS_PROFILE: "work" });
  box.write(".aws/credentials", PROFILE);
  await longTask(box, KEYS.accessKeyId);
});

Deno.test("Mantle is signed for, and the secret is on no command line and in no log", async () => {
  const mantle = { CLAUDE_CODE_USE_MANTLE: "1", ANTHROPIC_MODEL: "anthropic.claude-haiku-4-5" };
  await using box = await onBedrock({ ...mantle, AWS_PROFILE: "work" });
  box.write(".aws/credentials", PROFILE);
  box.write(
    "project/step.sh",
    `echo "$1" >> steps.log
    echo "$ANTHROPIC_BEDROCK_MANTLE_BASE_URL" > base_url
    pid=$$
    until grep -q main.ts /proc/$pid/cmdline; do
      cat /proc/$pid/cmdline >> command_lines
      pid=$(awk '/^PPid/ { print $2 }' /proc/$pid/status)
    done`,
  );
  await box.run(1, ["--verbose"], start(TASK), OFFLINE);
  assertAllFrom(box, KEYS.accessKeyId);
  assert.equal(box.bedrock.requests.at(-1).url.pathname, "/anthropic/v1/messages");
  const [secret] = box.read("project/base_url").match(/[0-9a-f]{64}/);
  const visible = box.read("project/command_lines") + box.read(".local/state/cliff/run.log");
  assert.match(visible, /--settings[^]*POST \S+mantle\/v1\/messages/);
  assert.ok(!visible.includes(secret));
});

Deno.test("credentials from awsCredentialExport are the ones that sign", async () => {
  const Credentials = { AccessKeyId: "ASIAEXPORT", SecretAccessKey: "s", SessionToken: "t" };
  const awsCredentialExport = `echo '${JSON.stringify({ Credentials })}'`;
  await using box = await onBedrock({}, { awsCredentialExport });
  box.write(".aws/credentials", PROFILE.replace("work", "default"));
  box.bedrock.options.logins.ASIAEXPORT = { secretAccessKey: "s", sessionToken: "t" };
  await box.run(1, [], start(TASK), OFFLINE);
  assertAllFrom(box, "ASIAEXPORT");
});

Deno.test("a user who skips Bedrock's authentication is not signed for", async () => {
  await using box = await onBedrock({ CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1", AWS_PROFILE: "work" });
  box.write(".aws/credentials", PROFILE);
  box.bedrock.options.open = true;
  await box.run(1, [], start(TASK), OFFLINE);
  assertAllFrom(box, undefined);
});
