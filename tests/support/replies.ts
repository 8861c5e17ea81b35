// A model's reply in each API's own form. A reply is { thinking?, signature?, text?, call? }, and
// a call is { name, input }, where text as the input makes a custom tool call. In the Responses
// API a call may have a `namespace`.

export const sse = (events) =>
  events.map((data) =>
    `${data.type ? `event: ${data.type}\n` : ""}data: ${
      typeof data === "string" ? data : JSON.stringify(data)
    }\n\n`
  ).join("");

/** The reply as { whole, events }: one JSON body, and the same as a stream. */
export function render(api, reply, request, id, bill) {
  return { anthropic, chat, responses }[api](reply, request, id, bill);
}

function anthropic({ thinking, signature, text, call }, { model }, id, bill) {
  const content = [
    thinking && { type: "thinking", thinking, signature },
    text && { type: "text", text },
    call && { type: "tool_use", id: `toolu_${id}`, ...call },
  ].filter(Boolean);
  const usage = {
    input_tokens: bill.input - bill.cacheRead - bill.cacheWrite,
    cache_read_input_tokens: bill.cacheRead,
    cache_creation_input_tokens: bill.cacheWrite,
    output_tokens: bill.output,
  };
  const stop_reason = call ? "tool_use" : "end_turn";
  const whole = { id: `msg_${id}`, type: "message", role: "assistant", model, content, usage };
  const pieces = (block) =>
    ({
      thinking: [{ thinking: "", signature: "" }, { type: "thinking_delta", thinking }, {
        type: "signature_delta",
        signature,
      }],
      text: [{ text: "" }, { type: "text_delta", text }],
      tool_use: [{ input: {} }, {
        type: "input_json_delta",
        partial_json: JSON.stringify(call?.input),
      }],
    })[block.type];
  const opening = { ...whole, content: [], usage: { ...usage, output_tokens: 1 } };
  return {
    whole: { ...whole, stop_reason },
    events: [
      { type: "message_start", message: opening },
      ...content.flatMap((block, index) => {
        const [empty, ...deltas] = pieces(block);
        return [
          { type: "content_block_start", index, content_block: { ...block, ...empty } },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ];
      }),
      {
        type: "message_delta",
        delta: { stop_reason },
        usage: { input_tokens: null, output_tokens: bill.output },
      },
      { type: "message_stop" },
    ],
  };
}

function chat({ thinking, text, call }, { model, stream_options }, id, bill) {
  const tool_calls = call && [{
    index: 0,
    id: `call_${id}`,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.input) },
  }];
  const message = {
    role: "assistant",
    content: text ?? null,
    reasoning_content: thinking,
    tool_calls,
  };
  const usage = {
    prompt_tokens: bill.input,
    completion_tokens: bill.output,
    total_tokens: bill.input + bill.output,
    prompt_tokens_details: { cached_tokens: bill.cacheRead, cache_write_tokens: bill.cacheWrite },
  };
  const finish_reason = call ? "tool_calls" : "stop";
  const envelope = { id: `chatcmpl-${id}`, created: 1, model };
  const chunk = (choices, usage = null) => ({
    ...envelope,
    object: "chat.completion.chunk",
    choices,
    usage,
  });
  const choices = [{ index: 0, message, finish_reason }];
  return {
    whole: { ...envelope, object: "chat.completion", choices, usage },
    events: [
      chunk([{ index: 0, delta: message, finish_reason: null }]),
      chunk([{ index: 0, delta: {}, finish_reason }]),
      ...(stream_options?.include_usage ? [chunk([], usage)] : []),
      "[DONE]",
    ],
  };
}

function responses({ thinking, text, call }, { model }, id, bill) {
  const from = thinking ? `-rs_${id}` : "";
  const part = { type: "output_text", text, annotations: [] };
  const output = [
    thinking && {
      type: "reasoning",
      id: `rs_${id}`,
      summary: [{ type: "summary_text", text: thinking }],
      encrypted_content: `SECRET${id}`,
    },
    text && { type: "message", id: `msg_${id}${from}`, role: "assistant", content: [part] },
    call && {
      id: `fc_${id}${from}`,
      call_id: `call_${id}`,
      name: call.name,
      namespace: call.namespace,
      status: "completed",
      ...(typeof call.input === "string"
        ? { type: "custom_tool_call", input: call.input }
        : { type: "function_call", arguments: JSON.stringify(call.input) }),
    },
  ].filter(Boolean);
  const usage = {
    input_tokens: bill.input,
    input_tokens_details: { cached_tokens: bill.cacheRead, cache_write_tokens: bill.cacheWrite },
    output_tokens: bill.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: bill.input + bill.output,
  };
  const opening = { id: `resp_${id}`, object: "response", created_at: 1, model, output: [] };
  const whole = { ...opening, status: "completed", output, usage };
  const textEvents = (where) => [
    { type: "response.content_part.added", ...where, part: { ...part, text: "" } },
    { type: "response.output_text.delta", ...where, delta: text },
  ];
  return {
    whole,
    events: [
      { type: "response.created", response: { ...opening, status: "in_progress" } },
      ...output.flatMap((item, output_index) => [
        {
          type: "response.output_item.added",
          output_index,
          item: item.content ? { ...item, content: [] } : item,
        },
        ...(item.content ? textEvents({ item_id: item.id, output_index, content_index: 0 }) : []),
        { type: "response.output_item.done", output_index, item },
      ]),
      { type: "response.completed", response: whole },
    ],
  };
}
