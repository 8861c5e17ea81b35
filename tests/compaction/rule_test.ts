import assert from "node:assert/strict";
import { Conversation, extendsHistory, filler, mentions } from "../support/conversation.ts";
import { forwarder, untilCliff } from "../support/engine.ts";

const result = (chars) => ({ calls: [{ result: filler(chars) }] });
const callsIn = (summary) => summary.match(/^\[call\]/gm)?.length ?? 0;

Deno.test("a cliff comes with the first request over the threshold, and keeps the last turns", async () => {
  for (const [keepRecent, kept] of [[3, 3], [5, 5], [0, 1]]) {
    const talk = new Conversation("chat");
    const { messages } = await untilCliff(forwarder({ threshold: 10_000, keepRecent }), talk);
    const tokens = (list) => [...JSON.stringify({ ...talk.body(), messages: list })].length / 4;
    assert.ok(tokens(talk.messages) > 10_000 && tokens(talk.messages.slice(0, -2)) <= 10_000);
    const expected = [...talk.messages.slice(0, 2), ...talk.messages.slice(-2 * kept)];
    assert.equal(JSON.stringify(messages.toSpliced(2, 1)), JSON.stringify(expected));
  }
});

Deno.test("a cliff soon after another reaches back for ten turns, unless the preset is paper", async () => {
  for (const [preset, calls] of [[undefined, 10], ["paper", 3]]) {
    const forward = forwarder({ threshold: 10_000, preset });
    const talk = new Conversation("chat");
    await untilCliff(forward, talk);
    assert.equal(callsIn((await forward(talk.step(result(32_000)))).summary), calls);
  }
});

Deno.test("the shrinking steps come in order: cap prose, shorten the tail, drop old lines", async () => {
  const cliffWith = (step) =>
    untilCliff(forwarder({ threshold: 10_000 }), new Conversation("chat"), 1, step);
  assert.equal((await cliffWith({})).cut.rung, 0);

  const capped = await cliffWith({ text: "w".repeat(2000), ...result(10) });
  assert.equal(capped.cut.rung, 1);
  assert.match(capped.summary, /\] w{300}…/);

  const shortened = await cliffWith(result(9000));
  assert.deepEqual([shortened.cut.rung, shortened.messages.length], [2, 3 + 2 * 2]);

  const dropped = await cliffWith({ calls: Array(4).fill({ result: filler(500) }) });
  assert.deepEqual([dropped.cut.rung, dropped.messages.length], [3, 3 + 5]);
  assert.match(dropped.summary, /^\[\d+ older excerpts omitted\]$/m);
  assert.ok(dropped.estimate <= 6100);
});

Deno.test("a base that leaves too little room raises the limit, except with --strict", async () => {
  const talk = new Conversation("chat", { system: "s".repeat(120_000) }).steps(2);
  const raised = await forwarder({ threshold: 30_000 })(talk);
  assert.ok(Math.abs(raised.limit - 40_000) < 100 && raised.fits && !raised.summary);
  const strict = await forwarder({ threshold: 30_000, strict: true })(talk);
  assert.deepEqual([strict.limit, strict.fits], [30_000, false]);
});

Deno.test("the live turn is never folded, however large, and a retry sends the same bytes", async () => {
  const forward = forwarder({ threshold: 5000 });
  const talk = new Conversation("responses").steps(4).step(result(60_000));
  const sent = await forward(talk);
  assert.ok(!sent.fits && mentions(sent.messages, filler(60_000)));
  assert.equal((await forward(talk)).text, sent.text);
});

Deno.test("the default threshold is 200k, or three quarters of a known smaller window", async () => {
  const limitFor = async (model) =>
    (await forwarder({})(new Conversation("chat", { model }))).limit;
  const models = ["gpt-4o", "anthropic/claude-haiku-4-5", "claude-opus-5-5", "home-made", "["];
  assert.deepEqual(await Promise.all(models.map(limitFor)), [96e3, 150e3, 200e3, 200e3, 200e3]);
});

Deno.test("forks and rewinds find their own cut, and a new date or new item ids change nothing", async () => {
  const forward = forwarder({ threshold: 8000 });
  const talk = new Conversation("responses");
  const first = await untilCliff(forward, talk);
  const fork = Object.assign(new Conversation("responses"), {
    messages: [...talk.messages],
    turns: 500,
  });
  const second = await untilCliff(forward, talk);
  const forked = await forward(fork.step());
  assert.ok(forked.cliffs === 0 && extendsHistory(forked.messages, first.messages));

  talk.messages = talk.messages.map((item) => ({ ...item, id: "new", status: "completed" }));
  talk.messages.splice(0, 1, { role: "system", content: "Tuesday" }, {
    role: "developer",
    content: "!",
  });
  const resumed = await forward(talk.step());
  assert.deepEqual([resumed.cliffs, resumed.summary], [0, second.summary]);
  assert.equal(resumed.messages[0].content, "Tuesday");
});
