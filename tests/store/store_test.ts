import assert from "node:assert/strict";
import { SILENT } from "../../src/base/system/log.ts";
import { UNCUT } from "../../src/core/compaction/cut.ts";
import { CutStore } from "../../src/core/store/cuts.ts";
import { Database } from "../../src/core/store/database.ts";
import { eventually, scratch, startProxy } from "../support/cliff.ts";
import { Conversation, extendsHistory, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

/** A history whose cut no fresh proxy would make: it is cut early, at a scale that then changes. */
async function cutEarly(cliff, provider, task) {
  const talk = new Conversation("chat", { task, model: task });
  provider.options.scale = 2;
  do await cliff.send(talk.step()); while (!summaryIn(provider.last().messages));
  provider.options.scale = 1;
  await cliff.send(talk);
  return talk;
}

/** Whether a new proxy on this store goes on from the cut that the talk had. */
async function resumes(provider, settings, talk) {
  const before = provider.requests.findLast(({ body }) => body.model === talk.model).messages;
  await using cliff = startProxy(provider.url, settings);
  await cliff.send(talk.step());
  return extendsHistory(provider.last().messages, before);
}

Deno.test("a cut is durable before its request goes out, and survives kill -9", async () => {
  await using provider = startProvider({ scale: 2 });
  await using box = scratch();
  const first = await box.serve(provider.url, ["--threshold", "10k", "-v"]);
  provider.options.intercept = async ({ messages }) => {
    if (!summaryIn(messages)) return;
    first.child.kill("SIGKILL");
    await first.child.status;
  };
  const talk = new Conversation("chat");
  const headers = { authorization: "Bearer sk-made-up" };
  while (await first.send(talk.step(), {}, headers).catch(() => false));
  provider.options.intercept = undefined;
  const before = provider.last().messages;

  const second = await box.serve(provider.url, ["--threshold", "10k"]);
  await second.send(talk.step());
  assert.ok(extendsHistory(provider.last().messages, before));
  assert.equal((await second.events(1))[0].kind, "match");

  const folder = `${box.home}/.local/state/cliff`;
  assert.equal(Deno.statSync(folder).mode & 0o777, 0o700);
  for (const { name } of Deno.readDirSync(folder)) {
    assert.equal(Deno.statSync(`${folder}/${name}`).mode & 0o777, 0o600, name);
    const written = new TextDecoder().decode(Deno.readFileSync(`${folder}/${name}`)) +
      first.log.text;
    assert.doesNotMatch(written.replaceAll("\0", ""), /TASK|parse\(|step \d|sk-made-up/);
  }
});

Deno.test("processes that share a store go on from each other's cuts", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const proxies = await Promise.all(
    [0, 1, 2].map(() => box.serve(provider.url, ["--threshold", "5k"])),
  );
  await Promise.all(["a", "b", "c", "d"].map(async (task) => {
    const talk = new Conversation("chat", { task });
    for (let n = 0; n < 24; n++) await proxies[n % 3].send(talk.step());
  }));
  const summaries = new Set(
    provider.requests.filter(({ messages }) => summaryIn(messages))
      .map(({ messages }) => messages[1].content + summaryIn(messages)),
  );
  const statuses = await Promise.all(proxies.map((proxy) => proxy.status()));
  assert.equal(statuses.reduce((sum, { cliffs }) => sum + cliffs, 0), summaries.size);
  for (const status of statuses) {
    assert.deepEqual([status.store_entries, status.store_problem], [summaries.size, null]);
  }
});

Deno.test("writers that contend for the file lose nothing", async () => {
  await using box = scratch();
  const databases = [0, 1, 2, 3].map(() => new Database(`${box.home}/store`, SILENT));
  await Promise.all(databases.map(async (database, writer) => {
    const cuts = new CutStore(database, 1000);
    for (let depth = 0; depth < 50; depth++) await cuts.save([`${writer}`, depth, "hash"], UNCUT);
  }));
  await eventually(async () => await new CutStore(databases[0], 1000).count() === 200);
  for (const database of databases) await database.close();
});

Deno.test("the least recently used cuts go first, and other settings do not share cuts", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const settings = { threshold: 10_000, store: `${box.home}/store`, storeMaxEntries: 2 };
  await using cliff = startProxy(provider.url, settings);
  const [a, b] = [await cutEarly(cliff, provider, "a"), await cutEarly(cliff, provider, "b")];
  assert.ok(await resumes(provider, settings, a));
  const c = await cutEarly(cliff, provider, "c");
  await eventually(async () => (await cliff.status()).store_entries === 2);
  assert.ok(await resumes(provider, settings, a));
  assert.ok(!await resumes(provider, settings, b));
  assert.ok(!await resumes(provider, { ...settings, keepRecent: 4 }, c));
});

Deno.test("a summary that no longer matches its digest makes a new cliff", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const settings = { threshold: 8000, store: `${box.home}/store` };
  const talk = new Conversation("chat").steps(14);
  const kindOfNext = async () => {
    await using cliff = startProxy(provider.url, settings);
    await cliff.send(talk.step());
    return (await cliff.events(1))[0].kind;
  };
  assert.deepEqual([await kindOfNext(), await kindOfNext()], ["compact", "match"]);
  using kv = await Deno.openKv(settings.store);
  for await (const { key, value } of kv.list({ prefix: ["cut"] })) {
    await kv.set(key, { ...value, decision: { ...value.decision, digest: "another version's" } });
  }
  assert.deepEqual([await kindOfNext(), await kindOfNext()], ["compact", "match"]);
});
