import assert from "node:assert/strict";
import zlib from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { scratch, startRig } from "../support/cliff.ts";
import { APIS, Conversation, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { PATHS } from "../support/provider.ts";

const SMALL = { threshold: 8000 };
const long = (api) => new Conversation(api).steps(30);
const ENCODERS = {
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  br: zlib.brotliCompressSync,
  zstd: zlib.zstdCompressSync,
};

Deno.test("the official SDKs work through the proxy, streamed and not", async () => {
  await using rig = startRig(SMALL, { reply: () => ({ thinking: "hm", text: "héllo" }) });
  const options = { apiKey: "made-up", maxRetries: 0 };
  const { messages } = new Anthropic({ ...options, authToken: null, baseURL: rig.url });
  const { chat, responses } = new OpenAI({ ...options, baseURL: `${rig.url}/v1` });
  const [a, c, r] = APIS.map((api) => long(api).body());
  const texts = [
    (await messages.create(a)).content[1].text,
    await messages.stream(a).finalText(),
    (await chat.completions.create(c)).choices[0].message.content,
    await chat.completions.stream(c).finalContent(),
    (await responses.create(r)).output_text,
    (await responses.stream(r).finalResponse()).output[1].content[0].text,
  ];
  assert.deepEqual(texts, Array(6).fill("héllo"));
  assert.ok(rig.provider.requests.every(({ messages }) => summaryIn(messages)));
});

Deno.test("an encoded request is the same bytes when unchanged, and plain when compacted", async () => {
  await using rig = startRig(SMALL);
  for (const [coding, compress] of Object.entries(ENCODERS)) {
    const post = async (talk) => {
      const bytes = Uint8Array.from(compress(JSON.stringify(talk.body(), null, 2)));
      await (await rig.post(PATHS.responses, bytes, { "content-encoding": coding })).text();
      const { headers, ...received } = rig.provider.last();
      return { ...received, sent: bytes, coding: headers.get("content-encoding") };
    };
    const unchanged = await post(new Conversation("responses").step());
    assert.deepEqual([unchanged.bytes, unchanged.coding], [unchanged.sent, coding]);
    const compacted = await post(long("responses"));
    assert.ok(compacted.coding === null && summaryIn(compacted.messages));
  }
});

Deno.test("a body that cannot be compacted goes as it came, and is counted by reason", async () => {
  await using rig = startRig(SMALL, { intercept: () => new Response("ok") });
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  const json = (talk, extra) => JSON.stringify(talk.body(extra));
  const cases = [
    [PATHS.chat, json(long("chat")).slice(0, -9)],
    [PATHS.chat, ""],
    [PATHS.chat, '{"messages":[null]}'],
    [PATHS.chat, `{"messages":[{"role":"user","content":${deep}}]}`],
    [PATHS.chat, "not gzip", { "content-encoding": "gzip" }],
    [PATHS.chat, json(long("chat")), { "content-encoding": "morse" }],
    [PATHS.responses, json(long("responses"), { previous_response_id: "resp_1" })],
    [PATHS.responses, json(long("responses"), { conversation: "conv_1" })],
    [PATHS.responses, json(long("responses").push({ type: "item_reference", id: "x" }))],
    [PATHS.anthropic, json(long("anthropic"), { thread: { type: "continue" } })],
    [PATHS.responses, '{"model":"m","input":"a plain string is not unusual"}'],
    [PATHS.chat, `{"messages":[{"role":"user","content":"hi"}],"metadata":${deep}}`],
    [`${PATHS.anthropic}/count_tokens`, json(long("anthropic"))],
  ];
  for (const [path, body, headers] of cases) {
    assert.equal(await (await rig.post(path, body, headers)).text(), "ok");
    assert.equal(new TextDecoder().decode(rig.provider.last().bytes), body);
  }
  const { passthrough } = await rig.status();
  assert.deepEqual(passthrough, { unreadable: 5, unknown_encoding: 1, server_history: 4 });
});

Deno.test("when cliff itself fails, a request goes under its last cut, or else as it came", async () => {
  await using rig = startRig(SMALL);
  const talk = long("chat");
  const before = await rig.forward(talk);
  const { engine } = rig.proxy;
  const begin = engine.begin.bind(engine);
  const fail = () => {
    throw new Error("a bug");
  };
  // Only a new cliff reads this setting.
  const broken = (settings) => ({
    ...settings,
    rule: Object.defineProperty({ ...settings.rule }, "keepRecent", { get: fail }),
  });
  engine.begin = (request, ...rest) =>
    begin({ ...request, settings: broken(request.settings) }, ...rest);
  assert.ok(extendsHistory((await rig.forward(talk.steps(20))).messages, before.messages));
  engine.begin = fail;
  assert.equal((await rig.forward(talk)).text, JSON.stringify(talk.body()));
  assert.deepEqual((await rig.status()).passthrough, { internal_error: 2 });
});

for (const api of APIS) {
  Deno.test(`${api}: calibration makes the threshold mean the provider's tokens`, async () => {
    const peak = async (settings, scale, stream) => {
      await using rig = startRig({ threshold: 10_000, ...settings }, { scale });
      const talk = new Conversation(api, { stream, stream_options: { include_usage: true } });
      for (let n = 0; n < 20; n++) await rig.forward(talk.step());
      return Math.max(...rig.provider.requests.map(({ tokens }) => tokens));
    };
    for (const stream of [true, false]) {
      const calibrated = await peak({}, 2, stream);
      assert.ok(calibrated > 8500 && calibrated <= 10_000, `${calibrated}`);
    }
    assert.ok(await peak({ calibrate: false }, 2) > 18_000);
    assert.ok(await peak({}, 4) <= 10_000, "a report of 4 times the estimate is believed");
    assert.ok(await peak({}, 6) > 54_000, "a report of 6 times the estimate is ignored");
  });
}

Deno.test("a new conversation starts with what its model last reported", async () => {
  await using rig = startRig({ threshold: 10_000 }, { scale: 2 });
  await rig.forward(new Conversation("chat", { task: "first" }).step());
  assert.ok(summaryIn((await rig.forward(new Conversation("chat").steps(10))).messages));
  const other = new Conversation("chat", { model: "other", task: "third" }).steps(10);
  assert.ok(!summaryIn((await rig.forward(other)).messages));
});

Deno.test("--shadow reports a cliff and sends the original", async () => {
  await using rig = startRig({ ...SMALL, shadow: true, strict: true });
  const talk = long("chat").step({ calls: [{ result: filler(60_000) }] });
  assert.equal((await rig.forward(talk)).text, JSON.stringify(talk.body()));
  const [event] = await rig.events(1);
  assert.ok(event.kind === "compact" && event.est_out < event.est_in);
});

Deno.test("--strict refuses what cannot be brought under the threshold, in the API's shape", async () => {
  await using rig = startRig({ ...SMALL, strict: true });
  for (const api of APIS) {
    assert.equal((await rig.send(long(api))).status, 200);
    const { status, text } = await rig.send(
      long(api).step({ calls: [{ result: filler(60_000) }] }),
    );
    assert.deepEqual([status, JSON.parse(text).error.type], [400, "cliff_over_budget"]);
  }
  assert.equal(rig.provider.requests.length, 3);
});

Deno.test("--debug-dir gets one private file a request, without credentials", async () => {
  await using box = scratch();
  await using rig = startRig({ ...SMALL, debugDir: `${box.home}/dumps` });
  const talk = long("chat");
  const sent = await rig.forward(talk, { user: "sk-field" }, { authorization: "Bearer sk-header" });
  const [{ name }, ...others] = Deno.readDirSync(`${box.home}/dumps`);
  const text = box.read(`dumps/${name}`);
  assert.deepEqual([others, Deno.statSync(`${box.home}/dumps/${name}`).mode & 0o777], [[], 0o600]);
  assert.equal(JSON.stringify(JSON.parse(text).incoming_messages), JSON.stringify(talk.messages));
  assert.deepEqual(JSON.parse(text).outgoing_messages, sent.messages);
  assert.doesNotMatch(text, /sk-/);
});

Deno.test("events tell of each send, old and live, and hold no text", async () => {
  await using rig = startRig(SMALL);
  const talk = new Conversation("anthropic").step();
  await rig.forward(talk);
  const watching = rig.events(4);
  await rig.forward(talk.steps(14));
  await rig.forward(talk.step());
  await rig.forward(new Conversation("anthropic", { task: "Write a title", max_tokens: 32 }));
  const [pass, compact, match, title] = await watching;
  assert.deepEqual([pass, compact, match].map((e) => [e.seq, e.kind, e.sid, e.aux, e.total]), [
    [1, "pass", pass.sid, false, 3],
    [2, "compact", pass.sid, false, 31],
    [3, "match", pass.sid, false, 33],
  ]);
  assert.match(`${pass.sid} ${compact.fp}`, /^[0-9a-f]{12} [0-9a-f]{8}$/);
  assert.equal(match.out_msgs, 2 + match.total - match.cut);
  assert.ok(match.fp === compact.fp && title.aux && title.sid !== pass.sid);
  assert.doesNotMatch(JSON.stringify(await watching), /TASK|naïve/);
  assert.equal((await rig.events(1, "usage"))[0].input, rig.provider.requests[0].tokens);

  const status = await rig.status();
  assert.deepEqual(
    [
      status.name,
      status.threshold_tokens,
      status.store_entries,
      status.sessions_tracked,
      status.cliffs,
    ],
    ["cliffcompaction", 8000, 1, 2, 1],
  );
});

Deno.test("a raised limit is in the log and the status", async () => {
  await using rig = startRig(SMALL);
  await rig.forward(new Conversation("chat", { system: filler(40_000) }));
  assert.ok((await rig.status()).raised_limit > 8000);
  assert.match(rig.log.join("\n"), /limit raised to \d+/);
});
