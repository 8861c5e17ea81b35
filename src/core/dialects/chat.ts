import { count, isObject, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Part } from "../compaction/message.ts";
import { file, image, opaque } from "./attachment.ts";
import * as content from "./content.ts";
import type { Dialect } from "./dialect.ts";
import { asUpdate, imageUrl, inclusiveUsage, openaiError, withServiceTier } from "./openai.ts";
import { typedEvents } from "./stream.ts";

/** Where compatible servers and gateways put a model's thinking. */
const THINKING_FIELDS = ["reasoning_content", "reasoning", "reasoning_details", "thinking_blocks"];
const MEDIA_TYPES = ["image_url", "input_audio", "file"];

/** OpenAI Chat Completions, and the many servers that speak it. */
export const chat: Dialect = {
  name: "openai",
  provider: "openai",
  paths: /\/chat\/completions(\/.*)?$/,
  listPath: ["messages"],
  stream: typedEvents([], ["error"]),

  read(message) {
    const author = content.authorOf(message.role);
    const thinking = string(message.reasoning_content) || string(message.reasoning);
    const parts: Part[] = isResult(message)
      ? [
        { kind: "result", id: string(message.tool_call_id), text: content.textOf(message.content) },
        ...content.attachmentsOf(message.content, readBlock),
      ]
      : [
        { kind: "thinking", text: thinking },
        ...content.partsOf(message, MEDIA_TYPES, readBlock),
        ...objects(message.tool_calls ?? [message.function_call]).map(readCall),
      ];
    // OpenRouter takes a change of effort on a system message.
    const update = message.configuration_update;
    return {
      author,
      parts,
      standalone: author === "system",
      ...isObject(update) && asUpdate(update),
    };
  },

  identify: (message) => ({ stable: message, extraChars: 0 }),
  modelOf: (fields) => string(fields.model),
  hasTools: (fields) => objects(fields.tools).length > 0,
  heldByServer: () => false,
  outputAllowance: (fields) => count(fields.max_completion_tokens ?? fields.max_tokens),

  attachmentBlocks: (message) =>
    isResult(message) ? [] : content.mediaBlocksOf(message, MEDIA_TYPES),

  userMessage(text, { marker, existing = { role: "user", content: "" }, attachments = [] } = {}) {
    const before = existing.content;
    // Not every compatible server takes a list of parts.
    if (typeof before === "string" && !marker && attachments.length === 0) {
      return { ...existing, content: before ? `${before}\n\n${text}` : text };
    }
    const blocks = before ? content.blocksOf(before) : [];
    return { ...existing, content: [...blocks, ...attachments, { type: "text", text, ...marker }] };
  },

  systemMessage: (role, text) => ({ role, content: text }),

  withoutThinking(message) {
    const kept = Object.entries(message).filter(([key]) => !THINKING_FIELDS.includes(key));
    return Object.fromEntries(kept);
  },

  editResults(message, edit) {
    if (!isResult(message)) return message;
    const id = string(message.tool_call_id);
    return { ...message, content: content.editText(message.content, (text) => edit(text, id)) };
  },

  withoutAttachments: (message, count) => ({
    ...message,
    content: content.markAttachments(message.content, MEDIA_TYPES, readBlock, count),
  }),

  // Kimi reports usage on the choice, and Groq under its own name.
  usageIn: (payload) =>
    withServiceTier(payload.usage, payload) ?? objects(payload.choices)[0]?.usage ??
      object(payload.x_groq).usage,

  usage(reported) {
    const cached_tokens = reported.prompt_cache_hit_tokens ?? reported.cached_tokens;
    const details = { cached_tokens, ...object(reported.prompt_tokens_details) };
    const { prompt_tokens, completion_tokens, service_tier } = reported;
    return inclusiveUsage(prompt_tokens, details, completion_tokens, service_tier);
  },

  error: openaiError,
};

function isResult(message: JsonObject): boolean {
  return message.role === "tool" || message.role === "function";
}

function readCall(call: JsonObject): Part {
  const tool = object(call.function ?? call.custom ?? call);
  const input = tool.input ?? content.parsedArguments(tool.arguments);
  return { kind: "call", id: string(call.id), name: string(tool.name), input };
}

function readBlock(block: JsonObject): Part[] {
  switch (block.type) {
    case "image_url":
      return [image(imageUrl(block))];
    case "input_audio":
      return [file("audio", string(object(block.input_audio).data))];
    case "file":
      return [file("document", string(object(block.file).file_data))];
    case "thinking":
      return [{ kind: "thinking", text: content.textOf(block.thinking) }];
    default:
      return [opaque(string(block.type), block)];
  }
}
