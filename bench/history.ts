// Realistic histories, kept as bytes so that making the next request costs the client little.

import { Buffer } from "node:buffer";
import { APIS, Conversation } from "../tests/support/conversation.ts";
import { PATHS } from "../tests/support/provider.ts";
import { LIST_FIELD } from "../tests/support/rules.ts";
import { GEMINI_PATH, GeminiConversation } from "./gemini.ts";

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

const RECORDED = Deno.readTextFileSync(new URL("recorded_shape.txt", import.meta.url))
  .split("\n").filter((line) => /^\d/.test(line)).map((line) => line.split(" "));

/** Each API with turns of about 4 KB, and Anthropic's with the sizes and tools of a real session. */
export const SHAPES = [...APIS, "gemini", "recorded"];

const filler = (chars) => CODE.repeat(Math.ceil(chars / CODE.length)).slice(0, chars);

function evenStep(turn) {
  return {
    thinking: "The parser rejects empty input, so the caller must check first. ".repeat(3),
    text: "",
    calls: [{ input: { command: `cat src/file${turn}.ts` }, result: CODE.repeat(8 + turn % 5) }],
  };
}

function recordedStep(turn) {
  const [thinking, text, ...calls] = RECORDED[turn % RECORDED.length];
  return {
    thinking: filler(thinking),
    text: filler(text),
    calls: calls.map((call) => {
      const [name, input, result] = call.split(":");
      const file_path = `/project/file${turn % 40}.ts`;
      const command = filler(Math.max(0, input - file_path.length));
      return { name, input: { file_path, command }, result: filler(result) };
    }),
  };
}

let made = 0;

/** A conversation that no proxy has seen. All share a system prompt and tools. */
export class History {
  #talk;
  #settled = [];
  #bytes = 0;

  constructor(shape, bytes) {
    const api = shape === "recorded" ? "anthropic" : shape;
    this.shape = shape;
    this.path = PATHS[api] ?? GEMINI_PATH;
    this.name = `talk${++made}`;
    this.#talk = new (api === "gemini" ? GeminiConversation : Conversation)(api, {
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
    const copy = new History(this.shape, 0);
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
    const step = this.shape === "recorded" ? recordedStep(turn) : evenStep(turn);
    talk.step({ ...step, text: `${this.name} turn ${turn}.${step.text}` });
    if (this.shape === "recorded" ? step.calls.length === 0 : turn % 25 === 0) {
      talk.say(`Please also handle case ${turn}.`);
    }
    return this;
  }

  /** The request. For Anthropic, its cache marker has moved to the newest block. */
  body() {
    const json = JSON.stringify(this.#talk.body());
    const at = json.indexOf("[", json.indexOf(`"${LIST_FIELD[this.#talk.api] ?? "contents"}"`)) + 1;
    return Buffer.concat([
      Buffer.from(json.slice(0, at)),
      ...this.#settled,
      Buffer.from(json.slice(at)),
    ]);
  }
}
