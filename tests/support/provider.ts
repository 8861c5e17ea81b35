// A stand-in for the three APIs on loopback. It refuses what they refuse, and keeps every request.

import zlib from "node:zlib";
import { LRUCache } from "lru-cache";
import { render, sse } from "./replies.ts";
import { digest, LIST_FIELD, meaning, sign, violation } from "./rules.ts";

const DECODERS = {
  gzip: zlib.gunzipSync,
  deflate: zlib.inflateSync,
  br: zlib.brotliDecompressSync,
  zstd: zlib.zstdDecompressSync,
};

export const PATHS = {
  anthropic: "/v1/messages",
  chat: "/v1/chat/completions",
  responses: "/v1/responses",
};

export const errorBody = (message, code = null) => ({
  type: "error",
  error: { type: "invalid_request_error", code, message },
});

/**
 * Options, which a test may change while it runs:
 * - `reply(request)`: what the model says; see replies.ts
 * - `intercept(request)`: a Response to give instead, or nothing
 * - `scale`: real tokens for every four characters
 * - `window`: the longest prompt accepted; with `overflowInStream` a 200 stream says so
 * - `bindThinking`, `alternateRoles`: the stricter rules of some models
 * - `clock()`, `cacheMs`: the time, and how long a prompt stays in the cache after its last use
 * - `atMarkers`: the cache hits only where a request or its system prompt ended, as Anthropic's does
 * - `forget`: keep no requests, for long runs
 */
export function startProvider(options = {}) {
  const requests = [];
  const cache = new Map();
  let count = 0;
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: options.port ?? 0, onListen() {}, ...options.tls },
    async (incoming) => {
      const request = await record(incoming, options.scale ?? 1);
      if (!options.forget) requests.push(request);
      const intercepted = await options.intercept?.(request);
      if (intercepted) return intercepted;
      if (!request.api) return Response.json({ data: [], models: [] });
      const refusal = refuse(request, options);
      if (refusal) return refusal;

      const { api, body, messages } = request;
      const reply = options.reply?.(request) ?? { text: "done" };
      if (reply.thinking && api === "anthropic") reply.signature = sign(body, messages);
      request.bill = bill(request, reply, options.forget ? new Map() : cache, options);
      const { whole, events } = render(api, reply, body, `s${++count}`, request.bill);
      const headers = { "content-type": "text/event-stream" };
      return body.stream ? new Response(sse(events), { headers }) : Response.json(whole);
    },
  );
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
  const { method, headers, signal } = incoming;
  const { pathname, search } = new URL(incoming.url);
  const bytes = await incoming.bytes();
  const request = { method, path: pathname + search, headers: new Headers(headers), bytes, signal };
  const api = Object.keys(PATHS).find((api) => pathname.endsWith(PATHS[api].slice(3)));
  if (method !== "POST" || !api) return request;
  try {
    const text = new TextDecoder().decode(
      DECODERS[headers.get("content-encoding")]?.(bytes) ?? bytes,
    );
    const body = JSON.parse(text);
    const tokens = Math.floor(text.length / 4 * scale);
    return { ...request, api, text, body, tokens, messages: body[LIST_FIELD[api]] };
  } catch {
    return { ...request, api };
  }
}

function refuse(request, options) {
  const { api, body, tokens } = request;
  request.refused = body ? violation(api, body, options) : "the body is not JSON";
  if (request.refused) {
    const status = request.refused.includes("must alternate") ? 500 : 400;
    return Response.json(errorBody(request.refused), { status });
  }
  if (!(tokens > options.window)) return undefined;
  request.refused = "overflow";
  if (!options.overflowInStream) {
    const message = `prompt is too long: ${tokens} tokens > ${options.window} maximum`;
    return Response.json(errorBody(message), { status: 400 });
  }
  const message = "Your input exceeds the context window of this model.";
  const { error } = errorBody(message, "context_length_exceeded");
  const events = api === "responses"
    ? [
      { type: "response.created", response: { id: "resp_0" } },
      { type: "response.failed", response: { id: "resp_0", status: "failed", error } },
    ]
    : [...api === "anthropic" ? [{ type: "message_start", message: {} }] : [], {
      type: "error",
      error,
    }];
  // As bytes, so that there is no content type.
  return new Response(new TextEncoder().encode(sse(events)));
}

/** The longest prefix that is still in the cache is read from it, and the rest is written to it. */
function bill(request, reply, cache, { clock = Date.now, cacheMs = Infinity, atMarkers }) {
  const { api, tokens } = request;
  const isWarm = (prefix) => clock() - cache.get(prefix) < cacheMs;
  const keep = (prefix) => cache.set(prefix, clock());
  const fresh = (atMarkers ? unreadAtMarkers : unreadOfAnyPrefix)(request, isWarm, keep);
  return {
    input: tokens,
    cacheRead: tokens - fresh,
    cacheWrite: api === "anthropic" ? fresh : Math.floor(fresh / 2),
    output: Math.ceil(JSON.stringify(reply).length / 4),
  };
}

/** The digest of what a message means, by its JSON. Each request repeats most of the one before. */
const digests = new LRUCache({
  maxSize: 4_000_000,
  sizeCalculation: (_, json) => json.length,
  memoMethod: (json) => digest(meaning(JSON.parse(json))),
});

/** The system prompt and tools, and then each longer run of messages, with the characters left after it. */
function prefixesOf({ body, messages }) {
  const list = Array.isArray(messages) ? messages : [];
  const texts = list.map((message) => JSON.stringify(message));
  let key = digest(meaning([body.model, body.system, body.tools, body.instructions]));
  let rest = texts.reduce((sum, text) => sum + text.length, 0);
  const prefixes = [{ key, rest }];
  for (const text of texts) {
    key = digest(key + digests.memo(text));
    rest -= text.length;
    prefixes.push({ key, rest });
  }
  return prefixes;
}

function tokensAfter(prefix, { body, tokens }) {
  return prefix ? Math.ceil(tokens * prefix.rest / JSON.stringify(body).length) : tokens;
}

function unreadOfAnyPrefix(request, isWarm, keep) {
  const prefixes = prefixesOf(request).slice(1);
  const hit = prefixes.findLast(({ key }) => isWarm(key));
  for (const { key } of prefixes) keep(key);
  return tokensAfter(hit, request);
}

function unreadAtMarkers(request, isWarm, keep) {
  const prefixes = prefixesOf(request);
  const hit = prefixes.findLast(({ key }) => isWarm(key));
  for (const prefix of [prefixes[0], hit, prefixes.at(-1)]) if (prefix) keep(prefix.key);
  return tokensAfter(hit, request);
}

/** What the answered requests' input cost at Anthropic's usual ratios, in tokens of plain input. */
export function inputCost(requests) {
  const costOf = ({ input, cacheRead, cacheWrite }) =>
    input - cacheRead - cacheWrite + cacheRead * 0.1 + cacheWrite * 1.25;
  return requests.reduce((sum, { bill }) => sum + (bill ? costOf(bill) : 0), 0);
}
