import assert from "node:assert/strict";
import { NOWHERE, startProxy } from "../support/cliff.ts";
import { APIS, Conversation, summaryIn, TASK } from "../support/conversation.ts";
import { forwarder } from "../support/engine.ts";
import { GeminiConversation } from "../support/gemini_conversation.ts";
import { startGeminiProvider } from "../support/gemini_provider.ts";
import { pageTree, pdfOf } from "../support/pdf.ts";
import { PATHS, startProvider } from "../support/provider.ts";

const THRESHOLD = 40_000;
const MOST = THRESHOLD * 1.25;
const GEMINI_PATH = "/__cliff__/to/gemini/v1beta/models/test-model:generateContent";

const repeated = (sentence) => (chars) => sentence.repeat(chars / sentence.length);
const chinese = repeated("这一段说明了订单服务如何处理退款，以及失败之后怎样重试。");
const russian = repeated("Здесь сказано, как служба заказов возвращает деньги. ");
const english = repeated("This part says how the order service handles a refund, and retries. ");

const PAGES = 6;
const PDF = pdfOf(pageTree(PAGES), { packed: true });
const UNCOUNTABLE = btoa("%PDF-1.7 encrypted");

/** Tokens for a Chinese character, a Cyrillic letter and a page, by a dear and a cheap provider. */
const DEAR = { han: 1.5, cyrillic: 0.7, page: 3200 };
const CHEAP = { han: 0.6, cyrillic: 0.27, page: 258 };

/** The stand-in's own count, which goes by words and not by the length of any JSON. */
function count(value, rates) {
  if (typeof value === "object" && value !== null) {
    return Object.values(value).reduce((sum, member) => sum + count(member, rates), 2);
  }
  const text = String(value);
  if (text.endsWith(PDF) || text.endsWith(UNCOUNTABLE)) return PAGES * rates.page;
  const { han, cyrillic, words } = scanned.getOrInsertComputed(text, scan);
  return han * rates.han + cyrillic * rates.cyrillic + words;
}

/** The same few long texts are in every request. */
const scanned = new Map();

function scan(text) {
  const found = (pattern) => text.match(pattern)?.length ?? 0;
  return {
    han: found(/[\p{sc=Han}，。]/gu),
    cyrillic: found(/\p{sc=Cyrillic}/gu),
    words: found(/\w{1,6}|[!-/:-@]/g),
  };
}

const escaped = (json) =>
  json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Each step's request as the provider received it. A step adds to the conversation. */
async function play(api, steps, { rates = DEAR, encode = (json) => json, system, ...chosen } = {}) {
  const intercept = (request) => void (request.tokens = Math.round(count(request.body, rates)));
  await using provider = (api === "gemini" ? startGeminiProvider : startProvider)({ intercept });
  const settings = { threshold: THRESHOLD, geminiUpstream: provider.url, ...chosen };
  await using cliff = startProxy(api === "gemini" ? NOWHERE : provider.url, settings);
  const talk = api === "gemini"
    ? new GeminiConversation([TASK])
    : new Conversation(api, { system });
  for (const step of steps) {
    step(talk);
    const response = await cliff.post(
      PATHS[api] ?? GEMINI_PATH,
      encode(JSON.stringify(talk.body())),
    );
    assert.equal(response.status, 200, await response.text());
  }
  return provider.requests;
}

const times = (count, step) => Array(count).fill(step);
const fetches = (result) => (talk) =>
  talk.step({ calls: [{ name: "fetch", input: { part: talk.messages.length }, result }] });

/** A tool gives a document. Chat Completions has no place for one but a user's message. */
const opens = (data) => (talk) => {
  const file_data = `data:application/pdf;base64,${data}`;
  const source = { type: "base64", media_type: "application/pdf", data };
  if (talk.api === "anthropic") return fetches([{ type: "document", source }])(talk);
  if (talk.api === "responses") return fetches([{ type: "input_file", file_data }])(talk);
  fetches("attached")(talk);
  if (talk.api === "chat") {
    talk.push({ role: "user", content: [{ type: "file", file: { file_data } }] });
  } else talk.messages.at(-1).parts.push({ inlineData: { mimeType: "application/pdf", data } });
};

function assertKept(requests, what) {
  const peak = Math.max(...requests.map(({ tokens }) => tokens));
  assert.ok(peak <= MOST, `${what}: the peak is ${peak}`);
  assert.ok(peak > THRESHOLD * 0.6, `${what}: cut too early, at ${peak}`);
  assert.ok(summaryIn(requests.at(-1).messages), `${what}: never cut`);
}

