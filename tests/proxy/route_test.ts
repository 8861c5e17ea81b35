import assert from "node:assert/strict";
import { route } from "../../src/core/upstreams/route.ts";

const bearer = { authorization: "Bearer sk-made-up" };
const login = { ...bearer, "chatgpt-account-id": "account" };
const token = (key) => ({ authorization: `Bearer ${key}` });
const google = { "x-goog-api-key": "made-up" };
const azure = { "api-key": "made-up" };
const signed = { authorization: "AWS4-HMAC-SHA256 Credential=made-up, Signature=0" };
const [A, O, C] = ["https://api.anthropic.com", "https://api.openai.com", "https://chatgpt.com"];
const G = "https://gateway.example";
const both = { anthropic: `${G}/a`, openai: "https://other.example" };

// deno-fmt-ignore
const TABLE = [
  ["POST /v1/messages?beta=true", {}, {}, `${A}/v1/messages?beta=true`, "anthropic"],
  ["POST /messages", {}, {}, `${A}/v1/messages`, "anthropic"],
  ["POST /v1/messages/count_tokens", bearer, {}, `${A}/v1/messages/count_tokens`],
  ["POST /v1/chat/completions", {}, {}, `${O}/v1/chat/completions`, "openai"],
  ["POST /v1/responses", {}, {}, `${O}/v1/responses`, "openai-responses"],
  ["POST /v1/responses/compact", {}, { anthropic: G }, `${O}/v1/responses/compact`],
  ["GET /v1/responses", {}, {}, `${O}/v1/responses`],
  ["POST /v1/threads/t/messages", bearer, {}, `${O}/v1/threads/t/messages`],
  ["GET /v1/models", { "x-api-key": "k" }, { openai: G }, `${A}/v1/models`],
  ["GET /v1/models", { authorization: "Bearer sk-ant-oat" }, {}, `${A}/v1/models`],
  ["GET /v1/models", {}, { openai: G }, `${G}/v1/models`],
  ["GET /v1/models", bearer, { anthropic: G }, `${G}/v1/models`],
  ["GET /v1/models", bearer, {}, `${O}/v1/models`],
  ["GET /", {}, {}, `${A}/`],
  ["GET /a%2Fb%20c?q=%26+x", {}, {}, `${A}/a%2Fb%20c?q=%26+x`],
  ["POST /v1/chat/completions", {}, { openai: `${G}/v1/` }, `${G}/v1/chat/completions`, "openai"],
  ["POST /v1/chat/completions", {}, { openai: `${G}/api/paas/v4` }, `${G}/api/paas/v4/chat/completions`, "openai"],
  ["POST /messages", {}, { anthropic: `${G}/anthropic/v1` }, `${G}/anthropic/v1/messages`, "anthropic"],
  ["GET /v1/models?b=2", {}, { openai: `${G}/v1?a=1` }, `${G}/v1/models?a=1&b=2`],
  ["POST /v1/responses", login, {}, `${C}/backend-api/codex/responses`, "openai-responses"],
  ["GET /v1/models", login, { anthropic: G }, `${C}/backend-api/codex/models`],
  ["GET /backend-api/wham/usage", bearer, {}, `${C}/backend-api/wham/usage`],
  ["POST /v1/responses", login, { openai: G }, `${G}/v1/responses`, "openai-responses"],
  ["POST /backend-api/codex/responses", login, { openai: C }, `${C}/backend-api/codex/responses`, "openai-responses"],
  ["GET //evil.example/x", {}, {}, `${A}//evil.example/x`],
  ["GET /@evil.example/../../x", {}, { anthropic: `${G}/inside` }, `${G}/inside/x`],
  ["POST /v1/conversations/c1/messages", bearer, {}, `${O}/v1/conversations/c1/messages`],
  ["POST /v1/conversations/c1/messages", bearer, both, `${both.openai}/v1/conversations/c1/messages`],
  ["POST /v1/embeddings", token("sk-proj-x"), { anthropic: G }, `${O}/v1/embeddings`],
  ["GET /v1/models", { ...bearer, "user-agent": "OpenAI/Python 2" }, { anthropic: G }, `${O}/v1/models`],
  ["POST /team/v1/messages", bearer, both, `${G}/a/team/v1/messages`, "anthropic"],
  ["POST /team/messages", bearer, { anthropic: G }, `${G}/team/messages`, "anthropic"],
  ["POST /team/messages", { ...bearer, "anthropic-version": "1" }, both, `${G}/a/team/messages`, "anthropic"],
  ["POST /v1/messages", azure, { anthropic: G }, `${G}/v1/messages`, "anthropic"],
  ["POST /v1/responses?api-version=1", azure, both, `${both.openai}/v1/responses?api-version=1`, "openai-responses"],
  ["POST /v1/responses", { ...token("k"), "api-key": "k" }, {}, `${O}/v1/responses`, "openai-responses"],
  ["POST /v1/chat/completions", token("sk-ant-x"), { openai: A }, `${A}/v1/chat/completions`, "openai"],
  ["GET /v1beta/models", google, { openai: G }, `${G}/v1beta/models`],
  ["GET /v1beta/models", google, { anthropic: G, openai: G }, `${G}/v1beta/models`],
  ["GET /v1/models", azure, { anthropic: G, openai: `${G}/v1` }, `${G}/v1/models`],
  ["GET /v1/models", { cookie: "login=1" }, { openai: G }, `${G}/v1/models`],
];

