import { acp, call, oneShot } from "../driving.ts";
import { PLATFORM } from "../packages.ts";

const PROVIDERS = {
  chat: { model: "gpt-4.1", other: "gpt-4.1-mini", path: "/v1" },
  responses: { model: "gpt-5.4", other: "gpt-5.5", path: "/v1", wire: "responses" },
  anthropic: { model: "claude-sonnet-4.6", other: "claude-opus-4.6", path: "", type: "anthropic" },
};
const PLAN_MODE = "https://agentclientprotocol.com/protocol/session-modes#plan";

export default {
  name: "Copilot CLI",
  package: "@github/copilot",
  command: "copilot",
  program: `@github/copilot-${PLATFORM}/copilot`,
  env: { COPILOT_OFFLINE: "true", COPILOT_ALLOW_ALL: "true" },
  threshold: 32_000,
  runs: [["chat", "ACP"], ["anthropic", "one-shot"], ["responses", "one-shot"]],
  modes: {
    "one-shot": oneShot(({ text, isResumed, isSwitched }, box) => [
      ...isResumed ? ["--continue"] : [],
      ...isSwitched ? ["--plan", "--model", PROVIDERS[box.api].other] : [],
      ...["--yolo", "-p", text],
    ]),
    ACP: acp({
      args: ["--acp", "--yolo"],
      switching: (box) => ({
        "session/set_mode": { modeId: PLAN_MODE },
        "session/set_model": { modelId: PROVIDERS[box.api].other },
      }),
    }),
  },

  setUp(box, { rule, skill, servers }) {
    // On resume it leaves out the rules that it loaded for one folder, with or without cliff.
    box.write("project/AGENTS.md", rule);
    box.write("project/.github/skills/release/SKILL.md", skill);
    box.write(".copilot/mcp-config.json", JSON.stringify({ mcpServers: servers }));
    const { model, path, type = "openai", wire = "completions" } = PROVIDERS[box.api];
    Object.assign(box.env, {
      COPILOT_PROVIDER_BASE_URL: box.provider.url + path,
      COPILOT_PROVIDER_API_KEY: "made-up",
      COPILOT_PROVIDER_TYPE: type,
      COPILOT_PROVIDER_WIRE_API: wire,
      // It counts the uncut history, and would compact by itself near its model's limit.
      COPILOT_PROVIDER_MAX_PROMPT_TOKENS: "1000000",
      COPILOT_MODEL: model,
    });
  },

  // It has no tool for questions in either mode.
  steps: (box) => ({
    read: (path) => call("view", { path, forceReadLargeFiles: true }),
    skill: (skill) => call("skill", { skill }),
    list: (title) =>
      call("sql", {
        description: "Plan",
        query: `INSERT INTO todos (id, title) VALUES ('move', '${title}')`,
      }),
    delegate: (prompt) =>
      call("task", { name: "survey", agent_type: "explore", description: "Survey", prompt }),
    write: (path, text) =>
      box.api === "responses"
        ? call("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`)
        : call("create", { path, file_text: text }),
    mcp: (server, tool, input) => call(`${server}-${tool}`, input),
  }),
  switched: (box) => ({ mode: "<plan_mode>", model: PROVIDERS[box.api].other }),
  log: (box) => `${box.home}/.copilot/session-state`,
  faults: (box) =>
    box.api === "anthropic"
      ? {}
      : { "no cliff on resume": "a resume leaves out the model's reasoning" },
};
