import assert from "node:assert/strict";
import { engineSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import { CLIFF, NOWHERE, scratch, startRig } from "../support/cliff.ts";
import { Conversation, filler, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const codex = (thread) => ({ "user-agent": "codex_exec/1", "thread-id": thread });
const claude = (agent) => ({ "x-claude-code-session-id": "s", "x-claude-code-agent-id": agent });
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const RECALL = { threshold: 8000, recall: true };

/** A conversation whose first output, with the id `ll_1_0`, is dropped. */
const after = (api, result) => new Conversation(api).step({ calls: [{ result }] }).steps(24);

async function recall(rig, _meta, args) {
  const params = { name: "recall", arguments: args, _meta };
  const response = await rig.post(
    "/__cliff__/recall",
    { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    {
      ...bearer(rig.proxy.recall.token),
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
  );
  const { result } = JSON.parse((await response.text()).match(/\{.*/)[0]);
  return { text: result.content[0].text, isError: result.isError ?? false };
}

Deno.test("recall gives a marker's output whole, a page at a time, and searches", async () => {
  await using rig = startRig({ ...RECALL, threshold: 18_000 });
  const output = `${filler(17_000)}a.Needle(`;
  const { messages } = await rig.forward(after("responses", output), {}, codex("t"));
  const [, id] = summaryIn(messages).match(/omitted: 17009 characters, id (\w+)\]/);
  const ask = (args) => recall(rig, { threadId: "t" }, args);

  const pages = await Promise.all([1, 2, 3].map((page) => ask({ id, page })));
  assert.equal(pages.map(({ text }) => text.replace(/^.*page \d of 3\]\n/, "")).join(""), output);
  assert.match((await ask({ query: "A.needle(" })).text, RegExp(`^\\[1 found.*\nid ${id}, page 3`));
  assert.equal((await ask({})).text.split("\n").length, 16);
  assert.match((await ask({ page: 2 })).text, RegExp(`page 2 of 2[^]*id ${id}`));
  for (const bad of [{ id, page: 4 }, { id, page: 0 }, { id: "nothing" }, { query: 5 }]) {
    assert.ok((await ask(bad)).isError, JSON.stringify(bad));
  }
});

Deno.test("recall answers only from the caller's conversation, and not when in doubt", async () => {
  const call = { name: "mcp__cliff__recall", input: {} };
  await using rig = startRig(RECALL, { reply: () => ({ call }) });
  const send = async (agent, stream) => {
    const talk = after("anthropic", `OF-${agent || "main"} ${filler(2000)}`);
    return (await rig.send(talk, { stream }, claude(agent))).text.match(/toolu_\w+/)[0];
  };
  const ask = (id) => recall(rig, { "claudecode/toolUseId": id }, { id: "ll_1_0" });
  const [main, subagent] = [await send("", true), await send("subagent", false)];
  assert.match((await ask(main)).text, /OF-main/);
  assert.match((await ask(subagent)).text, /OF-subagent/);
  for (const meta of [{}, { threadId: "" }, { threadId: "x" }, { "claudecode/toolUseId": "x" }]) {
    assert.match((await recall(rig, meta, {})).text, /cannot tell which conversation/);
  }

  const content = [{ type: "tool_use", id: "toolu_same", ...call }];
  rig.provider.options.intercept = () => Response.json({ type: "message", content });
  await send("", false);
  await send("subagent", false);
  assert.match((await ask("toolu_same")).text, /cannot tell which conversation/);
});

Deno.test("the recall token opens its route and no other", async () => {
  await using rig = startRig(RECALL);
  const status = async (path, headers) => {
    const response = await fetch(`${rig.url}/__cliff__/${path}`, { headers });
    await response.body?.cancel();
    return response.status;
  };
  assert.equal(await status("recall"), 401);
  assert.equal(await status("recall", bearer("wrong")), 401);
  assert.equal(await status("conversations", bearer(rig.proxy.recall.token)), 401);
  assert.equal(await status("conversations", bearer(rig.proxy.secret)), 200);
});

Deno.test("without --recall there is no route and no id, and cuts are kept apart", async () => {
  await using rig = startRig({ threshold: 8000 });
  const { messages } = await rig.forward(after("responses", filler(2000)));
  assert.match(summaryIn(messages), /omitted: 2000 characters\]/);
  const response = await rig.post("/__cliff__/recall", {}, bearer(rig.proxy.secret));
  assert.deepEqual([response.status, /without --recall/.test(await response.text())], [404, true]);
  const key = (recall) => engineSettings(withDefaults({ recall })).key;
  assert.notEqual(key(true), key(false));
});

Deno.test("agents get the token by a private file or the environment", async () => {
  await using box = scratch();
  const run = (name, script, ...args) => {
    const program = box.write(name, `#!/bin/sh\necho "$@"\n${script}`, 0o755);
    const upstreams = ["--anthropic-upstream", NOWHERE, "--openai-upstream", NOWHERE];
    return box.cliff(["run", "--recall", ...upstreams, "--", program, ...args]);
  };
  const own = '--settings={"permissions":{"allow":["Bash"]}}';
  const [claude, codex] = await Promise.all([
    run("claude", 'ls -l "${1#*=}"; cat "${1#*=}"', own),
    run("codex", 'echo "$CLIFF_RECALL_TOKEN"'),
  ]);
  for (const { stdout } of [claude, codex]) {
    const [commandLine, ...rest] = stdout.split("\n");
    assert.doesNotMatch(commandLine, /[\da-f]{64}/);
    assert.match(rest.join(), /[\da-f]{64}/);
  }
  assert.match(claude.stdout, /"allow":\["Bash","mcp__cliff__recall"\].*\n-rw-------/);
});

Deno.test("run says so when the command took no recall tool", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const body = JSON.stringify(JSON.stringify(new Conversation("chat").body()));
  const client = `await fetch(Deno.env.get("OPENAI_BASE_URL") + "/chat/completions",
    { method: "POST", body: ${body} })`;
  const flags = ["--recall", "--openai-upstream", provider.url, "--anthropic-upstream", NOWHERE];
  const { stderr } = await box.cliff(["run", ...flags, "--", CLIFF[0], "eval", client]);
  assert.match(stderr, /did not take the recall tool/);
});
