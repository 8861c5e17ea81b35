import assert from "node:assert/strict";
import { anthropic } from "../../src/core/dialects/anthropic.ts";
import { isLocal } from "../../src/core/models/cache_lifetime.ts";
import { Tap } from "../../src/core/proxy/tap.ts";
import { Conversation } from "../support/conversation.ts";
import { sse } from "../support/replies.ts";
import { MINUTE, MODEL, startTimed } from "../support/timed.ts";

const usageOf = (input_tokens, cache_read_input_tokens, cache_creation_input_tokens) => (
  { input_tokens, cache_read_input_tokens, cache_creation_input_tokens }
);
const streamOf = (first, last, between = []) =>
  sse([{ type: "message_start", message: { usage: first } }, ...between, {
    type: "message_delta",
    usage: last,
  }]);

Deno.test("a late report corrects the prompt's usage, and a server tool's rounds do not", () => {
  const search = [{ type: "content_block_start", content_block: { type: "server_tool_use" } }];
  const cases = [
    [[usageOf(1500), usageOf(4, 1296, 200)], [1500, 1296]],
    [[usageOf(1500), usageOf(0, 1300, 200)], [1500, 1300]],
    [[usageOf(1100, 0, 0), usageOf(4, 1296, 200)], [1500, 1296]],
    [[usageOf(0), usageOf(4, 1296, 200)], [1500, 1296]],
    [[usageOf(4, 1296, 200), usageOf(0, 0, 0)], [1500, 1296]],
    [[usageOf(1500), usageOf(1600, 1500, 900), search], [1500, 0]],
    [[usageOf(4, 1296, 200), usageOf(900, 2792, 200)], [1500, 1296]],
  ];
  for (const [events, expected] of cases) {
    const tap = new Tap(anthropic);
    tap.feed(new TextEncoder().encode(streamOf(...events)));
    assert.deepEqual(
      [tap.promptUsage.input, tap.promptUsage.cacheRead],
      expected,
      JSON.stringify(events),
    );
  }
});

/** Whether a conversation of 50k tokens gets a cliff after a pause. */
async function isCutAfter(minutes, talk, intercept = undefined) {
  await using rig = startTimed(5 * MINUTE, {}, { intercept });
  await rig.work(talk, 10);
  rig.wait(minutes);
  await rig.forward(talk.step());
  return (await rig.reasons())["cold cache"] === 1;
}

Deno.test("a cache that is reported only at the end of a stream is timed", async () => {
  const intercept = ({ tokens }) =>
    new Response(streamOf(usageOf(tokens), usageOf(4, tokens - 204, 200)), {
      headers: { "content-type": "text/event-stream" },
    });
  assert.ok(await isCutAfter(30, new Conversation("anthropic", { model: MODEL }), intercept));
});

Deno.test("the lifetime is the one that was asked for, or else the model's", async () => {
  const lifetimes = [
    ["anthropic", { model: MODEL, cache_control: { type: "ephemeral", ttl: "1h" } }, 60],
    ["responses", { model: "gpt-5" }, 10],
    ["responses", { model: "gpt-5", prompt_cache_retention: "24h" }, 24 * 60],
    ["responses", { model: "gpt-5.5" }, 24 * 60],
    ["chat", { model: "gpt-6.1-sol" }, 30],
    ["responses", { model: "gpt-6.1-sol", prompt_cache_options: { ttl: "12h" } }, 12 * 60],
  ];
  for (const [api, fields, minutes] of lifetimes) {
    const cuts = [];
    for (const pause of [minutes - 1, minutes + 1]) {
      cuts.push(await isCutAfter(pause, new Conversation(api, fields)));
    }
    assert.deepEqual(cuts, [false, true], JSON.stringify(fields));
  }
});

Deno.test("a marker's hour is believed, unless the answer names the shorter tier", async () => {
  for (
    const [cache_creation, isCut] of [[undefined, false], [
      { ephemeral_5m_input_tokens: 200 },
      true,
    ]]
  ) {
    const talk = new Conversation("anthropic", { model: MODEL });
    const body = talk.body.bind(talk);
    talk.body = () => {
      const request = body();
      request.messages.at(-1).content.at(-1).cache_control.ttl = "1h";
      return request;
    };
    const intercept = ({ tokens }) =>
      Response.json({ usage: { ...usageOf(4, tokens - 204, 200), cache_creation } });
    assert.equal(await isCutAfter(15, talk, intercept), isCut);
  }
});

Deno.test("local addresses are this machine's and a private network's", () => {
  const local = [
    "localhost:11434",
    "127.0.0.1",
    "[::1]:80",
    "192.168.1.4",
    "172.20.0.2",
    "gpu.local",
  ];
  const others = ["api.openai.com", "172.32.0.1", "10.example.com", "localhost.example.com"];
  assert.deepEqual([...local, ...others].filter((host) => isLocal(`http://${host}/v1`)), local);
});
