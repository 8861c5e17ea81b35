// Which rows a request is read by.

import assert from "node:assert/strict";
import { CONVENTIONS } from "../../src/agents/registry.ts";
import { KnownAgents } from "../../src/core/conventions/known_agents.ts";
import { directive } from "../../src/core/conventions/vocabulary.ts";
import { anthropic } from "../../src/core/dialects/anthropic.ts";
import { read } from "../../src/core/engine/reading.ts";
import { ReadingCache } from "../../src/core/engine/reading_cache.ts";
import { engineSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import { examplesOf } from "../fuzz/fragments.ts";
import { APIS, Conversation } from "../support/conversation.ts";
import { DIALECTS, forwarder, untilCliff } from "../support/engine.ts";
import { SIGNS } from "../support/signs.ts";
import { unknownIn } from "../support/unknown.ts";

const KNOWN = new KnownAgents(CONVENTIONS);
const SETTINGS = engineSettings(withDefaults({}));
const BORROWED = { "user-agent": "claude-cli/2.1.0" };

const names = (agents) => agents.map(({ identity }) => identity.name);
const rowsOf = (name) => KNOWN.rowsOf(CONVENTIONS.find(({ identity }) => identity.name === name));

function readBody(body, headers, dialect = anthropic, cache = new ReadingCache(0)) {
  const bytes = new TextEncoder().encode(JSON.stringify(body));
  const posted = { dialect, path: "", headers: new Headers(headers), body: bytes };
  return read(posted, () => SETTINGS, cache, KNOWN);
}

Deno.test("each agent is identified in every API", async () => {
  for (const name of names(CONVENTIONS)) {
    const { headers, system } = SIGNS[name];
    for (const api of APIS) {
      const body = new Conversation(api, { system }).step().body();
      assert.ok((await readBody(body, headers, DIALECTS[api])).rows === rowsOf(name), name);
    }
  }
});

Deno.test("a borrowed login loses no rows", async () => {
  const sent = (...texts) => {
    const system = ["You are Claude Code, a CLI.", ...texts].map((text) => ({
      type: "text",
      text,
    }));
    return readBody({ ...new Conversation("anthropic").body(), system }, BORROWED);
  };
  assert.deepEqual(names((await sent(SIGNS.pi.system)).rows.owners), ["pi", "Claude Code"]);
  assert.ok((await sent("A prompt of the user's own.")).rows === KNOWN.allRows);
});

Deno.test("no task, result or rule file identifies an agent", async () => {
  const { system: claim } = SIGNS.pi;
  for (const api of APIS) {
    const conversation = new Conversation(api, { task: claim, system: `Rules:\n${claim}` });
    const body = conversation.step({ calls: [{ result: claim }] }).body();
    assert.deepEqual((await readBody(body, {}, DIALECTS[api])).agents, []);
  }
});

Deno.test("the cache reuses a reading only under the same rows", async () => {
  const cache = new ReadingCache(1e7);
  const body = new Conversation("anthropic").step().say("[SUGGESTION MODE: guess]").body();
  const historyFor = async (name) =>
    (await readBody(body, SIGNS[name].headers, anthropic, cache)).history;
  const first = await historyFor("Claude Code");
  assert.ok(first.endsAside);
  assert.ok(!(await historyFor("opencode")).endsAside);
  assert.ok((await historyFor("Claude Code")).entryAt(0) === first.entryAt(0));
});

/** It claims every note and every call. */
const NEWCOMER = {
  identity: { name: "newcomer", userAgent: /^newcomer/, folder: /$^/ },
  wrappers: ["note"],
  notes: [{ opens: /^/, also: "block", means: directive("everything") }],
  tools: [{ name: /.*/, claims: () => true, answered: () => directive("everything") }],
  sideRequests: [/^Go on/],
};

async function forwarded(conventions, { headers, system }) {
  const forward = forwarder({ threshold: 8000 }, DIALECTS, conventions);
  const conversation = new Conversation("chat", { system });
  conversation.headers = new Headers(headers);
  const input = { path: "a.ts", skill: "a", command: "cat a.ts", content: "b" };
  const calls = ["read", "edit", "bash", "skill", "view", "read_file", "apply_patch"]
    .map((name) => ({ name, input, result: "Successfully <note>did</note>" }));
  conversation.step({ calls }).say("Go on.");
  return (await untilCliff(forward, conversation)).text;
}

Deno.test("neither the registry's order nor a new agent affects an identified agent", async () => {
  const changed = [NEWCOMER, ...CONVENTIONS.toReversed()];
  for (const signs of Object.values(SIGNS)) {
    assert.equal(await forwarded(changed, signs), await forwarded(CONVENTIONS, signs));
  }
  const harmless = [{ ...NEWCOMER, sideRequests: [] }, ...CONVENTIONS];
  assert.notEqual(await forwarded(harmless, {}), await forwarded(CONVENTIONS, {}));
});

Deno.test("no row is hidden by an earlier one of its agent", async () => {
  for (const agent of CONVENTIONS) {
    for (const tool of agent.tools) {
      const input = tool.takes ? { [tool.takes]: "" } : {};
      const examples = await examplesOf(tool.name);
      const wins = (name) => KNOWN.rowsOf(agent).toolRowsFor(name, input)[0]?.tool === tool;
      assert.ok(examples.some(wins), `${agent.identity.name}: ${tool.name}`);
    }
    for (const kind of agent.notes) {
      const wins = (text) => agent.notes.find(({ opens }) => opens.test(text)) === kind;
      assert.ok((await examplesOf(kind.opens)).some(wins), `${agent.identity.name}: ${kind.opens}`);
    }
  }
});

Deno.test("an MCP tool's name gives its server, as each agent writes it", () => {
  const docs = { server: "docs", tool: "find_page" };
  const written = {
    "Claude Code": ["mcp__docs__find_page"],
    "Codex": ["find_page", "mcp__docs__"],
    "opencode": ["docs_find_page"],
    "pi": ["mcp__docs__find_page"],
    "Gemini CLI": ["mcp_docs_find_page"],
    "Qwen Code": ["mcp__docs__find_page"],
    "Cline": ["docs__find_page"],
  };
  for (const [agent, name] of Object.entries(written)) {
    assert.deepEqual(rowsOf(agent).mcpTool(...name), docs, agent);
    assert.match(rowsOf(agent).owners[0].mcp.turnOff("docs"), /docs/);
  }
  assert.deepEqual(rowsOf("Codex").mcpTool("find_page", "mcp__docs"), docs);
  assert.equal(rowsOf("Codex").mcpTool("spawn_agent", "collaboration"), undefined);
  assert.equal(rowsOf("opencode").mcpTool("apply_patch"), undefined);
  assert.equal(rowsOf("opencode").mcpTool("plan_exit"), undefined);
  assert.equal(KNOWN.allRows.mcpTool("docs_find_page"), undefined);
});

Deno.test("Gemini CLI's and Qwen Code's side requests are known", () => {
  const check = "Analyze *only* the content and structure of your immediately preceding response";
  const asked = {
    "Gemini CLI": [check, "Generate a new <state_snapshot> based on this."],
    "Qwen Code": [
      check,
      "[SUGGESTION MODE: guess]",
      "First, reason in your <analysis> block. Then, produce the <state_snapshot>.",
    ],
  };
  for (const [agent, texts] of Object.entries(asked)) {
    for (const text of texts) assert.ok(rowsOf(agent).isSideRequest(text), text);
  }
});

Deno.test("the notes and tools that no row knows are listed", async () => {
  const tools = ["Read", "Teleport", "mcp__docs__find", "bash"].map((name) => ({ name }));
  const body = new Conversation("anthropic", { tools }).step()
    .say("<system-reminder>Plan mode is active.</system-reminder>")
    .say("<system-reminder>Moon mode is on.</system-reminder>").say("<moon>Full.</moon>").body();
  assert.deepEqual(await unknownIn({ api: "anthropic", body, ...SIGNS["Claude Code"] }), {
    notes: ["Moon mode is on.", "<moon>Full.</moon>"],
    tools: ["Teleport", "bash"],
  });
});
