import assert from "node:assert/strict";
import { scratch, startProxy, startRig } from "../support/cliff.ts";
import { APIS, Conversation, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const MINUTE = 60_000;
const MODEL = "claude-sonnet-4-5";
/** About 5,000 tokens. */
const BIG = { calls: [{ result: filler(18_000) }] };

/** A proxy with no flags, and a provider whose cache lasts `cacheMs`, on one clock. */
function startTimed(cacheMs = 5 * MINUTE, settings = {}, options = {}) {
  let time = Date.now();
  const clock = () => time;
  const rig = startRig(settings, { clock, cacheMs, ...options }, { clock });
  return {
    ...rig,
    wait: (minutes) => time += minutes * MINUTE,
    async work(talk, steps, step = BIG) {
      for (let n = 0; n < steps; n++) await rig.forward(talk.step(step));
      return talk;
    },
    reasons: async () => (await rig.status()).cliffs_by_reason,
  };
}

for (const api of APIS) {
  Deno.test(`${api}: a pause that outlasts the cache gets one deep cliff, and a short one none`, async () => {
    await using rig = startTimed();
    const talk = await rig.work(new Conversation(api, { model: MODEL }), 8);
    rig.wait(4);
    assert.equal((await rig.forward(talk.step())).text, JSON.stringify(talk.body()));
    rig.wait(30);
    const cut = await rig.forward(talk.step());
    assert.ok(cut.tokens < 15_000 && summaryIn(cut.messages));
    assert.equal((await rig.forward(talk)).text, cut.text);
    rig.wait(30);
    assert.ok(extendsHistory((await rig.forward(talk.step())).messages, cut.messages));
    assert.deepEqual(await rig.reasons(), { "cold cache": 1 });
    assert.match(rig.log.join(), /compacted .*\(cold cache\)/);
  });
}

Deno.test("a change of model is a cold cache", async () => {
  await using rig = startTimed();
  const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 8);
  await rig.forward(talk.step(), { model: "claude-opus-4-6" });
  assert.deepEqual(await rig.reasons(), { "cold cache": 1 });
});

Deno.test("no early cut under 20k beyond the base, for a stranger, or where reads are never reported", async () => {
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
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 7);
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
  const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 8);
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
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }), 8);
    rig.wait(pause);
    await rig.forward(talk.step());
    assert.deepEqual(await rig.reasons(), reasons);
  }
});

/** The step at which a conversation of 40k tokens, and then of small `step`s, gets its next cliff. */
async function stepsToCliff(rig, talk, next) {
  await rig.work(talk, 8);
  const { cliffs } = await rig.status();
  for (let n = 1; n < 400; n++) {
    await rig.forward(next(talk, n));
    if ((await rig.status()).cliffs > cliffs) return n;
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

Deno.test("re-reads are counted, and make the next cliff wait longer", async () => {
  const result = filler(600).split("\n").map((line, at) => `${at + 1}\t${line}`).join("\n");
  const read = (n) => ({ name: "Read", input: { file_path: `/f${n}` }, result });
  const reads = (from) => ({ calls: Array.from({ length: 12 }, (_, n) => read(from + n)) });
  const results = [];
  for (const from of [100, 0]) {
    await using rig = startTimed(5 * MINUTE, { workingSet: 0 });
    const talk = await rig.work(new Conversation("anthropic", { model: MODEL }).step(reads(0)), 8);
    rig.wait(90);
    await rig.work(talk, 1, small);
    await rig.work(talk, 2, reads(from));
    const steps = await stepsToCliff(rig, talk, (talk) => talk.step(small).say("more"));
    await rig.proxy.accounts.flush();
    results.push({ steps, rereads: rig.proxy.accounts.total.rereads });
  }
  assert.deepEqual(results.map(({ rereads }) => rereads), [0, 12]);
  assert.ok(results[1].steps > 2 * results[0].steps, JSON.stringify(results));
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
      time += n === 14 || n === 60 ? 40 * MINUTE : 5000;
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
