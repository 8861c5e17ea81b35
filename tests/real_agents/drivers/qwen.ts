import { acp, call, oneShot } from "../driving.ts";

export const QWEN_SETTINGS = {
  $version: 4,
  privacy: { usageStatisticsEnabled: false },
  ui: { enableFollowupSuggestions: false },
  general: { enableAutoUpdate: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
  security: { auth: { selectedType: "openai" } },
  // Under load, its pseudo-terminal loses the output of a quick command.
  tools: { todoWrite: { enabled: true }, shell: { enableInteractiveShell: false } },
  model: { name: "qwen3-coder-plus" },
};

const OTHER_MODEL = "qwen3-coder-flash";

const LOGINS = {
  chat: ["openai", { OPENAI_API_KEY: "made-up" }],
  responses: ["openai-responses", { OPENAI_API_KEY: "made-up" }],
  anthropic: ["anthropic", { ANTHROPIC_API_KEY: "made-up" }],
};

export default {
  name: "Qwen Code",
  package: "@qwen-code/qwen-code",
  command: "qwen",
  program: "@qwen-code/qwen-code/cli-entry.js",
  env: {},
  threshold: 40_000,
  defersMcp: true,
  runs: [["chat", "ACP"], ["anthropic", "one-shot"], ["responses", "one-shot"]],
  modes: {
    "one-shot": oneShot(({ text, isResumed, isSwitched }) => [
      ...isResumed ? ["--continue"] : [],
      ...isSwitched ? ["-m", OTHER_MODEL, "--approval-mode", "plan"] : ["--yolo"],
      ...["-p", text],
    ]),
    ACP: acp({
      args: ["--acp", "--yolo"],
      switching: () => ({
        "session/set_mode": { modeId: "plan" },
        "session/set_model": { modelId: OTHER_MODEL },
      }),
      permitting: (box) => ({ answers: { 0: box.answer } }),
    }),
  },

  setUp(box, { rule, skill, servers }) {
    // Over ACP it never loads a rule that is for some paths only.
    if (box.mode === "ACP") box.write("project/QWEN.md", rule);
    else box.write("project/.qwen/rules/sql.md", `---\npaths:\n  - "**/*.sql"\n---\n${rule}`);
    box.write("project/.qwen/skills/release/SKILL.md", skill);
    const [selectedType, login] = LOGINS[box.api];
    // A session can change only to a model that is listed.
    const openai = [QWEN_SETTINGS.model.name, OTHER_MODEL]
      .map((id) => ({ id, envKey: "OPENAI_API_KEY", baseUrl: "$OPENAI_BASE_URL" }));
    const listed = box.mode === "ACP" && { modelProviders: { openai } };
    const settings = { ...QWEN_SETTINGS, ...listed, security: { auth: { selectedType } } };
    box.write(".qwen/settings.json", JSON.stringify({ ...settings, mcpServers: servers }));
    const address = box.api === "anthropic"
      ? { ANTHROPIC_BASE_URL: box.provider.url }
      : { OPENAI_BASE_URL: `${box.provider.url}/v1` };
    Object.assign(box.env, login, address);
  },

  steps: (box) => ({
    read: (file_path) => call("read_file", { file_path }),
    skill: (skill) => call("skill", { skill }),
    // While an item is open, it adds whole messages that a resume leaves out.
    list: (content) => call("todo_write", { todos: [{ id: "1", content, status: "completed" }] }),
    delegate: (prompt) =>
      call("agent", { description: "Survey", prompt, run_in_background: false }),
    write: (file_path, content) => call("write_file", { file_path, content }),
    mcp: (server, tool, input) => [
      call("tool_search", { query: `select:mcp__${server}__${tool}` }),
      call(`mcp__${server}__${tool}`, input),
    ],
    ask: box.mode === "one-shot"
      ? undefined
      : (question) => call("ask_user_question", { questions: [question] }),
  }),
  switched: () => ({ mode: "Plan mode is active.", model: OTHER_MODEL }),
  log: (box) => `${box.home}/.qwen/projects`,
  faults: (box) => ({
    "no cliff on resume": "a resume leaves out notes that the summary held",
    ...box.mode === "ACP" && { Context: "its requests name no MCP server until one is called" },
  }),

  shell: (command) => ({ name: "run_shell_command", input: { command, description: "One step" } }),
};
