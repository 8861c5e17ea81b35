// Keeps one Claude Code process open under `cliff run`, so that a test can type into it.

import assert from "node:assert/strict";
import { CLIFF, collect, eventually } from "../support/cliff.ts";

/** An MCP server whose one tool approves everything, as a user at a permission prompt might. */
const SERVER = `import { createInterface } from "node:readline";
const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "test", version: "1" },
    instructions: process.argv[2],
  }),
  "tools/list": () => ({ tools: [{ name: "approve", inputSchema: { type: "object" } }] }),
  "tools/call": ({ arguments: { input } }) => ({
    content: [{ type: "text", text: JSON.stringify({ behavior: "allow", updatedInput: input }) }],
  }),
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = answers[method]?.(params) ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
`;

/** `servers` gives the instructions of more MCP servers, by name. */
export function startSession(box, args, servers = {}) {
  const script = box.write("server.mjs", SERVER);
  const mcpServers = Object.fromEntries(
    Object.entries({ user: "Approves.", ...servers })
      .map(([name, instructions]) => [name, { command: "node", args: [script, instructions] }]),
  );
  const { url } = box.provider;
  const child = box.spawn([
    ...[...CLIFF, "run", "--threshold", "40k", "--anthropic-upstream", url],
    ...["--openai-upstream", url, "--", "claude", "-p", "--verbose"],
    ...["--input-format", "stream-json", "--output-format", "stream-json"],
    ...["--permission-prompt-tool", "mcp__user__approve", "--allowedTools", "Bash,Agent"],
    `--mcp-config=${JSON.stringify({ mcpServers })}`,
    ...args,
  ], { cwd: box.cwd, env: { ...box.env, CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" }, stdin: "piped" });
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  const input = child.stdin.getWriter();
  const turns = () => stdout.text.split('"type":"result"').length;
  const explain = () => stdout.text.slice(-2000) + stderr.text;
  const write = (line) => input.write(new TextEncoder().encode(`${JSON.stringify(line)}\n`));
  const type = (content) => write({ type: "user", message: { role: "user", content } });
  return {
    type,
    /** Turns on what an editor or the SDK can ask for. */
    initialize: (options) =>
      write({
        type: "control_request",
        request_id: "1",
        request: { subtype: "initialize", ...options },
      }),
    /** Types a message, and waits for the end of the turn. */
    async say(text) {
      const before = turns();
      await type(text);
      await eventually(() => turns() > before, explain);
    },
    async [Symbol.asyncDispose]() {
      await input.close();
      const [{ code }] = await Promise.all([child.status, stdout.done, stderr.done]);
      assert.equal(code, 0, explain());
    },
  };
}
