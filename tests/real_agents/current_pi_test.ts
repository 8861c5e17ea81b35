import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { eventually } from "../support/cliff.ts";
import { mentions } from "../support/conversation.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";
import { cliffsIn } from "./scripted.ts";

const TASK = "Run the steps one by one until the model says that all is done.";
/** With only Anthropic's key, pi takes its default model there. */
const ARGS = ["-p", TASK];
const STEPS = 30;
const REFUSED = /refused a message thread/g;

/** A workspace whose model takes `steps` steps. A thread's later requests come without tools. */
async function piWorkspace(steps) {
  let taken = 0;
  const reply = (request) =>
    (isWork(request) || request.body.thread) && taken < steps
      ? { text: `Running step ${++taken}.`, call: AGENTS.pi.shell(`sh step.sh ${taken}`) }
      : { text: "All done." };
  const box = await workspace("pi", { reply });
  return { ...box, flags: ["--threshold", "14k", "--anthropic-upstream", box.provider.url] };
}

function assertCompacted({ provider, read }) {
  assert.equal(read("project/steps.log").trim().split("\n").length, STEPS);
  assert.deepEqual(provider.refused().map(({ refused }) => refused), []);
  assert.deepEqual(provider.requests.flatMap(({ body }) => body?.thread ?? []), []);
  const work = provider.requests.filter(isWork);
  assert.ok(work.every(({ messages }) => mentions(messages, TASK)));
  assert.ok(cliffsIn(work) >= 3, `${cliffsIn(work)} cliffs`);
}

Deno.test("the current pi has its threads off under run, so none has to be refused", async () => {
  await using box = await piWorkspace(2);
  await box.run(2, box.flags, ARGS);
  assert.deepEqual(box.provider.requests.flatMap(({ body }) => body?.thread ?? []), []);
  const log = ".local/state/cliff/run.log";
  if (existsSync(`${box.home}/${log}`)) assert.doesNotMatch(box.read(log), REFUSED);
});

for (const [login, key] of [["an API key", "made-up"], ["a subscription", "sk-ant-oat-made-up"]]) {
  Deno.test(`the current pi with ${login} leaves its thread under serve, and makes three cliffs`, async () => {
    await using box = await piWorkspace(STEPS);
    const proxy = await box.serve(box.provider.url, ["--threshold", "14k"]);
    const anthropic = { baseUrl: proxy.url, compat: { supportsMessageThreads: true } };
    box.write(".pi/agent/models.json", JSON.stringify({ providers: { anthropic } }));
    const { code, stderr } = await box.exec([`${box.home}/bin/pi`, ...ARGS], {
      cwd: box.cwd,
      env: { ...box.env, ANTHROPIC_API_KEY: key },
      signal: AbortSignal.timeout(240_000),
    });
    assert.equal(code, 0, stderr);
    assertCompacted(box);
    await eventually(async () => (await proxy.status()).requests === STEPS + 1);
    assert.deepEqual((await proxy.status()).passthrough, {});
    assert.equal(proxy.log.text.match(REFUSED)?.length, 1);
    const { stdout } = await box.cliff(["show", "--json", "--port", new URL(proxy.url).port]);
    const { agent, folder } = JSON.parse(stdout);
    if (key === "made-up") assert.deepEqual([agent, folder], ["pi", box.cwd]);
  });
}

Deno.test("the current pi keeps its threads in shadow mode", async () => {
  await using box = await piWorkspace(4);
  const { stderr } = await box.run(4, ["--shadow", ...box.flags], ARGS);
  const threads = box.provider.requests.flatMap(({ body }) => body?.thread?.type ?? []);
  assert.deepEqual(threads, ["create", "continue", "continue", "continue", "continue"]);
  assert.doesNotMatch(stderr, /not being compacted/);
});

Deno.test("the current pi's subcommands are not taken for a task", async () => {
  await using box = await piWorkspace(0);
  const command = [
    "run",
    ...box.flags,
    "--",
    "pi",
    "auth",
    "print-api-key",
    "--provider",
    "anthropic",
  ];
  const { stdout } = await box.cliff(command, { cwd: box.cwd, env: box.env });
  assert.equal(stdout.trim(), "made-up");
});

for (const name of ["pi", "old_pi"]) {
  Deno.test(`${name} does not send the words of mcp and auth to the model`, async () => {
    await using box = await workspace(name);
    const anthropic = { baseUrl: box.provider.url };
    box.write(".pi/agent/models.json", JSON.stringify({ providers: { anthropic } }));
    for (const words of [["mcp", "list"], ["auth", "--help"]]) {
      const options = { cwd: box.cwd, env: box.env, signal: AbortSignal.timeout(60_000) };
      const { code, stderr } = await box.cliff(["run", "--", "pi", ...words], options);
      assert.equal(/this pi has no `/.test(stderr), name === "old_pi", stderr);
      assert.equal(code === 0, name === "pi", stderr);
    }
    assert.deepEqual(box.provider.requests.filter(({ body }) => body), []);
  });
}
