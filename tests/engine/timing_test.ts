import assert from "node:assert/strict";
import { scratch, startProxy } from "../support/cliff.ts";
import { APIS, Conversation, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";
import { BIG, MINUTE, MODEL, startTimed } from "../support/timed.ts";

for (const api of APIS) {
  Deno.test(`${api}: a pause that outlasts the cache gets one deep cliff, and a short one none`, async () => {
    await using rig = startTimed();
    const talk = await rig.work(new Conversation(api, { model: MODEL }), 10);
    rig.wait(4);
    assert.equal((await rig.forward(talk.step())).text, JSON.stringify(talk.body()));
    rig.wait(30);
    const cut = await rig.forward(talk.step());
    assert.ok(cut.tokens < 15_000 && summaryIn(cut.messages));
    assert.equal((await rig.forward(talk)).text, cut.text);
    rig.wait(30);
    assert.ok(extendsHistory((await rig.forward(talk.step())).messages, cut.messages));
    assert.deepEqual(await rig.reasons(), { "cold cache": 1 });
    assert.match(rig.log.join(), /compacted .*\(on a cold cache\)/);
  });
}

Deno.test("a change of model is no reason to cut, even after a pause or back to an expired cache", async () => {
  await using rig = startTimed();
  const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 10);
  for (const [minutes, model] of [[0, "claude-opus-4-6"], [30, MODEL], [30, "claude-opus-5-5"]]) {
    rig.wait(minutes);
    await rig.forward(talk.step(), { model });
  }
  assert.deepEqual(await rig.reasons(), {});
});

Deno.test("an early cut must save 30k tokens", async () => {
  // The last turns would stay, so the smaller one could save only about 25k of its 35k.
  for (const [steps, reasons] of [[7, {}], [10, { "cold cache": 1 }]]) {
    await using rig = startTimed();
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), steps);
    rig.wait(90);
    assert.ok(rig.provider.last().tokens > 33_000);
    await rig.forward(talk.step());
    assert.deepEqual(await rig.reasons(), reasons);
  }
});

Deno.test("a model with no price on a local address is cut early only if that was asked for", async () => {
  for (const [settings, reasons] of [[{}, {}], [{ timing: "auto" }, { "cold cache": 1 }]]) {
    await using rig = startTimed(5 * MINUTE, settings);
    const talk = await rig.work(new Conversation("chat", { model: "my-own-model" }), 10);
    rig.wait(90);
    await rig.forward(talk.step());
    assert.deepEqual(await rig.reasons(), reasons);
  }
});

Deno.test("no early cut of a large base, for a stranger, or where reads are never reported", async () => {
  await using rig = startTimed();
  const small = await rig.work(
    new Conversation("anthropic", { model: MODEL, system: filler(120_000) }),
    3,
  );
  rig.wait(90);
  assert.equal((await rig.forward(small.step())).text, JSON.stringify(small.body()));
  await rig.forward(
    new Conversation("anthropic", { model: MODEL, task: "never seen" }).steps(15, BIG).say("go"),
  );
  await using uncached = startTimed(0);
  const talk = await uncached.work(new Conversation("anthropic", { model: MODEL }), 12);
  uncached.wait(90);
  await uncached.forward(talk.step());
  assert.deepEqual([await rig.reasons(), await uncached.reasons()], [{}, {}]);
});

Deno.test("a threshold, --strict, --no-calibrate and the paper's preset cut by size, unless told", async () => {
  const fixed = [{ threshold: 90_000 }, { strict: true }, { calibrate: false }, {
    preset: "paper",
  }];
  const cases = [...fixed.map((it) => [it, {}]), [{ ...fixed[0], timing: "auto" }, {
    "cold cache": 1,
  }], [{ timing: "size" }, {}]];
  for (const [settings, reasons] of cases) {
    await using rig = startTimed(5 * MINUTE, settings);
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 10);
    rig.wait(90);
    await rig.forward(talk.step());
    assert.deepEqual(await rig.reasons(), reasons, JSON.stringify(settings));
  }
});

Deno.test("the lifetime is the one that was billed", async () => {
  const usage = {
    input_tokens: 0,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 500,
    cache_creation: { ephemeral_1h_input_tokens: 500 },
  };
  const intercept = ({ tokens }) =>
    Response.json({ usage: { ...usage, cache_read_input_tokens: tokens - 500 } });
  await using rig = startTimed(0, {}, { intercept });
  const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 10);
  for (const [minutes, reasons] of [[50, {}], [70, { "cold cache": 1 }]]) {
    rig.wait(minutes);
    await rig.forward(talk.step());
    assert.deepEqual(await rig.reasons(), reasons);
  }
});

