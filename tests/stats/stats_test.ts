import assert from "node:assert/strict";
import { calcPrice } from "@pydantic/genai-prices";
import { dayOf } from "../../src/base/system/days.ts";
import { SILENT } from "../../src/base/system/log.ts";
import { Database } from "../../src/core/store/database.ts";
import { Ledger, readLedger } from "../../src/core/store/ledger.ts";
import { added } from "../../src/core/tally/tally.ts";
import { scratch, startRig } from "../support/cliff.ts";
import { APIS, Conversation, filler } from "../support/conversation.ts";

const MODELS = { anthropic: "claude-sonnet-4-5", chat: "gpt-5.6", responses: "gpt-5.6" };
const stats = async (box, ...args) =>
  (await box.cliff(["stats", "--store", "store", ...args])).stdout;

/** Runs a conversation through a proxy that then exits, and gives the provider's bills. */
async function converse(box, api, settings, { turns = 40, fields, provider } = {}) {
  await using rig = startRig(
    { threshold: 12_000, store: `${box.home}/store`, ...settings },
    provider,
  );
  const talk = new Conversation(api, {
    model: MODELS[api],
    stream_options: { include_usage: true },
    ...fields,
  });
  for (let n = 0; n < turns; n++) await rig.forward(talk.step(), { stream: n % 2 === 0 });
  return rig.provider.requests.flatMap(({ bill }) => bill ?? []);
}

function billed(bills, model) {
  const tokens = bills.map(({ input, cacheRead, cacheWrite, output }) => ({
    input_tokens: input,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    output_tokens: output,
  }));
  const sum = (value) => tokens.reduce((total, usage) => total + value(usage), 0);
  const totals = Object.fromEntries(
    Object.keys(tokens[0]).map((key) => [key, sum((usage) => usage[key])]),
  );
  return { totals, cost: sum((usage) => calcPrice(usage, model).total_price) };
}

for (const api of APIS) {
  Deno.test(`${api}: stats equals the provider's bill, and its estimates are near the real other bill`, async () => {
    await using box = scratch();
    const live = billed(await converse(box, api, {}), MODELS[api]);
    const uncompacted = billed(await converse(box, api, { shadow: true }), MODELS[api]);
    const { total, shadow, warnings } = JSON.parse(await stats(box, "--json"));
    for (const [figures, { totals, cost }] of [[total, live], [shadow.total, uncompacted]]) {
      assert.deepEqual(figures, { ...figures, ...totals, requests: 40 });
      assert.ok(
        Math.abs(figures.cost - cost) < 1e-9 && totals.cache_write_tokens > 0 && figures.cliffs > 0,
      );
    }
    assert.ok(Math.abs(total.estimated_cost_without_cliff / uncompacted.cost - 1) < 0.05);
    assert.ok(Math.abs(shadow.total.estimated_cost_with_cliff / live.cost - 1) < 0.05);
    assert.deepEqual(warnings, []);
  });
}

const MINUTE = 60_000;
/** Ways to miss the cache: the provider's options, and what is odd about request `n`. */
const MISSES = {
  "no caching at all": { cacheMs: 0 },
  "a pause before every third request": { pause: (n) => n % 3 === 0 },
  "a pause before every request": { pause: () => true },
  "a time in the system prompt": { system: (n) => `the time is ${n}` },
  "a system prompt that changes now and then": { system: (n) => `day ${Math.floor(n / 7)}` },
  "a change of model now and then": { other: (n) => Math.floor(n / 4) % 2 === 1 },
};

for (const api of ["anthropic", "responses"]) {
  for (const [name, { cacheMs = 5 * MINUTE, pause, system, other }] of Object.entries(MISSES)) {
    Deno.test(`${api}: with ${name}, the saving is within 5 points of the real one`, async () => {
      const billOf = async (settings) => {
        let time = Date.now();
        const clock = () => time;
        await using rig = startRig(settings, { cacheMs, clock }, { clock });
        const talk = new Conversation(api);
        let cost = 0;
        for (let n = 0; n < 45; n++) {
          time += pause?.(n) ? 90 * MINUTE : 1000;
          const model = other?.(n) ? "claude-haiku-4-5" : MODELS[api];
          const prompt = filler(6000, system?.(n));
          const extra = { model, [api === "anthropic" ? "system" : "instructions"]: prompt };
          cost += billed([(await rig.forward(talk.step(), extra)).bill], model).cost;
        }
        await rig.proxy.accounts.flush();
        return { cost, ledger: rig.proxy.accounts.total };
      };
      const [live, without] = [await billOf({ threshold: 8000 }), await billOf({ threshold: 1e6 })];
      const [real, estimated] = [
        live.cost / without.cost,
        live.ledger.cost / live.ledger.otherCost,
      ];
      assert.ok(
        live.ledger.cliffs >= 3 && Math.abs(real - estimated) < 0.05,
        `${real} ${estimated}`,
      );
    });
  }
}

Deno.test("a loss is shown as a loss", async () => {
  await using box = scratch();
  const fields = { system: filler(100) };
  await converse(box, "anthropic", { threshold: 3000 }, { turns: 8, fields });
  assert.match(await stats(box), /cliff\slost\s~\$[^]* loss\n/);
});

Deno.test("low cache reads get a warning, and are no loss", async () => {
  await using box = scratch();
  await converse(box, "anthropic", {}, { provider: { cacheMs: 0 } });
  assert.match(await stats(box), /cliff\ssaved\s~\$[^]*Cache reads are low for claude/);
});

Deno.test("recoveries, missing usage and unknown prices are counted as such", async () => {
  await using box = scratch();
  const fields = { model: "home-made", stream_options: undefined };
  await converse(box, "chat", {}, { turns: 20, fields, provider: { window: 9000 } });
  const [model] = JSON.parse(await stats(box, "--json")).models;
  assert.deepEqual(
    [
      model.requests,
      model.recoveries,
      model.requests_without_usage,
      model.requests_without_price,
      model.cost,
    ],
    [20, 1, 10, 10, null],
  );
});

Deno.test("--since takes a date or a time ago, and the ledger is bounded", async () => {
  await using box = scratch();
  assert.match(await stats(box), /No requests/);
  const database = new Database(`${box.home}/store`, SILENT);
  const ledger = new Ledger(database);
  const add = (day, model) =>
    ledger.add({ day, mode: "live", model, tally: added({ requests: 1 }) });
  add("2020-02-01", "old");
  for (let n = 0; n < 100; n++) add(dayOf(new Date()), `model ${n}`);
  await database.close();
  assert.equal((await readLedger(database.path, "2021-01-01")).length, 65);
  const requestsSince = async (since) =>
    JSON.parse(await stats(box, "--json", "--since", since)).total.requests;
  assert.deepEqual(await Promise.all(["7d", "2020-02-01", "2020/2/2"].map(requestsSince)), [
    100,
    101,
    100,
  ]);
  for (const bad of ["01/02/2020", "2020-02-30", "7"]) {
    assert.equal((await box.cliff(["stats", "--since", bad])).code, 2);
  }
});
