// What a request of each agent shows of its sender.

export const SIGNS = {
  "Claude Code": { headers: { "user-agent": "claude-cli/2.1.0", "x-claude-code-session-id": "s" } },
  "Codex": { headers: { "user-agent": "codex_exec/0.177.0", "thread-id": "t" } },
  "opencode": { headers: { "user-agent": "opencode/1.19.0" } },
  "pi": { system: "You are a coding assistant running inside pi, a harness." },
  "Gemini CLI": { headers: { "user-agent": "GeminiCLI/0.72.0" } },
  "Qwen Code": { headers: { "user-agent": "QwenCode/0.20.0" } },
  "Cline": { system: "You are Cline, an engineer." },
  "Copilot CLI": { system: "You are the GitHub Copilot CLI, a program." },
};
