// The same outcomes, as every view shows them.

import assert from "node:assert/strict";
import { dayOf } from "../../src/base/system/days.ts";
import { brief, dollars } from "../../src/base/terminal/format.ts";
import { statsAsJson, statsAsText } from "../../src/commands/stats/report.ts";
import { statusReport } from "../../src/commands/status/report.ts";
import { Board } from "../../src/commands/watch/board.ts";
import { view } from "../../src/commands/watch/view.ts";
import { declareModels } from "../../src/core/models/catalogue.ts";
import { figuresOfRow } from "../../src/core/monitor/row_figures.ts";
import { day } from "../../src/core/settings/values.ts";
import { readLedger } from "../../src/core/store/ledger.ts";
import { eventually, scratch, startProxy, startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";
import { CLAUDE, inFolder, webRig } from "../web/rig.ts";

const oneLine = (text) => text.replace(/\s+/g, " ");

/** A way to read the page's views as text. */
async function pageOf(rig) {
  const { origin, ticket } = await rig.web();
  const ask = (path, token, method) =>
    fetch(origin + path, { method, headers: { authorization: `Bearer ${token}` } });
  const { secret } = await (await ask("/ticket", ticket, "POST")).json();
  return async (name) => {
    const markup = await (await ask(`/private/view/${name}`, secret)).text();
    return oneLine(markup.replace(/<[^>]*>/g, " ").replaceAll("&#39;", "'"));
  };
}

/** The first events of each kind, put to a board in the order in which they happened. */
async function boardOf(proxy, counts, change = (event) => event) {
  const board = new Board();
  const kinds = await Promise.all(
    Object.entries(counts).map(async ([type, count]) => {
      const events = await proxy.events(count, type === "send" ? undefined : type);
      return events.map((event) => change({ ...event, type }));
    }),
  );
  const numberOf = ({ seq, send }) => seq ?? send;
  for (const event of kinds.flat().sort((a, b) => numberOf(a) - numberOf(b))) board.add(event);
  return board;
}

function assertShown(views, phrases) {
  for (const [phrase, names] of phrases) {
    for (const name of names ?? Object.keys(views)) {
      const text = oneLine(views[name]);
      assert.ok(text.toLowerCase().includes(phrase), `${name} lacks "${phrase}": ${text}`);
    }
  }
}

for (const isShadow of [false, true]) {
  Deno.test(`every view gives the same figures, ${isShadow ? "in shadow mode" : "live"}`, async () => {
    await using rig = webRig();
    // The page is not told of this store, and must find it.
    const store = `${rig.box.home}/own.db`;
    const flags = ["--threshold", "8k", "--store", store, ...isShadow ? ["--shadow"] : []];
    const proxy = await rig.serve(flags);
    const talk = inFolder("/work/app");
    for (let n = 0; n < 40; n++) await proxy.send(talk.step(), {}, CLAUDE);
    // The provider refuses a message with no role.
    const refused = await proxy.send(talk.step(), { messages: [...talk.messages, {}] }, CLAUDE);
    assert.equal(refused.status, 400);
    const rows = await eventually(async () => {
      const rows = await readLedger(store, "");
      return rows[0]?.tally.requests === 41 && rows;
    });

    // What is expected comes from the requests' own events, which are not sums.
    const outcomes = await proxy.events(41, "outcome");
    const cliffs = outcomes.filter(({ cliff }) => cliff).length;
    const notSent = brief(outcomes.reduce((sum, { not_sent }) => sum + not_sent, 0));
    const cost = (await proxy.events(40, "usage")).reduce((sum, it) => {
      const plain = it.input - it.cache_read - it.cache_write;
      return sum + (3 * plain + 0.3 * it.cache_read + 3.75 * it.cache_write + 15 * it.output) / 1e6;
    }, 0);
    const other = rows[0].tally.otherCost;
    const saving = isShadow ? cost - other : other - cost;
    assert.ok(cliffs > 1 && Math.abs(saving) > 0.001);

    const port = ["--port", new URL(proxy.url).port];
    const cliff = async (...args) => (await rig.box.cliff(args)).stdout;
    const counts = { send: outcomes.at(-1).send, outcome: 41, usage: 40 };
    const page = await pageOf(rig);
    const views = {
      status: await cliff("status", ...port),
      stats: await cliff("stats", "--store", store, "--since", "7d"),
      line: await cliff("statusline", ...port),
      watch: view(await boardOf(proxy, counts), 100, 12).join("\n"),
      money: await page("money/7"),
      cards: await page("conversations"),
    };
    const verb = `${isShadow ? "would have " : ""}${saving < 0 ? "lost" : "saved"}`;
    const cliffWord = isShadow ? "would-be cliffs" : "cliffs";
    const totals = ["status", "stats", "watch", "money"];
    assertShown(views, [
      [`${verb} ~${dollars(Math.abs(saving))}`],
      ["41 requests", [...totals, "cards"]],
      [`${cliffs} ${cliffWord}`, ["status", "stats", "watch", "cards"]],
      [`${cliffWord} ${cliffs}`, ["money"]],
      [`${notSent} tokens ${isShadow ? "would not be" : "not"} sent`, totals],
      [dollars(cost), ["status", "stats", "money", "cards"]],
      ["1 provider error", totals],
      [/\S+\/8k/.exec(views.line)[0], ["watch"]],
      ["the provider answered 400", ["line"]],
      [`from ${day.parse("7d")} to today, ${dayOf(new Date())}`, ["stats", "money"]],
    ]);
  });
}

Deno.test("seven days are today and the six before", () => {
  const now = new Date();
  const first = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 6);
  assert.deepEqual(["7d", "1w", "1d"].map(day.parse), [first, first, now].map(dayOf));
});