// deno-fmt-ignore
const REFUSED = [
  ["POST /v1beta/models/m:generateContent", google, {}],
  ["GET /v1/models", google, both],
  ["GET /v1/models", google, { openai: O }],
  ["GET /v1/models?key=made-up", {}, {}],
  ["POST /v1/chat/completions", google, { anthropic: G }],
  ["POST /v1/chat/completions", token("AIza-made-up"), {}],
  ["POST /v1internal:streamGenerateContent", bearer, {}],
  ["POST /v1/projects/p/locations/l/publishers/anthropic/models/m:rawPredict", bearer, {}],
  ["POST /model/m/invoke", bearer, {}],
  ["POST /model/m/invoke", bearer, both],
  ["GET /inference-profiles", bearer, {}],
  ["POST /v1/messages", signed, {}],
  ["POST /v1/messages", token("ABSK-made-up"), {}],
  ["POST /v1/responses", azure, {}],
  ["POST /openai/deployments/d/chat/completions", bearer, {}],
  ["POST /v1/chat/completions", token("sk-ant-made-up"), { anthropic: G }],
  ["POST /v1/chat/completions", token("sk-or-made-up"), {}],
  ["POST /v1/messages", token("sk-proj-made-up"), {}],
  ["POST /v1/messages", login, {}],
  ["POST /v1/conversations/c1/messages", bearer, { anthropic: G }],
  ["POST /v1/chats/c1/messages", bearer, {}],
  ["POST /v1/chats/c1/messages", bearer, both],
  ["GET /dashboard", { cookie: "login=made-up" }, {}],
];

function routeOf(line, headers, upstreams) {
  const [method, path] = line.split(" ");
  return route(new Request(`http://127.0.0.1:8257${path}`, { method, headers }), upstreams);
}

Deno.test("requests go where the routing table says", () => {
  for (const [line, headers, upstreams, target, dialect] of TABLE) {
    const way = routeOf(line, headers, upstreams);
    const actual = [line, way.problem ?? way.target.href, way.dialect?.name];
    assert.deepEqual(actual, [line, target, dialect]);
  }
});

Deno.test("a key whose place is unknown is refused, with the flag to set and without the key", () => {
  for (const [line, headers, upstreams] of REFUSED) {
    const { problem = "" } = routeOf(line, headers, upstreams);
    assert.match(problem, /--(?:anthropic|openai)-upstream/, line);
    assert.doesNotMatch(problem, /made-up/);
  }
});
