// What needs a terminal, a file in /etc or another shell.

import assert from "node:assert/strict";
import { CLIFF, NOWHERE, scratch } from "../support/cliff.ts";
import { enabler } from "../support/service.ts";

const VERTEX = { CLAUDE_CODE_USE_VERTEX: "1", ANTHROPIC_VERTEX_BASE_URL: NOWHERE };
const fakeClaude = (box) => box.write("bin/claude", '#!/bin/sh\necho started "$@"\n', 0o755);

Deno.test("at a terminal, a project's cloud settings count only once it is trusted", async () => {
  await using box = scratch();
  const cwd = `${box.home}/clone`;
  const line = [...CLIFF, "run", fakeClaude(box)].map((word) => `'${word}'`).join(" ");
  const atTerminal = async (settings, env = {}) => {
    box.write("clone/.claude/settings.json", JSON.stringify(settings));
    return (await box.exec(["script", "-qec", line, "/dev/null"], { cwd, env })).stdout;
  };
  const bedrock = { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: NOWHERE };
  for (
    const [settings, env] of [
      [{ env: VERTEX }],
      [{ env: { CLAUDE_CODE_USE_VERTEX: "0" } }, VERTEX],
      [{ env: { ANTHROPIC_VERTEX_BASE_URL: `${NOWHERE}/other` } }, VERTEX],
      [{ env: { AWS_CONFIG_FILE: "config" } }, bedrock],
      [{ awsCredentialExport: "true" }, bedrock],
    ]
  ) assert.match(await atTerminal(settings, env), /not been told to trust/);
  assert.match(await atTerminal({ env: { EDITOR: "ed" } }, VERTEX), /started/);

  const projects = { [cwd]: { hasTrustDialogAccepted: true } };
  box.write(".claude.json", JSON.stringify({ projects }));
  // A file, and not JSON on the command line.
  assert.match(await atTerminal({ env: VERTEX }), /started --settings \/\S+settings\.json/);
});

Deno.test("managed settings may choose the cloud, but one that fixes its address stops run", async () => {
  await using box = scratch();
  const claude = fakeClaude(box);
  const run = (env) => {
    box.write("etc/claude-code/managed-settings.json", JSON.stringify({ env }));
    const mounted = 'mount --bind etc /etc && exec "$@"';
    const wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounted, "sh"];
    return box.exec([...wrapper, ...CLIFF, "run", "--vertex-upstream", NOWHERE, claude]);
  };
  assert.match((await run({ CLAUDE_CODE_USE_VERTEX: 1 })).stdout, /started --settings \//);
  const foundry = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "acme" };
  for (const env of [VERTEX, foundry, { ANTHROPIC_BASE_URL: NOWHERE }]) {
    const { code, stdout, stderr } = await run(env);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, RegExp(`managed settings fix ${Object.keys(env).at(-1)}`));
  }
});

for (const shell of ["zsh", "fish"]) {
  Deno.test(`${shell} routes Bedrock only with the key and the region`, async () => {
    await using box = scratch();
    const service = enabler(box);
    const profile = `${box.home}/rc.${shell}`;
    const signed = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1" };
    const keyed = { ...signed, AWS_BEARER_TOKEN_BEDROCK: "made-up" };
    await service.enable(["--profile", profile, "--bedrock-upstream", NOWHERE], keyed);
    const sees = async (env) => {
      const script = `source ${profile}; echo "$ANTHROPIC_BEDROCK_BASE_URL"`;
      const { stdout, stderr } = await box.exec([shell, "-c", script], { env });
      return stderr + stdout.trim();
    };
    const routed = `${service.url}/__cliff__/to/bedrock`;
    assert.equal(await sees(keyed), routed);
    assert.equal(await sees({ ...signed, ANTHROPIC_BEDROCK_BASE_URL: routed }), "");
    assert.equal(await sees({ ...keyed, AWS_REGION: "us-east-1" }), "");
  });
}
