import { stringify } from "smol-toml";
import { call, jsonRpc, oneShot } from "../driving.ts";

export const CODEX_OFFLINE = `check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
`;

const EFFORT = "xhigh";

const script = (tool, input) => call("exec", `text(await tools.${tool}(${JSON.stringify(input)}))`);
const team = (name, input) => ({ call: { name, input, namespace: "collaboration" } });
const shell = (cmd) => ({
  name: "exec",
  input: `text((await tools.exec_command(${JSON.stringify({ cmd, login: false })})).output)`,
});
const start = (task) => ["exec", "-s", "danger-full-access", task];
const resume = (text) => ["exec", "-s", "danger-full-access", "resume", "--last", text];

/** The server behind Codex's own interfaces. */
async function appServer(box) {
  const rpc = jsonRpc(box, ["app-server"], {
    "item/tool/requestUserInput": ({ questions: [{ id }] }) => ({
      answers: { [id]: { answers: [box.answer] } },
    }),
  });
  const clientInfo = { name: "codex_vscode", version: "1" };
  await rpc.request("initialize", { clientInfo, capabilities: { experimentalApi: true } });
  await rpc.request("account/login/start", { type: "apiKey", apiKey: "made-up" });
  const access = { sandbox: "danger-full-access", approvalPolicy: "never" };
  const { thread, model } = box.session
    ? await rpc.request("thread/resume", { threadId: box.session, ...access })
    : await rpc.request("thread/start", access);
  const threadId = box.session = thread.id;
  return {
    async say({ text, isSwitched }) {
      const collaborationMode = isSwitched
        ? { mode: "plan", settings: { model, reasoning_effort: EFFORT } }
        : { mode: "default", settings: { model } };
      const input = [{ type: "text", text }];
      await rpc.request("turn/start", { threadId, input, collaborationMode });
      await rpc.next((it) => it.method === "turn/completed" && it.params.threadId === threadId);
    },
    close: rpc.close,
  };
}

export default {
  name: "Codex",
  package: "@openai/codex",
  command: "codex",
  program: "@openai/codex/bin/codex.js",
  env: { CODEX_API_KEY: "made-up" },
  threshold: 40_000,
  defersMcp: true,
  runs: [["responses", "one-shot"], ["responses", "app-server"]],
  modes: {
    "one-shot": oneShot(({ text, isResumed, isSwitched }) => [
      ...isSwitched ? ["-c", `model_reasoning_effort=${EFFORT}`] : [],
      ...isResumed ? resume(text) : start(text),
    ]),
    "app-server": appServer,
  },

  setUp(box, { rule, skill, servers }) {
    box.write("project/AGENTS.md", rule);
    box.write("project/.agents/skills/release/SKILL.md", skill);
    const required = Object.entries(servers).map(([name, it]) => [name, { ...it, required: true }]);
    const tools = { update_plan: { enabled: true } };
    const settings = stringify({ tools, mcp_servers: Object.fromEntries(required) });
    box.write(".codex/config.toml", CODEX_OFFLINE + settings);
  },

  steps: (box) => ({
    read: (path) => ({ call: shell(`cat ${path}`) }),
    skill: (name) =>
      script("exec_command", { cmd: `cat .agents/skills/${name}/SKILL.md`, login: false }),
    list: (step) => script("update_plan", { plan: [{ step, status: "in_progress" }] }),
    delegate: (message) => [
      team("spawn_agent", { task_name: "survey", message, fork_turns: "none" }),
      team("wait_agent", { timeout_ms: 60_000 }),
    ],
    write: (path, text) =>
      script("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`),
    mcp: (server, tool, input) => script(`mcp__${server}__${tool}`, input),
    ask: box.mode === "one-shot"
      ? undefined
      : ({ question, header, options }) =>
        call("request_user_input", { questions: [{ id: "a", question, header, options }] }),
  }),
  // `codex exec` has no modes.
  switched: (box) => ({
    mode: box.mode === "one-shot" ? undefined : "<collaboration_mode># Plan Mode",
    effort: EFFORT,
  }),
  log: (box) => `${box.home}/.codex/sessions`,

  start,
  resume,
  shell,
};
