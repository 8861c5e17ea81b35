// The lasting state that an Anthropic message sets, and what it refers to in earlier ones.

import { gathered, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Message } from "../compaction/message.ts";

/** What decides whether the message is pinned, and what is pinned with it. */
export function stateIn(message: JsonObject): Pick<Message, "lasting" | "needs" | "callers"> {
  const blocks = objects(message.content);
  const settings = Object.keys(object(message.output_config)).map((key) => `output ${key}`);
  return {
    lasting: [...settings, ...gathered(blocks, lastingKinds)],
    needs: gathered(blocks, neededKinds),
    callers: gathered(blocks, callerOf),
  };
}

function lastingKinds(block: JsonObject): string[] {
  switch (block.type) {
    case "compaction":
      return ["compaction", ...objects(block.tool_changes).flatMap(lastingKinds)];
    case "mcp_tool_listing":
      return [`listing ${string(block.mcp_server_name)}`];
    case "tool_reference":
      return [`reference ${string(block.tool_name)}`];
    case "tool_addition":
    case "tool_removal": {
      const { server, name, isDefinition } = changedTool(block);
      // A definition outlives the tool's removal, since a later message may add it again by name.
      return [`tool ${server} ${name}`, ...isDefinition ? [definitionKind(server, name)] : []];
    }
    default:
      return gathered(nestedIn(block), lastingKinds);
  }
}

function neededKinds(block: JsonObject): string[] {
  switch (block.type) {
    case "mcp_tool_listing":
      return [definitionKind(string(block.mcp_server_name), "")];
    case "tool_reference":
      return [definitionKind("", string(block.tool_name))];
    case "tool_addition":
    case "tool_removal": {
      const { server, name, isDefinition } = changedTool(block);
      return isDefinition ? [] : [definitionKind(server, name)];
    }
    default:
      return gathered(nestedIn(block), neededKinds);
  }
}

/** A call that code made names the call that runs the code. */
function callerOf({ caller }: JsonObject): string[] {
  const id = string(object(caller).tool_id);
  return id ? [id] : [];
}

/** An MCP server's tools are all defined by its toolset. */
function definitionKind(server: string, name: string): string {
  return server ? `definition of server ${server}` : `definition of tool ${name}`;
}

/** `server` is empty for a tool that is no MCP server's, and `name` for a whole toolset. */
function changedTool(block: JsonObject): { server: string; name: string; isDefinition: boolean } {
  const tool = object(block.tool);
  const definition = object(tool.definition);
  return {
    server: string(tool.server_name ?? definition.mcp_server_name),
    name: string(tool.name ?? definition.name ?? block.name ?? block.tool_name),
    isDefinition: tool.definition !== undefined,
  };
}

function nestedIn({ content }: JsonObject): JsonObject[] {
  return objects(object(content).tool_references ?? content);
}
