import assert from "node:assert/strict";
import { engineSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import { eventually, scratch, sleep, startProxy, startRig } from "../support/cliff.ts";
import { APIS, Conversation, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { DIALECTS, forwarder } from "../support/engine.ts";
import { startProvider } from "../support/provider.ts";

for (const api of APIS) {
  Deno.test(`${api}: a request parses its new turn and no more, also after a fork`, async () => {
    let parsed = 0;
    const read = (element) => (parsed++, DIALECTS[api].read(element));
    const forward = forwarder({ threshold: 8000 }, { [api]: { ...DIALECTS[api], read } });
    const talk = new Conversation(api).steps(60);
    await forward(talk);
    const fork = Object.assign(new Conversation(api), {
      messages: talk.messages.slice(0, -20),
      turns: 500,
    });
    for (let n = 0; n < 20; n++) {
      for (const it of [talk, fork]) {
        parsed = 0;
        await forward(it.step({ calls: [{ result: filler(17_000) }] }));
        // The message that has lost its cache marker is read again.
        assert.ok(parsed >= 2 && parsed <= 3, `${parsed} messages were parsed`);
      }
    }
  });
}

Deno.test("a history already seen is cut when it goes to a model with a smaller window", async () => {
  const forward = forwarder({});
  const talk = new Conversation("chat", { model: "gpt-5.4" }).steps(40);
  assert.ok(!(await forward(talk)).summary);
  talk.model = "gpt-4";
  const sent = await forward(talk);
  assert.ok(sent.summary && sent.fits && sent.limit === 6144);
  assert.equal((await forward(talk)).text, sent.text);
  talk.model = "gpt-3.5-turbo-instruct";
  assert.ok((await forward(talk)).fits, "a cut made at this very request gives way too");
});

Deno.test("under --strict, a retry is not refused for what its first answer reported", async () => {
  for (
    const talk of [
      new Conversation("chat").steps(12),
      new Conversation("chat", { task: filler(30_000) }),
    ]
  ) {
    await using rig = startRig({ threshold: 10_000, strict: true }, { scale: 2 });
    const first = await rig.forward(talk);
    const retry = await rig.forward(talk);
    assert.ok(first.tokens > 10_000 && (talk.turns === 0 || retry.tokens <= 10_000));
    const tooLarge = talk.step({ calls: [{ result: filler(30_000) }] });
    assert.equal((await rig.send(tooLarge)).status, 400);
  }
});

for (const [when, turns] of [["before its first cliff", 0], ["after a cliff", 70]]) {
  Deno.test(`a conversation keeps its own calibration through kill -9, ${when}`, async () => {
    await using provider = startProvider({ scale: 2 });
    await using box = scratch();
    const first = await box.serve(provider.url, ["--threshold", "32k"]);
    const talk = new Conversation("chat");
    if (turns > 0) { for (let n = 0; n < 2; n++) await first.send(talk.steps(turns / 2)); }
    provider.options.scale = 1;
    await first.send(talk);
    while (provider.last().tokens < 21_000) await first.send(talk.step());
    const before = provider.last().messages;
    provider.options.scale = 2;
    await first.send(new Conversation("chat", { task: "another" }));
    // The promise is for all but the last second.
    await sleep(1000);
    first.child.kill("SIGKILL");

    provider.options.scale = 1;
    const second = await box.serve(provider.url, ["--threshold", "32k"]);
    await second.send(talk.step());
    assert.ok(extendsHistory(provider.last().messages, before));
  });
}

Deno.test("a conversation has one record in the store, however many requests it makes", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const store = `${box.home}/store`;
  const talk = new Conversation("chat");
  for (let restarts = 0; restarts < 3; restarts++) {
    await using cliff = startProxy(provider.url, { store });
    for (let n = 0; n < 5; n++) await cliff.send(talk.step());
  }
  using kv = await Deno.openKv(store);
  assert.equal((await Array.fromAsync(kv.list({ prefix: ["state"] }))).length, 1);
});

Deno.test("under load every cut reaches the disk, and no other process is blamed", async () => {
  const options = {
    forget: true,
    reply: () => void (options.scale = 1 + (options.scale + 0.3) % 1),
    scale: 1,
  };
  await using provider = startProvider(options);
  await using box = scratch();
  const cliff = await box.serve(provider.url, ["--threshold", "4k"]);
  // On a busy machine, making the file can itself outlast the deadline, and is rightly reported.
  await eventually(async () => (await cliff.status()).store_problem === null);
  const opened = cliff.log.text.length;
  await Promise.all(Array.from({ length: 100 }, async (_, n) => {
    const talk = new Conversation("chat", { task: `task ${n}` });
    for (let turn = 0; turn < 10; turn++) await cliff.send(talk.step());
  }));
  const { cliffs } = await cliff.status();
  assert.ok(cliffs >= 200);
  await eventually(
    async () => (await cliff.status()).store_entries === cliffs,
    () => cliff.log.text.slice(-500),
  );
  assert.doesNotMatch(cliff.log.text.slice(opened), /store unusable/);
});

Deno.test("each model gets its own settings, and no excerpt that was made under another's", async () => {
  const settingsFor = (model) =>
    engineSettings(withDefaults({ threshold: 6000, resultMaxChars: model === "terse" ? 0 : 500 }));
  await using rig = startRig({}, {}, { settingsFor });
  const talk = new Conversation("anthropic").step({ calls: [{ result: "SHORT" }] }).steps(11);
  for (const model of ["wordy", "terse", "wordy", "terse"]) {
    const { messages } = await rig.forward(talk, { model });
    assert.equal(summaryIn(messages).includes("SHORT"), model === "wordy");
  }
});
