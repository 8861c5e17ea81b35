import assert from "node:assert/strict";
import {
  CLIFF,
  collect,
  eventually,
  NOWHERE,
  ROOT,
  scratch,
  startProxy,
} from "../support/cliff.ts";
import { summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const AGENT = [Deno.execPath(), "run", "-A", `${ROOT}tests/support/fake_agent.ts`, "30"];
const keysAndPaths = ({ requests }) =>
  requests.filter((r) => r.api).map((r) => [r.headers.get("authorization"), r.path]);

Deno.test("run adopts each base URL, compacts, and says so in one closing line", async () => {
  await using anthropic = startProvider();
  await using openai = startProvider();
  await using box = scratch();
  const env = {
    ANTHROPIC_BASE_URL: `${anthropic.url}/anthropic`,
    OPENAI_BASE_URL: `${openai.url}/no-version/`,
    HTTP_PROXY: NOWHERE,
  };
  const { code, stdout, stderr } = await box.cliff(["run", "--threshold", "8k", "--", ...AGENT], {
    env,
  });
  assert.deepEqual([code, stdout], [0, ""]);
  assert.match(stderr, /^cliff: 2 requests, 2 cliffs, 0 re-reads, saving unknown: .* price\n$/);
  assert.deepEqual(keysAndPaths(anthropic), [["anthropic-key", "/anthropic/v1/messages"]]);
  assert.deepEqual(keysAndPaths(openai), [["openai-key", "/no-version/chat/completions"]]);
  assert.ok(summaryIn(openai.last().messages));
  assert.match(box.read(".local/state/cliff/run.log"), /compacted/);
});

Deno.test("a flag beats an adopted URL, and another cliff is bypassed for its upstreams", async () => {
  await using provider = startProvider();
  await using flagged = startProvider();
  await using daemon = startProxy(provider.url);
  await using box = scratch();
  const env = { ANTHROPIC_BASE_URL: daemon.url, OPENAI_BASE_URL: `${daemon.url}/v1` };
  await box.cliff(["run", "--anthropic-upstream", flagged.url, ...AGENT], { env });
  assert.deepEqual(keysAndPaths(flagged), [["anthropic-key", "/v1/messages"]]);
  assert.deepEqual(keysAndPaths(provider), [["openai-key", "/v1/chat/completions"]]);
  assert.equal((await daemon.status()).requests, 0);
});

Deno.test("run stops at a cliff that does not report its upstreams", async () => {
  await using python = startProvider({
    intercept: () => Response.json({ name: "cliffcompaction" }),
  });
  await using box = scratch();
  const env = { ANTHROPIC_BASE_URL: python.url };
  const { code, stdout, stderr } = await box.cliff(["run", "echo", "ran"], { env });
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /does not report its upstreams.*--anthropic-upstream/);
});

Deno.test("the exit code and the arguments are the command's", async () => {
  await using box = scratch();
  const run = (...command) => box.cliff(["run", "--", ...command]);
  const [failed, killed, missing, unrunnable] = await Promise.all([
    run("sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", "--help", "a b", "--"),
    run("sh", "-c", "kill -9 $$"),
    run("no-such-agent"),
    run(box.write("plain", "text", 0o644)),
  ]);
  assert.deepEqual([failed.code, failed.stdout], [7, "--help|a b|--|"]);
  assert.match(failed.stderr, /no request came through/);
  assert.equal(killed.code, 137);
  assert.deepEqual([missing.code, missing.stderr], [
    127,
    "cliff: command not found: no-such-agent\n",
  ]);
  assert.equal(unrunnable.code, 126);
});

Deno.test("a signal sent to cliff reaches the command", async () => {
  await using box = scratch();
  await Promise.all(["TERM", "INT", "HUP"].map(async (signal) => {
    const script = `trap 'exit 42' ${signal}; echo ready; while :; do sleep 0.05; done`;
    const child = box.spawn([...CLIFF, "run", "sh", "-c", script], { stderr: "null" });
    const output = collect(child.stdout);
    await eventually(() => output.text);
    child.kill(`SIG${signal}`);
    assert.equal((await child.status).code, 42);
    await output.done;
  }));
});

/** Runs a stand-in for an agent, which prints its arguments and where its base URL leads. */
async function launch(box, name, args, env, { prefix = [], cwd = box.home } = {}) {
  const script = `console.log(JSON.stringify({ args: Deno.args, env: Deno.env.toObject(),
    upstreams: await Promise.all([...new Set((Deno.args + Deno.env.get("OPENCODE_CONFIG_CONTENT"))
      .match(/http:..127.0.0.1:\\d{4,}/g))].map(async (origin) =>
        (await (await fetch(origin + "/__cliff__/status")).json()).upstreams)) }))`;
  const file = box.write("agent.js", script);
  const program = box.write(
    name,
    `#!/bin/sh\nexec "${Deno.execPath()}" run -A "${file}" "$@"`,
    0o755,
  );
  const { stdout, stderr } = await box.cliff(["run", "--", ...prefix, program, ...args], {
    env,
    cwd,
  });
  return stdout ? JSON.parse(stdout) : { stderr };
}

