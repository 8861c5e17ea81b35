import { count, isObject, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Message, Part } from "../compaction/message.ts";
import { file, image, inResult, opaque } from "./attachment.ts";
import { loneText } from "./canonical.ts";
import * as content from "./content.ts";
import type { Dialect } from "./dialect.ts";
import { asUpdate, imageUrl, inclusiveUsage, openaiError, withServiceTier } from "./openai.ts";
import { typedEvents } from "./stream.ts";

const TEXT_PART_CHARS = '[{"type":"output_text","text":}]'.length;
const EMPTY_MESSAGE: JsonObject = { type: "message", role: "user" };
const MEDIA_TYPES = ["input_image", "input_file", "input_audio"];

/** OpenAI Responses. */
export const responses: Dialect = {
  name: "openai-responses",
  provider: "openai",
  paths: /\/responses(\/.*)?$/,
  listPath: ["input"],
  stream: typedEvents(["response.created", "response.in_progress"], ["error", "response.failed"]),

  read(item) {
    const kind = kindOf(item);
    const message = readItem(kind, item);
    return kind === "item_reference" ? { ...message, heldByServer: true } : message;
  },

  identify(item) {
    const { id, status, internal_chat_message_metadata_passthrough, ...rest } = item;
    const unread = JSON.stringify({ id, status, internal_chat_message_metadata_passthrough });
    const body = item.content ?? item.output;
    const wrapped = Array.isArray(body) && loneText(body) !== undefined;
    return {
      stable: { ...rest, type: kindOf(item), ...(status === "failed" && { status }) },
      extraChars: unread.length - "{}".length + (wrapped ? TEXT_PART_CHARS : 0),
    };
  },

  modelOf: (fields) => string(fields.model),
  hasTools: (fields, head) =>
    objects(fields.tools).length > 0 ||
    head.some(({ lasting }) => lasting?.includes("additional_tools")),
  heldByServer: (fields) => Boolean(fields.previous_response_id || fields.conversation),
  outputAllowance: (fields) => count(fields.max_output_tokens),

  attachmentBlocks: (item) =>
    kindOf(item) === "message" ? content.mediaBlocksOf(item, MEDIA_TYPES) : [],

  userMessage: (text, { marker, existing = EMPTY_MESSAGE, attachments = [] } = {}) => ({
    ...existing,
    content: [
      ...content.blocksOf(existing.content, "input_text"),
      ...attachments,
      { type: "input_text", text, ...marker },
    ],
  }),

  systemMessage: (role, text) => ({
    type: "message",
    role,
    content: [{ type: "input_text", text }],
  }),

  withoutThinking: (item) => item.type === "reasoning" ? undefined : item,

  editResults(item, editResult) {
    if (!string(item.type).endsWith("_output")) return item;
    const edit = (text: string) => editResult(text, string(item.call_id ?? item.id));
    const output = item.type === "shell_call_output"
      ? objects(item.output).map((run) => ({
        ...run,
        stdout: edit(string(run.stdout)),
        stderr: edit(string(run.stderr)),
      }))
      : content.editText(item.output, edit);
    return { ...item, output };
  },

  withoutAttachments(item, count) {
    const field = "output" in item ? "output" : "content";
    return {
      ...item,
      [field]: content.markAttachments(item[field], MEDIA_TYPES, readBlock, count, "input_text"),
    };
  },

  usageIn(payload) {
    const response = payload.usage ? payload : object(payload.response);
    return withServiceTier(response.usage, response);
  },
  usage: ({ input_tokens, input_tokens_details, output_tokens, service_tier }) =>
    inclusiveUsage(input_tokens, object(input_tokens_details), output_tokens, service_tier),
  error: openaiError,
};

function kindOf({ type, role }: JsonObject): string {
  return string(type) || (role ? "message" : "item_reference");
}

