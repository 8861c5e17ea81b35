import { type EventReader, eventsOrJson, type OnEvent } from "../../base/wire/events.ts";
import {
  count,
  isObject,
  type JsonObject,
  object,
  objects,
  string,
  tryParse,
} from "../../base/wire/json.ts";
import type { Part } from "../compaction/message.ts";
import { asMedia, file, image, inResult, opaque } from "./attachment.ts";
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
    return { author, parts: readParts(partsOf(content), author) };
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

  attachmentBlocks: (content) => partsOf(content).filter(isMedia),

  userMessage: (text, { existing = { role: "user" }, attachments = [] } = {}) => ({
    ...existing,
    parts: [...partsOf(existing), ...attachments, { text }],
  }),

  // The history has no system role.
  systemMessage: (_role, text) => ({ role: "user", parts: [{ text }] }),

  withoutThinking(content) {
    // A call's signature stays: the API refuses a step without it.
    const parts = partsOf(content).filter((part) => part.thought !== true);
    return parts.length > 0 ? { ...content, parts } : undefined;
  },

  editResults(content, edit) {
    const ids = idsAmong(partsOf(content), responseIn);
    return withResponses(content, (result) => ({
      ...result,
      response: editStrings(result.response, (text) => edit(text, ids.get(result) ?? "")),
    }));
  },

  withoutAttachments(content, most = Infinity) {
    // A response's own parts can only be media, so their markers follow the responses.
    const nested = partsOf(content).flatMap((part) => partsOf(responseIn(part) ?? {}));
    const bare = withResponses(content, ({ parts: _, ...result }) => result);
    const parts = [...partsOf(bare), ...nested]
      .map((part) => mediaIn(part) && most-- > 0 ? markerForMedia(part) : part);
    return { ...bare, parts };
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

const isMedia = (part: JsonObject) => Boolean(mediaIn(part)) && !callIn(part) && !responseIn(part);

/**
 * An id for each call, or each response, of one turn. Ids are optional: without them the nth
 * response of a name answers the nth call of that name. The id also says how many there are, so
 * that a turn with too few or too many responses pairs none of them.
 */
function idsAmong(
  parts: JsonObject[],
  pick: (part: JsonObject) => JsonObject | undefined,
): Map<JsonObject, string> {
  const picked = parts.map(pick).filter(isObject);
  const ids = new Map<JsonObject, string>();
  for (const [id, alike] of Map.groupBy(picked, (it) => string(it.id) || string(it.name))) {
    for (const [index, it] of alike.entries()) {
      ids.set(it, alike.length === 1 ? id : `${id} ${index + 1}/${alike.length}`);
    }
  }
  return ids;
}

function readParts(parts: JsonObject[], author: "model" | "user"): Part[] {
  const callIds = idsAmong(parts, callIn);
  const resultIds = idsAmong(parts, responseIn);
  let followsResult = false;
  return parts.flatMap((part): Part[] => {
    if (isMedia(part)) {
      // Older models take no media inside a response, so clients put it just after.
      const media = readPlain(part, author).map(asMedia);
      return followsResult || author === "model" ? media.map(inResult) : media;
    }
    const [call, result] = [callIn(part), responseIn(part)];
    followsResult = result !== undefined;
    if (call) {
      const id = callIds.get(call) ?? "";
      return [{ kind: "call", id, name: string(call.name), input: call.args }];
    }
    if (!result) return readPlain(part, author);
    const inside = partsOf(result).flatMap((it) => readPlain(it, author)).map(inResult);
    return [readResult(result, resultIds.get(result) ?? ""), ...inside];
  });
}

/** A part that is neither a call nor a response. */
function readPlain(part: JsonObject, author: "model" | "user"): Part[] {
  const media = mediaIn(part);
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

function readResult(result: JsonObject, id: string): Part {
  const { output, error, name, content } = object(result.response);
  // Vercel's AI SDK repeats the tool's name, with the result beside it.
  const beside = name !== undefined && name === result.name ? content : undefined;
  const said = output ?? error ?? beside ?? result.response ?? "";
  const text = typeof said === "string" ? said : JSON.stringify(said);
  return { kind: "result", id, text, error: error !== undefined && error !== null };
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
  const [attachment] = mediaIn(part) ? readPlain(part, "user") : [];
  if (attachment?.kind !== "attachment") return part;
  return { text: `[${attachment.label} omitted: the request was too large for the model]` };
}
