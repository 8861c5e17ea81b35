// Where the scenario is played: one agent under `cliff run`, in one API and one mode.

import { fileURLToPath } from "node:url";
import { CLIFF, NOWHERE } from "../support/cliff.ts";
import { mentions } from "../support/conversation.ts";
import { startGeminiProvider } from "../support/gemini_provider.ts";
import { startProvider } from "../support/provider.ts";
import { agentHome, AGENTS, isWork } from "./agents.ts";
import { watch } from "./driving.ts";
import { NODE_BIN } from "./packages.ts";
import { nextIn } from "./scripted.ts";

export const APIS = {
  anthropic: { title: "Messages", upstream: "anthropic", start: startProvider },
  chat: { title: "Chat Completions", upstream: "openai", start: startProvider },
  responses: { title: "Responses", upstream: "openai", start: startProvider },
  gemini: { title: "Gemini", upstream: "gemini", start: startGeminiProvider },
  vertex: { title: "Vertex", upstream: "vertex", start: startGeminiProvider },
  codeAssist: { title: "Code Assist", upstream: "code-assist", start: startGeminiProvider },
};

const UPSTREAMS = new Set([...Object.values(APIS).map(({ upstream }) => upstream), "chatgpt"]);
const MCP_SERVER = fileURLToPath(new URL("mcp_server.mjs", import.meta.url));

/**
 * The conversation that has `task` in it gets the replies in `scripts.main`, and any other work those
 * in `scripts.subagent`. A function in a script gives replies until it gives none.
 */
export async function stage(name, { api, mode, task, answer, flags = [] }) {
  const driver = AGENTS[name];
  const home = await agentHome(name);
  const scripts = { main: [], subagent: [] };
  const isMain = (request) => isWork(request) && mentions(request.messages, task);
  const provider = APIS[api].start({
    reply(request) {
      if (!isWork(request)) return { text: "A made-up title." };
      return nextIn(isMain(request) ? scripts.main : scripts.subagent, request);
    },
  });
  const upstreams = [...UPSTREAMS].flatMap((it) => [
    `--${it}-upstream`,
    it === APIS[api].upstream ? provider.url : NOWHERE,
  ]);
  const run = [...CLIFF, "run", "--threshold", `${driver.threshold}`, ...upstreams, ...flags];
  const processes = [];
  return {
    ...home,
    ...{ api, mode, answer, provider, scripts, isMain, processes },
    /** Starts the agent under `cliff run`. */
    start(args, options) {
      const where = { cwd: home.cwd, env: home.env };
      const child = home.spawn([...run, "--", driver.command, ...args], { ...where, ...options });
      processes.push(watch(child, options));
      return processes.at(-1);
    },
    /** The `{ command, args }` of an MCP server with these `{ instructions, tools }`. */
    mcpServer: (server, contents) => ({
      command: `${NODE_BIN}/node`,
      args: [MCP_SERVER, home.write(`mcp/${server}.json`, JSON.stringify(contents))],
    }),
    async [Symbol.asyncDispose]() {
      // Asked to stop, cliff stops the agent too.
      await Promise.all(processes.map((agent) => agent.stop()));
      await home[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
}
