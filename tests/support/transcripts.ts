// Small transcripts in each format. Each has `steps` replies that read a file, and after the
// second the user says INSTRUCTION.

import { filler } from "./conversation.ts";

export const INSTRUCTION = "keep <b>tabs</b></pre><script>document.title = 'ran'</script>";
const MODEL = "claude-sonnet-4-5";
const output = (n) => filler(4000, `output ${n}`);
const each = (steps, lines) =>
  Array.from({ length: steps }, (_, n) => lines(n)).flat().filter(Boolean);

export const jsonl = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

/** Gives Claude Code lines their ids, each the child of the one before unless it says otherwise. */
export const chained = (lines, prefix = "u") =>
  lines.map((line, n) => ({ uuid: prefix + n, parentUuid: n ? prefix + (n - 1) : null, ...line }));
export const typed = (content, more) => ({
  type: "user",
  message: { role: "user", content },
  ...more,
});
export const replied = (id, block, usage) => ({
  type: "assistant",
  message: { id, role: "assistant", model: MODEL, content: [block], usage },
});
export const readCall = (id) => ({ type: "tool_use", id, name: "Read", input: { path: id } });
export const readResult = (id, content = "ok") =>
  typed([{ type: "tool_result", tool_use_id: id, content }]);
export const attached = (attachment) => ({ type: "attachment", attachment });
/** A call and its result. */
export const used = (id, name, input, content, more) => [
  replied(id, { type: "tool_use", id, name, input }),
  typed([{ type: "tool_result", tool_use_id: id, content, ...more }]),
];

/** A Claude Code session that gets a skill, an approved plan and a report, and then reads on. */
export const sessionWithState = (reads) =>
  jsonl(chained([
    typed("task"),
    ...used("skill", "Skill", { skill: "release" }, "Launching skill: release"),
    typed(`Base directory for this skill: /skills/release\n\n${filler(3000, "skill")}`, {
      isMeta: true,
      sourceToolUseID: "skill",
    }),
    ...used(
      "plan",
      "ExitPlanMode",
      {},
      `User has approved your plan.\n\n## Approved Plan:\n${filler(1500, "plan")}`,
    ),
    ...used("agent", "Agent", { description: "look", prompt: "look" }, filler(1500, "report")),
    ...each(reads, (n) => [replied(`m${n}`, readCall(`c${n}`)), readResult(`c${n}`, output(n))]),
  ]));

export const codexItem = (payload) => ({ type: "response_item", payload });
export const codexSaid = (role, text) =>
  codexItem({ type: "message", role, content: [{ type: "input_text", text }] });
export const codexCount = (input_tokens) => ({
  type: "event_msg",
  payload: {
    type: "token_count",
    info: input_tokens && { last_token_usage: { input_tokens, output_tokens: 9 } },
  },
});
export const piSaid = (role, content, more) => ({
  type: "message",
  message: { role, content, timestamp: 0, ...more },
});

const chatSteps = (steps, step) => [
  { role: "system", content: "system" },
  { role: "user", content: "task" },
  ...each(steps, step),
];

export const qwenSaid = (type, parts, more) => ({
  type,
  message: { role: type === "assistant" ? "model" : "user", parts },
  ...more,
});
export const copilotEvent = (type, data, agentId) => ({ type, data, agentId, parentId: null });

export const qwenStep = (n) => [
  qwenSaid("assistant", [{
    functionCall: { id: `c${n}`, name: "read_file", args: { file_path: `f${n}` } },
  }], {
    model: "qwen3-coder-plus",
    usageMetadata: { promptTokenCount: 3000 + 1500 * n, candidatesTokenCount: 9 },
  }),
  qwenSaid("tool_result", [{
    functionResponse: { id: `c${n}`, name: "read_file", response: { output: output(n) } },
  }]),
];

