// The real agents, a home for each, and a simple scripted model.

import assert from "node:assert/strict";
import { CLIFF, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";
import { CODEX_OFFLINE } from "./drivers/codex.ts";
import { watch } from "./driving.ts";
import { modulesOf, NODE_BIN } from "./packages.ts";

assert.deepEqual(
  [...new Set(Deno.networkInterfaces().map(({ name }) => name))],
  ["lo"],
  "run these with `deno task test:agents`",
);

const DRIVERS = new URL("drivers/", import.meta.url);
const NO_METADATA = { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" };

/** Each driver, by its file's name. */
export const AGENTS = {};
for (const file of [...Deno.readDirSync(DRIVERS)].map(({ name }) => name).sort()) {
  const { default: driver } = await import(new URL(file, DRIVERS).href);
  AGENTS[file.replace(/\.ts$/, "")] = {
    ...driver,
    program: `${modulesOf(driver.package)}/${driver.program}`,
    env: { ...NO_METADATA, ...driver.env },
  };
}

/** Real work carries tools; a request for a title does not. */
export const isWork = ({ body, messages }) =>
  body?.tools?.length > 0 || messages?.[0]?.type === "additional_tools";

/** A scratch HOME with a git folder, and an environment with the agent on PATH. */
export async function agentHome(name) {
  const { program, command, env } = AGENTS[name];
  const box = scratch();
  const cwd = `${box.home}/project`;
  for (const folder of [cwd, `${box.home}/bin`]) Deno.mkdirSync(folder);
  Deno.chmodSync(program, 0o755);
  Deno.symlinkSync(program, `${box.home}/bin/${command}`);
  await box.exec(["git", "init", "-q"], { cwd });
  const PATH = `${box.home}/bin:${NODE_BIN}:${Deno.env.get("PATH")}`;
  /** As the box's own, but `signal` also ends the wait for an agent that hangs. */
  async function exec(line, { signal, ...options } = {}) {
    const agent = watch(box.spawn(line, options), { limit: signal });
    return { code: await agent.exitCode(), stdout: agent.stdout.text, stderr: agent.stderr.text };
  }
  const cliff = (args, options) => exec([...CLIFF, ...args], options);
  return { ...box, exec, cliff, cwd, env: { PATH, ...env } };
}

/** An agent's home, and a model that takes the steps asked of it. */
export async function workspace(name, providerOptions = {}) {
  const agent = AGENTS[name];
  const box = await agentHome(name);
  const { cwd, env: { PATH } } = box;
  box.write("project/step.sh", 'echo "$1" >> steps.log\nseq -f "output of step $1, line %g" 170\n');
  box.write(".codex/config.toml", CODEX_OFFLINE);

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
    provider,
    /** Runs the agent through `cliff run`, and checks that it really ran `steps` more commands. */
    async run(steps, flags, args, env = agent.env) {
      wanted += steps;
      const options = {
        cwd,
        env: { PATH, ...NO_METADATA, ...env },
        signal: AbortSignal.timeout(240_000),
      };
      const result = await box.cliff(["run", ...flags, "--", agent.command, ...args], options);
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
