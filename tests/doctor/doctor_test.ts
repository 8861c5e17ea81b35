import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { freePort, NOWHERE, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";
import { enabler } from "../support/service.ts";

/** Runs `doctor` with only these agents installed. Each of them fails the test if it is started. */
function doctorIn(box, ...agents) {
  for (const name of agents) box.write(`bin/${name}`, '#!/bin/sh\n: >"$HOME/started"', 0o755);
  const base = { PATH: `${box.home}/bin`, CLIFF_PORT: `${freePort()}` };
  return async (args = [], env = {}) => {
    const { code, stdout, stderr } = await box.cliff(["doctor", ...args], {
      env: { ...base, ...env },
    });
    assert.ok(!existsSync(`${box.home}/started`));
    assert.doesNotMatch(stdout + stderr, /hunter2/);
    return { code, text: stdout + stderr };
  };
}

Deno.test("doctor says where each installed agent's key would go, and contacts nobody", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const doctor = doctorIn(box, "claude", "codex", "opencode");
  const gateway = provider.url.replace("//", "//me:hunter2@");
  box.write(
    ".claude/settings.json",
    JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${gateway}/a` } }),
  );
  box.write(".codex/config.toml", `openai_base_url = "${provider.url}/b/v1?key=hunter2"`);
  const own = { provider: { mine: { options: { baseURL: `${provider.url}/c/v1` } } } };
  box.write(".config/opencode/opencode.json", JSON.stringify(own));

  const { code, text } = await doctor([], { ANTHROPIC_API_KEY: "sk-ant-hunter2" });
  assert.match(
    text,
    RegExp(`ok +claude .*an Anthropic-compatible API goes to ${provider.url}/a\n`),
  );
  assert.match(
    text,
    RegExp(`ok +codex .*an OpenAI-compatible API goes to ${provider.url}/b/v1\n`),
  );
  assert.match(text, RegExp(`ok +opencode .*key for ${provider.url}/c/v1 goes there`));
  assert.doesNotMatch(text, /qwen/);
  assert.deepEqual([code, provider.requests.length], [0, 0]);
  assert.ok(!existsSync(`${box.home}/.local`));

  const online = await doctor(["claude", "--online"], { ANTHROPIC_API_KEY: "sk-ant-hunter2" });
  assert.match(online.text, /ok +claude .*\/a answers/);
  const { headers } = provider.last();
  assert.deepEqual([headers.get("authorization"), headers.get("x-api-key")], [null, null]);
  const dead = await doctor([
    "codex",
    "--online",
    "--openai-upstream",
    `http://127.0.0.1:${freePort()}`,
  ]);
  assert.match(dead.text, /problem +codex .*does not answer/);
});

Deno.test("doctor says where each cloud's key would go, whatever Anthropic's upstream is", async () => {
  await using box = scratch();
  const doctor = doctorIn(box, "claude", "gemini");
  const foundry = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "acme" };
  const vertex = { CLAUDE_CODE_USE_VERTEX: "true" };
  const bedrock = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1" };
  const cases = [
    ["claude", vertex, /Vertex key or login goes to Google's host for each model's location/],
    [
      "claude",
      { ...vertex, ...foundry },
      /Foundry .* https:..acme.services.ai.azure.com.anthropic/,
    ],
    [
      "claude",
      { ...foundry, ...bedrock },
      /Bedrock .* https:..bedrock-runtime.eu-west-1.amazonaws/,
    ],
    ["gemini", {}, /Gemini .*generativelanguage[^]*Code Assist .*cloudcode-pa/],
  ];
  for (const [agent, env, expected] of cases) {
    const { code, text } = await doctor([agent, "--anthropic-upstream", NOWHERE], env);
    assert.match(text, expected);
    assert.deepEqual([code, text.includes(NOWHERE)], [0, false], text);
  }
});

