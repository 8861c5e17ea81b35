import assert from "node:assert/strict";
import { route } from "../../src/proxy/route.ts";

const bearer = { authorization: "Bearer sk-made-up" };
const login = { ...bearer, "chatgpt-account-id": "account" };
const [A, O, C] = ["https://api.anthropic.com", "https://api.openai.com", "https://chatgpt.com"];
const G = "https://gateway.example";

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
];

Deno.test("requests go where the routing table says", () => {
  for (const [line, headers, upstreams, target, dialect] of TABLE) {
    const [method, path] = line.split(" ");
    const way = route(new Request(`http://127.0.0.1:8257${path}`, { method, headers }), upstreams);
    assert.deepEqual([line, way.target.href, way.dialect?.name], [line, target, dialect]);
  }
});