function readItem(kind: string, item: JsonObject): Message {
  switch (kind) {
    case "message": {
      const author = content.authorOf(item.role);
      const parts = content.partsOf(item, MEDIA_TYPES, readBlock);
      return { author, parts, standalone: author === "system" };
    }
    case "agent_message":
      return readAgentMessage(item);
    case "reasoning": {
      const text = content.textOf(item.content) || content.textOf(item.summary);
      return { author: "model", parts: [{ kind: "thinking", text }] };
    }
    case "additional_tools":
      return { author: "system", parts: [], lasting: toolKinds(item), standalone: true };
    case "configuration_update":
      return { author: "system", parts: [], ...asUpdate(item), standalone: true };
    case "mcp_list_tools":
    case "compaction": {
      const lasting = [`${kind} ${string(item.server_label)}`];
      return { author: undefined, parts: [], lasting, standalone: true };
    }
    case "tool_search_output":
      return { ...readOutput(kind, item), lasting: toolKinds(item) };
    case "mcp_approval_response":
      return { author: "user", parts: approval(item) };
    case "mcp_approval_request":
    case "program":
      return readCall(kind, item);
  }
  if (kind.endsWith("_call")) return readCall(kind, item);
  if (kind.endsWith("_output")) return readOutput(kind, item);
  // An unknown kind with a call id may be either half of a pair.
  const id = string(item.call_id);
  const pairing: Part[] = id
    ? [{ kind: "result", id, text: "" }, { kind: "call", id, name: kind, input: undefined }]
    : [];
  return { author: undefined, parts: [...pairing, opaque(kind, item)] };
}

function readCall(kind: string, item: JsonObject): Message {
  const id = string(item.call_id ?? item.id);
  const input = item.input ?? item.action ?? item.operation ?? item.code ?? item.queries ??
    content.parsedArguments(item.arguments);
  const parts: Part[] = [{ kind: "call", id, name: string(item.name) || kind, input }];
  // A tool that the server runs has its result in the call's own item.
  if (kind === "image_generation_call") parts.push(inResult(image(string(item.result))));
  if (item.approval_request_id) {
    parts.push({ kind: "result", id: string(item.approval_request_id), text: "" });
  }
  if (kind === "mcp_call") {
    const text = string(item.output ?? item.error);
    parts.push({ kind: "result", id, text, error: Boolean(item.error) });
  }
  const program = string(object(item.caller).caller_id);
  return { author: "model", parts, callers: program ? [program] : undefined };
}

function readOutput(kind: string, item: JsonObject): Message {
  const output = kind === "shell_call_output"
    ? objects(item.output).map((run) => string(run.stdout) + string(run.stderr)).join("\n")
    : isObject(item.output)
    ? [item.output]
    : item.output ?? item.result;
  const id = string(item.call_id ?? item.id);
  const error = item.status === "failed";
  return {
    author: item.execution === "server" || kind === "program_output" ? "model" : "user",
    parts: [
      { kind: "result", id, name: string(item.name), text: content.textOf(output), error },
      ...content.attachmentsOf(output, readBlock),
    ],
  };
}

function readAgentMessage(item: JsonObject): Message {
  const { label } = opaque("agent_message", item);
  const sender = { name: string(item.author) || "another agent", label };
  const sealed = objects(item.content).some((block) => typeof block.text !== "string");
  const note: Part = { kind: "note", text: content.textOf(item.content), sender, sealed };
  return { author: "user", parts: [note], standalone: true };
}

function approval(item: JsonObject): Part[] {
  const verdict = item.approve ? "approved" : "rejected";
  return [
    { kind: "result", id: string(item.approval_request_id), text: verdict },
    { kind: "human", text: string(item.reason) },
  ];
}

function toolKinds({ type, tools }: JsonObject): string[] {
  // A namespace can be loaded one tool at a time.
  const names = (tool: JsonObject): string[] => {
    const name = string(tool.name ?? tool.server_label ?? tool.type);
    const members = objects(tool.tools).flatMap(names);
    return members.length > 0 ? members.map((member) => `${name}.${member}`) : [name];
  };
  return [string(type), ...objects(tools).flatMap(names).map((name) => `tool ${name}`)];
}

function readBlock(block: JsonObject): Part[] {
  switch (block.type) {
    case "input_image":
    case "computer_screenshot":
      return [image(imageUrl(block))];
    case "input_file":
      return [file("document", string(block.file_data))];
    case "input_audio":
      return [file("audio", string(object(block.input_audio).data ?? block.audio_url))];
    default:
      return [opaque(string(block.type), block)];
  }
}
