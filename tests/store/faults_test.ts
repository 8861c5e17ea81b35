import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { eventually, scratch, startProxy } from "../support/cliff.ts";
import { Conversation, extendsHistory, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";
import { assertWorksFromMemory } from "../support/store.ts";

Deno.test("a damaged store is left as it is, and requests are compacted from memory", async () => {
  await using provider = startProvider();
  await using box = scratch();
  {
    await using cliff = startProxy(provider.url, { store: `${box.home}/whole`, threshold: 6000 });
    await cliff.send(new Conversation("chat").steps(20));
  }
  const whole = Deno.readFileSync(`${box.home}/whole`);
  const damaged = [
    new TextEncoder().encode("not a database ".repeat(99)),
    whole.slice().fill(255, 4096),
  ];
  for (const [n, bytes] of damaged.entries()) {
    const store = box.write(`damaged${n}`, bytes);
    await assertWorksFromMemory(
      await box.serve(provider.url, ["--threshold", "6k", "--store", store]),
      provider,
    );
    assert.deepEqual(Deno.readFileSync(store), bytes);
  }
});

Deno.test("whichever page is zeroed, the proxy lives, stats says why, and the file stays", async () => {
  await using provider = startProvider();
  await using box = scratch();
  {
    await using cliff = startProxy(provider.url, { store: `${box.home}/whole`, threshold: 6000 });
    await cliff.send(new Conversation("chat").steps(20));
  }
  const whole = Deno.readFileSync(`${box.home}/whole`);
  const PAGE = 4096;
  assert.ok(whole.length > 8 * PAGE);
  for (let start = 0; start < whole.length; start += PAGE) {
    const bytes = whole.slice().fill(0, start, start + PAGE);
    const store = box.write(`zeroed${start / PAGE}`, bytes);
    const cliff = await box.serve(provider.url, ["--threshold", "6k", "--store", store]);
    await assertWorksFromMemory(cliff, provider);
    const stats = await box.cliff(["stats", "--store", store]);
    assert.equal(stats.code, 1, store);
    assert.match(stats.stderr, /^cliff: store unusable: .*(malformed|not a database).*\n$/);
    cliff.child.kill("SIGTERM");
    assert.equal((await cliff.child.status).code, 0, cliff.log.text);
    assert.deepEqual(Deno.readFileSync(store), bytes);
  }
});

Deno.test("a store that a crash left in the middle of its first write is opened", async () => {
  await using box = scratch();
  using writer = new DatabaseSync(`${box.home}/live`);
  // A small cache makes SQLite write to the file before the transaction ends.
  writer.exec(`CREATE TABLE t(x); PRAGMA cache_size = 1; BEGIN;
    INSERT INTO t VALUES (zeroblob(500000))`);
  for (const end of ["", "-journal"]) {
    Deno.copyFileSync(`${box.home}/live${end}`, `${box.home}/crashed${end}`);
  }
  const { code, stderr } = await box.cliff(["stats", "--store", `${box.home}/crashed`]);
  assert.equal(code, 0, stderr);
});

Deno.test("a store that cannot be created, or is from a newer format, is left alone", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const newer = `${box.home}/newer`;
  using kv = await Deno.openKv(newer);
  await kv.set(["format"], 3);
  for (const store of [`${box.write("file", "")}/store`, box.home, newer]) {
    await assertWorksFromMemory(
      await box.serve(provider.url, ["--threshold", "6k", "--store", store]),
      provider,
    );
  }
  assert.equal((await Array.fromAsync(kv.list({ prefix: [] }))).length, 1);
});

Deno.test("a locked store holds up no request, and is used again once it is free", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const store = `${box.home}/store`;
  const cliff = await box.serve(provider.url, ["--threshold", "6k", "--store", store]);
  await cliff.status();
  const locker = new DatabaseSync(store);
  locker.exec("BEGIN EXCLUSIVE");
  await assertWorksFromMemory(cliff, provider);
  await assertWorksFromMemory(
    await box.serve(provider.url, ["--threshold", "7k", "--store", store]),
    provider,
  );
  locker.close();
  await eventually(async () => {
    const { store_problem, store_entries } = await cliff.status();
    return store_problem === null && store_entries > 0;
  }, () => cliff.log.text);
});

Deno.test("a store in format 1 opens whole, and its cut costs one cliff and keeps its remedy", async () => {
  await using box = scratch();
  const fixture = Deno.readFileSync(new URL("fixtures/format_1.db", import.meta.url));
  await using provider = startProvider();
  await using cliff = startProxy(provider.url, {
    store: box.write("store", fixture),
    threshold: 6000,
  });
  // The fixture's upstream is a name, since the stand-in's port changes with every run.
  const begin = cliff.proxy.engine.begin.bind(cliff.proxy.engine);
  cliff.proxy.engine.begin = (request, _upstream, now) => begin(request, "http://fixture", now);

  const talk = new Conversation("chat").steps(12);
  await cliff.send(talk);
  await cliff.send(talk.step());
  const [first, second] = provider.requests.map(({ messages }) => messages);
  assert.ok(
    summaryIn([first[1]]) && first[1].content.startsWith("TASK") && extendsHistory(second, first),
  );
  assert.deepEqual((await cliff.events(2)).map(({ kind }) => kind), ["compact", "match"]);
  const { store_entries, store_problem } = await cliff.status();
  assert.deepEqual([store_entries, store_problem], [1, null]);
  using kv = await Deno.openKv(`${box.home}/store`);
  assert.equal((await kv.get(["format"])).value, 2);
});

Deno.test("a store in format 2 opens whole, with each conversation's own calibration", async () => {
  await using box = scratch();
  const store = box.write(
    "store",
    Deno.readFileSync(new URL("fixtures/format_2.db", import.meta.url)),
  );
  await using provider = startProvider();
  await using cliff = startProxy(provider.url, { store, threshold: 32_000 });
  const begin = cliff.proxy.engine.begin.bind(cliff.proxy.engine);
  cliff.proxy.engine.begin = (request, _upstream, now) => begin(request, "http://fixture", now);

  // It was last reported at the estimate, and then another conversation at twice that.
  await cliff.send(new Conversation("chat").steps(36));
  const [{ kind, est_in }] = await cliff.events(1);
  assert.ok(kind === "pass" && Math.abs(est_in / provider.last().tokens - 1) < 0.05);
  await cliff.send(new Conversation("chat", { task: "another" }).steps(41));
  assert.ok(summaryIn(provider.last().messages));
  assert.match(
    (await box.cliff(["stats", "--store", store, "--since", "2026-01-01"])).stdout,
    /test-model +\d/,
  );
});
