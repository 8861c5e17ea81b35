// How to run each real agent offline, and the scripted model that it talks to.

import assert from "node:assert/strict";
import { scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";

const modules = `${Deno.env.get("AGENTS_DIR")}/node_modules`;
const currentPi = Deno.env.get("CURRENT_PI_DIR");
const platform = `linux-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

assert.ok(Deno.env.has("AGENTS_DIR"), "run these with `deno task test:agents`");
assert.deepEqual([...new Set(Deno.networkInterfaces().map(({ name }) => name))], ["lo"]);

const bash = (name) => (command) => ({ name, input: { command, description: "One step" } });

export const AGENTS = {
  claude: {
    program: `${modules}/@anthropic-ai/claude-code-${platform}/claude`,
    env: { ANTHROPIC_API_KEY: "made-up", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    start: (task) => ["-p", task, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
    resume: (text) => ["--continue", ...AGENTS.claude.start(text)],
    shell: bash("Bash"),
  },
  codex: {
    program: `${modules}/@openai/codex/bin/codex.js`,
    env: { CODEX_API_KEY: "made-up" },
    start: (task) => ["exec", "-s", "danger-full-access", task],
    resume: (text) => ["exec", "-s", "danger-full-access", "resume", "--last", text],
    shell: (cmd) => ({
      name: "exec",
      input: `text((await tools.exec_command(${JSON.stringify({ cmd, login: false })})).output)`,
    }),
  },
  opencode: {
    program: `${modules}/opencode-${platform}/bin/opencode`,
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
    shell: bash("bash"),
  },
  qwen: {
    program: `${modules}/@qwen-code/qwen-code/cli-entry.js`,
    env: {},
    shell: bash("run_shell_command"),
  },
  pi: {
    program: `${modules}/@mariozechner/pi-coding-agent/dist/cli.js`,
    env: { PI_OFFLINE: "1", ANTHROPIC_API_KEY: "made-up" },
    shell: bash("bash"),
  },
  currentPi: {
    command: "pi",
    program: `${currentPi}/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js`,
    nodeFolder: `${currentPi}/node/bin`,
    env: { PI_OFFLINE: "1", ANTHROPIC_API_KEY: "made-up", AWS_EC2_METADATA_DISABLED: "true" },
    shell: bash("bash"),
  },
};

export const CODEX_OFFLINE = `check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
`;

/** Real work carries tools; a request for a title does not. */
export const isWork = ({ body, messages }) =>
  body?.tools?.length > 0 || messages?.[0]?.type === "additional_tools";

/** A scratch HOME with a git folder, the agent on PATH, and a model that takes the steps asked of it. */
export async function workspace(name, providerOptions = {}) {
  const agent = AGENTS[name];
  const box = scratch();
  const cwd = `${box.home}/project`;
  const PATH = [`${box.home}/bin`, agent.nodeFolder, Deno.env.get("PATH")].filter(Boolean).join(
    ":",
  );
  const command = agent.command ?? name;
  box.write("project/step.sh", 'echo "$1" >> steps.log\nseq -f "output of step $1, line %g" 170\n');
  box.write(".codex/config.toml", CODEX_OFFLINE);
  Deno.mkdirSync(`${box.home}/bin`);
  Deno.chmodSync(agent.program, 0o755);
  Deno.symlinkSync(agent.program, `${box.home}/bin/${command}`);
  await box.exec(["git", "init", "-q"], { cwd });

  let [taken, wanted] = [0, 0];
  const provider = startProvider({
    reply(request) {
      if (!isWork(request) || taken >= wanted) return { text: "All done." };
      const call = agent.shell(`sh step.sh ${++taken}`);
      return { thinking: `Step ${taken} is next.`, text: `Running step ${taken}.`, call };
    },
    ...providerOptions,
  });
  return {
    ...box,
    cwd,
    provider,
    env: { PATH, ...agent.env },
    /** Runs the agent through `cliff run`, and checks that it really ran `steps` more commands. */
    async run(steps, flags, args, env = agent.env) {
      wanted += steps;
      const options = { cwd, env: { PATH, ...env }, signal: AbortSignal.timeout(240_000) };
      const result = await box.cliff(["run", ...flags, "--", command, ...args], options);
      assert.equal(result.code, 0, result.stdout.slice(-2000) + result.stderr.slice(-2000));
      assert.equal(box.read("project/steps.log").trim().split("\n").length, wanted);
      return result;
    },
    async [Symbol.asyncDispose]() {
      await provider[Symbol.asyncDispose]();
      await box[Symbol.asyncDispose]();
    },
  };
}
