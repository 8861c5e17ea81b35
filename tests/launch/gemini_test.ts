import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";

const OWN = "https://own.example/gateway";
const USUAL = "usual";
/** Prints where each variable leads, and sends nothing there. */
const SHOW = `const seen = { auth: Deno.env.get("GEMINI_CLI_AUTH_OVERRIDE") };
for (const [platform, name] of Object.entries({
  gemini: "GOOGLE_GEMINI_BASE_URL", vertex: "GOOGLE_VERTEX_BASE_URL", codeAssist: "CODE_ASSIST_ENDPOINT",
})) {
  const status = await (await fetch(new URL("/__cliff__/status", Deno.env.get(name)))).json();
  seen[platform] = status.upstreams[platform] ?? "${USUAL}";
}
console.log(JSON.stringify(seen));`;

/** What a stand-in for gemini saw, or `refusal` if it was not started. */
async function run(box, { flags = [], args = [], env } = {}) {
  const script = box.write("project/sub/show.js", SHOW);
  const program = box.write("gemini", `#!/bin/sh\n"${Deno.execPath()}" run -A "${script}"`, 0o755);
  const { stdout, stderr } = await box.cliff(["run", ...flags, "--", program, ...args], {
    env: { GEMINI_CLI_SYSTEM_SETTINGS_PATH: `${box.home}/system/settings.json`, ...env },
    cwd: `${box.home}/project/sub`,
  });
  return stdout ? JSON.parse(stdout) : { refusal: stderr };
}

Deno.test("gemini's gateways are adopted, from the environment before its .env", async () => {
  await using box = scratch();
  box.write(
    ".gemini/.env",
    `GOOGLE_GEMINI_BASE_URL=${OWN}/a\r\nCODE_ASSIST_ENDPOINT="${OWN}/b"\r\n`,
  );
  const { gemini, vertex, codeAssist } = await run(box, {
    env: { CODE_ASSIST_ENDPOINT: `${OWN}/c` },
  });
  assert.deepEqual([gemini, vertex, codeAssist], [`${OWN}/a`, USUAL, `${OWN}/c`]);

  // It reads one file only, so a nearer one hides that gateway from it too.
  box.write("project/.env", "GOOGLE_CLOUD_LOCATION=eu");
  const nearer = await run(box);
  assert.equal(nearer.gemini, USUAL);
  assert.equal(nearer.vertex, "https://aiplatform.eu.rep.googleapis.com");
  assert.equal((await run(box, { args: ["--ignore-env"] })).gemini, `${OWN}/a`);
});

Deno.test("a project's gateway counts only where gemini trusts the folder", async () => {
  await using box = scratch();
  box.write("project/.env", `GOOGLE_GEMINI_BASE_URL=${OWN}`);
  assert.match((await run(box)).refusal, /project\/\.env.*trusts.*--gemini-upstream/);
  assert.equal((await run(box, { flags: ["--gemini-upstream", `${OWN}/x`] })).gemini, `${OWN}/x`);
  assert.equal((await run(box, { args: ["--skip-trust"] })).gemini, OWN);

  const trust = (rules) => box.write(".gemini/trustedFolders.json", JSON.stringify(rules));
  trust({ [`${box.home}/project/other`]: "TRUST_PARENT" });
  assert.equal((await run(box)).gemini, OWN);
  trust({ [box.home]: "TRUST_FOLDER", [`${box.home}/project`]: "DO_NOT_TRUST" });
  assert.equal((await run(box)).gemini, USUAL);
});

Deno.test("gemini is told how to sign in only where cliff's variable would hide it", async () => {
  await using box = scratch();
  const key = { GEMINI_API_KEY: "made-up" };
  const auth = async (options) => {
    const seen = await run(box, options);
    assert.equal(seen.refusal, undefined);
    return seen.auth;
  };
  assert.equal(await auth({ env: key }), "gemini-api-key");
  assert.equal(await auth({ env: { CLOUD_SHELL: "true" } }), "compute-default-credentials");
  assert.equal(await auth({ env: { ...key, GOOGLE_GENAI_USE_VERTEXAI: "true" } }), undefined);
  assert.equal(await auth({ env: key, args: ["--acp"] }), undefined);
  box.write("other/.gemini/settings.json", '{"security":{"auth":{"selectedType":"vertex-ai"}}}');
  assert.equal(await auth({ env: { ...key, GEMINI_CLI_HOME: `${box.home}/other` } }), undefined);
});

Deno.test("gemini is not started in a container, where it could not reach cliff", async () => {
  await using box = scratch();
  const refusal = async (options) => (await run(box, options)).refusal;
  assert.match(await refusal({ args: ["-sy"] }), /sandbox/);
  assert.match(await refusal({ env: { GEMINI_SANDBOX: "podman" } }), /sandbox \(podman\)/);
  box.write(".gemini/settings.json", '{"tools":{"sandbox":{"enabled":true,"command":"docker"}}}');
  assert.match(await refusal(), /sandbox \(docker\).*GEMINI_SANDBOX=false/);
  assert.equal(await refusal({ env: { GEMINI_SANDBOX: "false" } }), undefined);
  assert.equal(await refusal({ args: ["--no-sandbox"] }), undefined);
});
