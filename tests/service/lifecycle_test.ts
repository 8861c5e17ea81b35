import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { appendingTo } from "../../src/base/system/log.ts";
import { AWKWARD, eventually, NOWHERE, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";
import { enabler } from "../support/service.ts";

const PID_FILE = ".local/state/cliff/services/default/pid";

/** The two base URLs in a new shell that has loaded the profile. */
async function shellSees(box, env) {
  const script = 'set -eu; . ./.bashrc; echo "${ANTHROPIC_BASE_URL-} ${OPENAI_BASE_URL-}"';
  const { stdout, stderr } = await box.exec(["sh", "-c", script], { env });
  return stderr + stdout.trim();
}

Deno.test("enable, status, restart and disable, as a detached process", async () => {
  await using provider = startProvider();
  await using box = scratch(AWKWARD);
  const service = enabler(box);
  box.write(".bashrc", "# mine");
  const own = { ANTHROPIC_BASE_URL: provider.url, ANTHROPIC_API_KEY: "sk-made-up" };
  const { stdout, stderr } = await service.enable(
    ["--threshold", "8k", "--store", "relative.db"],
    own,
  );
  assert.match(stdout, /will not survive a reboot[^]*Edited/, stderr);
  assert.equal(await shellSees(box, own), `${service.url} ${service.url}/v1`);
  assert.equal((await service.send(new Conversation("anthropic"))).status, 200);
  assert.doesNotMatch(
    box.read(".local/state/cliff/services/default/installation.json"),
    /sk-made-up/,
  );

  const [first, profile] = [await service.status(), box.read(".bashrc")];
  const routed = { ANTHROPIC_BASE_URL: service.url, OPENAI_BASE_URL: `${service.url}/v1` };
  const again = await service.enable(["--threshold", "8k", "--store", "relative.db"], routed);
  assert.match(again.stdout, /already running[^]*No change/);
  assert.deepEqual([(await service.status()).pid, box.read(".bashrc")], [first.pid, profile]);
  assert.match(
    (await box.cliff(["status"], { env: routed })).stdout,
    /shell +routed[^]*log +\/.*1 request/s,
  );
  assert.match((await box.cliff(["status"])).stdout, /shell +not routed/);

  assert.equal((await box.cliff(["restart"])).code, 0);
  const second = await service.status();
  assert.notEqual(second.pid, first.pid);
  assert.deepEqual(
    [second.threshold_tokens, second.upstreams.anthropic, second.store_path],
    [8000, provider.url, `${box.home}/relative.db`],
  );

  assert.equal((await box.cliff(["disable"])).code, 0);
  assert.deepEqual([await service.isUp(), box.read(".bashrc")], [false, "# mine"]);
  assert.match((await box.cliff(["disable"])).stdout, /nothing to disable/);
});

Deno.test("a dead daemon routes no shell, and its stale pid gets no signal", async () => {
  await using box = scratch();
  const service = enabler(box);
  await service.enable([], { OPENAI_BASE_URL: `${NOWHERE}/v1` });
  const moved = { ANTHROPIC_BASE_URL: "https://another.example" };
  assert.equal(await shellSees(box, moved), `https://another.example ${service.url}/v1`);

  Deno.kill((await service.status()).pid, "SIGKILL");
  await eventually(async () => !await service.isUp());
  const inherited = { ANTHROPIC_BASE_URL: service.url, OPENAI_BASE_URL: `${service.url}/v1` };
  assert.equal(await shellSees(box, inherited), `${NOWHERE}/v1`);
  const down = await box.cliff(["status"], { env: inherited });
  assert.deepEqual([down.code, /not running.*cliff restart[^]*still points/.test(down.stdout)], [
    1,
    true,
  ]);

  const bystander = box.spawn(["sleep", "60"], { stdout: "null", stderr: "null" });
  for (const command of ["restart", "disable"]) {
    box.write(PID_FILE, `${bystander.pid}\n`);
    assert.equal(await shellSees(box), "");
    assert.equal((await box.cliff([command])).code, 0);
    assert.equal(await service.isUp(), command === "restart");
  }
  bystander.kill("SIGUSR2");
  assert.equal((await bystander.status).signal, "SIGUSR2");
});

Deno.test("an enable that fails leaves nothing, or what ran before", async () => {
  await using squatter = startProvider();
  await using box = scratch();
  const service = enabler(box);
  const taken = await enabler(box, squatter.port).enable();
  assert.deepEqual([taken.code, /cannot use port/.test(taken.stderr)], [1, true]);

  const unwritable = ["--profile", `${box.write("file", "")}/rc`];
  assert.match((await service.enable(unwritable)).stderr, /cannot edit.*nothing was changed/);
  assert.ok(!await service.isUp() && !existsSync(`${box.home}/${PID_FILE}`));

  const broken = box.write("broken", "# >>> cliffcompaction >>>\n");
  assert.match((await service.enable(["--profile", broken])).stderr, /markers are broken/);
  assert.ok(!await service.isUp() && !existsSync(`${box.home}/.bashrc`));

  await service.enable(["--threshold", "9k"]);
  assert.match((await service.enable(["--openai-upstream", service.url])).stderr, /is this proxy/);
  assert.equal((await service.status()).threshold_tokens, 9000);
});

Deno.test("a named instance needs a port, and leaves the profile and the usual one alone", async () => {
  await using box = scratch();
  for (const args of [["--name", "kimi"], ["--name", "../x", "--port", "1"]]) {
    assert.equal((await box.cliff(["enable", ...args])).code, 2);
  }
  const [named, usual] = [enabler(box), enabler(box)];
  await named.enable(["--name", "kimi"]);
  await usual.enable(["--no-env"]);
  assert.ok(!existsSync(`${box.home}/.bashrc`));
  assert.equal(
    JSON.parse((await box.cliff(["status", "--name", "kimi", "--json"])).stdout).origin,
    named.url,
  );
  await box.cliff(["disable", "--name", "kimi"]);
  assert.deepEqual([await named.isUp(), await usual.isUp()], [false, true]);
});

Deno.test("enable gives the lines for agents that it does not route, and keeps secrets out of sight", async () => {
  await using box = scratch();
  const service = enabler(box);
  box.write(".codex/config.toml", `openai_base_url = "${NOWHERE}"`);
  box.write(".claude/settings.json", '{"env":{"ANTHROPIC_BASE_URL":"https://own.example"}}');
  const { stdout } = await service.enable([], {
    ANTHROPIC_BASE_URL: "https://me:secret@gateway.example",
  });
  assert.ok(stdout.includes(`openai_base_url = "${service.url}/v1"`), stdout);
  assert.match(
    stdout,
    /--name claude --port (\d+) --anthropic-upstream https:..own.example[^]*:\1"/,
  );
  const { command } = JSON.parse(box.read(".local/state/cliff/services/default/installation.json"));
  assert.doesNotMatch(stdout + box.read(".bashrc") + command, /secret/);
});

Deno.test("a log stays within its bound", async () => {
  await using box = scratch();
  const write = appendingTo(`${box.home}/log`);
  for (let n = 0; n < 100; n++) write("x".repeat(100_000));
  const sizes = [...Deno.readDirSync(box.home)].map(({ name }) =>
    Deno.statSync(`${box.home}/${name}`).size
  );
  assert.ok(sizes.length === 2 && sizes.every((size) => size < 2.3e6));
});

Deno.test("disable names each line that still points an agent at the service", async () => {
  await using box = scratch();
  const service = enabler(box);
  await service.enable();
  const line = `openai_base_url = "${service.url}/v1"`;
  box.write(".codex/config.toml", `\ufeff# ${line}\r\n${line}\r\nother = "${NOWHERE}"\r\n`);
  box.write(".codex/work.config.toml", `[model_providers.own]\nbase_url='${service.url}'\noops`);
  box.write(".claude/settings.json", JSON.stringify({ env: { ANTHROPIC_BASE_URL: service.url } }));
  const { stdout } = await box.cliff(["disable"]);
  assert.deepEqual(stdout.replaceAll(box.home, "~").match(/\w+ in \S+ line \d+/g), [
    "ANTHROPIC_BASE_URL in ~/.claude/settings.json, line 1",
    "openai_base_url in ~/.codex/config.toml, line 2",
    "base_url in ~/.codex/work.config.toml, line 2",
  ]);
});

Deno.test("a service is found under any XDG_STATE_HOME", async () => {
  const cases = [
    ["one", "", ["--no-env"]],
    ["", "two", ["--no-env"]],
    ["one", "two", ["--name", "kimi"]],
    // As the first release left it, with nothing in the usual state folder.
    ["one", "two", [], ".local"],
  ];
  for (const [before, after, flags, lost] of cases) {
    await using box = scratch();
    const under = (name) => ({ XDG_STATE_HOME: name && `${box.home}/${name}` });
    const service = enabler(box);
    try {
      assert.equal((await service.enable(flags, under(before))).code, 0);
      if (lost) rmSync(`${box.home}/${lost}`, { recursive: true, force: true });
      const { stdout } = await box.cliff(["disable", "--all"], { env: under(after) });
      assert.deepEqual([await service.isUp(), /Stopped/.test(stdout)], [false, true]);
    } finally {
      await box.cliff(["disable", "--all"], { env: under(before) });
    }
  }
});
