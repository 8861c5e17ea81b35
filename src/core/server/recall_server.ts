// The MCP server of `--recall`. It is loaded by the first request to its route.

import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { VERSION } from "../../base/system/program.ts";
import { type JsonObject, object } from "../../base/wire/json.ts";
import { EVICTED } from "../monitor/private_answers.ts";
import type { Proxy } from "../proxy/proxy.ts";
import { RECALL_SERVER, RECALL_TOOL } from "../recall/names.ts";
import { type Page, type Question, recallPage } from "../recall/pages.ts";
import { itemsIn } from "./inspect.ts";

const TOOL = {
  description: "Get back tool output that was omitted from this conversation, as it was then. " +
    'Give the id from a marker such as "[tool output omitted: 9000 characters, id a1B2c3]", ' +
    "or a query to search all omitted output.",
  inputSchema: fromJsonSchema<Question>({
    type: "object",
    properties: {
      id: { type: "string", description: "The id in a marker or a search result" },
      query: { type: "string", maxLength: 1000, description: "Literal text to find, in any case" },
      page: { type: "integer", minimum: 1, description: "1 by default" },
    },
  }),
  // With these, Codex asks for no approval, and Claude Code allows the tool in plan mode.
  annotations: { readOnlyHint: true, openWorldHint: false },
};

/** Answers one MCP request over streamable HTTP. No session is kept between requests. */
export function serveRecall(proxy: Proxy, request: Request): Promise<Response> {
  return createMcpHandler(() => serverFor(proxy)).fetch(request);
}

function serverFor(proxy: Proxy): McpServer {
  // A client that expected changes would hold a stream open for them.
  const capabilities = { tools: { listChanged: false } };
  const server = new McpServer({ name: RECALL_SERVER, version: VERSION }, { capabilities });
  server.registerTool(RECALL_TOOL, TOOL, (question, { mcpReq }) => {
    const { text, isError } = answer(proxy, question, object(mcpReq._meta));
    return { content: [{ type: "text", text }], isError };
  });
  return server;
}

function answer(proxy: Proxy, question: Question, meta: JsonObject): Page {
  const caller = proxy.recall?.callerOf(meta);
  if (!caller) return { text: "cliff cannot tell which conversation is asking.", isError: true };
  proxy.accounts.recalled(proxy.clock(), proxy.mode, caller.row.model);
  const items = itemsIn(proxy, caller);
  if (!items) return { text: `Try again: ${EVICTED}.`, isError: true };
  return recallPage(items.dropped, question);
}
