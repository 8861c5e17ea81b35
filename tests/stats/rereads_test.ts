import assert from "node:assert/strict";
import { dayOf } from "../../src/base/system/days.ts";
import { SILENT } from "../../src/base/system/log.ts";
import { statsAsJson, statsAsText } from "../../src/commands/stats/report.ts";
import { Accounts } from "../../src/core/monitor/accounts.ts";
import { Database } from "../../src/core/store/database.ts";
import { readLedger } from "../../src/core/store/ledger.ts";
import { scratch, startRig } from "../support/cliff.ts";

const usageOf = (cacheRead, cacheWrite) => ({
  input: cacheRead + cacheWrite,
  cacheRead,
  cacheWrite,
  cacheWriteLong: 0,
  output: 0,
});
const assertNear = (a, b) => assert.ok(Math.abs(a - b) < 1e-9, `${a} is not ${b}`);

// At $0.20 a million read and $5 written, it costs $0.03, and $0.12 uncut.
const REQUEST = {
  time: Date.now(),
  mode: "live",
  model: "claude-opus-5-5",
  cliff: false,
  recoveries: [],
  usage: usageOf(50_000, 4000),
  otherUsage: usageOf(500_000, 4000),
};

/** What `stats` shows once a proxy has recorded these outcomes. */
async function statsOf(...outcomes) {
  await using box = scratch();
  const database = new Database(`${box.home}/store`, SILENT);
  const accounts = new Accounts(database);
  for (const outcome of outcomes) accounts.record({ ...REQUEST, ...outcome });
  await accounts.flush();
  await database.close();
  const rows = await readLedger(database.path, "");
  const text = (await statsAsText(rows)).replace(/\s+/g, " ");
  return { ...await statsAsJson(rows), text, accounts };
}

Deno.test("re-reads come off the saving, and the older figures keep their meaning", async () => {
  const rereads = { count: 1, tokens: 2000, share: 0.5, carried: 100_000 };
  const { total, text } = await statsOf({ rereads });
  // Half a request that reads 400k and writes 2k is $0.045.
  assertNear(total.estimated_saving_after_rereads, 0.045 - 0.03);
  assertNear(total.estimated_reread_cost, 0.12 - 0.045);
  assertNear(total.estimated_cost_without_cliff, 0.12);
  assertNear(total.estimated_saving, 0.09);
  assert.deepEqual([total.rereads, total.reread_tokens], [1, 2000]);
  assert.match(text, /saved \S+ \(33% of .* 1 re-read of what a cliff had dropped/);
});

Deno.test("after a miss, earlier re-reads come off what would have been written", async () => {
  const rereads = { count: 0, tokens: 0, share: 0, carried: 100_000 };
  const { total } = await statsOf({ rereads, otherUsage: usageOf(0, 500_000) });
  assertNear(total.estimated_reread_cost, 0.5);
});

Deno.test("re-reads can make a saving a loss, but not in shadow mode", async () => {
  const rereads = { count: 1, tokens: 2000, share: 1, carried: 0 };
  assert.match((await statsOf({ rereads })).text, /cliff lost ~\$0.03.* ~\$0.0300 loss/);
  const { usage: otherUsage, otherUsage: usage } = REQUEST;
  const { text } = await statsOf({ rereads, mode: "shadow", usage, otherUsage });
  assert.match(text, /would have saved ~\$0.09/);
});

Deno.test("cliffs are counted by reason", async () => {
  const reasons = ["paid", "cold cache", "cold cache"];
  const { total, text } = await statsOf({}, ...reasons.map((reason) => ({ cliff: true, reason })));
  assert.deepEqual(total.cliffs_by_reason, { "cold cache": 2, paid: 1 });
  assert.match(text, /3 cliffs \(2 on a cold cache, 1 to save money\)/);
});

Deno.test("a model priced as another is named, and one with no family is shown in tokens", async () => {
  const { total, text, price_notes, accounts } = await statsOf(
    { model: "claude-opus-9" },
    { model: "home-made" },
  );
  assertNear(total.cost, 0.03);
  assert.match(text, /claude-opus-9 is not in the price list, so it is priced as claude-opus-5-5/);
  assert.deepEqual([price_notes.length, price_notes], [1, [...accounts.priceNotes]]);
  assert.deepEqual(
    [total.unpriced_plain_tokens, total.estimated_unpriced_plain_tokens_without_cliff],
    [10_000, 55_000],
  );
  assert.match(text, /worth 10(\.0)?k uncached tokens, against ~55(\.0)?k without cliff/);
});

Deno.test("a row from before re-reads were counted is read, and added to", async () => {
  await using box = scratch();
  const database = new Database(`${box.home}/store`, SILENT);
  const key = ["usage", dayOf(new Date(REQUEST.time)), "live", REQUEST.model];
  {
    using kv = await Deno.openKv(database.path);
    await kv.set(key, { requests: 5, cliffs: 2, cost: 1, otherCost: 3 });
  }
  const total = async () => (await statsAsJson(await readLedger(database.path, ""))).total;
  assertNear((await total()).estimated_saving_after_rereads, 2);
  const accounts = new Accounts(database);
  accounts.record({ ...REQUEST, cliff: true, reason: "paid" });
  await accounts.flush();
  await database.close();
  const { cliffs, cliffs_by_reason, estimated_saving_after_rereads } = await total();
  assert.deepEqual([cliffs, cliffs_by_reason], [3, { paid: 1 }]);
  assertNear(estimated_saving_after_rereads, 2.09);
});

Deno.test("through the proxy, only a read of what a cliff dropped is charged", async () => {
  await using rig = startRig({ threshold: 20_000, workingSet: 0 });
  const messages = [{ role: "user", content: "Read the files." }];
  const read = async (name) => {
    const id = `call_${messages.length}`;
    const call = { type: "tool_use", id, name: "Read", input: { file_path: `/src/${name}.ts` } };
    const content = Array.from(
      { length: 250 },
      (_, at) => `${at + 1}\tconst ${name} = "some text";`,
    ).join("\n");
    messages.push(
      { role: "assistant", content: [call] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
    );
    const body = { model: REQUEST.model, max_tokens: 100, messages };
    await (await rig.post("/v1/messages", body)).text();
    await rig.proxy.accounts.flush();
    return rig.proxy.accounts.total;
  };
  for (let n = 0; n < 12; n++) await read(`file${n}`);
  const before = await read("file11");
  assert.ok(before.sizeCliffs > 0);
  assert.deepEqual([before.rereads, before.rereadCost], [0, 0]);
  const after = await read("file0");
  assert.equal(after.rereads, 1);
  assert.ok(after.rereadTokens > 2000 && after.rereadTokens < 2600, `${after.rereadTokens}`);
  assertNear(after.otherCost - after.rereadCost, before.otherCost);
  const later = await read("file12");
  assert.ok(later.rereads === 1 && later.rereadCost > after.rereadCost);
});
