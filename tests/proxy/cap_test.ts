import assert from "node:assert/strict";
import { Cap } from "../../src/core/proxy/cap.ts";
import { eventually, startProxy, startRig } from "../support/cliff.ts";
import { APIS, Conversation } from "../support/conversation.ts";
import { errorBody, PATHS, startProvider } from "../support/provider.ts";
import { render, sse } from "../support/replies.ts";

/** $1 for a million tokens of input, and $5 for a million of output. */
const MODEL = "claude-haiku-4-5";
const DIME = { input: 99_950, cacheRead: 0, cacheWrite: 0, output: 10 };

const talk = (api = "anthropic", model = MODEL) => new Conversation(api, { model });
const eventsOf = (bill, text = "done") => render("anthropic", { text }, {}, "1", bill).events;
const near = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) < 1e-9, `${actual} is not ${expected}`);

function capped(limits, providerOptions = {}, settings = {}) {
  const cap = new Cap(limits);
  return { ...startRig(settings, providerOptions, { cap }), cap };
}

/** A stream that gives these events, and stays open until the test ends it. */
function heldStream(events) {
  const held = {};
  const start = (controller) => {
    held.controller = controller;
    controller.enqueue(new TextEncoder().encode(sse(events)));
  };
  const headers = { "content-type": "text/event-stream" };
  held.response = new Response(new ReadableStream({ start }), { headers });
  return held;
}

async function readUntil(response, text) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let seen = ""; !seen.includes(text);) seen += (await reader.read()).value;
  return reader;
}

Deno.test("concurrent requests to two proxies, one of them a shadow, are counted exactly", async () => {
  await using rig = capped({ maxRequests: 7, maxCost: 100 });
  await using shadow = startProxy(rig.provider.url, { shadow: true }, { cap: rig.cap });
  const answers = await Promise.all(
    Array.from({ length: 30 }, (_, at) => (at % 2 ? rig : shadow).send(talk(APIS[at % 3]))),
  );
  const refused = answers.filter(({ status }) => status !== 200);
  assert.deepEqual([rig.provider.requests.length, refused.length], [7, 23]);
  for (const { status, text } of refused) {
    const { type, error } = JSON.parse(text);
    assert.deepEqual([status, error.type], [type === "error" ? 402 : 400, "cliff_cap_reached"]);
    assert.doesNotMatch(text, /\d/, "an agent may take a number for a status worth retrying");
  }
});

Deno.test("what is billed counts, compacted or not, and what is free does not", async () => {
  const usage = { prompt_tokens: 100_000, input_tokens: 100_000 };
  await using rig = capped({ maxCost: 0.4 }, { intercept: () => Response.json({ usage }) });
  const statusOf = async (path, body) => {
    const response = await rig.post(path, { model: MODEL, ...body });
    await response.text();
    return response.status;
  };
  const billed = [
    ["/v1/responses", { input: [], previous_response_id: "resp_1" }],
    ["/v1/messages", { messages: "not a list" }],
    ["/v1/responses/compact", { input: [] }],
    ["/v1/embeddings", { input: "text" }],
  ];
  for (const [path, body] of billed) assert.equal(await statusOf(path, body), 200, path);
  for (const [path, body] of billed) assert.ok(await statusOf(path, body) >= 400, path);
  for (const path of ["/v1/messages/count_tokens", "/v1/responses/input_tokens"]) {
    assert.equal(await statusOf(path, {}), 200);
  }
  assert.deepEqual(await (await fetch(`${rig.url}/v1/models`)).json(), { usage });
  assert.equal(rig.proxy.accounts.total.requests, 4);
  near(rig.proxy.accounts.total.cost, 0.4);
});

