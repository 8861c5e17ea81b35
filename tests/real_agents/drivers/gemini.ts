import { acp, call, oneShot } from "../driving.ts";

export const GEMINI_OFFLINE = {
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
  // A script's steps look alike, and it would ask a model whether they are a loop.
  model: { disableLoopDetection: true },
};

const [MODEL, OTHER_MODEL] = ["gemini-2.5-pro", "gemini-2.5-flash-lite"];

const LOGINS = {
  gemini: ["gemini-api-key", { GEMINI_API_KEY: "made-up" }],
  vertex: ["vertex-ai", { GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_API_KEY: "made-up" }],
  codeAssist: [
    "oauth-personal",
    { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "made-up" },
  ],
};

export default {
  name: "Gemini CLI",
  package: "@google/gemini-cli",
  command: "gemini",
  program: "@google/gemini-cli/bundle/gemini.js",
  env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
  threshold: 30_000,
  runs: [["gemini", "ACP"], ["vertex", "one-shot"], ["codeAssist", "one-shot"]],
  modes: {
    "one-shot": oneShot(({ text, isResumed, isSwitched }) => [
      ...isResumed ? ["--resume", "latest"] : [],
      ...isSwitched ? ["-m", OTHER_MODEL, "--approval-mode", "plan"] : ["-m", MODEL, "--yolo"],
      ...["-p", text],
    ]),
    ACP: acp({
      args: ["--acp", "-m", MODEL, "--yolo"],
      switching: () => ({
        "session/set_mode": { modeId: "plan" },
        "session/set_model": { modelId: OTHER_MODEL },
      }),
    }),
  },

  setUp(box, { rule, skill, servers }) {
    box.write("project/service/GEMINI.md", rule);
    box.write("project/.gemini/skills/release/SKILL.md", skill);
    const [selectedType, login] = LOGINS[box.api];
    const settings = { ...GEMINI_OFFLINE, security: { auth: { selectedType } } };
    box.write(".gemini/settings.json", JSON.stringify({ ...settings, mcpServers: servers }));
    // Otherwise it starts twice, the second time with more memory.
    Object.assign(box.env, login, { GEMINI_CLI_NO_RELAUNCH: "true" });
  },

  // It asks questions only in its own terminal interface.
  steps: () => ({
    read: (file_path) => call("read_file", { file_path }),
    skill: (name) => call("activate_skill", { name }),
    list: (description) => call("write_todos", { todos: [{ description, status: "in_progress" }] }),
    delegate: (prompt) => call("invoke_agent", { agent_name: "generalist", prompt }),
    report: (response) => call("complete_task", { result: { response } }),
    write: (file_path, content) => call("write_file", { file_path, content }),
    mcp: (server, tool, input) => call(`mcp_${server}_${tool}`, input),
  }),
  switched: () => ({ mode: "# Active Approval Mode: Plan", model: OTHER_MODEL }),
  log: (box) => `${box.home}/.gemini/tmp/project/chats`,
};