Deno.test("Money shows no cost that it does not know, and no borrowed price as a list price", async () => {
  await using rig = webRig();
  const proxy = await rig.serve(["--store", ":memory:"]);
  const page = await pageOf(rig);
  assert.match(await page("money/1"), /Today, \d{4}.* has no store on disk/);
  proxy.child.kill();
  await proxy.child.status;

  const recording = await rig.serve([]);
  const shown = async (model, span) => {
    const before = (await readLedger(`${rig.box.home}/.local/state/cliff/store.db`, "")).length;
    await recording.send(inFolder("/work/app", { model }).steps(3));
    const path = (await recording.status()).store_path;
    await eventually(async () => (await readLedger(path, "")).length > before);
    return await page(`money/${span}`);
  };
  const unpriced = await shown("unlisted", 7);
  assert.match(unpriced, /With cliff – the model has no price/);
  assert.doesNotMatch(unpriced, /\$|Cost by day/);
  const borrowed = await shown("claude-sonnet-9", 30);
  assert.match(borrowed, /With cliff ~\$\S+ at a similar model's prices.* so it is priced as/);
  assert.match(borrowed, /leaving out 1 request with no price/);
});

Deno.test("watch adds up the events of a proxy that sends no sums", async () => {
  await using rig = startRig({ threshold: 8000 });
  const talk = new Conversation("anthropic");
  for (let n = 0; n < 20; n++) await rig.forward(talk.step());
  const counts = { send: 20, outcome: 20, usage: 20 };
  const earlier = ({ mode: _m, tokens: _t, tally: _c, total: _p, ...event }) => event;
  const figuresOn = ({ conversations }) =>
    [...conversations.values()].map(({ tally: it }) => [it.cliffs, it.notSent, it.cacheRead]);
  const board = await boardOf(rig, counts, earlier);
  assert.deepEqual(figuresOn(board), figuresOn(await boardOf(rig, counts)));
  assert.match(view(board, 100, 12)[1], /^20 requests, \d cliffs?, \S+ tokens not sent *$/);
});

Deno.test("errors and requests that passed through are counted for their conversation", async () => {
  let status = 529;
  const intercept = () => status === 200 ? undefined : new Response("busy", { status });
  await using rig = startRig({}, { intercept });
  const talk = new Conversation("responses");
  const session = { "session-id": "one" };
  const row = () => rig.proxy.conversations.rows()[0];
  await rig.send(talk.step(), {}, session);
  await rig.status();
  assert.equal(row().last_error.message, "the provider answered 529");
  status = 200;
  await rig.send(talk.step(), { previous_response_id: "resp_1" }, session);
  const { tally } = await rig.status();
  for (const it of [tally, row().tally, ...rig.proxy.accounts.byModel.values()]) {
    assert.deepEqual([it.requests, it.errors, it.passedThrough], [2, 1, 1]);
  }
  assert.equal(row().last_error, undefined);
  assert.match((await statusReport([{ origin: rig.url }])).text, /1 request passed through/);
});

Deno.test("an error after some output is counted, and the model's talk of errors is not", async () => {
  const text = 'It printed {"type":"error","error":{}}';
  const error = { message: "Overloaded" };
  const streams = {
    anthropic: [{ type: "content_block_delta", delta: { text } }, { type: "error", error }],
    chat: [{ choices: [{ delta: { content: text } }], error: null }, { error }],
    responses: [
      { type: "response.output_text.delta", delta: text },
      { type: "response.failed", response: { error } },
    ],
  };
  let sent;
  const headers = { "content-type": "text/event-stream" };
  await using rig = startRig({}, { intercept: () => new Response(sent, { headers }) });
  let errors = 0;
  for (const [api, [output, failure]] of Object.entries(streams)) {
    for (const last of [output, failure]) {
      sent = [output, last].map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
      assert.equal((await rig.send(new Conversation(api).step(), { stream: true })).text, sent);
      if (last === failure) errors++;
      assert.equal((await rig.status()).tally.errors, errors, api);
    }
  }
});

Deno.test("a provider that cannot be reached is an error", async () => {
  await using cliff = startProxy("http://127.0.0.1:9");
  assert.equal((await cliff.send(new Conversation("chat").step())).status, 502);
  assert.equal((await cliff.status()).tally.errors, 1);
});

Deno.test("a conversation's first size is the one that the provider reported", async () => {
  const usage = { input_tokens: 0, output_tokens: 1 };
  await using rig = startRig({}, { intercept: () => Response.json({ usage }) });
  const talk = new Conversation("anthropic").steps(5);
  usage.input_tokens = Math.round(JSON.stringify(talk.body()).length / 2);
  await rig.send(talk);
  await rig.status();
  const [{ tokens, points }] = rig.proxy.conversations.rows();
  const [{ est_out }] = await rig.events(1);
  assert.ok(est_out < 0.7 * usage.input_tokens);
  for (const size of [tokens, points[0].sent]) assert.ok(Math.abs(size - usage.input_tokens) <= 3);
});

Deno.test("after a restart, the count of cliffs says that it has begun again", async () => {
  await using box = scratch();
  await using provider = startProvider();
  const talk = new Conversation("anthropic").steps(30);
  const cliffsAfterARequest = async () => {
    await using cliff = startProxy(provider.url, { threshold: 8000, store: `${box.home}/store` });
    await cliff.send(talk.step());
    await cliff.status();
    return figuresOfRow(cliff.proxy.conversations.rows()[0]).cliffs.phrase;
  };
  assert.equal(await cliffsAfterARequest(), "1 cliff");
  assert.equal(await cliffsAfterARequest(), "0 cliffs since the proxy started");
});

Deno.test("a row of an earlier release has its tokens not sent, and its borrowed price marked", async () => {
  await using box = scratch();
  const path = `${box.home}/store`;
  {
    using kv = await Deno.openKv(path);
    const stored = { requests: 2, input: 100, otherInput: 350, cost: 1, otherCost: 3 };
    await kv.set(["usage", "2026-01-01", "live", "claude-sonnet-9"], stored);
  }
  const rows = await readLedger(path, "");
  const { total } = await statsAsJson(rows);
  assert.deepEqual([total.tokens_not_sent, total.cost, total.estimated_saving], [250, 1, 2]);
  assert.match(oneLine(await statsAsText(rows)), /spent ~\$1.00 at a similar model's prices/);
});

Deno.test("DashScope's cache writes cost 1.25 times its input", async () => {
  const prompt_tokens_details = { cached_tokens: 0, cache_creation_input_tokens: 80_000 };
  const usage = { prompt_tokens: 100_000, completion_tokens: 0, prompt_tokens_details };
  await using rig = startRig({}, { intercept: () => Response.json({ usage }) });
  using undo = new DisposableStack();
  declareModels(() => ({ prices: { input: 10 } }));
  undo.defer(() => declareModels(() => ({})));
  await rig.send(new Conversation("chat", { model: "qwen3-coder-plus" }).step());
  const { tally } = await rig.status();
  assert.deepEqual([tally.cacheWrite, tally.cost], [80_000, 1.2]);
});