Deno.test("an answer counts as soon as it is reported, though its stream is still open", async () => {
  const held = heldStream(eventsOf(DIME));
  await using rig = capped({ maxCost: 0.1 }, { intercept: () => held.response });
  const reader = await readUntil(await rig.post(PATHS.anthropic, talk().body()), "message_stop");
  assert.equal((await rig.send(talk())).status, 402);
  held.controller.close();
  assert.ok((await reader.read()).done);
  await rig.cap.flush();
  near(rig.cap.spent.cost, 0.1);
  assert.equal(rig.cap.notes.length, 1, "nothing was estimated");
});

for (const ending of ["the client hangs up", "the stream breaks"]) {
  Deno.test(`when ${ending}, the output so far is estimated`, async () => {
    const held = heldStream(eventsOf(DIME, `${"x".repeat(3997)}END`).slice(0, 3));
    await using rig = capped({ maxCost: 1 }, { intercept: () => held.response });
    const reader = await readUntil(await rig.post(PATHS.anthropic, talk().body()), "END");
    if (ending === "the client hangs up") await reader.cancel();
    else {
      held.controller.error(new Error("broken on purpose"));
      await reader.read().catch(() => {});
    }
    await eventually(() => rig.cap.spent.cost);
    near(rig.cap.spent.cost, DIME.input * 1e-6 + 1001 * 5e-6);
    assert.match(rig.cap.notes.join(), /an estimate for 1 request /);
  });
}

Deno.test("a stream that ends before it has told of its output is said to be an estimate", async () => {
  const headers = { "content-type": "text/event-stream" };
  const intercept = () => new Response(sse(eventsOf(DIME).slice(0, 1)), { headers });
  await using rig = capped({ maxCost: 1 }, { intercept });
  await (await rig.post(PATHS.anthropic, talk().body())).text();
  await rig.cap.flush();
  assert.match(rig.cap.notes.join(), /an estimate for 1 request /);
});

Deno.test("output is estimated where only the prompt is reported", async () => {
  const choices = [{ message: { content: "x".repeat(4000) } }];
  const intercept = () => Response.json({ choices, usage: { prompt_tokens: 100 } });
  await using rig = capped({ maxCost: 1 }, { intercept });
  await (await rig.post(PATHS.chat, talk("chat").body())).text();
  await rig.cap.flush();
  near(rig.cap.spent.cost, 100 * 1e-6 + 1000 * 5e-6);
});

Deno.test("a request that the provider took and then dropped is estimated", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const cap = new Cap({ maxCost: 1 });
  await using proxy = startProxy(`http://127.0.0.1:${listener.addr.port}`, {}, { cap });
  const answer = proxy.send(talk());
  const connection = await listener.accept();
  await connection.read(new Uint8Array(65_536));
  connection.close();
  assert.equal((await answer).status, 502);
  await cap.flush();
  assert.ok(cap.spent.cost > 0);
  assert.match(cap.notes.join(), /an estimate for 1 request /);
});

Deno.test("answers with no usage reach the cap by estimate, and refusals cost nothing", async () => {
  await using rig = capped({ maxCost: 0.01 }, { reply: () => ({ text: "x".repeat(4000) }) });
  rig.provider.options.intercept = () => Response.json(errorBody("busy"), { status: 529 });
  assert.equal((await rig.send(talk("chat"))).status, 529);
  await rig.cap.flush();
  assert.deepEqual([rig.cap.spent, rig.cap.notes], [{ requests: 1, cost: 0 }, []]);

  rig.provider.options.intercept = undefined;
  const statuses = [];
  for (const _ of Array(3)) statuses.push((await rig.send(talk("chat"), { stream: true })).status);
  assert.deepEqual(statuses, [200, 200, 400]);
  assert.match(rig.cap.notes.join(), /an estimate for 2 requests /);
});

Deno.test("a model with no price is refused, and a relative's price counts with a note", async () => {
  await using rig = capped({ maxCost: 1 });
  const { status, text } = await rig.send(talk("chat", "home-made"));
  assert.deepEqual([status, rig.provider.requests.length, rig.cap.hasRefused], [400, 0, true]);
  assert.match(text, /cliff_cap_reached/);
  assert.match(text, /home-made has no price; give it `prices`/);
  await rig.forward(talk("anthropic", "claude-haiku-99"));
  await rig.cap.flush();
  assert.ok(rig.cap.spent.cost > 0);
  assert.match(rig.cap.notes.join(), /claude-haiku-99 is not in the price list/);
});

