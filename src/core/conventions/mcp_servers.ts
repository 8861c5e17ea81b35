// Tells a request's MCP servers from its tools' names, and from what the agent says of them.

import type { Mcp } from "./contract.ts";
import type { Rows } from "./rows.ts";

export class McpServers {
  /** The tools, or whole servers, that the agent only names until the model asks for them. */
  readonly deferred: readonly string[];
  #mcp: Mcp | undefined;
  /** The names that the agent gives in full, the longest first. */
  #declared: readonly string[];
  /** Where a name's end is not marked: the words that tools open with alike, by the first of them. */
  #shared = new Map<string, string[]>();

  /** `offered` are the whole names of the request's tools, and `notes` the texts beside its turns. */
  constructor(private readonly rows: Rows, offered: readonly string[], notes: readonly string[]) {
    const found = (pattern: RegExp | undefined) =>
      pattern ? notes.flatMap((text) => [...text.matchAll(pattern)].map(([, it = ""]) => it)) : [];
    const all = rows.owners.flatMap(({ mcp }) => mcp ?? []);
    this.#mcp = rows.isIdentified ? all[0] : undefined;
    this.deferred = [...new Set(all.flatMap(({ deferred }) => found(deferred)))];
    this.#declared = found(this.#mcp?.declared).sort((a, b) => b.length - a.length);
    for (const name of offered) {
      const words = this.#wordsOf(name);
      const [first] = words;
      if (first === undefined || this.#declaredIn(words)) continue;
      const shared = this.#shared.get(first) ?? words;
      const end = shared.findIndex((word, at) => word !== words[at]);
      this.#shared.set(first, end < 0 ? shared : shared.slice(0, end));
    }
  }

  /**
   * The server of a tool, or nothing. Two servers that cannot be told apart count as one, so that
   * part of a server which is in use never looks like an unused one.
   */
  of(name: string): string {
    const words = this.#wordsOf(name);
    const [first] = words;
    if (first === undefined) return this.rows.mcpTool(name)?.server ?? "";
    return this.#declaredIn(words) ?? this.#shared.get(first)?.join(this.#mcp?.joiner) ?? first;
  }

  /** Whether a server may have another name in the agent's settings. `tools` are its tools' names. */
  isGuessed(server: string, tools: readonly string[]): boolean {
    if (this.#declared.includes(server)) return false;
    // Agents write `_` for any character that a provider would refuse.
    return server.includes("_") || tools.some((name) => this.#wordsOf(name).length > 1);
  }

  /** The words that may be the server's in a tool's name; none if the name marks where that ends. */
  #wordsOf(name: string): string[] {
    const joiner = this.#mcp?.joiner;
    const parsed = this.rows.mcpTool(name);
    if (!joiner || !parsed) return [];
    return [parsed.server, parsed.tool].join(joiner).split(joiner).slice(0, -1);
  }

  #declaredIn(words: readonly string[]): string | undefined {
    const joiner = this.#mcp?.joiner ?? "";
    return this.#declared.find((it) => (words.join(joiner) + joiner).startsWith(it + joiner));
  }
}
