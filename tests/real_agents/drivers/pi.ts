import assert from "node:assert/strict";
import { call, jsonLines, oneShot } from "../driving.ts";

/** A provider, its first model and its second. */
const MODELS = {
  anthropic: ["anthropic", "claude-sonnet-4-5", "claude-opus-4-5"],
  responses: ["openai", "gpt-5", "gpt-5.5"],
  chat: ["gateway", "first", "second"],
};

function flagsFor({ isResumed, isSwitched }, { api }) {
  const [provider, first, second] = MODELS[api];
  const model = ["--provider", provider, "--model", isSwitched ? second : first];
  return [...isResumed ? ["--continue"] : [], ...model];
}

/** `turnsEnd` is the event after which pi waits for the user. */
export const rpcUntil = (turnsEnd) => (box, opening) => {
  const lines = jsonLines(box, ["--mode", "rpc", ...flagsFor(opening, box)]);
  const command = async (message) => {
    await lines.send(message);
    const { success, error } = await lines.next(({ type }) => type === "response");
    assert.ok(success, error);
  };
  const [provider, , modelId] = MODELS[box.api];
  return {
    async say({ text, isSwitched }) {
      if (isSwitched) await command({ type: "set_model", provider, modelId });
      await command({ type: "prompt", message: text });
      await lines.next(({ type }) => type === turnsEnd);
    },
    close: lines.close,
  };
};

export default {
  name: "pi",
  package: "@earendil-works/pi-coding-agent",
  command: "pi",
  program: "@earendil-works/pi-coding-agent/dist/bundle/cli.js",
  env: { PI_OFFLINE: "1", ANTHROPIC_API_KEY: "made-up" },
  threshold: 20_000,
  runs: [["anthropic", "RPC"], ["responses", "RPC"], ["chat", "one-shot"]],
  modes: {
    "one-shot": oneShot((turn, box) => [...flagsFor(turn, box), "-p", turn.text]),
    RPC: rpcUntil("agent_settled"),
  },

  setUp(box, { rule, skill, servers }) {
    box.write("project/AGENTS.md", rule);
    box.write(".pi/agent/skills/release/SKILL.md", skill);
    const gateway = {
      baseUrl: `${box.provider.url}/v1`,
      api: "openai-completions",
      apiKey: "made-up",
      models: [{ id: "first" }, { id: "second" }],
    };
    box.write(".pi/agent/models.json", JSON.stringify({ providers: { gateway } }));
    const direct = Object.entries(servers)
      .map(([name, server]) => [name, { ...server, exposure: "direct" }]);
    box.write(".pi/agent/mcp.json", JSON.stringify({ mcpServers: Object.fromEntries(direct) }));
    box.env.OPENAI_API_KEY = "made-up";
  },

  // Modes, lists, subagents and questions are left to extensions.
  steps: (box) => ({
    read: (path) => call("read", { path }),
    skill: (name) => call("read", { path: `${box.home}/.pi/agent/skills/${name}/SKILL.md` }),
    write: (path, content) => call("write", { path, content }),
    mcp: (server, tool, input) => call(`mcp__${server}__${tool}`, input),
  }),
  switched: (box) => ({ model: MODELS[box.api][2] }),
  log: (box) => `${box.home}/.pi/agent/sessions`,

  shell: (command) => ({ name: "bash", input: { command, description: "One step" } }),
};
