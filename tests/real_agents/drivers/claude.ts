import { call, jsonLines, oneShot } from "../driving.ts";
import { PLATFORM } from "../packages.ts";

const OTHER_MODEL = "claude-sonnet-4-5";
const ALLOWED = ["--allowedTools", "Bash,Agent,Skill,mcp__tracker,mcp__team_wiki"];

const flagsFor = ({ isResumed, isSwitched }) => [
  ...isResumed ? ["--continue"] : [],
  ...isSwitched ? ["--model", OTHER_MODEL] : [],
  ...["--permission-mode", isSwitched ? "plan" : "acceptEdits", ...ALLOWED],
];

/** What editors and the SDK speak. */
function streamJson(box, opening) {
  const args = [
    ...["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
    ...["--permission-prompt-tool", "stdio", ...flagsFor(opening)],
  ];
  const lines = jsonLines(box, args, ({ type, request_id, request }) => {
    if (type !== "control_request") return undefined;
    const { questions } = request.input;
    const answers = questions && { [questions[0].question]: box.answer };
    const response = { behavior: "allow", updatedInput: { ...request.input, answers } };
    return { type: "control_response", response: { subtype: "success", request_id, response } };
  });
  const control = async (request) => {
    await lines.send({ type: "control_request", request_id: request.subtype, request });
    await lines.next(({ type }) => type === "control_response");
  };
  return {
    async say({ text, isSwitched }) {
      if (isSwitched && !opening.isSwitched) {
        await control({ subtype: "set_permission_mode", mode: "plan" });
        await control({ subtype: "set_model", model: OTHER_MODEL });
      }
      await lines.send({ type: "user", message: { role: "user", content: text } });
      await lines.next(({ type }) => type === "result");
    },
    close: lines.close,
  };
}

const start = (task) => ["-p", task, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

export default {
  name: "Claude Code",
  package: "@anthropic-ai/claude-code",
  command: "claude",
  program: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
  env: { ANTHROPIC_API_KEY: "made-up", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  threshold: 44_000,
  defersMcp: true,
  runs: [["anthropic", "one-shot"], ["anthropic", "stream-json"]],
  modes: {
    "one-shot": oneShot((turn) => ["-p", turn.text, ...flagsFor(turn)]),
    "stream-json": streamJson,
  },

  setUp(box, { rule, skill, servers }) {
    box.write("project/service/CLAUDE.md", rule);
    box.write("project/.claude/skills/release/SKILL.md", skill);
    box.write(".claude.json", JSON.stringify({ mcpServers: servers }));
    box.env.CLAUDE_CODE_ENABLE_TODO_TOOLS = "1";
  },

  steps: (box) => ({
    read: (file_path) => call("Read", { file_path }),
    skill: (skill) => call("Skill", { skill }),
    list: (subject) => [
      call("ToolSearch", { query: "select:TaskCreate" }),
      call("TaskCreate", { subject, description: "All of it" }),
    ],
    delegate: (prompt) =>
      call("Agent", { description: "Survey", prompt, run_in_background: false }),
    write: (file_path, content) => call("Write", { file_path, content }),
    mcp: (server, tool, input) => [
      call("ToolSearch", { query: `select:mcp__${server}__${tool}` }),
      call(`mcp__${server}__${tool}`, input),
    ],
    ask: box.mode === "one-shot"
      ? undefined
      : (question) => call("AskUserQuestion", { questions: [question] }),
  }),
  switched: () => ({ mode: "Plan mode is active.", model: OTHER_MODEL }),
  log: (box) => `${box.home}/.claude/projects`,

  start,
  resume: (text) => ["--continue", ...start(text)],
  shell: (command) => ({ name: "Bash", input: { command, description: "One step" } }),
};