Deno.test("an agent that would go around, be stopped or lose its key is a problem with a cure", async () => {
  await using box = scratch();
  const doctor = doctorIn(box, "claude", "codex", "qwen");
  const expect = async (args, env, message) => {
    const { code, text } = await doctor([...args, "--json"], env);
    const { ok, findings } = JSON.parse(text);
    const problems = findings.filter(({ level }) => level === "problem");
    assert.deepEqual([code, ok, problems.length], [1, false, 1], text);
    assert.match(`${problems[0].text} → ${problems[0].cure}`, message);
  };
  await expect(
    ["claude"],
    { CLAUDE_CODE_USE_ANTHROPIC_AWS: "1" },
    /does not route → unset CLAUDE_/,
  );
  await expect(["claude"], { CLAUDE_CODE_USE_FOUNDRY: "1" }, /RESOURCE.* → .*--foundry-upstream/);
  await expect(["codex"], { OPENAI_API_KEY: "sk-or-hunter2" }, /another provider's key.* → set/);
  await expect(["qwen"], { OPENAI_API_KEY: "hunter2" }, /would stop.* → .*--openai-upstream/);
  await expect(
    ["claude"],
    { ANTHROPIC_BASE_URL: `${NOWHERE}/mine`, CLIFF_ANTHROPIC_UPSTREAM: `${NOWHERE}/other` },
    /key for .*\/mine would go to .*\/other → remove anthropic-upstream/,
  );
  box.write(".codex/config.toml", 'model_provider = "ollama"');
  await expect(["codex"], {}, /go around the proxy.* → to route it, select a provider/);
  box.write(".qwen/settings.json", '{"security":{"auth":{"selectedType":"qwen-oauth"}}}');
  await expect(["qwen"], { OPENAI_BASE_URL: NOWHERE }, /qwen-oauth login is not routed.* → /);
  assert.equal((await doctor(["clod"])).code, 2);
});

Deno.test("doctor reports a broken settings file, a taken port and a damaged store", async () => {
  await using box = scratch();
  const doctor = doctorIn(box);
  box.write(".config/cliff/config.toml", "treshold = 1");
  const broken = await doctor();
  assert.match(broken.text, /problem +settings .*config\.toml: treshold: .*"threshold"/);
  assert.equal(broken.code, 1);

  box.write(".config/cliff/config.toml", "threshold = 64");
  const doubtful = await doctor();
  assert.match(doubtful.text, /warning +settings .*64 tokens.*\n +→ did you mean 64k/);
  assert.equal(doubtful.code, 0);

  await using other = startProvider();
  box.write(".local/state/cliff/store.db", "not a database ".repeat(100));
  const { text } = await doctor(["--port", new URL(other.url).port]);
  assert.match(text, /problem +port .*\n +→ .*--port/);
  assert.match(text, /problem +store .*store\.db.*\n +→ .*move the file away/);
});

Deno.test("doctor checks the service, the shell, and agents that are started by themselves", async () => {
  await using box = scratch();
  const service = enabler(box);
  const doctor = doctorIn(box, "claude", "codex");
  await service.enable();
  const routed = { ANTHROPIC_BASE_URL: service.url };
  const healthy = await doctor(["claude"], routed);
  assert.match(healthy.text, RegExp(`goes to ${NOWHERE}\n.*by itself, it uses the service`));
  assert.equal(healthy.code, 0, healthy.text);
  const diverted = await doctor(["claude", "--anthropic-upstream", `${NOWHERE}/other`], routed);
  assert.match(diverted.text, RegExp(`problem +claude +its key for ${NOWHERE} would go to`));

  box.write(".config/cliff/config.toml", "");
  const { text } = await doctor();
  assert.match(text, /problem +codex +started by itself[^]*openai_base_url = /);
  assert.match(text, /problem +shell +this shell is not routed/);
  assert.match(text, /warning +service .*settings file.*\n +→ run `cliff restart`/);
  box.write(".bashrc", "");
  assert.match((await doctor([], routed)).text, /problem +shell +cliff's block is gone/);

  Deno.kill((await service.status()).pid, "SIGKILL");
  const down = await doctor(["claude"], routed);
  assert.match(down.text, /problem +service .*is not running\n +→ run `cliff restart`/);
  assert.match(down.text, /problem +shell .*\n +→ .*unset ANTHROPIC_BASE_URL/);
  assert.match(down.text, /problem +claude +it points at the service/);
});

Deno.test("completions offer doctor and config with their flags", async () => {
  await using box = scratch();
  const { stdout } = await box.cliff(["completions", "fish"]);
  assert.match(stdout, /doctor.*online/);
  assert.match(stdout, /config.*working-set/);
});

Deno.test("enable says how to get the status line, and doctor advises it until it is there", async () => {
  await using box = scratch();
  const service = enabler(box);
  const doctor = doctorIn(box, "claude");
  const advice = /warning +claude +.*status line does not show cliff/;
  const check = () => doctor(["claude"], { ANTHROPIC_BASE_URL: service.url });
  const useCommand = (command) =>
    box.write(".claude/settings.json", JSON.stringify({ statusLine: { command } }));
  box.write(".claude/settings.json", "{}");
  assert.doesNotMatch((await doctor()).text, advice);

  const { stdout } = await service.enable();
  const setting = stdout.match(/\.claude\/settings\.json:\n +("statusLine": .*)/)[1];
  const missing = await check();
  assert.match(missing.text, advice);
  assert.equal(missing.code, 0, missing.text);

  box.write(".claude/settings.json", `{${setting}}`);
  assert.doesNotMatch((await check()).text, advice);
  useCommand("KEY=hunter2 sh ~/line.sh");
  assert.match((await check()).text, /have your statusLine command .* pass its input/);
  box.write("line.sh", 'echo "$input" | cliff statusline');
  assert.doesNotMatch((await check()).text, advice);
});

Deno.test("doctor names the tested version only beside one that is known to be newer", async () => {
  const inPackage = "lib/node_modules/cline/bin/cline";
  const cases = [
    ["cline", inPackage, { name: "cline", version: "100.0.1" }, "100.0.1"],
    ["cline", inPackage, { name: "cline", version: "3.0.9" }],
    ["cline", inPackage, { name: "another", version: "100.0.1" }],
    ["cline", inPackage, "broken"],
    ["cline", ".nvm/versions/node/100.0.1/bin/cline"],
    ["claude", ".local/share/claude/versions/100.2.3", undefined, "100.2.3"],
  ];
  await Promise.all(cases.map(async ([agent, path, manifest, newer]) => {
    await using box = scratch();
    const doctor = doctorIn(box, agent);
    if (manifest) box.write("lib/node_modules/cline/package.json", JSON.stringify(manifest));
    Deno.renameSync(`${box.home}/bin/${agent}`, box.write(path, ""));
    Deno.symlinkSync(`${box.home}/${path}`, `${box.home}/bin/${agent}`);
    const said = /(\w+) +\w+ +version (\S+) is installed, and cliff was tested with \d/;
    assert.deepEqual(said.exec((await doctor()).text)?.slice(1), newer && ["ok", newer]);
  }));
});

Deno.test("doctor says which of Cline's and pi's providers go around cliff", async () => {
  const cline = (id, settings) => [
    "cline",
    ".cline/data/settings/providers.json",
    { lastUsedProvider: id, providers: { [id]: { settings: { apiKey: "hunter2", ...settings } } } },
  ];
  const pi = (name, contents) => ["pi", `.pi/agent/${name}.json`, contents];
  const cases = [
    [cline("cline"), /problem +cline .*its own account will go around/],
    [cline("bedrock", { baseUrl: NOWHERE }), /problem +cline .*"bedrock" will go around/],
    [cline("groq", { baseUrl: "https://gw.example/v1" }), /ok +cline .*gw.example.v1 goes there/],
    [pi("settings", { defaultProvider: "google" }), /problem +pi .*"google" go around/],
    [pi("auth", { "github-copilot": { key: "hunter2" } }), /warning +pi .*"github-copilot" go/],
    [pi("settings", { defaultProvider: "anthropic" }), /No problems/],
  ];
  await Promise.all(cases.map(async ([[agent, path, contents], expected]) => {
    await using box = scratch();
    box.write(path, JSON.stringify(contents));
    assert.match((await doctorIn(box, agent)()).text, expected);
  }));
});