Deno.test("Claude Code's own settings are adopted as editors save them, and its --settings kept", async () => {
  await using box = scratch();
  const settings = '\ufeff{\r\n "env": { "ANTHROPIC_BASE_URL": "https://own.example/api" },\r\n}';
  box.write(".claude/settings.json", settings);
  const { args, upstreams } = await launch(
    box,
    "claude",
    ['--settings={"model":"m"}', "-p", "hi"],
    {
      ANTHROPIC_BASE_URL: "https://weaker.example",
    },
  );
  assert.deepEqual([JSON.parse(args[1]).model, args.slice(2)], ["m", ["-p", "hi"]]);
  assert.equal(upstreams[0].anthropic, "https://own.example/api");

  box.write(".claude/settings.json", '{\n"env": {"KEY": "secret" oops');
  const { stderr } = await launch(box, "claude", []);
  assert.match(stderr, /settings\.json.* line 2\n$/);
  assert.doesNotMatch(stderr, /secret/);
});

Deno.test("Codex's key never goes to an OPENAI_BASE_URL that it ignores", async () => {
  await using box = scratch();
  const env = { OPENAI_BASE_URL: "https://other.example/v1" };
  const plain = await launch(box, "codex", ["exec", "hi"], env);
  assert.equal(plain.upstreams[0].openai, "https://api.openai.com");
  assert.equal(plain.env.OPENAI_BASE_URL, env.OPENAI_BASE_URL);

  box.write(".codex/config.toml", '[model_providers.own]\nbase_url = "https://own.example/v1"');
  box.write(".codex/work.config.toml", 'model_provider = "own"');
  const { args, upstreams } = await launch(box, "codex", ["exec", "-p", "work", "-c", "a=1"], env);
  assert.match(args.join(" "), /^-c a=1 -c model_providers\.own\.base_url="\S+\/v1" exec -p work$/);
  assert.equal(upstreams[0].openai, "https://own.example/v1");
});

Deno.test("each of opencode's providers keeps its own upstream", async () => {
  await using box = scratch();
  const at = (baseURL) => ({ options: { baseURL } });
  const provider = { a: at("https://a.example/v1"), b: at("{env:B}") };
  box.write(".config/opencode/opencode.jsonc", `// mine\n${JSON.stringify({ provider })}`);
  const { upstreams } = await launch(box, "opencode", [], { B: "https://b.example/v1" });
  assert.deepEqual(upstreams.map(({ openai }) => openai), [
    "https://a.example/v1",
    "https://b.example/v1",
  ]);
});

Deno.test("Claude Code's base URL is also found at the repository's root and in .claude.json", async () => {
  const settings = '{"env":{"ANTHROPIC_BASE_URL":"https://own.example"}}';
  for (const path of ["repo/.claude/settings.local.json", ".claude.json"]) {
    await using box = scratch();
    for (const file of [path, "repo/.git", "repo/sub/file"]) box.write(file, settings);
    const { upstreams } = await launch(box, "claude", [], {}, { cwd: `${box.home}/repo/sub` });
    assert.equal(upstreams[0].anthropic, "https://own.example");
  }
});

Deno.test("an agent is known behind a launcher, but not as some other program's argument", async () => {
  await using box = scratch();
  const prefix = ["env", "ANTHROPIC_BASE_URL=https://own.example", "timeout", "60"];
  const { upstreams } = await launch(box, "claude", [], {}, { prefix });
  assert.equal(upstreams[0].anthropic, "https://own.example");
  const other = await launch(box, "bench", ["--agent", "claude"], {}, { prefix });
  assert.deepEqual(other.args, ["--agent", "claude"]);
  const builtIn = await launch(box, "codex", ["-c", "model_provider=ollama"]);
  assert.deepEqual(builtIn.args, ["-c", "model_provider=ollama"]);
});

Deno.test("a fault in run itself is shown, and is not a success", async () => {
  await using box = scratch();
  const fault = box.write("fault.js", `Deno.addSignalListener = () => { throw "unforeseen"; };`);
  const command = [...CLIFF.toSpliced(-1, 0, "--preload", fault), "run", "--", "true"];
  const { code, stderr } = await box.exec(command);
  assert.deepEqual([code, stderr], [1, "cliff: internal error: unforeseen\n"]);
});
