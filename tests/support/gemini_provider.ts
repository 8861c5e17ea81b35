// A stand-in for Gemini on loopback: the Gemini API, Vertex and Code Assist. It refuses what they
// are documented to refuse, and keeps every request.

import { createHash } from "node:crypto";

const MODEL_PATH =
  /\/(?:v1(?:beta1?|alpha)?)\/(?<publisher>(?:projects\/[^/]+\/locations\/[^/]+\/)?publishers\/google\/)?models\/(?<model>[^/:]+):(?<action>\w+)$/;
const CODE_ASSIST_PATH = /\/v1internal:(?<action>\w+)$/;
const GENERATES = ["generateContent", "streamGenerateContent"];
/** What Google documents for a call that no model of its own made. */
const DUMMY_SIGNATURES = [
  "skip_thought_signature_validator",
  "context_engineering_is_the_way_to_go",
];
const LEAST_CACHED = 4096;

/** Enough for Gemini CLI to start with a Google login. */
const OTHER_ANSWERS = {
  loadCodeAssist: { currentTier: { id: "standard-tier" }, cloudaicompanionProject: "made-up" },
  retrieveUserQuota: { buckets: [] },
};

const digest = (text) => createHash("sha256").update(text).digest("base64");
const partsOf = (turn, kind) => (turn?.parts ?? []).filter((part) => part[kind]);

export const geminiError = (message, code = 400, status = "INVALID_ARGUMENT") =>
  Response.json({ error: { code, message, status } }, { status: code });

/**
 * Options, which a test may change while it runs:
 * - `reply(request)`: `{ thinking, text, call }` or `calls`, where a call is `{ name, input }`
 * - `intercept(request)`: a Response to give instead, or nothing
 * - `scale`: real tokens for every four characters
 * - `window`: the longest prompt accepted
 *
 * A request for content has `api` (`gemini`, `vertex` or `codeAssist`), `model`, `body` (without
 * Code Assist's wrapper), `messages` (its `contents`), `tokens`, and then `refused` or `bill`.
 */