Deno.test("a model that is not billed by the token is said to be outside a cap on cost", async () => {
  await using rig = capped({ maxCost: 1 }, { intercept: () => Response.json({ pages: [] }) });
  await (await rig.post("/v1/ocr", { model: "mistral-ocr-2505" })).text();
  await rig.cap.flush();
  assert.match(rig.cap.notes.join(), /--max-cost does not limit mistral-ocr-2505/);
});

Deno.test("each platform's requests are counted, and refused in its own API", async () => {
  const usage = { input_tokens: 100_000, output_tokens: 1 };
  const google = { usageMetadata: { promptTokenCount: 100_000, candidatesTokenCount: 1 } };
  const intercept = () => Response.json({ usage, ...google, response: google });
  const contents = [{ role: "user", parts: [{ text: "hello" }] }];
  const body = { ...talk().body(), model: "gemini-2.5-pro", contents, request: { contents } };
  const vertex = "vertex/v1/projects/p/locations/global/publishers";
  const inGoogles = /^400 {"error":{.*"status":"CLIFF_CAP_REACHED"/;
  await using provider = startProvider({ intercept });
  const { url } = provider;
  const upstreams = {
    geminiUpstream: url,
    codeAssistUpstream: url,
    vertexUpstream: url,
    bedrockUpstream: url,
  };
  for (
    const [path, refusal] of [
      ["gemini/v1beta/models/gemini-2.5-pro:generateContent", inGoogles],
      ["code-assist/v1internal:generateContent", inGoogles],
      [`${vertex}/google/models/gemini-2.5-pro:generateContent`, inGoogles],
      [`${vertex}/anthropic/models/${MODEL}@20251001:rawPredict`, /^402 .*"type":"cliff_cap_/],
      [`bedrock/model/us.anthropic.${MODEL}-20251001-v1:0/invoke`, /^402 {"__type":"cliff_cap_/],
    ]
  ) {
    await using proxy = startProxy(url, upstreams, { cap: new Cap({ maxCost: 0.1 }) });
    const ask = async () => {
      const response = await proxy.post(`/__cliff__/to/${path}`, body);
      return `${response.status} ${await response.text()}`;
    };
    assert.match(await ask(), /^200 /, path);
    assert.match(await ask(), refusal, path);
  }
});

Deno.test("cliff's own resend after an overflow is part of the one request", async () => {
  await using rig = capped({ maxRequests: 1 }, { window: 8000 });
  await rig.forward(talk().steps(30));
  assert.ok(rig.provider.requests.length > 1);
  assert.deepEqual([rig.cap.spent.requests, rig.cap.hasRefused], [1, false]);
});

Deno.test("a POST to an unknown path counts if it names a model, and is told of if not", async () => {
  await using rig = capped({ maxRequests: 2 }, { intercept: () => Response.json({}) });
  const statusOf = async (path, body) => {
    const response = await rig.post(path, body);
    await response.text();
    return response.status;
  };
  const billed = [
    ["/v1/new/search", { model: MODEL }],
    ["/v1beta/models/gemini-2.5-pro:generateContent", {}],
  ];
  for (const [path, body] of billed) assert.equal(await statusOf(path, body), 200, path);
  for (const [path, body] of billed) assert.ok(await statusOf(path, body) >= 400, path);
  for (
    const path of ["/v1/moderations", "/v1beta/models/m:countTokens", "/v1/responses/r/cancel"]
  ) {
    assert.equal(await statusOf(path, { model: MODEL }), 200, path);
  }
  assert.equal(await statusOf("/account-7/jobs", {}), 200);
  assert.match(rig.cap.notes.at(-1), /did not count 1 request with no model.*\(POST …\/jobs\)$/);
});
