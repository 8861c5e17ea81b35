import assert from "node:assert/strict";
import { NOWHERE, scratch, startProxy } from "../support/cliff.ts";
import { enabler } from "../support/service.ts";

const OWN = "https://own.example/v1";
/** Prints where OPENAI_BASE_URL leads, and sends nothing there. */
const SHOW_UPSTREAM = `const base = Deno.env.get("OPENAI_BASE_URL");
console.log(base && (await (await fetch(new URL("/__cliff__/status", base))).json()).upstreams.openai)`;

async function run(box, name, { flags = [], args = [], env } = {}) {
  const script = box.write("project/sub/show.js", SHOW_UPSTREAM);
  const program = box.write(name, `#!/bin/sh\n"${Deno.execPath()}" run -A "${script}"`, 0o755);
  const options = { env, cwd: `${box.home}/project/sub` };
  const { stdout, stderr } = await box.cliff(["run", ...flags, "--", program, ...args], options);
  return stdout.trim() || stderr;
}

Deno.test("qwen's address is adopted from its files, however they were saved", async () => {
  const cases = [
    [".qwen/.env", `\ufeffOPENAI_BASE_URL=${OWN}\r\nOPENAI_API_KEY=k\r\n`],
    [".env", `# mine\r\n  export\tOPENAI_BASE_URL = "${OWN}" # here\r\n`],
    ["project/.qwen/.env", `A=1\nOPENAI_BASE_URL='${OWN}'`],
    [".qwen/settings.json", `{"security":{"auth":{"baseUrl":"${OWN}"}}}`],
    [".qwen/settings.json", `{"env":{"OPENAI_BASE_URL":"${OWN}"}}`],
  ];
  for (const [path, text] of cases) {
    await using box = scratch();
    box.write(path, text);
    assert.equal(await run(box, "qwen"), OWN, text);
  }
});

Deno.test("qwen gets no address from a folder that it may not trust, and none made up", async () => {
  await using box = scratch();
  assert.equal(await run(box, "qwen"), "undefined");
  assert.match(await run(box, "qwen", { env: { OPENAI_API_KEY: "k" } }), /--openai-upstream/);
  box.write("project/.env", `OPENAI_BASE_URL=${OWN}`);
  box.write(".qwen/settings.json", '{"security":{"folderTrust":{"enabled":true}}}');
  assert.match(await run(box, "qwen"), /project\/\.env.*trusts.*--openai-upstream/);
});

Deno.test("run stops if its variable would hide the address in an unknown tool's .env", async () => {
  const cases = [
    ["project/.env", "OPENAI_BASE_URL", "--openai-upstream"],
    [".tool/.env", "OPENAI_API_BASE", "--openai-upstream"],
    ["project/sub/.env.local", "ANTHROPIC_BASE_URL", "--anthropic-upstream"],
    ["project/sub/keys", "OPENAI_BASE_URL", "--openai-upstream", ["--env-file=keys"]],
  ];
  for (const [path, name, flag, args] of cases) {
    await using box = scratch();
    box.write(path, `${name}=https://me:secret@own.example`);
    const said = await run(box, "tool", { args });
    assert.match(said, RegExp(`${path} sets ${name}.*${flag}`));
    assert.doesNotMatch(said, /secret/);
    assert.match(await run(box, "tool", { args, flags: [flag, OWN] }), /^https:/);
  }
});

Deno.test("a .env that cliff would not hide stops nothing", async () => {
  await using box = scratch();
  box.write("project/sub/.env/bin/python", "");
  box.write("project/.env", "OPENAI_BASE_URL=https://api.openai.com/v1/\n#ANTHROPIC_BASE_URL=x");
  assert.equal(await run(box, "tool"), "https://api.openai.com");
  assert.equal(await run(box, "tool", { env: { OPENAI_BASE_URL: OWN } }), OWN);
});

Deno.test("a shell that a service routes does not settle whose address counts", async () => {
  await using service = startProxy(NOWHERE);
  await using box = scratch();
  const env = { OPENAI_BASE_URL: `${service.url}/v1` };
  box.write("project/.env", `OPENAI_BASE_URL=${OWN}`);
  for (const name of ["qwen", "tool"]) {
    assert.match(await run(box, name, { env }), /sets OPENAI_BASE_URL.*--openai-upstream/);
  }
  box.write("project/.env", `OPENAI_BASE_URL=${NOWHERE}/v1`);
  assert.equal(await run(box, "tool", { env }), NOWHERE);
});

Deno.test("enable sets no variable that would hide a tool's own address", async () => {
  const cases = [
    [".qwen/.env", `OPENAI_BASE_URL=${NOWHERE}/own`],
    [".config/mini-swe-agent/.env", `OPENAI_API_BASE=${NOWHERE}/own`],
    [".qwen/settings.json", `{"security":{"auth":{"baseUrl":"${NOWHERE}/own"}}}`],
  ];
  for (const [path, text] of cases) {
    await using box = scratch();
    const service = enabler(box);
    const script = '. ./.bashrc; echo "$ANTHROPIC_BASE_URL $OPENAI_BASE_URL$OPENAI_API_BASE"';
    const shellSees = async () => (await box.exec(["sh", "-c", script])).stdout.trim();
    box.write(path, text);
    assert.match((await service.enable()).stdout, RegExp(`${path}.*--openai-upstream`));
    assert.equal(await shellSees(), service.url);
    await service.enable(["--openai-upstream", `${NOWHERE}/own`]);
    assert.equal(await shellSees(), `${service.url} ${service.url}/v1${service.url}/v1`);
  }
});

Deno.test("run stops if Codex's .env would send loopback to a forward proxy", async () => {
  await using box = scratch();
  box.write(".codex/.env", `ALL_PROXY=${NOWHERE}\nNO_PROXY=corp`);
  assert.match(await run(box, "codex"), /add 127\.0\.0\.1 to NO_PROXY in \S+\.codex\/\.env/);
  box.write(".codex/.env", `ALL_PROXY=${NOWHERE}\nNO_PROXY=corp, 127.0.0.1`);
  assert.equal(await run(box, "codex"), "undefined");
});
