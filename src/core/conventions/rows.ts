import { LRUCache } from "lru-cache";
import type { JsonObject } from "../../base/wire/json.ts";
import type { Conventions, Tool } from "./contract.ts";
import { Notes } from "./notes.ts";

/** The rows are remembered for so many characters of tools' names. */
const MOST_NAME_CHARS = 8192;

/** A tool's row, and whose it is. */
export interface ToolRow {
  owner: Conventions;
  tool: Tool;
}

/** An MCP server's tool, as far as its name tells. */
export interface McpTool {
  server: string;
  tool: string;
}

/** The rows by which one request is read: those of one agent, or of several in turn. */
export class Rows {
  readonly notes: Notes;
  #tools: readonly ToolRow[];
  #byName = new LRUCache<string, ToolRow[]>({
    maxSize: MOST_NAME_CHARS,
    sizeCalculation: (_, name) => name.length + 1,
    memoMethod: (name) => this.#tools.filter(({ tool }) => isNamed(tool, name)),
  });

  /** `rebuilt` is every known agent's, since a message's identity must not depend on its sender. */
  constructor(
    readonly owners: readonly Conventions[],
    private readonly rebuilt: readonly RegExp[],
    readonly isIdentified: boolean,
  ) {
    this.notes = new Notes(owners);
    this.#tools = owners.flatMap((owner) => owner.tools.map((tool) => ({ owner, tool })));
  }

  /** The rows that a call matches, in order. */
  toolRowsFor(name: string, input: JsonObject): ToolRow[] {
    return this.#byName.memo(name).filter(({ tool }) =>
      tool.takes === undefined || tool.takes in input
    );
  }

  /** Whether any row has this name, whatever arguments it takes. */
  knowsTool(name: string): boolean {
    return this.#byName.memo(name).length > 0;
  }

  /** The MCP server and tool behind a definition or a call, where its name tells. */
  mcpTool(name: string, namespace = ""): McpTool | undefined {
    const whole = qualified(name, namespace);
    for (const { mcp } of this.owners) {
      if (!mcp || (mcp.isLoose && (!this.isIdentified || this.knowsTool(name)))) continue;
      const [, server, tool = ""] = mcp.name.exec(whole) ?? [];
      if (server) return { server, tool };
    }
  }

  /** Whether a client has added this text to the history to ask something on the side. */
  isSideRequest(text: string): boolean {
    return this.owners.some(({ sideRequests }) => sideRequests?.some((it) => it.test(text)));
  }

  /** Whether a client may write this block of a user message anew, or leave it out, on resume. */
  isRebuilt(text: string): boolean {
    return this.rebuilt.some((opening) => opening.test(text));
  }
}

/** A tool's name with its MCP server's namespace, which tells it from another server's tool of that name. */
export function qualified(name: string, namespace: string): string {
  return namespace.startsWith("mcp__") ? `${namespace.replace(/__$/, "")}__${name}` : name;
}

function isNamed(tool: Tool, name: string): boolean {
  return typeof tool.name === "string" ? tool.name === name : tool.name.exec(name)?.[0] === name;
}
