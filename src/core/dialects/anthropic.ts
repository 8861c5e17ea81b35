import { count, isObject, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Part } from "../compaction/message.ts";
import { stateIn } from "./anthropic_state.ts";
import { file, image, opaque } from "./attachment.ts";
import { loneText } from "./canonical.ts";
import {
  attachmentsOf,
  authorOf,
  blocksOf,
  editText,
  markAttachments,
  mediaBlocksOf,
  partsOf,
  textOf,
} from "./content.ts";
import type { Dialect } from "./dialect.ts";
import { typedEvents } from "./stream.ts";

/** Claude Code switches a message between a string and one block; both count as the block. */
const TEXT_BLOCK_CHARS = '[{"type":"text","text":}]'.length;
const MEDIA_TYPES = ["image", "document"];

/** Anthropic Messages. */
export const anthropic: Dialect = {
  name: "anthropic",
  provider: "anthropic",
  // OpenAI has messages too, below a thread or a conversation.
  paths: /(?<!\/(?:threads|conversations|chat\/completions)\/[^/]+)\/messages(\/.*)?$/,
  // The AI SDK takes `ANTHROPIC_BASE_URL` to end in the version.
  upstreamPath: (path) => path.replace(/^(?=\/messages(?:\/|$))/, "/v1"),
  listPath: ["messages"],
  stream: {
    ...typedEvents(["message_start"], ["error"]),
    startsARound: /"type":\s*"(?:server_tool_use|mcp_tool_use|compaction)"|_requests":\s*[1-9]/,
  },

  read(message) {
    return {
      author: authorOf(message.role),
      parts: partsOf(message, MEDIA_TYPES, readBlock),
      ...stateIn(message),
    };
  },

  identify: (message) => ({
    stable: message,
    extraChars: loneText(message.content) === undefined ? 0 : TEXT_BLOCK_CHARS,
  }),

  modelOf: (fields) => string(fields.model),
  hasTools: (fields) => objects(fields.tools).length > 0,
  heldByServer: (fields) => object(fields.thread).type === "continue",
  outputAllowance: (fields) => count(fields.max_tokens),

  askedWindow(fields, headers) {
    // Bedrock takes its betas in the body.
    const betas = [headers?.get("anthropic-beta"), fields.anthropic_beta].flat();
    return betas.some((beta) => string(beta).includes("context-1m")) ? 1_000_000 : undefined;
  },

  attachmentBlocks: (message) => mediaBlocksOf(message, MEDIA_TYPES),

  userMessage: (text, { marker, existing = { role: "user" }, attachments = [] } = {}) => ({
    ...existing,
    content: [...blocksOf(existing.content), ...attachments, { type: "text", text, ...marker }],
  }),

  systemMessage(role, text, { clear_at, ...existing } = { role }) {
    // Text that has expired is no longer shown, and must not take this with it.
    const isShown = clear_at !== "next_user_message" && existing.content !== "";
    const shown = isShown ? blocksOf(existing.content) : [];
    return { ...existing, content: [...shown, { type: "text", text }] };
  },

  withoutThinking(message) {
    if (!objects(message.content).some(isThinking)) return message;
    const content = objects(message.content).filter((block) => !isThinking(block));
    return content.length > 0 ? { ...message, content } : undefined;
  },

  blankReply: { role: "assistant", content: [{ type: "text", text: "[thinking omitted]" }] },

  editResults(message, edit) {
    if (!Array.isArray(message.content)) return message;
    const content = objects(message.content).map((block) => {
      if (block.type !== "tool_result") return block;
      const id = string(block.tool_use_id);
      return { ...block, content: editResult(block.content, (text) => edit(text, id)) };
    });
    return { ...message, content };
  },

  withoutAttachments: (message, count) => ({
    ...message,
    content: markAttachments(message.content, MEDIA_TYPES, readBlock, count),
  }),

  usageIn: (payload) => payload.usage ?? object(payload.message).usage,

  usage(reported) {
    const uncached = count(reported.input_tokens);
    if (uncached === undefined) return undefined;
    const cacheRead = count(reported.cache_read_input_tokens) ?? 0;
    const cacheWrite = count(reported.cache_creation_input_tokens) ?? 0;
    return {
      input: uncached + cacheRead + cacheWrite,
      cacheRead,
      cacheWrite,
      cacheWriteLong: count(object(reported.cache_creation).ephemeral_1h_input_tokens) ?? 0,
      output: count(reported.output_tokens) ?? 0,
      // Its `service_tier` is about capacity that was bought in advance, and not about speed.
      ...(reported.speed === "fast" && { speed: "fast" }),
    };
  },

  error: (type, message) => ({ type: "error", error: { type, message } }),
};

/** A result's text may also be in a plain-text document. */
function editResult(content: unknown, edit: (text: string) => string): unknown {
  const edited = editText(content, edit);
  if (!Array.isArray(edited)) return edited;
  return objects(edited).map((block) => {
    const source = object(block.source);
    const data = source.type === "text" && edit(string(source.data));
    return data ? { ...block, source: { ...source, data } } : block;
  });
}

function isThinking(block: JsonObject): boolean {
  return block.type === "thinking" || block.type === "redacted_thinking";
}

function readBlock(block: JsonObject): Part[] {
  const type = string(block.type);
  const source = object(block.source);
  if (isThinking(block)) return [{ kind: "thinking", text: string(block.thinking) }];
  if (type.endsWith("tool_use")) {
    return [{ kind: "call", id: string(block.id), name: string(block.name), input: block.input }];
  }
  if (type === "image") return [image(string(source.data))];
  if (type === "document") {
    const isText = source.type === "text" || source.type === "content";
    return [isText ? opaque(type, block) : file("document", string(source.data))];
  }
  if (typeof block.tool_use_id === "string") return readResult(block.tool_use_id, block);
  // A fetched page is a document inside a result.
  return isObject(block.content) ? readBlock(block.content) : [opaque(type, block)];
}

function readResult(id: string, block: JsonObject): Part[] {
  const error = block.is_error === true || block.status === "failed";
  // A server tool's result is one object where a client tool's is a list.
  const content = isObject(block.content) ? [block.content] : block.content;
  return [
    { kind: "result", id, text: textOf(content), error, running: block.status === "running" },
    ...attachmentsOf(content, readBlock),
  ];
}
