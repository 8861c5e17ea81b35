// Builds histories in each API's form, the way real clients do.

import { blocks, LIST_FIELD, meaning } from "./rules.ts";

export const APIS = ["anthropic", "chat", "responses"];
export const TASK = "TASK: port the parser to the new tokenizer";

const LINE = 'const naïve = parse("a\\tb", { depth: 2 }); // 日本語 😀\n';
const POINTS = [...LINE];

/** Text of exactly `chars` code points, with escapes and characters of every width. */
export function filler(chars, seed = "") {
  const opening = [...`${seed} `].slice(0, chars);
  const rest = chars - opening.length;
  const lines = LINE.repeat(rest / POINTS.length);
  return [...opening, lines, ...POINTS.slice(0, rest % POINTS.length)].join("");
}

export class Conversation {
  turns = 0;

  constructor(
    api,
    { task = TASK, model = "test-model", system = "You are an agent.", ...fields } = {},
  ) {
    Object.assign(this, { api, model, system, fields });
    this.messages = api === "anthropic" ? [] : [{ role: "system", content: system }];
    this.say(task);
  }

  /** The user types something. */
  say(text) {
    const last = this.messages.at(-1);
    if (this.api === "anthropic" && last?.role === "user") {
      this.messages[this.messages.length - 1] = {
        role: "user",
        content: [...blocks(last.content), { type: "text", text }],
      };
    } else if (this.api === "responses") {
      this.push({ type: "message", role: "user", content: [{ type: "input_text", text }] });
    } else this.push({ role: "user", content: text });
    return this;
  }

  push(...messages) {
    this.messages.push(...messages);
    return this;
  }

  /** The model speaks and calls tools, and they answer. Each call is { name, input, result }. */
  step({ thinking, signature = "SIGNATURE", text, calls = [{}] } = {}) {
    const turn = ++this.turns;
    const made = calls.map((call, index) => ({
      id: `call_${turn}_${index}`,
      name: "Bash",
      input: { command: `step ${turn}` },
      result: "result" in call ? call.result : filler(2000, `result ${turn}`),
      ...call,
    }));
    return this.push(...STEPS[this.api]({ thinking, signature, text }, made, turn).filter(Boolean));
  }

  steps(count, step) {
    for (let n = 0; n < count; n++) this.step(step);
    return this;
  }

  /** The request body. For Anthropic the last block has a cache marker, as Claude Code gives it. */
  body(extra = {}) {
    const { api, model, system, fields } = this;
    const messages = [...this.messages];
    if (api !== "anthropic") return { model, [LIST_FIELD[api]]: messages, ...fields, ...extra };
    const last = messages.findLastIndex(({ content, clear_at }) => content.length > 0 && !clear_at);
    const content = [...blocks(messages[last].content)];
    content.push({ ...content.pop(), cache_control: { type: "ephemeral" } });
    messages[last] = { ...messages[last], content };
    return { model, max_tokens: 4096, messages, system, ...fields, ...extra };
  }
}

const STEPS = {
  anthropic: ({ thinking, signature, text }, calls) => [
    {
      role: "assistant",
      content: [
        thinking && { type: "thinking", thinking, signature },
        text && { type: "text", text },
        ...calls.map(({ id, name, input }) => ({ type: "tool_use", id, name, input })),
      ].filter(Boolean),
    },
    calls.length > 0 && {
      role: "user",
      content: calls.map(({ id, result, error }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: result,
        is_error: error,
      })),
    },
  ],
  chat: ({ thinking, text }, calls) => [
    {
      role: "assistant",
      content: text ?? null,
      reasoning_content: thinking,
      tool_calls: calls.length === 0 ? undefined : calls.map(({ id, name, input }) => ({
        id,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      })),
    },
    ...calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
  ],
  responses: ({ thinking, signature, text }, calls, turn) => [
    thinking && {
      type: "reasoning",
      id: `rs_${turn}`,
      summary: [{ type: "summary_text", text: thinking }],
      encrypted_content: signature,
    },
    text && { type: "message", role: "assistant", content: [{ type: "output_text", text }] },
    ...calls.map(({ id, name, input }) => ({
      id: thinking ? `fc_${id}-rs_${turn}` : `fc_${id}`,
      call_id: id,
      name,
      ...(typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) }),
    })),
    ...calls.map(({ id, input, result }) => ({
      type: typeof input === "string" ? "custom_tool_call_output" : "function_call_output",
      call_id: id,
      output: result,
    })),
  ],
};

/** The text of the summary in a forwarded history, if there is one. */
export function summaryIn(messages) {
  const opening = "[These are excerpts";
  const text = messages.flatMap((message) => blocks(message.content ?? message.parts))
    .find((block) => block.text?.includes(opening))?.text;
  return text?.slice(text.indexOf(opening));
}

/** Whether one forwarded history begins with the whole of another, cache markers aside. */
export function extendsHistory(later, earlier) {
  const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b) || meaning(a) === meaning(b);
  return earlier.every((message, at) => isSame(message, later[at]));
}

/** Whether some text is in a request, however its JSON is escaped. */
export const mentions = (messages, text) =>
  JSON.stringify(messages).includes(JSON.stringify(text).slice(1, -1));
