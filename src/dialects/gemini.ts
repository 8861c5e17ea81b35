import type { Part } from "../compaction/message.ts";
import { type EventReader, eventsOrJson, type OnEvent } from "../wire/events.ts";
import {
  count,
  isObject,
  type JsonObject,
  object,
  objects,
  string,
  tryParse,
} from "../wire/json.ts";
import { file, image, opaque } from "./attachment.ts";
import { Canonical } from "./canonical.ts";
import type { Dialect } from "./dialect.ts";

/** Gemini CLI replaces these on resume, and their length says nothing of what they cost. */
const SIGNATURE_FIELDS = ["thoughtSignature", "thought_signature"];
/** Gemini CLI puts the date and the folder's listing there, and writes it anew on resume. */
const SESSION_CONTEXT = /^\s*<session_context>/;
/** What Gemini CLI leaves of an old result, and of an old image. */
const SHORTENED = /^<tool_output_masked>|\n\.{3} \[Tool output collapsed from previous turn: /;
const MEDIA_OMITTED = "[Binary content omitted from previous turn to conserve memory]";

/** Google's `generateContent`, on the Gemini API and on Vertex. */
export const gemini: Dialect = {
  name: "gemini",
  provider: "google",
  paths: /\/(?:models|tunedModels|endpoints)\/[^/:]+:(?:streamG|g)enerateContent$/,
  listPath: ["contents"],
  joinsSummary: true,
  resultsMayShrink: true,
  isShortened: ({ parts }) => parts.some((it) => it.kind === "result" && SHORTENED.test(it.text)),
  stream: {
    reader: readResponses,
    hasUsage: /"usageMetadata":\s*\{/,
    isOpening: () => false,
    errorIn: (event) => event.error,
  },

  read(content) {
    const author = content.role === "model" ? "model" : "user";
    return { author, parts: partsOf(content).flatMap((part) => readPart(part, author)) };
  },

  identify(content) {
    const unsigned = partsOf(content).map(withoutSignature);
    const stable = { ...content, parts: unsigned.map(stablePart) };
    return {
      stable,
      extraChars: new Canonical(unsigned).chars - new Canonical(stable.parts).chars,
    };
  },

  modelOf: (_, path) => /\/([^/:]+):\w+$/.exec(path)?.[1] ?? "",
  hasTools: (fields) => objects(fields.tools).length > 0,
  heldByServer: (fields) => Boolean(fields.cachedContent ?? fields.cached_content),
  outputAllowance: (fields) => count(object(fields.generationConfig).maxOutputTokens),

  userMessage: (text, _marker, existing = { role: "user" }) => ({
    ...existing,
    parts: [...partsOf(existing), { text }],
  }),

  // The history has no system role.
  systemMessage: (_role, text) => ({ role: "user", parts: [{ text }] }),

  withoutThinking(content) {
    // A call's signature stays: the API refuses a step without it.
    const parts = partsOf(content).filter((part) => part.thought !== true);
    return parts.length > 0 ? { ...content, parts } : undefined;
  },

  editResults: (content, edit) =>
    withResponses(content, (result) => ({
      ...result,
      response: editStrings(result.response, (text) => edit(text, idOf(result))),
    })),

  withoutAttachments(content) {
    // A response's own parts can only be media, so their markers follow the responses.
    const nested = partsOf(content).flatMap((part) => partsOf(responseIn(part) ?? {}));
    const bare = withResponses(content, ({ parts: _, ...result }) => result);
    return { ...bare, parts: [...partsOf(bare), ...nested].map(markerForMedia) };
  },

  usageIn: (payload) => payload.usageMetadata,

  usage(reported) {
    const input = count(reported.promptTokenCount);
    if (input === undefined) return undefined;
    return {
      input,
      cacheRead: count(reported.cachedContentTokenCount) ?? 0,
      cacheWrite: 0,
      cacheWriteLong: 0,
      output: (count(reported.candidatesTokenCount) ?? 0) +
        (count(reported.thoughtsTokenCount) ?? 0),
    };
  },

  error: (type, message) => ({ error: { message, status: type.toUpperCase() } }),
};

/** The same behind a Google login, which wraps each request and each event. */
export const codeAssist: Dialect = {
  ...gemini,
  name: "code-assist",
  paths: /\/v1internal:(?:streamG|g)enerateContent$/,
  listPath: ["request", "contents"],
  modelOf: (fields) => string(fields.model),
  hasTools: (fields, head) => gemini.hasTools(object(fields.request), head),
  heldByServer: (fields) => gemini.heldByServer(object(fields.request)),
  outputAllowance: (fields) => gemini.outputAllowance(object(fields.request)),
  usageIn: (payload) => gemini.usageIn(object(payload.response)),
};

/** Without `alt=sse`, a stream is one JSON list of its events. */
function readResponses(onEvent: OnEvent): EventReader {
  return eventsOrJson((data) => {
    if (!data.trimStart().startsWith("[")) return onEvent(data);
    for (const event of objects(tryParse(data))) onEvent(JSON.stringify(event));
  });
}

/** The API takes one part where it wants a list. */
function partsOf({ parts }: JsonObject): JsonObject[] {
  return isObject(parts) ? [parts] : objects(parts);
}

/** The API takes each field's name in either case. */
function fieldOf(part: JsonObject, ...spellings: string[]): JsonObject | undefined {
  return spellings.map((name) => part[name]).find(isObject);
}

const callIn = (part: JsonObject) => fieldOf(part, "functionCall", "function_call");
const responseIn = (part: JsonObject) => fieldOf(part, "functionResponse", "function_response");
const mediaIn = (part: JsonObject) =>
  fieldOf(part, "inlineData", "inline_data", "fileData", "file_data");

/** Ids are optional. Without them a response answers the call of its name. */
function idOf({ id, name }: JsonObject): string {
  return string(id) || string(name);
}

function readPart(part: JsonObject, author: "model" | "user"): Part[] {
  const [call, result, media] = [callIn(part), responseIn(part), mediaIn(part)];
  if (call) return [{ kind: "call", id: idOf(call), name: string(call.name), input: call.args }];
  if (result) return [readResult(result), ...partsOf(result).flatMap((it) => readPart(it, author))];
  if (media) {
    const isImage = string(media.mimeType ?? media.mime_type).startsWith("image/");
    return [isImage ? image(string(media.data)) : file("document", string(media.data))];
  }
  if (typeof part.text !== "string") {
    const [what] = Object.keys(withoutSignature(part));
    return what ? [opaque(what, part)] : [];
  }
  const kind = author === "user" ? "human" : part.thought === true ? "thinking" : "text";
  return [{ kind, text: part.text }];
}

function readResult(result: JsonObject): Part {
  const { output, error } = object(result.response);
  const said = output ?? error ?? result.response ?? "";
  const text = typeof said === "string" ? said : JSON.stringify(said);
  return { kind: "result", id: idOf(result), text, error: error !== undefined && error !== null };
}

function withoutSignature(part: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(part).filter(([key]) => !SIGNATURE_FIELDS.includes(key)),
  );
}

/** Gemini CLI shortens old results in place, so one with an id is known by that alone. */
function stablePart(part: JsonObject): JsonObject {
  const result = responseIn(part);
  if (result?.id) return { answers: result.id };
  if (part.inlineData || part.text === MEDIA_OMITTED) return { text: MEDIA_OMITTED };
  return SESSION_CONTEXT.test(string(part.text))
    ? { text: withoutContext(string(part.text)) }
    : part;
}

function withoutContext(text: string): string {
  const end = text.indexOf("</session_context>");
  return end < 0 ? text : text.slice(end);
}

function withResponses(
  content: JsonObject,
  change: (result: JsonObject) => JsonObject,
): JsonObject {
  if (!partsOf(content).some(responseIn)) return content;
  const parts = partsOf(content).map((part) => {
    const result = responseIn(part);
    const field = "functionResponse" in part ? "functionResponse" : "function_response";
    return result ? { ...part, [field]: change(result) } : part;
  });
  return { ...content, parts };
}

/** A response is any JSON, so its text may be at any depth. Numbers come as raw JSON. */
function editStrings(value: unknown, edit: (text: string) => string): unknown {
  if (typeof value === "string") return edit(value);
  if (Array.isArray(value)) return value.map((item) => editStrings(item, edit));
  if (!isObject(value) || "rawJSON" in value) return value;
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, editStrings(it, edit)]));
}

function markerForMedia(part: JsonObject): JsonObject {
  const [attachment] = mediaIn(part) ? readPart(part, "user") : [];
  if (attachment?.kind !== "attachment") return part;
  return { text: `[${attachment.label} omitted: the request was too large for the model]` };
}