export const TRANSCRIPTS = {
  "Claude Code": (steps) =>
    jsonl(chained([
      typed("task"),
      ...each(steps, (n) => [
        replied(`m${n}`, { type: "text", text: "reading" }),
        replied(`m${n}`, readCall(`c${n}`)),
        readResult(`c${n}`, output(n)),
        n === 1 && typed(INSTRUCTION),
      ]),
    ])),
  "Qwen Code": (steps) =>
    jsonl(chained([
      qwenSaid("user", [{ text: "task" }]),
      ...each(steps, (n) => [...qwenStep(n), n === 1 && qwenSaid("user", [{ text: INSTRUCTION }])]),
    ])),
  "Codex": (steps) =>
    jsonl([
      { type: "session_meta", payload: { base_instructions: { text: "system" } } },
      { type: "turn_context", payload: { model: "gpt-5.4" } },
      codexSaid("user", "task"),
      codexCount(null),
      ...each(steps, (n) => [
        codexItem({ type: "reasoning", summary: [] }),
        codexItem({ type: "function_call", call_id: `c${n}`, name: "read", arguments: "{}" }),
        codexCount(3000 + 1500 * n),
        codexItem({ type: "function_call_output", call_id: `c${n}`, output: output(n) }),
        codexCount(3000 + 1500 * n),
        n === 1 && codexSaid("user", INSTRUCTION),
      ]),
    ]),
  "pi": (steps) =>
    jsonl([
      { type: "session", id: "s" },
      piSaid("user", "task"),
      ...each(steps, (n) => [
        piSaid("assistant", [{ type: "toolCall", id: `c${n}`, name: "read", arguments: {} }], {
          model: MODEL,
        }),
        piSaid("toolResult", [{ type: "text", text: output(n) }], { toolCallId: `c${n}` }),
        n === 1 && piSaid("user", INSTRUCTION),
      ]),
    ]),
  "Copilot CLI": (steps) =>
    jsonl([
      copilotEvent("user.message", { content: "task" }),
      ...each(steps, (n) => [
        copilotEvent("assistant.message", {
          model: MODEL,
          toolRequests: [{ toolCallId: `c${n}`, name: "view", arguments: { path: `f${n}` } }],
        }),
        copilotEvent("tool.execution_complete", {
          toolCallId: `c${n}`,
          result: { content: output(n) },
        }),
        n === 1 && copilotEvent("user.message", { content: INSTRUCTION }),
      ]),
    ]),
  "Cline": (steps) => {
    const said = (text) => ({
      role: "user",
      content: [{ type: "text", text: `<user_input mode="act">${text}</user_input>` }],
    });
    const messages = each(steps, (n) => [
      { role: "assistant", content: [readCall(`c${n}`)], modelInfo: { id: MODEL } },
      readResult(`c${n}`, output(n)).message,
      n === 1 && said(INSTRUCTION),
    ]);
    const about = { version: 1, updated_at: "", agent: "lead", sessionId: "s" };
    return JSON.stringify({ ...about, messages: [said("task"), ...messages] }, null, 2);
  },
  "mini-swe-agent": (steps) => {
    const step = (
      n,
    ) => [{ role: "assistant", content: "cat file" }, { role: "user", content: output(n) }];
    return JSON.stringify({ info: {}, messages: chatSteps(steps, step) }, null, 2);
  },
  "SWE-agent": (steps) => {
    const step = (n) => [
      {
        role: "assistant",
        content: "",
        tool_calls: [{ id: `c${n}`, function: { name: "bash", arguments: "{}" } }],
      },
      { role: "tool", content: output(n), tool_call_ids: [`c${n}`] },
    ];
    return JSON.stringify({ trajectory: [], history: chatSteps(steps, step) }, null, 2);
  },
  "ATIF": (steps) => {
    const step = (n) => ({
      source: "agent",
      message: "",
      tool_calls: [{ tool_name: "bash", arguments: { keystrokes: "cat file" } }],
      observation: { results: [{ content: output(n) }] },
    });
    return JSON.stringify({
      trajectory: { steps: [{ source: "user", message: "task" }, ...each(steps, step)] },
    });
  },
};
