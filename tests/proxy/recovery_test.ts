import assert from "node:assert/strict";
import zlib from "node:zlib";
import { Board } from "../../src/commands/watch/board.ts";
import { scratch, startProxy, startRig } from "../support/cliff.ts";
import {
  APIS,
  Conversation,
  extendsHistory,
  filler,
  mentions,
  summaryIn,
} from "../support/conversation.ts";
import { errorBody, startProvider } from "../support/provider.ts";
import { sse } from "../support/replies.ts";

const refuse = (message, status = 400, headers = {}) =>
  Response.json(errorBody(message), { status, headers });
const huge = (chars) => ({ calls: [{ result: `FIRST ${filler(chars)} LAST` }] });

for (const api of APIS) {
  for (const overflowInStream of [false, true]) {
    const how = overflowInStream ? "inside a 200 stream" : "as a 400";
    Deno.test(`${api}: overflow ${how} is paid for once, and the window is learned`, async () => {
      await using rig = startRig({ threshold: 40_000 }, {
        window: 15_000,
        overflowInStream,
        scale: 1.5,
      });
      const talk = new Conversation(api, { stream: true, stream_options: { include_usage: true } });
      for (let n = 0; n < 50; n++) {
        const { status, text } = await rig.send(talk.step());
        assert.ok(status === 200 && text.includes("done") && !/resp_0|error/.test(text), text);
      }
      assert.deepEqual(rig.provider.refused().map(({ refused }) => refused), ["overflow"]);
      const { learned_windows: [learned], recoveries } = await rig.status();
      assert.ok(learned.model === "test-model" && Math.abs(learned.tokens - 15_000) < 1000);
      assert.deepEqual(recoveries, { overflow: 1 });
    });

    Deno.test(`${api}: a result too large for the window ${how} loses its middle, for good`, async () => {
      await using rig = startRig({}, { window: 20_000, overflowInStream });
      const talk = new Conversation(api).steps(3).step(huge(900_000));
      const first = await rig.forward(talk);
      assert.ok(!first.refused && rig.provider.requests.length <= 5);
      assert.match(first.text, /FIRST.*characters omitted ….*LAST/);
      const refusals = rig.provider.refused().length;
      assert.ok(extendsHistory((await rig.forward(talk.step())).messages, first.messages));
      assert.equal(rig.provider.refused().length, refusals);
    });
  }
}

Deno.test("nothing is trimmed while a harder cut would do, and the first turn can be trimmed", async () => {
  await using rig = startRig({}, { window: 20_000 });
  const whole = await rig.forward(new Conversation("chat").steps(30).step(huge(55_000)));
  assert.ok(mentions(whole.messages, filler(55_000)));
  const first = await rig.forward(new Conversation("chat", { task: "other" }).step(huge(200_000)));
  assert.ok(!first.refused && !summaryIn(first.messages));
});

Deno.test("a compressed error is read, and the output allowance comes off the window", async () => {
  for (const [coding, compress] of [["gzip", zlib.gzipSync], ["zstd", zlib.zstdCompressSync]]) {
    const intercept = ({ tokens }) => {
      const message = `input length and max_tokens exceed context limit: ${tokens} + 4096 > 14096`;
      const init = { status: 400, headers: { "content-encoding": coding } };
      return tokens > 10_000
        ? new Response(compress(JSON.stringify({ message })), init)
        : undefined;
    };
    await using rig = startRig({}, { intercept });
    await rig.forward(new Conversation("anthropic").steps(30));
    assert.equal((await rig.status()).learned_windows[0].tokens, 10_000);
  }
});

Deno.test("a learned window outlives a restart, is one model's alone, and expires", async () => {
  await using provider = startProvider({ window: 10_000 });
  await using box = scratch();
  const store = `${box.home}/store`;
  const refusalsFor = async (task, model) => {
    await using cliff = startProxy(provider.url, { store });
    provider.requests.length = 0;
    assert.equal(
      (await cliff.send(new Conversation("chat", { task, model }).steps(30))).status,
      200,
    );
    return provider.refused().length;
  };
  assert.deepEqual([
    await refusalsFor("a", "m"),
    await refusalsFor("b", "m"),
    await refusalsFor("c", "n"),
  ], [1, 0, 1]);
  using kv = await Deno.openKv(store);
  for await (const { key, value } of kv.list({ prefix: ["model"] })) {
    if (!value.window) continue;
    assert.ok(value.window.expiresAt <= Date.now() + 12 * 3600e3);
    await kv.set(key, { ...value, window: { ...value.window, expiresAt: Date.now() } });
  }
  assert.equal(await refusalsFor("d", "m"), 1);
});

