import assert from "node:assert/strict";
import { call, oneShot } from "../driving.ts";
import { modulesOf, PLATFORM } from "../packages.ts";

/** To load a skill opencode needs ripgrep, which it would download. Codex's package has one. */
export const RIPGREP = `${modulesOf("@openai/codex")}/@openai/codex-${PLATFORM}/vendor/` +
  `${Deno.build.arch}-unknown-linux-musl/codex-path/rg`;

/** A provider, its first model and its second. */
const MODELS = {
  anthropic: ["anthropic", "claude-sonnet-4-5", "claude-opus-4-5"],
  responses: ["openai", "gpt-5", "gpt-5-mini"],
  chat: ["gateway", "first", "second"],
};

function choicesFor({ isSwitched }, { api }) {
  const [providerID, first, second] = MODELS[api];
  const model = { providerID, modelID: isSwitched ? second : first };
  return { agent: isSwitched ? "plan" : "build", model };
}

function runArgs(turn, box) {
  const { agent, model: { providerID, modelID } } = choicesFor(turn, box);
  const flags = ["--pure", "-m", `${providerID}/${modelID}`, "--agent", agent];
  return ["run", ...flags, ...turn.isResumed ? ["-c"] : [], turn.text];
}

/** The server behind opencode's own interfaces. */
async function serve(box) {
  const server = box.start(["serve", "--pure", "--hostname", "127.0.0.1", "--port", "0"]);
  const [url] = await server.until(() =>
    /http:\/\/127\.0\.0\.1:\d+(?=\s)/.exec(server.stdout.text)
  );
  const request = async (path, body) => {
    const headers = { "content-type": "application/json" };
    const post = body && { method: "POST", headers, body: JSON.stringify(body) };
    const response = await fetch(url + path, post);
    const text = await response.text();
    assert.ok(response.ok, `${path}: ${text}`);
    return JSON.parse(text);
  };
  box.session ??= (await request("/session", {})).id;
  return {
    async say(turn) {
      const message = { ...choicesFor(turn, box), parts: [{ type: "text", text: turn.text }] };
      let isOver = false;
      const reply = request(`/session/${box.session}/message`, message)
        .finally(() => isOver = true);
      const answering = server.until(async () => {
        for (const { id } of await request("/question")) {
          await request(`/question/${id}/reply`, { answers: [[box.answer]] });
        }
        return isOver;
      });
      await Promise.all([reply, answering]);
    },
    async close() {
      await server.stop();
      await server.ended([0, 143]);
    },
  };
}

export default {
  name: "opencode",
  package: "opencode-ai",
  command: "opencode",
  program: `opencode-${PLATFORM}/bin/opencode`,
  env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
  threshold: 26_000,
  runs: [["anthropic", "one-shot"], ["responses", "serve"], ["chat", "serve"]],
  modes: { "one-shot": oneShot(runArgs), serve },

  setUp(box, { rule, skill, servers }) {
    box.write("project/service/AGENTS.md", rule);
    box.write("project/.opencode/skills/release/SKILL.md", skill);
    Deno.symlinkSync(RIPGREP, `${box.home}/bin/rg`);
    const gateway = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${box.provider.url}/v1`, apiKey: "made-up" },
      models: { first: {}, second: {} },
    };
    const mcp = Object.fromEntries(
      Object.entries(servers)
        .map(([name, { command, args }]) => [name, { type: "local", command: [command, ...args] }]),
    );
    const settings = { permission: "allow", provider: { gateway }, mcp };
    box.write("project/opencode.json", JSON.stringify(settings));
    Object.assign(box.env, { ANTHROPIC_API_KEY: "made-up", OPENAI_API_KEY: "made-up" });
  },

  steps: (box) => ({
    read: (filePath) => call("read", { filePath }),
    skill: (name) => call("skill", { name }),
    list: (content) =>
      call("todowrite", { todos: [{ content, status: "in_progress", priority: "high" }] }),
    delegate: (prompt) => call("task", { description: "Survey", prompt, subagent_type: "general" }),
    // OpenAI's models are given a tool for patches instead.
    write: (filePath, content) =>
      box.api === "responses"
        ? call("apply_patch", {
          patchText: `*** Begin Patch\n*** Add File: ${filePath}\n+${content}\n*** End Patch`,
        })
        : call("write", { filePath, content }),
    mcp: (server, tool, input) => call(`${server}_${tool}`, input),
    ask: box.mode === "one-shot"
      ? undefined
      : ({ question, header, options }) =>
        call("question", { questions: [{ question, header, options }] }),
  }),
  switched: (box) => ({ mode: "Plan mode ACTIVE", model: MODELS[box.api][2] }),
  faults: () => ({ "no cliff on resume": "it moves the note of plan mode to each new message" }),

  /** It keeps its sessions in a database. Through a pipe, a long export is cut short. */
  async log(box) {
    const id = box.provider.requests.find(box.isMain).headers.get("x-session-id");
    const file = `${box.home}/export.json`;
    const command = ["sh", "-c", 'opencode export --pure "$1" > "$2"', "sh", id, file];
    const { code, stderr } = await box.exec(command, { cwd: box.cwd, env: box.env });
    assert.equal(code, 0, stderr);
    return file;
  },

  shell: (command) => ({ name: "bash", input: { command, description: "One step" } }),
};
