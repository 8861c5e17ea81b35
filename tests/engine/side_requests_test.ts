import assert from "node:assert/strict";
import { scratch, startProxy, startRig } from "../support/cliff.ts";
import { APIS, Conversation, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const SUGGESTION = "[SUGGESTION MODE: Suggest what the user might type next.]";
const UNKNOWN = "Name this conversation in three words.";
const BIG = { calls: [{ result: filler(8000) }] };
const REPLY = { text: "Done so far.", calls: [] };

/** The history with one more message of the user's. */
const forkOf = (talk, text) =>
  Object.assign(new Conversation(talk.api), structuredClone({ ...talk })).say(text);

async function order({ url, proxy }, what) {
  const headers = { authorization: `Bearer ${proxy.secret}` };
  const [{ id }] = await (await fetch(`${url}/__cliff__/conversations`, { headers })).json();
  const path = `${url}/__cliff__/conversations/${id}/${what}`;
  const response = await fetch(path, { method: "POST", headers });
  assert.equal(response.status, 200, await response.text());
}

async function worked(rig, api, steps) {
  const talk = new Conversation(api);
  for (let n = 0; n < steps; n++) await rig.forward(talk.step(BIG));
  return talk;
}

for (const api of APIS) {
  Deno.test(`${api}: a side request makes no cliff, and goes under its parent's cut`, async () => {
    await using rig = startRig({ threshold: 12_000 });
    const talk = new Conversation(api);
    let parent = await rig.forward(talk.step(BIG));
    for (let n = 0; n < 15; n++) {
      const side = await rig.forward(forkOf(talk.step(BIG), SUGGESTION));
      assert.ok(extendsHistory(side.messages, parent.messages));
      parent = await rig.forward(talk);
    }
    assert.ok(summaryIn(parent.messages));
  });

  Deno.test(`${api}: an unknown fork and the real request share one cliff`, async () => {
    await using rig = startRig({ threshold: 12_000 });
    const talk = await worked(rig, api, 4);
    const fork = await rig.forward(forkOf(talk, `${UNKNOWN} ${filler(14_000)}`));
    const real = await rig.forward(talk.step(BIG));
    assert.ok(summaryIn(fork.messages));
    assert.equal(summaryIn(real.messages), summaryIn(fork.messages));
    assert.equal((await rig.status()).cliffs, 1);
  });
}

for (const text of [SUGGESTION, UNKNOWN]) {
  Deno.test(`a cut and an undo reach the real request past "${text.slice(0, 16)}"`, async () => {
    await using rig = startRig({ threshold: 100_000 });
    const talk = await worked(rig, "anthropic", 8);
    await order(rig, "hold");
    await order(rig, "cut");
    await rig.forward(forkOf(talk.step(REPLY), text));
    assert.ok(summaryIn((await rig.forward(talk.say("go on"))).messages));
    assert.equal((await rig.status()).cliffs, 1);

    await order(rig, "undo");
    await rig.forward(forkOf(talk.step(REPLY), text));
    assert.equal((await rig.forward(talk.say("again"))).text, JSON.stringify(talk.body()));
  });

  Deno.test(`the time of the parent's last request outlasts "${text.slice(0, 16)}" and a restart`, async () => {
    let time = Date.now();
    const clock = () => time;
    await using provider = startProvider({ clock, cacheMs: 300_000 });
    await using box = scratch();
    const start = () => startProxy(provider.url, { store: `${box.home}/store` }, { clock });
    const talk = new Conversation("anthropic", { model: "claude-sonnet-4-5" });
    {
      await using cliff = start();
      for (let n = 0; n < 9; n++) {
        await cliff.send(talk.step({ calls: [{ result: filler(30_000) }] }));
      }
      await cliff.send(forkOf(talk.step(BIG).step(REPLY), text));
    }
    time += 3_600_000;
    await using cliff = start();
    await cliff.send(talk.say("Now write the release notes."));
    assert.ok(summaryIn(provider.last().messages));
  });
}

Deno.test("a hold given while an answer is under way outlasts that answer, and a rewind", async () => {
  await using rig = startRig({ threshold: 12_000 });
  const talk = await worked(rig, "anthropic", 2);
  const rewound = forkOf(talk, "Try another way.");
  rig.provider.options.intercept = () => order(rig, "hold");
  await rig.forward(talk.step(BIG));
  rig.provider.options.intercept = undefined;
  for (const it of [talk, rewound]) {
    assert.equal((await rig.forward(it.steps(8, BIG))).text, JSON.stringify(it.body()));
  }
});

Deno.test("a cliff that was taken back stays so when its prompt is typed again, and at a rewind", async () => {
  await using rig = startRig({ threshold: 100_000 });
  const talk = (await worked(rig, "anthropic", 8)).step(REPLY);
  await order(rig, "cut");
  const abandoned = forkOf(talk, "first wording");
  assert.ok(summaryIn((await rig.forward(abandoned)).messages));
  await order(rig, "undo");
  for (const it of [forkOf(talk, "second wording"), abandoned.step(BIG), forkOf(talk, "third")]) {
    assert.equal((await rig.forward(it)).text, JSON.stringify(it.body()));
  }
});

Deno.test("orders stay with their session, and with their conversation where there is none", async () => {
  await using rig = startRig({ threshold: 12_000 });
  const session = (id) => ({ "user-agent": "claude-cli/2", "x-claude-code-session-id": id });
  const isWhole = async (talk, headers) =>
    (await rig.forward(talk, {}, headers)).text === JSON.stringify(talk.body());
  const opened = (text) => new Conversation("anthropic").step({ text });

  await rig.forward(opened("One."), {}, session("held"));
  await order(rig, "hold");
  assert.ok(await isWhole(opened("Rewound.").steps(8, BIG), session("held")));
  assert.ok(!await isWhole(opened("Another.").steps(8, BIG), session("free")));

  await rig.forward(opened("Two."));
  await order(rig, "hold");
  await rig.forward(opened("Three."));
  await order(rig, "release");
  assert.ok(await isWhole(opened("Two.").steps(8, BIG)));
  assert.ok(!await isWhole(opened("Three.").steps(8, BIG)));
});
