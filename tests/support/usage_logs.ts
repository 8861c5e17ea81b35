// A recording in each format that has usage, with one request for each of `sizes` as its input
// count. In the formats that can be forked, `session` goes into the ids.

import { filler } from "./conversation.ts";
import * as make from "./transcripts.ts";

const { chained, codexItem, codexSaid, jsonl, piSaid, qwenSaid } = make;
const OUTPUT = filler(4000);
const model = "gpt-5.4";

export const LOGS = {
  "Claude Code": (sizes, session) =>
    jsonl(chained([
      make.typed("task"),
      ...sizes.flatMap((input_tokens, n) => [
        make.replied(session + n, make.readCall(`c${n}`), { input_tokens, output_tokens: 9 }),
        make.readResult(`c${n}`, OUTPUT),
      ]),
    ])),
  "Codex": (sizes, session) =>
    jsonl([
      { type: "turn_context", payload: { model, turn_id: session } },
      codexSaid("user", "task"),
      ...sizes.flatMap((size, n) => [
        codexItem({ type: "function_call", call_id: `c${n}`, name: "read", arguments: "{}" }),
        make.codexCount(size),
        codexItem({ type: "function_call_output", call_id: `c${n}`, output: OUTPUT }),
      ]),
    ]),
  "pi": (sizes, session) =>
    jsonl([
      piSaid("user", "task"),
      ...sizes.flatMap((input, n) => [
        {
          ...piSaid("assistant", [{ type: "toolCall", id: `c${n}`, name: "read", arguments: {} }], {
            model,
            usage: { input, output: 9, cost: { input: 0.25 } },
          }),
          id: session + n,
        },
        piSaid("toolResult", OUTPUT, { toolCallId: `c${n}` }),
      ]),
    ]),
  "Qwen Code": (sizes, session) =>
    jsonl(chained([
      qwenSaid("user", [{ text: "task" }]),
      ...sizes.flatMap((promptTokenCount, n) => {
        const [reply, result] = make.qwenStep(n);
        return [{ ...reply, usageMetadata: { promptTokenCount } }, result];
      }),
    ], session)),
  "Gemini CLI": (sizes, session) =>
    jsonl([
      { id: "task", type: "user", content: "task" },
      ...sizes.map((input, n) => ({
        ...{ id: session + n, type: "gemini", content: "", model, tokens: { input } },
        toolCalls: [{ id: `c${n}`, name: "read_file", args: {}, result: OUTPUT }],
      })),
    ]),
  "opencode": (sizes, session) =>
    JSON.stringify({
      messages: [
        { info: { role: "user" }, parts: [{ type: "text", text: "task" }] },
        ...sizes.map((input, n) => ({
          info: { role: "assistant", modelID: model, time: { created: 1 + n }, tokens: { input } },
          parts: [{ type: "tool", tool: "read", callID: session + n, state: { output: OUTPUT } }],
        })),
      ],
    }),
  "Copilot CLI": (sizes, session) =>
    jsonl(
      [
        ["session.start", { sessionId: session, copilotVersion: "1", producer: "copilot-agent" }],
        ["user.message", { content: "task" }],
        ...sizes.flatMap((inputTokens, n) => [
          ["session.usage_record", { usage: { inputTokens } }],
          ["assistant.message", { messageId: session + n, model, content: OUTPUT }],
        ]),
      ].map(([type, data], n) => ({ type, data, id: `e${n}`, parentId: null })),
    ),
  "Cline": (sizes, session) =>
    JSON.stringify({
      ...{ version: 1, updated_at: "", agent: "lead", sessionId: session },
      messages: sizes.flatMap((inputTokens, n) => [
        { role: "user", content: OUTPUT },
        { id: session + n, role: "assistant", content: "cat", metrics: { inputTokens } },
      ]),
    }),
  "mini-swe-agent": (sizes) =>
    JSON.stringify({
      messages: sizes.flatMap((prompt_tokens) => [
        { role: "user", content: OUTPUT },
        { role: "assistant", content: "cat", extra: { response: { usage: { prompt_tokens } } } },
      ]),
    }),
  "ATIF": (sizes) =>
    JSON.stringify({
      steps: sizes.flatMap((prompt_tokens) => [
        { source: "user", message: OUTPUT },
        { source: "agent", message: "cat", metrics: { prompt_tokens } },
      ]),
    }),
};