const IN_ENGLISH = times(9, fetches(english(16_000)));
const IN_CHINESE = times(14, fetches(chinese(5000)));
const SCENARIOS = {
  "Chinese": IN_CHINESE,
  "Russian": times(14, fetches(russian(16_000))),
  "English, then a long Chinese text": [...IN_ENGLISH, fetches(chinese(14_000)), ...IN_CHINESE],
  "Chinese, then English": [...IN_CHINESE, ...times(6, fetches(english(60_000)))],
  "PDFs": times(30, opens(PDF)),
  "English, then PDFs": [...IN_ENGLISH, ...times(12, opens(PDF))],
  "PDFs, then English": [...times(12, opens(PDF)), ...times(6, fetches(english(60_000)))],
  "PDFs whose pages cannot be counted": times(30, opens(UNCOUNTABLE)),
};

for (const api of [...APIS, "gemini"]) {
  for (const [name, steps] of Object.entries(SCENARIOS)) {
    Deno.test(`${api}: the threshold is kept for ${name}`, async () => {
      assertKept(await play(api, steps, { rates: DEAR }), "dear");
      assertKept(await play(api, steps, { rates: CHEAP }), "cheap");
    });
  }

  Deno.test(`${api}: Chinese that is sent as escapes gets the same cuts`, async () => {
    const sizes = (requests) => requests.map(({ tokens }) => tokens);
    const requests = await play(api, IN_CHINESE, { encode: escaped });
    assertKept(requests, "escaped");
    assert.deepEqual(sizes(requests), sizes(await play(api, IN_CHINESE)));
  });
}

for (const preset of [undefined, "paper"]) {
  Deno.test(`a summary of Chinese talk leaves room to go on (preset: ${preset})`, async () => {
    const talks = (talk) => talk.step({ text: chinese(900), calls: [] }).say(chinese(900));
    const requests = await play("chat", times(70, talks), { preset });
    assertKept(requests, "talk");
    const summaries = new Set(requests.map(({ messages }) => summaryIn(messages)));
    assert.ok(summaries.size <= 14, `${summaries.size} cliffs`);
  });
}

Deno.test("the user's newest message is shortened by its weight", async () => {
  const steps = [(talk) => fetches("ok")(talk).say(chinese(26_000)), ...IN_ENGLISH, ...IN_ENGLISH];
  const requests = await play("chat", steps);
  assertKept(requests, "long message");
  assert.match(summaryIn(requests.at(-1).messages), /这一段.*characters omitted/s);
});

Deno.test("a Chinese system prompt is weighed before any report, raw or escaped", async () => {
  const steps = [(talk) => IN_ENGLISH.slice(0, 7).forEach((step) => step(talk))];
  for (const encode of [undefined, escaped]) {
    const [first] = await play("anthropic", steps, { system: chinese(16_000), encode });
    assert.ok(summaryIn(first.messages) && first.tokens <= MOST, `${first.tokens}`);
  }
});

Deno.test("a short Chinese history that is reported over the threshold is cut", async () => {
  const intercept = (request) => void (request.tokens = 7000);
  await using provider = startProvider({ intercept });
  await using cliff = startProxy(provider.url, { threshold: 2000 });
  const talk = new Conversation("anthropic").steps(5, { calls: [{ result: chinese(1120) }] });
  await cliff.send(talk);
  await cliff.send(fetches("ok")(talk));
  assert.ok(summaryIn(provider.last().messages));
});

Deno.test("ASCII that takes four times its estimate is believed", async () => {
  assertKept(await play("chat", times(14, fetches("1,2,3,".repeat(1200)))), "digits");
});

Deno.test("an absurd report about dense text is ignored", async () => {
  for (
    const [step, tokens] of [[fetches(chinese(5000)), 900_000], [opens(PDF), 900_000], [
      opens(UNCOUNTABLE),
      1e9,
    ]]
  ) {
    await using provider = startProvider({
      intercept: (request) => void (request.tokens = tokens),
    });
    await using cliff = startProxy(provider.url, { threshold: THRESHOLD });
    const talk = new Conversation("anthropic");
    for (const next of [step, ...times(5, fetches("ok"))]) await cliff.send(next(talk));
    assert.equal(summaryIn(provider.last().messages), undefined);
  }
});

Deno.test("a conversation of documents does not set the scale of the next one", async () => {
  const intercept = (request) => void (request.tokens = Math.round(count(request.body, CHEAP)));
  await using provider = startProvider({ intercept });
  await using cliff = startProxy(provider.url, { threshold: THRESHOLD });
  await cliff.send(opens(PDF)(new Conversation("anthropic")));
  const next = new Conversation("anthropic", { task: "another" });
  await cliff.send(next.steps(16, { calls: [{ result: english(16_000) }] }));
  assert.ok(provider.last().tokens <= MOST, `${provider.last().tokens}`);
});

Deno.test("--no-calibrate counts four characters a token, whatever they are", async () => {
  const sizeOf = async (text, pages) => {
    const talk = new Conversation("anthropic", { system: text(2800).padEnd(2800) });
    fetches(text(2800).padEnd(2800))(talk);
    opens(pdfOf(pageTree(pages)))(talk);
    return (await forwarder({ calibrate: false })(talk)).estimate;
  };
  assert.equal(await sizeOf(chinese, 50), await sizeOf(english, 1));
});
