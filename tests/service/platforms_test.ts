import assert from "node:assert/strict";
import { NOWHERE, scratch } from "../support/cliff.ts";
import { FOUNDRY_KEY, startFoundry } from "../support/clouds.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";
import { enabler } from "../support/service.ts";

/** A variable's value in a new shell that has loaded the profile. */
async function shellSees(box, name, env) {
  const script = `set -eu; . ./.bashrc; echo "\${${name}-}"`;
  const { stdout, stderr } = await box.exec(["sh", "-c", script], { env });
  return stderr + stdout.trim();
}

const geminiLogin = (box, selectedType) =>
  box.write(".gemini/settings.json", JSON.stringify({ security: { auth: { selectedType } } }));

Deno.test("enable adopts Foundry's base URL, keeps it, and status, doctor and disable know it", async () => {
  await using provider = startProvider();
  await using foundry = startFoundry(provider);
  await using box = scratch();
  const service = enabler(box);
  const name = "ANTHROPIC_FOUNDRY_BASE_URL";
  const own = { CLAUDE_CODE_USE_FOUNDRY: "1", [name]: `${foundry.url}/anthropic` };
  assert.doesNotMatch((await service.enable([], own)).stdout, /not routed/);
  const routed = { ...own, [name]: await shellSees(box, name, own) };
  assert.equal(routed[name], `${service.url}/__cliff__/to/foundry`);
  assert.match((await service.enable([], routed)).stdout, /already running[^]*No change/);

  const headers = { "x-api-key": FOUNDRY_KEY, "anthropic-version": "2023-06-01" };
  const body = JSON.stringify(new Conversation("anthropic").body());
  const response = await fetch(`${routed[name]}/v1/messages`, { method: "POST", headers, body });
  assert.equal((await response.json()).content[0].text, "done");

  const said = async (...args) => (await box.cliff(args, { env: routed })).stdout;
  assert.match(await said("status"), /shell +routed.*Foundry/);
  assert.match(await said("doctor", "claude"), RegExp(`to ${own[name]}\n.*it uses the service`));
  assert.match(await said("disable"), RegExp(`unset .*${name}`));
});

Deno.test("Bedrock is routed only in a shell that has the key and the same region", async () => {
  await using box = scratch();
  const service = enabler(box);
  const name = "ANTHROPIC_BEDROCK_BASE_URL";
  const signed = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1" };
  assert.match((await service.enable([], signed)).stdout, /Bedrock is not routed: .*signing/);
  assert.equal(await shellSees(box, name, signed), "");

  const keyed = { ...signed, AWS_BEARER_TOKEN_BEDROCK: "made-up-key" };
  await service.enable([], keyed);
  const { upstreams } = await service.status();
  assert.equal(upstreams.bedrock, "https://bedrock-runtime.eu-west-1.amazonaws.com");
  const inherited = { [name]: `${service.url}/__cliff__/to/bedrock` };
  assert.equal(await shellSees(box, name, keyed), inherited[name]);
  assert.equal(await shellSees(box, name, { ...signed, ...inherited }), "");
  assert.equal(await shellSees(box, name, { ...keyed, AWS_REGION: "us-east-1" }), "");
  assert.doesNotMatch(box.read(".bashrc"), /made-up-key/);
});

Deno.test("enable sets no variable that would stop an agent or hide its address", async () => {
  await using box = scratch();
  const service = enabler(box);
  box.write("bin/gemini", "#!/bin/sh\n", 0o755);
  const env = {
    PATH: `${box.home}/bin:/usr/bin:/bin`,
    CLAUDE_CODE_USE_FOUNDRY: "1",
    ANTHROPIC_FOUNDRY_RESOURCE: "acme",
  };
  const { stdout } = await service.enable([], env);
  assert.match(stdout, /Foundry is not routed: .*RESOURCE[^]*Gemini CLI is not routed/);
  assert.doesNotMatch(box.read(".bashrc"), /FOUNDRY|GOOGLE/);

  geminiLogin(box, "gemini-api-key");
  await service.enable();
  const name = "GOOGLE_GEMINI_BASE_URL";
  assert.equal(await shellSees(box, name), `${service.url}/__cliff__/to/gemini`);
  box.write(".gemini/.env", `${name}=${NOWHERE}`);
  assert.match((await service.enable()).stdout, /would override the address in .*\.gemini.\.env/);
  assert.equal(await shellSees(box, name), "");
});

Deno.test("two agents share Vertex's own hosts, but not one's gateway", async () => {
  await using box = scratch();
  const service = enabler(box);
  geminiLogin(box, "vertex-ai");
  const env = { CLAUDE_CODE_USE_VERTEX: "1" };
  await service.enable([], env);
  for (const name of ["ANTHROPIC_VERTEX_BASE_URL", "GOOGLE_VERTEX_BASE_URL"]) {
    assert.equal(await shellSees(box, name, env), `${service.url}/__cliff__/to/vertex`);
  }
  const { stdout } = await service.enable([], { ...env, ANTHROPIC_VERTEX_BASE_URL: NOWHERE });
  assert.match(stdout, /Gemini CLI on Vertex is not routed/);
  assert.equal(await shellSees(box, "GOOGLE_VERTEX_BASE_URL", env), "");
});
