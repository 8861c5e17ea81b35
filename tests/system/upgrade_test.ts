import assert from "node:assert/strict";
import { namesIn } from "../../src/base/system/paths.ts";
import { output, succeeds } from "../../src/base/system/processes.ts";
import { RUNTIME_FOLDER, VERSION } from "../../src/base/system/program.ts";
import { BUILD, copyBuild, installFrom, ok } from "../support/build.ts";
import {
  clientOf,
  collect,
  eventually,
  freePort,
  NOWHERE,
  ROOT,
  scratch,
} from "../support/cliff.ts";
import { Conversation, extendsHistory, summaryIn } from "../support/conversation.ts";
import { errorBody, startProvider } from "../support/provider.ts";

const RELEASES = {
  "0.2.0": "2936fb7379a44f03918a8da99a065d2c2bfdffae",
  "0.3.0": "5c32f6c6a04cedfdae94aa2af359476e2304effb",
};
const MODEL = "claude-sonnet-4-5";
const GIT = ["git", "-C", ROOT, "-c", "safe.directory=*"];

/** Defines a test that starts from a running service of an earlier release, by its own installer. */
async function testFrom(version, name, body) {
  const commit = RELEASES[version];
  const ignore = !await succeeds([...GIT, "cat-file", "-e", commit]);
  const reason = ignore ? ` (skipped: this checkout's history lacks ${commit.slice(0, 7)})` : "";
  Deno.test(`an upgrade from a running ${version} ${name}${reason}`, { ignore }, async () => {
    await using provider = startProvider();
    await using box = scratch();
    await output([...GIT, "archive", "--prefix=old/", "--output", `${box.home}/old.tar`, commit]);
    await ok(box, ["tar", "-xf", "old.tar"]);
    await output([Deno.execPath(), "install", "--quiet"], { cwd: `${box.home}/old` });
    await ok(box, ["sh", "old/install.sh"], { env: BUILD });
    const service = await enable(box, provider);
    assert.equal((await service.status()).version, version);
    await body(service);
  });
}

async function enable(box, provider) {
  const port = `${freePort()}`;
  const client = clientOf(`http://127.0.0.1:${port}`);
  const cliff = (...args) =>
    ok(box, [`${box.home}/.local/bin/cliff`, ...args], { env: { SHELL: "bash" } });
  const upstreams = ["--anthropic-upstream", provider.url, "--openai-upstream", NOWHERE];
  await cliff("enable", "--port", port, "--threshold", "8000", ...upstreams);
  return {
    cliff,
    provider,
    status: client.status,
    /** Sends a conversation's next request, and gives the messages that the provider received. */
    async forward(talk, headers) {
      assert.equal((await client.send(talk, {}, headers)).status, 200);
      return provider.last().messages;
    },
    async newestId() {
      return (await client.events(provider.requests.length)).at(-1).sid;
    },
    async install() {
      await copyBuild(`${box.home}/new`);
      const { code, stdout, stderr } = await installFrom(box, `${box.home}/new`);
      assert.equal(code, 0, stderr);
      assert.match(stdout, /run: cliff restart/);
    },
    async restart() {
      await cliff("restart");
      assert.equal((await client.status()).version, VERSION);
    },
  };
}

const talkAbout = (task) => new Conversation("anthropic", { task, model: MODEL });

/** `rewordings` is 1 if the release's summary is not today's, which then takes its place. */
async function keepsLedgerAndCut(service, rewordings) {
  const { cliff, provider, forward, install, restart, status } = service;
  // A refusal forces this cut below the threshold, so a proxy that had lost it would not make it.
  const talk = talkAbout("the ledger and the cut").steps(8);
  const refusals = [Response.json(errorBody("prompt is too long"), { status: 400 })];
  provider.options.intercept = () => refusals.pop();
  const first = await forward(talk);
  assert.ok(summaryIn(first));
  const total = async () => JSON.parse(await cliff("stats", "--json")).total;
  const before = await eventually(async () => (await total()).requests === 1 && await total());

  await install();
  for (const field of ["requests", "cliffs", "input_tokens", "output_tokens", "cost"]) {
    assert.ok(before[field] > 0, field);
    assert.equal((await total())[field], before[field], field);
  }
  const second = await forward(talk.step());
  assert.ok(extendsHistory(second, first), "the old proxy lost its cut");
  assert.match(await cliff("status"), /cliff restart/);

  await restart();
  assert.equal((await status()).store_entries, 1);
  const third = await forward(talk.step());
  const turnsIn = (messages) =>
    messages.slice(messages.findIndex(({ role }) => role === "assistant"));
  assert.ok(summaryIn(third) && extendsHistory(turnsIn(third), turnsIn(second)), "the cut moved");
  assert.equal(summaryIn(third) === summaryIn(second), rewordings === 0);
  assert.ok(extendsHistory(await forward(talk.step()), third));
  await eventually(async () => (await total()).requests === 4);
  assert.equal((await total()).cliffs, 1 + rewordings);
}

