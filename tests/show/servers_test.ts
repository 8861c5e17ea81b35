// What is said of MCP servers, in the forms that the scenario with real agents does not reach.

import assert from "node:assert/strict";
import { filler } from "../support/conversation.ts";
import { CLAUDE, inFolder, started } from "./rig.ts";

const named = (...names) => names.map((name) => ({ name, description: filler(2000) }));
const TOOLS = named("Bash", "mcp__docs__search", "mcp__wiki__search", "mcp__old__list");
const calling = (name, input = {}) => ({ calls: [{ name, input }] });

/** One field of each server of the newest conversation, by name. */
async function each(it, field) {
  const { servers } = await it.contents("");
  return Object.fromEntries(servers.map((server) => [server.name, server[field]]));
}

Deno.test("a server that was used before /compact, or by a subagent, is not advised against", async () => {
  await using it = await started([]);
  const talk = (task) => inFolder("/work/app", "anthropic", { tools: TOOLS, task });
  const compacted = talk("This session is being continued from a previous conversation.").step();
  await it.proxy.send(talk("Mend it").step(calling("mcp__docs__search")), {}, CLAUDE);
  const subagent = { ...CLAUDE, "x-claude-code-agent-id": "a" };
  await it.proxy.send(talk("Look").step(calling("mcp__wiki__search")), {}, subagent);
  await it.proxy.send(compacted, {}, CLAUDE);
  assert.deepEqual(await each(it, "use"), { docs: "elsewhere", wiki: "elsewhere", old: "none" });
  const { stdout } = await it.cliff(["show"]);
  assert.match(
    stdout,
    /not called 1 MCP server so far.*\n +old \(\d+ tokens\): \/mcp disable old\n\n/,
  );

  // Of this session, the proxy has seen nothing but what followed the summary.
  const resumed = talk("This session is being continued from a previous conversation, too.").step();
  await it.proxy.send(resumed, {}, { ...CLAUDE, "x-claude-code-session-id": "other" });
  assert.equal((await each(it, "use")).old, "unknown");
  assert.doesNotMatch((await it.cliff(["show"])).stdout, /mcp disable/);
});

Deno.test("a deferred definition costs nothing until a search has loaded it", async () => {
  await using it = await started([]);
  const tools = TOOLS.map((tool, at) => ({ ...tool, defer_loading: at > 0 }));
  const result = [{ type: "tool_reference", tool_name: "mcp__docs__search" }];
  const talk = inFolder("/work/app", "anthropic", { tools }).step({ calls: [{ result }] });
  await it.proxy.send(talk, {}, CLAUDE);
  const { docs, ...others } = await each(it, "tokens");
  assert.ok(docs > 400);
  assert.deepEqual(others, { wiki: 0, old: 0 });
  const { stdout } = await it.cliff(["show"]);
  assert.match(stdout, /\nold +deferred[^]*cost nothing/);
  assert.doesNotMatch(stdout, /disable old/);
});

Deno.test("servers that are only named, or only called, are listed as deferred", async () => {
  await using it = await started([]);
  const system = "You are an expert coding assistant operating inside pi.\n- mcp__docs (codemode)";
  const talk = inFolder("/", "anthropic", { system, tools: named("codemode") })
    .step(calling("codemode", { code: "await tools.mcp__wiki__search({})" }));
  await it.proxy.send(talk);
  assert.deepEqual(await each(it, "calls"), { docs: 0, wiki: 1 });
  assert.deepEqual(await each(it, "tokens"), { docs: 0, wiki: 0 });
});

Deno.test("Codex's calls count for their own namespace, and so does reading a resource", async () => {
  await using it = await started([]);
  const tools = ["docs", "wiki", "old_notes"]
    .map((name) => ({ type: "namespace", name: `mcp__${name}`, tools: named("search") }));
  const talk = inFolder("/work/app", "responses", { tools }).step(calling("search"));
  talk.messages.find(({ name }) => name === "search").namespace = "mcp__wiki";
  talk.step(calling("read_mcp_resource", { server: "old-notes", uri: "a" }));
  await it.proxy.send(talk, {}, { "user-agent": "codex_exec/1", "thread-id": "t" });
  assert.deepEqual(await each(it, "calls"), { docs: 0, wiki: 1, old_notes: 1 });
  assert.deepEqual(await each(it, "name_is_guessed"), {
    docs: false,
    wiki: false,
    old_notes: true,
  });
});

Deno.test("a server whose name has no marked end stays whole, and is quoted for a shell", async () => {
  await using it = await started([]);
  const tools = named("old-docs-get-page", "old-docs-list-pages", "it's $(x)-run");
  const system = "You are the GitHub Copilot CLI, a terminal assistant built by GitHub.";
  const talk = inFolder("/", "anthropic", { system, tools }).step(calling("old-docs-get-page"));
  await it.proxy.send(talk);
  assert.deepEqual(await each(it, "use"), { "old-docs": "here", "it's $(x)": "none" });
  assert.deepEqual(await each(it, "name_is_guessed"), { "old-docs": true, "it's $(x)": false });
  const command = (await each(it, "turn_off"))["it's $(x)"];
  const { stdout } = await it.box.exec(["sh", "-c", `copilot() { echo "$2"; }; ${command}`]);
  assert.equal(stdout, "it's $(x)\n");
});
