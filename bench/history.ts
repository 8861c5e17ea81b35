// Realistic histories, kept as bytes so that making the next request costs the client little.

import { Buffer } from "node:buffer";
import { Conversation } from "../tests/support/conversation.ts";
import { PATHS } from "../tests/support/provider.ts";
import { LIST_FIELD } from "../tests/support/rules.ts";

const CODE = [
  'export function parse(source: string, options = { mode: "strict" }) {',
  "\tconst tokens = source.split(/\\s+/).filter((token) => token !== '');",
  "\t// Größe prüfen → see RFC 8259 §7",
  "\tif (tokens.length === 0) throw new SyntaxError(`nothing in ${source}`);",
  '\treturn tokens.map((token, index) => ({ token, index, label: "值 ✓" }));',
  "}",
  "",
].join("\n");
const SYSTEM = "You are a coding agent. Follow the project's conventions.\n".repeat(150);
const TOOLS = Array.from(
  { length: 20 },
  (_, n) => ({ name: `tool${n}`, description: CODE.repeat(2) }),
);

let made = 0;

/** A conversation that no proxy has seen, in turns of about 4 KB. All share a system prompt and tools. */
export class History {
  #talk;
  #settled = [];
  #bytes = 0;

  constructor(api, bytes) {
    this.path = PATHS[api];
    this.name = `talk${++made}`;
    this.#talk = new Conversation(api, {
      task: this.name,
      system: SYSTEM,
      tools: TOOLS,
      stream: true,
    });
    do this.grow(); while (this.#bytes < bytes - 30_000);
  }

  /** Text that only a current request has. */
  get newest() {
    return `${this.name} turn ${this.#talk.turns}.`;
  }

  /** A conversation that shares all of this one so far. */
  fork() {
    const copy = new History(this.#talk.api, 0);
    copy.#settled = [...this.#settled];
    Object.assign(copy.#talk, { messages: [...this.#talk.messages], turns: this.#talk.turns });
    return copy.grow();
  }

  grow() {
    const talk = this.#talk;
    for (const message of talk.messages.splice(0)) {
      const bytes = Buffer.from(`${JSON.stringify(message)},`);
      this.#settled.push(bytes);
      this.#bytes += bytes.length;
    }
    const turn = talk.turns + 1;
    talk.step({
      thinking: "The parser rejects empty input, so the caller must check first. ".repeat(3),
      text: `${this.name} turn ${turn}.`,
      calls: [{ input: { command: `cat src/file${turn}.ts` }, result: CODE.repeat(8 + turn % 5) }],
    });
    if (turn % 25 === 0) talk.say(`Please also handle case ${turn}.`);
    return this;
  }

  /** The request. For Anthropic, its cache marker has moved to the newest block. */
  body() {
    const json = JSON.stringify(this.#talk.body());
    const at = json.indexOf("[", json.indexOf(`"${LIST_FIELD[this.#talk.api]}"`)) + 1;
    return Buffer.concat([
      Buffer.from(json.slice(0, at)),
      ...this.#settled,
      Buffer.from(json.slice(at)),
    ]);
  }
}
