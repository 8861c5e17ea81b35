import assert from "node:assert/strict";
import { clientOf, CLIFF, collect, eventually, freePort, scratch } from "../support/cliff.ts";
import { Conversation, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const TOOLS = [{ name: "Bash", description: filler(6000) }];
const SMALL = ["--threshold", "10k"];
const SUGGESTION = "[SUGGESTION MODE: Suggest what the user might naturally type next.]";

const claude = (session = "s", more = {}) => ({
  "user-agent": "claude-cli/2.0.0 (external, cli)",
  "x-claude-code-session-id": session,
  ...more,
});

/** A conversation whose head names its folder, if it is given one. */
const talkIn = (folder, task = "Port the parser", more = {}) =>
  new Conversation("anthropic", {
    system: `You work.${folder ? `\n - Primary working directory: ${folder}\n` : ""}`,
    model: "claude-sonnet-4-5",
    tools: TOOLS,
    task,
    ...more,
  });

/** Two projects, with ways to start proxies as processes and to give commands in `app`. */
function projects() {
  const provider = startProvider();
  const box = scratch();
  const [app, other] = ["app", "other"].map((name) => `${box.home}/${name}`);
  for (const folder of [`${app}/src`, other]) Deno.mkdirSync(folder, { recursive: true });
  const agents = [];
  const withWays = (proxy, child) => ({
    ...proxy,
    child,
    port: new URL(proxy.url).port,
    /** Sends the next request, and gives it as the provider received it. */
    async forward(talk, headers = claude()) {
      const { status, text } = await proxy.send(talk, {}, headers);
      assert.equal(status, 200, text);
      return provider.last();
    },
    async crash() {
      child.kill("SIGKILL");
      await child.status;
    },
  });
  const cliff = (args, cwd = app) => box.cliff(args, { cwd });
  return {
    ...{ provider, box, app, other, cliff },
    async says(args, cwd) {
      const { code, stdout, stderr } = await cliff(args, cwd);
      assert.equal(code, 0, stderr);
      return stdout;
    },
    async serve(flags = SMALL) {
      const proxy = await box.serve(provider.url, flags);
      return withWays(proxy, proxy.child);
    },
    /** `cliff run` around an agent that only waits. The test sends its requests. */
    async run(cwd = app, flags = SMALL) {
      const agent = ["sh", "-c", "echo $ANTHROPIC_BASE_URL; read line"];
      const upstreams = ["--anthropic-upstream", provider.url, "--openai-upstream", provider.url];
      const command = [...CLIFF, "run", ...upstreams, ...flags, "--", ...agent];
      const child = box.spawn(command, { cwd, stdin: "piped", stderr: "null" });
      agents.push(child.stdin);
      const output = collect(child.stdout);
      const [url] = await eventually(() => output.text.match(/^http:\S+(?=\n)/));
      return withWays(clientOf(url), child);
    },
    async [Symbol.asyncDispose]() {
      await Promise.allSettled(agents.map((stdin) => stdin.close()));
      await box[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
}

const isCut = ({ messages }) => Boolean(summaryIn(messages));
const textOf = ({ bytes }) => new TextDecoder().decode(bytes);

for (const how of ["serve", "run"]) {
  Deno.test(`${how}: every order outlasts kill -9 with no request in between`, async () => {
    await using it = projects();
    const talk = talkIn(it.app);
    let proxy = await it[how]();
    const afterOrder = async (words, steps) => {
      const said = await it.says([...words, ...how === "serve" ? ["--port", proxy.port] : []]);
      assert.ok(said.includes(`in ${it.app} (main), "Port the parser"\n`), said);
      await proxy.crash();
      proxy = await it[how]();
      return await proxy.forward(talk.steps(steps));
    };
    assert.ok(!isCut(await proxy.forward(talk.steps(8))));
    assert.ok(isCut(await afterOrder(["cut"], 1)));
    assert.deepEqual((await proxy.status()).cliffs_by_reason, { asked: 1 });
    assert.equal(textOf(await afterOrder(["undo"], 1)), JSON.stringify(talk.body()));
    assert.ok(isCut(await afterOrder(["hold", "--release"], 10)));
    const before = it.provider.last().messages;
    assert.ok(extendsHistory((await afterOrder(["hold"], 20)).messages, before));
  });
}

Deno.test("undo gives back the bytes from before the last cliff, and --all the agent's own", async () => {
  await using it = projects();
  const proxy = await it.run(it.app, [...SMALL, "--strict"]);
  const talk = talkIn(it.app);
  let before;
  while ((await proxy.status()).cliffs < 3) {
    before = it.provider.last();
    await proxy.forward(talk.step());
  }
  assert.match(
    await it.says(["undo"]),
    /take back 1 cliff\.\n.* [\d,]+ tokens .*\$0\.\d+ more\.\nEach .* [\d,]+ more tokens.*\$0\.\d+ more\.\nIt is now held/,
  );
  assert.match(await it.says(["show"]), /Held[^]*will take back 1 cliff/);
  const undone = await proxy.forward(talk.step());
  // The last message of a request differs by its cache marker.
  const settled = JSON.stringify(before.body.messages.slice(0, -1)).slice(0, -1);
  assert.ok(isCut(undone) && textOf(undone).includes(`"messages":${settled}`));
  assert.ok(undone.tokens > 10_000, "an undo lifts --strict");
  assert.doesNotMatch(await it.says(["show"]), /will take back/);

  assert.match(await it.says(["undo", "--all"]), /take back 2 cliffs/);
  assert.equal(textOf(await proxy.forward(talk.step())), JSON.stringify(talk.body()));
  const refused = await it.cliff(["undo"]);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /"Port the parser": there is no cliff to take back/);
});

Deno.test("undo refuses a history that the model cannot take, and a shadow's cliffs", async () => {
  await using it = projects();
  await (await it.run()).forward(talkIn(it.app).steps(450));
  await (await it.run(it.other, [...SMALL, "--shadow"])).forward(talkIn(it.other).steps(20));
  const [large, shadow] = [await it.cliff(["undo", "--all"]), await it.cliff(["undo"], it.other)];
  assert.deepEqual([large.code, shadow.code], [1, 1]);
  assert.match(large.stderr, /the model takes only 200,000/);
  assert.match(shadow.stderr, /shadow mode/);
  assert.doesNotMatch(await it.says(["show"]), /Held|take back/);
});

Deno.test("a side request changes nothing that is shown, and leaves an order to the next", async () => {
  await using it = projects();
  const proxy = await it.run();
  const talk = talkIn(it.app).steps(8).step({ text: "Done.", calls: [] });
  await proxy.forward(talk.say("Go on"));
  await it.says(["cut"]);
  const shown = async () => {
    const row = JSON.parse(await it.says(["show", "--json"]));
    // A side request is paid for like any other.
    const { saving: _saving, saving_share: _share, tally: _tally, ...rest } = row;
    return rest;
  };
  const before = await shown();
  talk.step({ text: "Gone on.", calls: [] });
  const aside = Object.assign(talkIn(it.app), { messages: [...talk.messages] }).say(SUGGESTION);
  assert.ok(!isCut(await proxy.forward(aside)));
  assert.deepEqual(await shown(), before);
  assert.ok(isCut(await proxy.forward(talk.say("More"))));
});

Deno.test("after /compact the project, the task and a hold go on, and a web search takes none", async () => {
  await using it = projects();
  const proxy = await it.serve();
  const port = ["--port", proxy.port];
  await proxy.forward(talkIn(it.app).step());
  await it.says(["hold", ...port]);
  const compacted = talkIn("", "This session is being continued.");
  await proxy.forward(compacted);
  assert.ok(!isCut(await proxy.forward(compacted.steps(20))));
  await proxy.forward(talkIn("", "Search the web", { tools: [{ name: "web_search" }] }));
  await proxy.forward(talkIn(it.other, "Something else").step(), claude("other"));

  const said = await it.says(["hold", "--release", ...port], `${it.app}/src`);
  assert.ok(said.includes(`Claude Code in ${it.app} (main), "Port the parser"`), said);
  assert.ok(isCut(await proxy.forward(compacted.step())));
});

Deno.test("after /clear an order reaches the new session, even before its first request", async () => {
  await using it = projects();
  const [proxy, elsewhere] = await Promise.all([it.run(), it.run(it.other)]);
  await proxy.forward(talkIn(it.app).step());
  await it.says(["hold"]);
  const second = talkIn("", "Second task").steps(20);
  assert.ok(!isCut(await proxy.forward(second, claude("second"))));
  // That hold was for the second task, which has had it.
  assert.ok(isCut(await proxy.forward(talkIn("", "Third task").steps(20), claude("third"))));
  await elsewhere.forward(talkIn(it.other, "Something else").step(), claude("other"));
  assert.ok((await it.says(["cut"])).includes(`in ${it.app} (main), "Third task"`));
});

Deno.test("an order waits for the first main request of this folder's run", async () => {
  await using it = projects();
  const [proxy, elsewhere] = await Promise.all([it.run(), it.run(it.other)]);
  const theirs = talkIn(it.other, "Something else").step();
  await elsewhere.forward(theirs, claude("other"));
  assert.ok((await it.says(["hold"])).includes(`\`cliff run sh\` in ${it.app} has had no request`));
  for (const command of ["undo", "show"]) {
    const { code, stderr } = await it.cliff([command]);
    assert.deepEqual([code, /has had no request yet/.test(stderr)], [1, true]);
  }
  await proxy.forward(talkIn("", "A title, please", { tools: [] }));
  const subagent = claude("s", { "x-claude-code-agent-id": "a" });
  assert.ok(isCut(await proxy.forward(talkIn(it.app, "Explore").steps(20), subagent)));
  assert.ok(!isCut(await proxy.forward(talkIn(it.app).steps(20))));
  assert.ok(isCut(await elsewhere.forward(theirs.steps(20), claude("other"))));
});

Deno.test("a suspended run holds up no other, and its folder's orders go nowhere else", async () => {
  await using it = projects();
  const [proxy, suspended] = await Promise.all([it.run(), it.run(it.other)]);
  await proxy.forward(talkIn(it.app).steps(20));
  await suspended.forward(talkIn(it.other, "Something else").step(), claude("other"));
  suspended.child.kill("SIGSTOP");
  const refused = await it.cliff(["hold"], it.other);
  assert.equal(refused.code, 1);
  assert.ok(refused.stderr.includes(`in ${it.other} is suspended`), refused.stderr);
  assert.doesNotMatch(await it.says(["show"]), /Held/);
  // It gives up after two seconds, so a line shows that it has not waited.
  assert.match(await it.says(["statusline"]), /^cliff .*\d/);
  // A port in the user's own file keeps `status` from asking the usual one.
  it.box.write(".config/cliff/config.toml", `port = ${freePort()}\n`);
  const { others, ...first } = JSON.parse((await it.cliff(["status", "--json"])).stdout);
  assert.deepEqual([first, ...others].map(({ origin }) => origin), [proxy.url]);
  for (const command of ["show", "undo", "cut", "hold"]) {
    const start = performance.now();
    assert.match(await it.says([command]), /Port the parser/);
    assert.ok(performance.now() - start < 10_000, `${command} waited for its 20 s deadline`);
  }
  suspended.child.kill("SIGCONT");
  assert.match(await it.says(["hold"], it.other), /Something else/);
});

Deno.test("a 0.3 proxy takes the orders that it knows, and undo says what to do", async () => {
  await using it = projects();
  const row = { id: "abcdef012345", agent: "Codex", folder: it.app, role: "main", last_active: 1 };
  await using old = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ method }) => Response.json(method === "GET" ? [row] : row),
  );
  const port = String(old.addr.port);
  it.box.write(`.local/state/cliff/secret-${port}`, `secret\n${Deno.pid}\n`);
  assert.match(await it.says(["hold", "--port", port]), /\(main\)\nIt is now held: no cliff until/);
  const { code, stderr } = await it.cliff(["undo", "--port", port]);
  assert.deepEqual([code, /cliff restart/.test(stderr)], [1, true]);
});