Deno.test("an upstream's real lifetime is learned, longer or shorter", async () => {
  for (const [cacheMinutes, pause, reasons] of [[60, 20, {}], [2, 3, { "cold cache": 1 }]]) {
    await using rig = startTimed(cacheMinutes * MINUTE);
    const small = await rig.work(new Conversation("anthropic", { model: MODEL, task: "small" }), 1);
    for (let n = 0; n < 3; n++) {
      await rig.work(small, 1, {});
      rig.wait(pause);
      await rig.work(small, 1, {});
    }
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 10);
    rig.wait(pause);
    await rig.forward(talk.step());
    assert.deepEqual(await rig.reasons(), reasons);
  }
});

/** The step at which a conversation of 50k tokens, and then of small `step`s, gets its first cliff. */
async function stepsToCliff(rig, talk, next) {
  await rig.work(talk, 10);
  for (let n = 1; n < 400; n++) {
    if ((await rig.status()).cliffs > 0) return n;
    await rig.forward(next(talk, n));
  }
}
const small = { calls: [{ result: "ok" }] };

Deno.test("a cliff that has paid for itself comes soonest as the user speaks, and last amid edits", async () => {
  const input = { file_path: "/a", old_string: "x", new_string: "y" };
  const edit = { calls: [{ name: "Edit", input, result: "The file /a has been updated." }] };
  const steps = [];
  for (
    const next of [
      (talk) => talk.step(small).say("more"),
      (talk) => talk.step(small),
      (talk) => talk.step(edit),
    ]
  ) {
    await using rig = startTimed();
    steps.push(await stepsToCliff(rig, new Conversation("anthropic", { model: MODEL }), next));
    assert.deepEqual(await rig.reasons(), { paid: 1 });
  }
  assert.ok(steps[0] > 3 && steps[0] < steps[1] && steps[1] < steps[2], `${steps}`);
});

Deno.test("where the cache keeps missing, old turns cost more, so a cliff pays sooner", async () => {
  const steps = [];
  for (const cacheMs of [5 * MINUTE, 0]) {
    await using rig = startTimed();
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 2, small);
    rig.provider.options.cacheMs = cacheMs;
    steps.push(await stepsToCliff(rig, talk, (talk) => talk.step(small)));
    assert.deepEqual(await rig.reasons(), { paid: 1 });
  }
  assert.ok(steps[1] < steps[0] / 4, `${steps}`);
});

Deno.test("reads of what a cliff dropped are counted, and others are not", async () => {
  const result = filler(600).split("\n").map((line, at) => `${at + 1}\t${line}`).join("\n");
  const read = (n) => ({ name: "Read", input: { file_path: `/f${n}` }, result });
  const reads = (from) => ({ calls: Array.from({ length: 12 }, (_, n) => read(from + n)) });
  for (const [from, rereads] of [[100, 0], [0, 12]]) {
    await using rig = startTimed(5 * MINUTE, { workingSet: 0 });
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }).step(reads(0)), 10);
    rig.wait(90);
    await rig.work(talk, 1, small);
    await rig.work(talk, 2, reads(from));
    await rig.proxy.accounts.flush();
    assert.equal(rig.proxy.accounts.total.rereads, rereads);
  }
});

Deno.test("the proxy, restarted in the middle, and replay make the same cuts for the same clock", async () => {
  let time = Date.UTC(2026, 0, 5);
  const clock = () => time;
  await using provider = startProvider({ clock, cacheMs: 5 * MINUTE, scale: 1.3 });
  await using box = scratch();
  const settings = { store: `${box.home}/store`, debugDir: `${box.home}/dumps` };
  const talk = new Conversation("anthropic", { model: MODEL });
  const live = [];
  for (let start = 0; start < 90; start += 30) {
    await using cliff = startProxy(provider.url, settings, { clock });
    for (let n = start; n < start + 30; n++) {
      time += n === 20 || n === 60 ? 40 * MINUTE : 5000;
      if (n > 0) talk.step({ calls: [{ result: filler(9000) }] });
      if (n % 7 === 6) talk.say("go on");
      await cliff.send(talk);
    }
    for (const { kind, seq, cut, cliff_reason } of await cliff.events(30)) {
      if (kind === "compact") live.push([start + seq - 1, cut, cliff_reason]);
    }
  }
  const [{ cuts }] = JSON.parse((await box.cliff(["replay", "--json", settings.debugDir])).stdout);
  assert.deepEqual(cuts.map(({ request, cut, reason }) => [request, cut, reason]), live);
  assert.deepEqual(new Set(live.map(([, , reason]) => reason)), new Set(["cold cache", "paid"]));
});
