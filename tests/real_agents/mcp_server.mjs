// An MCP server on stdio. Its argument is a JSON file: { instructions, tools: { NAME: RESULT } }.

import { readFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

const { instructions, tools } = JSON.parse(readFileSync(process.argv[2], "utf8"));

const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "test", version: "1" },
    instructions,
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      description: "Looks something up.",
      inputSchema: { type: "object", properties: { query: { type: "string" } } },
      annotations: { readOnlyHint: true },
    })),
  }),
  "tools/call": ({ name }) => ({ content: [{ type: "text", text: tools[name] }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = answers[method]
    ? { result: answers[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