Deno.test("bound thinking costs one refusal across cliffs and restarts, and new thinking is sent", async () => {
  await using provider = startProvider({ bindThinking: true, reply: () => ({ thinking: "hm" }) });
  await using box = scratch();
  const talk = new Conversation("anthropic");
  for (let restarts = 0; restarts < 3; restarts++) {
    await using cliff = startProxy(provider.url, { threshold: 6000, store: `${box.home}/store` });
    for (let n = 0; n < 13; n++) {
      const { status, text } = await cliff.send(talk);
      assert.equal(status, 200, text);
      talk.step(JSON.parse(text).content[0]);
    }
  }
  assert.equal(provider.refused().length, 1);
  const accepted = provider.requests.filter(({ refused }) => !refused);
  const isCliff = (at) => summaryIn(accepted[at].messages) !== summaryIn(accepted[at - 1].messages);
  assert.ok(accepted.filter((_, at) => at > 0 && isCliff(at)).length >= 3);
  for (let at = 1; at < accepted.length; at++) {
    assert.equal(accepted[at].text.includes('"signature"'), !isCliff(at));
    assert.ok(isCliff(at) || extendsHistory(accepted[at].messages, accepted[at - 1].messages));
  }
});

Deno.test("a remedy leaves large numbers in the message that it edits as they were", async () => {
  await using rig = startRig({ threshold: 6000 }, { bindThinking: true });
  const talk = new Conversation("anthropic").steps(20, {
    thinking: "hm",
    calls: [{ input: { n: 777 } }],
  });
  const body = JSON.stringify(talk.body()).replaceAll("777", "12345678901234567890.0");
  await (await rig.post("/v1/messages", body)).text();
  assert.match(
    rig.provider.last().text,
    /"content":\[\{"type":"tool_use"[^}]+"n":12345678901234567890\.0\}/,
  );
});

