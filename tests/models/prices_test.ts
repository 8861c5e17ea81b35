import assert from "node:assert/strict";
import { describeModel, priceSourceOf, USUAL_RATIOS } from "../../src/core/models/catalogue.ts";
import { priceNote, pricesOf } from "../../src/core/models/prices.ts";
import { startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { sse } from "../support/replies.ts";

const USAGE = { input: 100_000, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };
const DAY = new Date("2026-12-01");
const inputCost = async (model, more) => (await pricesOf(model, DAY))({ ...USAGE, ...more }).input;
const assertNear = (a, b) => assert.ok(Math.abs(a - b) < 1e-9, `${a} is not ${b}`);

Deno.test("a model is known however a cloud or a gateway spells it", async () => {
  for (
    const model of [
      "us.anthropic.claude-sonnet-4-6-v1:0",
      "global.anthropic.claude-sonnet-4-6",
      "anthropic.claude-sonnet-4-6-20260217-v1:0",
      "bedrock/eu.anthropic.claude-sonnet-4-6-v1",
      "claude-sonnet-4-6@20260217",
      "anthropic/claude-sonnet-4.6",
    ]
  ) {
    assertNear(await inputCost(model), 0.3);
    assert.equal(await priceNote(model), undefined, model);
    assert.equal((await describeModel(model)).workingWindow, 200_000, model);
  }
});

Deno.test("an unknown model is priced as its family's newest, and a note says so", async () => {
  const families = {
    "claude-opus-9-6": "claude-opus-5-5",
    "claude-opus-9-6[1m]": "claude-opus-5-5",
    "us.anthropic.claude-opus-9-6-20291101-v1:0": "claude-opus-5-5",
    "claude-haiku-9@20291101": "claude-haiku-5-5",
    "gpt-9.3-astra": "gpt-6-astra",
    "openai/gpt-9-sol": "gpt-6.1-sol",
    "gpt-9-mini": "gpt-5.4-mini",
  };
  for (const [model, relative] of Object.entries(families)) {
    assert.equal(await inputCost(model), await inputCost(relative), model);
    assert.ok((await priceNote(model)).endsWith(`priced as ${relative}.`), model);
    // A relative's window is no promise about this model's.
    assert.equal((await describeModel(model)).listedWindow, undefined);
  }
});

Deno.test("a model with no family has no price, and the usual ratios", async () => {
  for (const model of ["", "home-made", "home-made-2", "claude-limerick-5", "4"]) {
    assert.equal(await priceSourceOf(model), undefined, model);
    assert.deepEqual((await describeModel(model)).ratios, USUAL_RATIOS);
  }
});

Deno.test("ratios are the model's own, and a write that has no price costs plain input", async () => {
  const ratiosOf = async (model) => Object.values((await describeModel(model)).ratios);
  assert.deepEqual(await ratiosOf("claude-opus-5-6"), [0.05, 1.25, 2]);
  assert.deepEqual(await ratiosOf("gpt-5.5"), [0.1, 1, 1]);
});

Deno.test("the working window is the client's, where that is less than the list's", async () => {
  const windows = {
    "claude-opus-4-6": [1_000_000, 200_000],
    "claude-opus-4-6[1m]": [1_000_000, 1_000_000],
    "claude-opus-5-5": [1_000_000, 1_000_000],
    "gpt-5.5": [1_000_000, 272_000],
    "gpt-6.1-sol": [1_050_000, 500_000],
    "gpt-6.3-astra": [undefined, 272_000],
    "gpt-5.3": [128_000, 128_000],
  };
  for (const [model, expected] of Object.entries(windows)) {
    const { listedWindow, workingWindow } = await describeModel(model);
    assert.deepEqual([listedWindow, workingWindow], expected, model);
  }
});

Deno.test("a long prompt is priced at its tier, for a relative too", async () => {
  assertNear(await inputCost("gpt-6.3-astra", { input: 200_000 }), 2);
  assertNear(await inputCost("gpt-6.3-astra", { input: 300_000 }), 6);
});

const json = (body) => () => Response.json(body);
const stream = (events) => () =>
  new Response(sse(events), { headers: { "content-type": "text/event-stream" } });
const tokens = { input_tokens: 100_000, output_tokens: 0 };
const chatTokens = { prompt_tokens: 100_000, completion_tokens: 0 };

/** The API, the model, its answer, and what that costs in dollars. */
const SPEEDS = {
  "Anthropic's fast mode": [
    "anthropic",
    "claude-opus-5-5",
    stream([
      { type: "message_start", message: { usage: { ...tokens, speed: "fast" } } },
      { type: "message_delta", usage: { output_tokens: 1000, speed: null } },
    ]),
    0.84,
  ],
  "Anthropic's priority tier": [
    "anthropic",
    "claude-opus-5-5",
    json({
      usage: { ...tokens, speed: "standard", service_tier: "priority" },
    }),
    0.4,
  ],
  "OpenAI's priority tier": [
    "responses",
    "gpt-5.5",
    stream([
      { type: "response.completed", response: { service_tier: "priority", usage: tokens } },
    ]),
    1.25,
  ],
  "a fast request that was served as usual": [
    "responses",
    "gpt-5.5",
    stream([
      { type: "response.created", response: { service_tier: "fast", usage: null } },
      { type: "response.completed", response: { service_tier: "default", usage: tokens } },
    ]),
    0.5,
  ],
  "OpenAI's fast mode": [
    "responses",
    "gpt-5.4",
    json({ service_tier: "fast", usage: tokens }),
    0.5,
  ],
  "OpenAI's ultrafast tier": [
    "responses",
    "gpt-5.5",
    json({ service_tier: "ultrafast", usage: tokens }),
    3,
  ],
  "OpenAI's 12-hour cache write": [
    "responses",
    "gpt-5.6",
    json({
      usage: {
        ...tokens,
        input_tokens_details: {
          cache_write_tokens: 100_000,
          cache_write_tokens_details: { ttl_12h_tokens: 100_000 },
        },
      },
    }),
    1,
  ],
  "OpenAI's flex tier": [
    "chat",
    "gpt-5.5",
    json({ service_tier: "flex", usage: chatTokens }),
    0.25,
  ],
};

for (const [name, [api, model, intercept, dollars]] of Object.entries(SPEEDS)) {
  Deno.test(`${name} is priced as the answer reports it`, async () => {
    await using rig = startRig({}, { intercept });
    await rig.send(new Conversation(api, { model }).step());
    await rig.proxy.accounts.flush();
    assertNear(rig.proxy.accounts.total.cost, dollars);
    assertNear(rig.proxy.accounts.total.otherCost, dollars);
  });
}