export function startGeminiProvider(options = {}) {
  const requests = [];
  const cache = new Set();
  const signed = new Map();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (incoming) => {
    const request = await record(incoming, options.scale ?? 1);
    requests.push(request);
    const intercepted = await options.intercept?.(request);
    if (intercepted) return intercepted;
    if (request.action === "countTokens") {
      return Response.json({ totalTokens: Math.floor(request.bytes.length / 4) });
    }
    if (!request.api) return Response.json(OTHER_ANSWERS[request.action] ?? {});

    request.refused = request.body ? violation(request.body, signed) : "Invalid JSON payload.";
    if (request.refused) return geminiError(request.refused);
    if (request.tokens > options.window) {
      request.refused = "overflow";
      return geminiError(
        `The input token count (${request.tokens}) exceeds the maximum number of tokens allowed (${options.window}).`,
      );
    }
    const parts = modelParts(options.reply?.(request) ?? { text: "done" }, signed);
    request.bill = bill(request, parts, cache);
    return answer(request, parts);
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    port: server.addr.port,
    options,
    requests,
    last: () => requests.at(-1),
    refused: () => requests.filter((request) => request.refused),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

async function record(incoming, scale) {
  const { method, headers } = incoming;
  const { pathname, search } = new URL(incoming.url);
  const bytes = await incoming.bytes();
  const { publisher, model, action } =
    (MODEL_PATH.exec(pathname) ?? CODE_ASSIST_PATH.exec(pathname))?.groups ?? {};
  const request = { method, path: pathname + search, headers: new Headers(headers), bytes, action };
  if (method !== "POST" || !GENERATES.includes(action)) return request;
  const api = publisher ? "vertex" : model ? "gemini" : "codeAssist";
  try {
    const text = new TextDecoder().decode(bytes);
    const outer = JSON.parse(text);
    const body = api === "codeAssist" ? outer.request : outer;
    const tokens = Math.floor(text.length / 4 * scale);
    const messages = body.contents;
    return { ...request, api, model: model ?? outer.model, text, body, tokens, messages };
  } catch {
    return { ...request, api };
  }
}

/** Why the request would be refused, if it would. `signed` has the call for each signature given. */
export function violation({ contents, cachedContent, systemInstruction, tools }, signed) {
  if (!Array.isArray(contents) || contents.length === 0) return "contents is not specified";
  if (cachedContent && (systemInstruction || tools)) {
    return "CachedContent can not be used with GenerateContent request setting system_instruction, tools or tool_config.";
  }
  for (const [at, turn] of contents.entries()) {
    const problem = turnProblem(turn, contents[at - 1], contents[at + 1], cachedContent);
    if (problem) return `contents[${at}]: ${problem}`;
  }
  return signatureProblem(contents, signed);
}

function turnProblem(turn, before, after, cachedContent) {
  const { role = "user", parts } = turn;
  if (!["user", "model"].includes(role)) return "Please use a valid role: user, model.";
  if (!parts?.length) return "contents.parts must not be empty.";
  const followsCache = !before && cachedContent;
  const calls = partsOf(turn, "functionCall");
  if (calls.length > 0 && !followsCache && (!before || before.role === "model")) {
    return "Please ensure that function call turn comes immediately after a user turn or after a function response turn.";
  }
  const isAnswer = partsOf(turn, "functionResponse").length > 0;
  if (isAnswer && !followsCache && partsOf(before, "functionCall").length === 0) {
    return "Please ensure that function response turn comes immediately after a function call turn.";
  }
  const names = (turn, kind) => partsOf(turn, kind).map((part) => part[kind].name).sort().join();
  if (calls.length > 0 && names(turn, "functionCall") !== names(after, "functionResponse")) {
    return "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.";
  }
}

/** Since the last ordinary user turn, each step's first call has the signature that it was given. */
function signatureProblem(contents, signed) {
  const start = contents.findLastIndex((turn) =>
    turn.role !== "model" && partsOf(turn, "functionResponse").length === 0
  );
  for (const turn of contents.slice(start + 1)) {
    const [{ functionCall, thoughtSignature } = {}] = partsOf(turn, "functionCall");
    if (!functionCall || DUMMY_SIGNATURES.includes(thoughtSignature)) continue;
    if (!thoughtSignature) {
      return "Function call is missing a thought_signature in functionCall parts.";
    }
    if (signed.get(thoughtSignature) !== functionCall.name) return "Corrupted thought signature.";
  }
}

function modelParts({ thinking, text, call, calls = call ? [call] : [] }, signed) {
  const callParts = calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));
  if (callParts[0]) {
    callParts[0].thoughtSignature = digest(`signature ${signed.size}`);
    signed.set(callParts[0].thoughtSignature, calls[0].name);
  }
  return [thinking && { text: thinking, thought: true }, text && { text }, ...callParts]
    .filter(Boolean);
}

/** The longest prefix of parts seen before is read from the cache, if it is long enough. */
function bill({ model, body, tokens }, parts, cache) {
  const pieces = [
    [model, body.systemInstruction, body.tools],
    ...body.contents.flatMap(({ role, parts }) => parts.map((part) => [role, part])),
  ].map((piece) => JSON.stringify(piece));
  let [prefix, known, total] = ["", 0, 0];
  for (const piece of pieces) {
    prefix = digest(prefix + piece);
    total += piece.length;
    if (cache.has(prefix)) known = total;
    cache.add(prefix);
  }
  const cached = Math.floor(tokens * known / total);
  return {
    input: tokens,
    cacheRead: cached < LEAST_CACHED ? 0 : cached,
    output: Math.ceil(JSON.stringify(parts).length / 4),
  };
}

function answer({ api, model, action, path, bill }, parts) {
  const chunk = (parts, isLast) => {
    const response = {
      candidates: [{ content: { role: "model", parts }, ...isLast && { finishReason: "STOP" } }],
      usageMetadata: isLast
        ? {
          promptTokenCount: bill.input,
          candidatesTokenCount: bill.output,
          totalTokenCount: bill.input + bill.output,
          ...bill.cacheRead > 0 && { cachedContentTokenCount: bill.cacheRead },
        }
        : {},
      modelVersion: model,
    };
    return api === "codeAssist" ? { response, traceId: "made-up" } : response;
  };
  if (action === "generateContent") return Response.json(chunk(parts, true));
  const chunks = parts.map((part, at) => chunk([part], at === parts.length - 1));
  if (!/[?&]alt=sse\b/.test(path)) return Response.json(chunks);
  const events = chunks.map((data) => `data: ${JSON.stringify(data)}\r\n\r\n`).join("");
  return new Response(events, { headers: { "content-type": "text/event-stream" } });
}