Deno.test("role order is remedied by joining the summary to the task, once", async () => {
  await using rig = startRig({ threshold: 6000 }, { alternateRoles: true });
  const talk = new Conversation("chat");
  for (let n = 0; n < 30; n++) await rig.forward(talk.step());
  assert.equal(rig.provider.refused().length, 1);
  assert.match(rig.provider.last().messages[1].content, /^TASK.*\n\n\[These are excerpts/);
});

Deno.test("two remedies can be needed for one request", async () => {
  await using rig = startRig({}, { alternateRoles: true, window: 9000 });
  await rig.forward(new Conversation("chat").steps(30));
  assert.deepEqual((await rig.status()).recoveries, { "overflow": 1, "role-order": 1 });
});

Deno.test("any other 400 or 422 on a rewrite gets the original, and is counted if that works", async () => {
  for (const status of [400, 422]) {
    const intercept = ({ messages }) => summaryIn(messages) ? refuse("no", status) : undefined;
    await using rig = startRig({ threshold: 6000 }, { intercept });
    const talk = new Conversation("chat").steps(20);
    assert.equal((await rig.forward(talk)).text, JSON.stringify(talk.body()));
    const { passthrough, tokens_not_sent } = await rig.status();
    assert.deepEqual([rig.provider.requests.length, passthrough, tokens_not_sent], [2, {
      rewrite_refused: 1,
    }, 0]);
    assert.match(rig.log.join(), /refused cliff's rewrite/);
  }
});

Deno.test("anything else is relayed with no retry, and shadow mode never retries", async () => {
  const cases = [
    [{ threshold: 6000 }, 429, "Too many tokens"],
    [{ threshold: 6000 }, 500, "oops"],
    [{ threshold: 6000 }, 401, "bad key"],
    [{}, 400, "the client's own mistake"],
    [{ shadow: true }, 400, "prompt is too long"],
  ];
  for (const [settings, status, message] of cases) {
    await using rig = startRig(settings, {
      intercept: () => refuse(message, status, { "retry-after": "7" }),
    });
    const answer = await rig.send(new Conversation("chat").steps(20));
    assert.deepEqual(
      [
        answer.status,
        answer.headers.get("retry-after"),
        JSON.parse(answer.text),
        rig.provider.requests.length,
      ],
      [status, "7", errorBody(message), 1],
    );
  }
});

Deno.test("when nothing helps there are at most 5 sends, each smaller, and nothing is learned", async () => {
  await using rig = startRig({}, {
    intercept: () => refuse("prompt is too long", 400, { "x-id": "7" }),
  });
  const talk = new Conversation("chat").steps(30).step(huge(300_000));
  const { status, headers, text } = await rig.send(talk);
  assert.deepEqual([status, headers.get("x-id"), JSON.parse(text)], [
    400,
    "7",
    errorBody("prompt is too long"),
  ]);
  const sizes = rig.provider.requests.map(({ tokens }) => tokens);
  assert.ok(
    sizes.length === 5 && sizes.every((size, at) => at === 0 || size < sizes[at - 1]),
    `${sizes}`,
  );

  rig.provider.options.intercept = undefined;
  assert.equal((await rig.forward(talk)).text, JSON.stringify(talk.body()));
  const after = await rig.status();
  assert.deepEqual([after.learned_windows, after.store_entries, after.cliffs], [[], 0, 0]);
});

Deno.test("an error after a ping or after output is relayed, not retried", async () => {
  for (const type of ["ping", "content_block_start"]) {
    const stream = sse([{ type: "message_start" }, { type }, errorBody("prompt is too long")]);
    await using rig = startRig({}, { intercept: () => new Response(stream) });
    const { text } = await rig.send(new Conversation("anthropic").steps(20));
    assert.deepEqual([text, rig.provider.requests.length], [stream, 1]);
  }
});

Deno.test("a comment is not an event, and does not release the opening", async () => {
  const refusal = `: processing\n\n${sse([errorBody("prompt is too long")])}`;
  const intercept = ({ tokens }) => tokens > 9000 ? new Response(refusal) : undefined;
  await using rig = startRig({}, { intercept });
  assert.match((await rig.send(new Conversation("chat").steps(20))).text, /done/);
});

Deno.test("the original being too long does not hide why the rewrite was refused", async () => {
  const intercept = ({ tokens }) => refuse(tokens > 9000 ? "prompt is too long" : "bad image");
  await using rig = startRig({ threshold: 6000 }, { intercept });
  assert.match((await rig.send(new Conversation("chat").steps(20))).text, /bad image/);
  assert.equal(rig.provider.requests.length, 2);
});

Deno.test("an overflow of attachments shrinks no other conversation", async () => {
  const pdf = { type: "document", source: { type: "base64", data: "A".repeat(900_000) } };
  const tooLarge = ({ bytes }) =>
    bytes.length > 500_000 ? new Response("", { status: 413 }) : undefined;
  for (const options of [{ window: 200_000 }, { intercept: tooLarge }]) {
    await using rig = startRig({}, options);
    await rig.forward(new Conversation("anthropic").step({ calls: [{ result: [pdf] }] }).steps(9));
    const text = await rig.forward(new Conversation("anthropic", { task: "text" }).steps(60));
    assert.ok(!summaryIn(text.messages));
  }
});

Deno.test("a text document, or many small results, can be trimmed too, also under --strict", async () => {
  await using rig = startRig({ strict: true, threshold: 100_000 }, { window: 20_000 });
  const document = { type: "document", source: { type: "text", data: filler(200_000) } };
  const talk = new Conversation("anthropic");
  await rig.forward(talk.step({ calls: [{ result: [document] }] }));
  await rig.forward(talk.step({ calls: Array(120).fill({ result: filler(950) }) }));
});

const ATTACHMENTS = {
  anthropic: (data) => [
    { type: "image", source: { type: "base64", data } },
    { type: "document", source: { type: "base64", data } },
  ],
  chat: (data) => [
    { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } },
    { type: "file", file: { file_data: data } },
  ],
  responses: (data) => [
    { type: "input_image", image_url: `data:image/png;base64,${data}` },
    { type: "input_file", file_data: data },
  ],
};

for (const api of APIS) {
  Deno.test(`${api}: images and documents in an oversized live turn leave markers, for good`, async () => {
    const tooLarge = ({ bytes }) =>
      bytes.length > 400_000 ? new Response("", { status: 413 }) : undefined;
    for (const options of [{ window: 100_000 }, { intercept: tooLarge }]) {
      for (const turnsBefore of [0, 30]) {
        await using rig = startRig({}, options);
        const text = { type: api === "responses" ? "input_text" : "text", text: "The scan:" };
        const result = [text, ...ATTACHMENTS[api]("A".repeat(600_000))];
        const talk = new Conversation(api).steps(turnsBefore).step({ calls: [{ result }] });
        const first = await rig.forward(talk);
        assert.match(
          first.text,
          /The scan:.*image of 450000 bytes omitted.*document of 450000 bytes omitted/,
        );
        const sends = rig.provider.requests.length;
        assert.ok(extendsHistory((await rig.forward(talk.step())).messages, first.messages));
        assert.equal(rig.provider.requests.length, sends + 1);
      }
    }
  });
}

Deno.test("an image stays where cutting the text is enough", async () => {
  await using rig = startRig({}, { window: 20_000 });
  const result = [{ type: "text", text: filler(200_000) }, ATTACHMENTS.anthropic("AAAA")[0]];
  const { text } = await rig.forward(new Conversation("anthropic").step({ calls: [{ result }] }));
  assert.match(text, /characters omitted.*"type":"image"/);
});

Deno.test("the original is sent first time until the next cliff is due, also after a restart", async () => {
  const intercept = ({ messages }) => summaryIn(messages) ? refuse("no") : undefined;
  await using provider = startProvider({ intercept });
  await using box = scratch();
  const settings = { threshold: 8000, store: `${box.home}/store` };
  const talk = new Conversation("chat").steps(13);
  const sends = [];
  for (let restarts = 0; restarts < 2; restarts++) {
    await using cliff = startProxy(provider.url, settings);
    for (let n = 0; n < 7; n++) {
      const before = provider.requests.length;
      assert.equal((await cliff.send(talk.step())).status, 200);
      sends.push(provider.requests.length - before);
    }
  }
  assert.match(sends.join(""), /^21{7,}21*$/);
});

Deno.test("an overflow ends the sending of originals", async () => {
  await using rig = startRig({ threshold: 8000 }, {
    intercept: ({ messages }) => summaryIn(messages) ? refuse("no") : undefined,
  });
  const talk = new Conversation("chat").steps(14);
  const { tokens } = await rig.forward(talk);
  Object.assign(rig.provider.options, { intercept: undefined, window: tokens + 100 });
  const first = await rig.forward(talk.step());
  assert.ok(summaryIn(first.messages));
  assert.ok(extendsHistory((await rig.forward(talk.step())).messages, first.messages));
  assert.equal(rig.provider.refused().length, 1);
});

Deno.test("after remedies, status, watch, the log and the ledger give the same numbers", async () => {
  await using rig = startRig({ threshold: 12_000 }, { alternateRoles: true, window: 9000 });
  const talk = new Conversation("chat").steps(38);
  for (let n = 0; n < 30; n++) await rig.forward(talk.step());
  rig.provider.options.intercept = () => refuse("prompt is too long");
  await rig.send(talk.step({ calls: [{ result: "ok" }] }));

  const status = await rig.status();
  await rig.proxy.accounts.flush();
  const ledger = rig.proxy.accounts.total;
  const board = new Board();
  for (const event of await rig.events(rig.provider.requests.length)) {
    board.add({ ...event, type: "send" });
  }
  for (const event of await rig.events(31, "outcome")) board.add({ ...event, type: "outcome" });
  const [row] = board.conversations.values();
  const summaries = new Set(
    rig.provider.requests.filter(({ bill }) => bill).map(({ messages }) => summaryIn(messages)),
  );
  const logged = rig.log.filter((line) => line.includes(": compacted")).length;
  assert.deepEqual(
    [status.cliffs, row.tally.cliffs, ledger.cliffs, logged],
    Array(4).fill(summaries.size),
  );
  assert.deepEqual([status.requests, ledger.requests, row.tally.notSent], [
    31,
    31,
    status.tokens_not_sent,
  ]);
  assert.deepEqual([status.recoveries, ledger.recoveries], [{ "overflow": 1, "role-order": 1 }, 2]);
});

Deno.test("a learned window is unlearned when the provider accepts more", async () => {
  await using rig = startRig({}, { window: 10_000 });
  await rig.forward(new Conversation("chat").steps(30));
  rig.provider.options.window = undefined;
  await rig.forward(new Conversation("chat", { task: filler(60_000) }));
  assert.deepEqual((await rig.status()).learned_windows, []);
  assert.ok(
    !summaryIn((await rig.forward(new Conversation("chat", { task: "b" }).steps(30))).messages),
  );
});

Deno.test("if thinking from after the cliff is stale too, that goes as well", async () => {
  await using rig = startRig({ threshold: 8000 }, {
    bindThinking: true,
    reply: () => ({ thinking: "hm" }),
  });
  const talk = new Conversation("anthropic");
  const next = async (extra) =>
    talk.step(JSON.parse((await rig.send(talk, extra)).text).content[0]);
  while (rig.provider.refused().length === 0) await next();
  await next();
  assert.match(rig.provider.last().text, /"signature"/);
  await next({ system: "another prefix" });
  assert.equal(rig.provider.refused().length, 2);
  assert.ok(
    summaryIn(rig.provider.last().messages) && !rig.provider.last().text.includes('"signature"'),
  );
});
