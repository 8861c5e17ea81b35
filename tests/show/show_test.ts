import assert from "node:assert/strict";
import { CLIFF, collect, eventually, sleep } from "../support/cliff.ts";
import { APIS, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { CLAUDE, inFolder, started } from "./rig.ts";

for (const api of APIS) {
  Deno.test(`${api}: show gives the parts, the summary that was sent, and each dropped item whole`, async () => {
    await using it = await started();
    const tools = ["Bash", "mcp__docs__search"].map((name) => ({ name, description: filler(400) }));
    const hostile = `${filler(3000)}\x1b[2J\u202e`;
    const talk = inFolder("/work/é app", api, { tools }).step({
      calls: [{ result: hostile, input: { command: "\x1b]0;x\x07" } }],
    });
    await it.proxy.send(talk.steps(13), {}, CLAUDE);

    const { agent, folder, role, tokens, last_cliff, contents } = await it.json();
    assert.deepEqual([agent, folder, role, last_cliff.reason], [
      "Claude Code",
      "/work/é app",
      "main",
      "size",
    ]);
    assert.equal(contents.summary, summaryIn(it.provider.last().messages));
    assert.equal(Object.values(contents.parts).reduce((a, b) => a + b), tokens);
    assert.ok(
      Math.abs(tokens / it.provider.last().tokens - 1) < 0.05 && contents.parts.tools > 200,
    );
    assert.deepEqual(contents.tools.map(({ server, calls }) => [server, calls]), [["docs", 0], [
      "",
      14,
    ]]);
    const isOutput = ({ kind }) => kind === "output";
    assert.equal([...contents.kept, ...contents.dropped].filter(isOutput).length, 14);
    assert.ok(contents.dropped.every(isOutput) && contents.kept.filter(isOutput).length >= 3);

    const { stdout } = await it.cliff(["show"]);
    assert.match(
      stdout,
      /Claude Code in \/work\/é app \(main\)[^]*reached the limit[^]*recent turns[^]*These are excerpts[^]*\n +1 +output/,
    );
    assert.ok(!stdout.includes("\x1b") && !stdout.includes("\u202e"));
    assert.equal((await it.cliff(["show", "--dropped", "1"])).stdout, `${hostile}\n`);
    assert.match((await it.cliff(["show", "--dropped", "99"])).stderr, /no item 99/);
  });
}

Deno.test("with no id it means this folder's newest main conversation, else the newest of all", async () => {
  await using it = await started();
  assert.match((await it.cliff(["show"])).stderr, /no conversation has come/);
  const here = it.box.write("project/file", "").replace("/file", "");
  await it.proxy.send(inFolder(here).step(), {}, CLAUDE);
  await it.proxy.send(inFolder("/elsewhere").step(), {}, CLAUDE);
  await it.proxy.send(inFolder(here).step(), {}, { ...CLAUDE, "x-claude-code-agent-id": "a" });
  await it.proxy.send(inFolder(here, "anthropic", { task: "a title, please" }), {}, CLAUDE);
  const [mine, newest] = [await it.json([], { cwd: here }), await it.json()];
  assert.deepEqual([mine.folder, mine.role, newest.folder], [here, "main", "/elsewhere"]);
  assert.equal((await it.json([newest.id.slice(0, 6)], { cwd: here })).id, newest.id);
  const unknown = await it.cliff(["show", "zzz"]);
  assert.equal(unknown.code, 1);
  assert.match(unknown.stderr, /no conversation zzz[^]*\(side call\)[^]*\(subagent\)/);

  const output = collect(
    it.box.spawn([...CLIFF, "watch", "--port", it.port], { stderr: "null" }).stdout,
  );
  await eventually(async () => {
    await it.proxy.send(inFolder(here).step(), {}, CLAUDE);
    return output.text.includes("Claude Code project");
  });
});

Deno.test("cut makes the next request a cliff, once", async () => {
  await using it = await started([]);
  const talk = inFolder("/a").steps(8);
  await it.proxy.send(talk);
  assert.match((await it.cliff(["cut"])).stdout, /next request will be a cliff/);
  await it.proxy.send(talk.step());
  const cut = it.provider.last().messages;
  await it.proxy.send(talk.step());
  assert.ok(summaryIn(cut) && extendsHistory(it.provider.last().messages, cut));
  assert.deepEqual((await it.proxy.status()).cliffs_by_reason, { asked: 1 });
});

Deno.test("hold makes no cliff until it is released, through a restart, unless the size is refused", async () => {
  await using it = await started();
  const talk = inFolder("/a");
  await it.proxy.send(talk.step());
  await it.cliff(["hold"]);
  await it.proxy.send(talk.steps(20));
  await sleep(1000);
  it.proxy.child.kill("SIGKILL");
  await it.proxy.child.status;
  const second = await it.box.serve(it.provider.url, ["--threshold", "8k", "--port", it.port]);
  await second.send(talk.step());
  assert.ok(!summaryIn(it.provider.last().messages) && (await it.json()).held);

  it.provider.options.window = 12_000;
  assert.equal((await second.send(talk.step())).status, 200);
  it.provider.options.window = undefined;
  await second.send(talk.steps(20));
  assert.deepEqual((await second.status()).cliffs_by_reason, { overflow: 1 });
  await it.cliff(["hold", "--release"]);
  await second.send(talk.step());
  assert.deepEqual((await second.status()).cliffs_by_reason, { overflow: 1, size: 1 });
});

Deno.test("text that has been evicted is said to return with the next request", async () => {
  await using it = await started(["--threshold", "8k"], { CLIFF_STORE_MAX_BYTES: "150k" });
  const talk = inFolder("/a").steps(20);
  await it.proxy.send(talk);
  const { id } = await it.json();
  await it.proxy.send(inFolder("/b").steps(20));
  assert.match(
    (await it.cliff(["show", id])).stdout,
    /returns with the conversation's next request/,
  );
  assert.match((await it.cliff(["show", id, "--dropped", "1"])).stderr, /returns with/);
  await it.proxy.send(talk.step());
  assert.match((await it.cliff(["show", id])).stdout, /These are excerpts/);
});

Deno.test("without the secret there is no text and no steering, and the secret is the owner's alone", async () => {
  await using it = await started();
  await it.proxy.send(inFolder("/private-folder").steps(20), {}, CLAUDE);
  const { id } = await it.json();
  const file = `${it.box.home}/.local/state/cliff/secret-${it.port}`;
  assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
  const [secret] = Deno.readTextFileSync(file).split("\n");
  const routes = [
    ["GET", ""],
    ["GET", `/${id}`],
    ["GET", `/${id}/dropped/1`],
    [
      "POST",
      `/${id}/cut`,
    ],
    ["POST", `/${id}/hold`],
    ["POST", `/${id}/undo`],
    ["POST", "/next/hold"],
  ];
  for (
    const [token, status] of [[undefined, 401], ["", 401], [secret.slice(1), 401], [secret, 200]]
  ) {
    for (const [method, path] of routes) {
      const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
      const response = await fetch(`${it.proxy.url}/__cliff__/conversations${path}`, {
        method,
        headers,
      });
      await response.text();
      assert.equal(response.status, status, `${method} ${path}`);
    }
  }
  const open = JSON.stringify([await it.proxy.status(), await it.proxy.events(1)]) +
    it.proxy.log.text;
  assert.ok(!open.includes("private-folder") && !open.includes(secret));
  assert.equal(it.provider.requests.length, 1);
  it.proxy.child.kill("SIGTERM");
  await it.proxy.child.status;
  assert.throws(() => Deno.statSync(file));
  assert.match((await it.cliff(["show"])).stderr, /no proxy of yours is running/);
  const atOnePort = await it.cliff(["show", "--port", new URL(it.proxy.url).port]);
  assert.match(atOnePort.stderr, /is running at http:\/\/127\.0\.0\.1:\d+; .*unset CLIFF_PORT/);
});