await testFrom("0.2.0", "keeps its ledger and cut", (service) => keepsLedgerAndCut(service, 1));
await testFrom("0.3.0", "keeps its ledger and cut", (service) => keepsLedgerAndCut(service, 0));

await testFrom("0.3.0", "keeps each order, also one that no request has met", async (service) => {
  const { cliff, forward, newestId } = service;
  const session = { "x-claude-code-session-id": "a-session" };
  const talks = {};
  const start = async (name, headers) => {
    await forward(talks[name] = talkAbout(name).steps(8), headers);
    return await newestId();
  };
  await cliff("hold", await start("held"));
  await forward(talks.held.step());
  await cliff("hold", await start("just held"));
  await cliff("hold", await start("just held in a session", session));
  await cliff("cut", await start("to be cut"));
  const released = await start("just released");
  await cliff("hold", released);
  await forward(talks["just released"].step());
  await cliff("hold", "--release", released);

  await service.install();
  await service.restart();
  const isCut = async (name, steps, headers) =>
    Boolean(summaryIn(await forward(talks[name].steps(steps), headers)));
  assert.deepEqual({
    held: await isCut("held", 12),
    justHeld: await isCut("just held", 12),
    justHeldInASession: await isCut("just held in a session", 12, session),
    toBeCut: await isCut("to be cut", 1),
    justReleased: await isCut("just released", 12),
  }, {
    held: false,
    justHeld: false,
    justHeldInASession: false,
    toBeCut: true,
    justReleased: true,
  });
});

Deno.test("a running proxy loads the price list, AWS's libraries and recall after its files are gone", async () => {
  await using provider = startProvider({
    intercept: () =>
      Response.json({ content: [], usage: { input_tokens: 1000, output_tokens: 1 } }),
  });
  await using box = scratch();
  await copyBuild(`${box.home}/new`);
  assert.equal((await installFrom(box, `${box.home}/new`)).code, 0);
  const cliff = `${box.home}/.local/bin/cliff`;
  box.write(".aws/config", "[default]\naws_access_key_id = OWN\naws_secret_access_key = made-up\n");
  const agent =
    `#!/bin/sh\ncat "$TMPDIR"/cliff-*/mcp.json; echo " $ANTHROPIC_BEDROCK_BASE_URL"; cat`;
  box.write("agents/claude", agent, 0o755);
  const upstreams = ["--anthropic-upstream", NOWHERE, "--bedrock-upstream", provider.url];
  const run = box.spawn([cliff, "run", "--recall", ...upstreams, "claude"], {
    stdin: "piped",
    env: {
      PATH: `${box.home}/agents:/usr/bin:/bin`,
      CLAUDE_CODE_USE_BEDROCK: "1",
      AWS_REGION: "us-east-1",
      AWS_EC2_METADATA_DISABLED: "true",
      // Deno's own cache could not stand in for the files.
      DENO_DIR: "/dev/null/deno",
    },
  });
  const [said, complaints] = [collect(run.stdout), collect(run.stderr)];
  const [, servers, bedrock] = await eventually(
    () => /^(\{.*\}) (http\S+)\n/.exec(said.text),
    () => said.text + complaints.text,
  );

  // An upgrade keeps the files of the program that it replaces, so it takes two to remove them.
  const runtime = `${box.home}/.local/bin/${RUNTIME_FOLDER}`;
  box.write("later/cliff", "#!/bin/sh\necho works on this machine\n", 0o755);
  for (const hasFilesLeft of [true, false]) {
    assert.equal((await installFrom(box, `${box.home}/later`)).code, 0);
    assert.equal(namesIn(runtime).length > 0, hasFilesLeft);
  }

  const signed = await clientOf(bedrock).post(`/model/anthropic.${MODEL}-20250929-v1:0/invoke`, {
    messages: [{ role: "user", content: "hello" }],
  }, {
    authorization: "AWS4-HMAC-SHA256 Credential=AGENT/20260101/us-east-1/bedrock/aws4_request",
  });
  assert.equal(signed.status, 200, await signed.text());
  assert.match(provider.last().headers.get("authorization"), /Credential=OWN\//);

  const [{ url, headers }] = Object.values(JSON.parse(servers).mcpServers);
  const tools = await clientOf(url).post("", { jsonrpc: "2.0", id: 1, method: "tools/list" }, {
    ...headers,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  });
  assert.match(await tools.text(), /Get back tool output/);

  await run.stdin.close();
  assert.equal((await run.status).code, 0);
  await Promise.all([said.done, complaints.done]);
  assert.ok(JSON.parse((await box.cliff(["stats", "--json"])).stdout).total.cost > 0);
});
