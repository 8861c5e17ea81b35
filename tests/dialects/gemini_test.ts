import assert from "node:assert/strict";
import { eventually, NOWHERE, scratch, startProxy } from "../support/cliff.ts";
import { startGeminiProvider } from "../support/gemini_provider.ts";

const MODEL = "gemini-2.5-pro";
const API = `/__cliff__/to/gemini/v1beta/models/${MODEL}`;
const VERTEX =
  `/__cliff__/to/vertex/v1beta1/projects/p/locations/us-east5/publishers/google/models/${MODEL}`;
const STREAMED = `${API}:streamGenerateContent?alt=sse`;
const CODE_ASSIST = "/__cliff__/to/code-assist/v1internal";
const TOOLS = [{ functionDeclarations: [{ name: "read_file" }] }];

const context = (day) => `<session_context>\nToday's date is May ${day}.\n</session_context>`;

/** A client that keeps its history as Gemini CLI does. */
class Talk {
  contents = [{ role: "user", parts: [{ text: context(1) }, { text: "Mend the parser." }] }];

  constructor(path = STREAMED) {
    this.path = path;
  }

  async step(cliff, provider) {
    const id = `call-${this.contents.length}`;
    provider.options.reply = () => ({ call: { name: "read_file", input: { file_path: id } } });
    const request = { contents: this.contents, tools: TOOLS };
    const body = this.path.includes("code-assist")
      ? { model: MODEL, request, project: "p" }
      : request;
    const response = await cliff.post(this.path, body);
    const text = await response.text();
    assert.equal(response.status, 200, text);
    const [, thoughtSignature] = /"thoughtSignature":"([^"]+)"/.exec(text);
    const functionCall = { id, name: "read_file", args: { file_path: id } };
    const output = `the text of ${id}\n`.repeat(300);
    this.contents.push(
      { role: "model", parts: [{ functionCall, thoughtSignature }] },
      {
        role: "user",
        parts: [{ functionResponse: { id, name: "read_file", response: { output } } }],
      },
    );
    return provider.last();
  }

  async steps(count, cliff, provider) {
    while (--count > 0) await this.step(cliff, provider);
    return await this.step(cliff, provider);
  }

  shortenOldResults() {
    const results = this.contents.flatMap(({ parts }) => parts[0].functionResponse ?? []);
    for (const { response } of results.slice(0, -3)) {
      response.output = response.output.slice(0, 400);
    }
  }

  resume() {
    this.contents[0].parts[0].text = context(2);
    for (const { role, parts } of this.contents) {
      if (role === "model") parts[0].thoughtSignature = "skip_thought_signature_validator";
    }
  }
}

function proxyFor({ url }, chosen) {
  const upstreams = { geminiUpstream: url, vertexUpstream: url, codeAssistUpstream: url };
  return startProxy(NOWHERE, { threshold: 16_000, ...upstreams, ...chosen });
}

const firstKeptCall = ({ messages }) => messages[1].parts[0].functionCall.id;

for (
  const path of [
    STREAMED,
    `${API}:streamGenerateContent`,
    `${API}:generateContent`,
    `${VERTEX}:streamGenerateContent?alt=sse`,
    `${CODE_ASSIST}:streamGenerateContent?alt=sse`,
    `${CODE_ASSIST}:generateContent`,
  ]
) {
  Deno.test(`a conversation is compacted, valid and counted at ${path}`, async () => {
    await using provider = startGeminiProvider({ scale: 1.5 });
    await using cliff = proxyFor(provider);
    const last = await new Talk(path).steps(25, cliff, provider);
    const { cliffs } = await cliff.status();

    assert.deepEqual(provider.refused(), []);
    assert.equal(last.path, path.replace(/^\/__cliff__\/to\/[^/]+/, ""));
    assert.ok(cliffs >= 3);
    // Only a proxy that has read the usage knows that tokens are half as many again.
    assert.ok(provider.requests.every(({ tokens }) => tokens <= 16_000));
    assert.deepEqual(last.messages.slice(0, 3).map(({ role }) => role), ["user", "model", "user"]);
    assert.equal(last.messages[0].parts[1].text, "Mend the parser.");
    assert.match(last.messages[0].parts[2].text, /read_file/);
    const breaks = provider.requests.filter(({ messages }, at, all) =>
      at > 0 &&
      !JSON.stringify(messages).startsWith(JSON.stringify(all[at - 1].messages).slice(0, -1))
    );
    assert.equal(breaks.length, cliffs);
    const [{ model }] = await cliff.events(1);
    assert.equal(model, MODEL);
  });
}

Deno.test("shortened results and a resume keep the cut, in one process and across two", async () => {
  await using provider = startGeminiProvider();
  await using box = scratch();
  const chosen = { store: `${box.home}/store.db`, threshold: 40_000 };
  const talk = new Talk();
  let cutAt;
  {
    await using cliff = proxyFor(provider, chosen);
    while ((await cliff.status()).cliffs === 0) cutAt = await talk.step(cliff, provider);
    const before = (await cliff.status()).store_bytes;
    for (let step = 0; step < 4; step++) {
      talk.shortenOldResults();
      assert.deepEqual((await talk.step(cliff, provider)).messages[0], cutAt.messages[0]);
    }
    const { cliffs, store_bytes } = await cliff.status();
    assert.equal(cliffs, 1);
    assert.ok(store_bytes < 1.5 * before, "each shortened history takes the place of the last");
  }

  await using cliff = proxyFor(provider, chosen);
  talk.resume();
  const resumed = await talk.step(cliff, provider);
  assert.equal(firstKeptCall(resumed), firstKeptCall(cutAt));
  talk.shortenOldResults();
  assert.deepEqual((await talk.step(cliff, provider)).messages[0], resumed.messages[0]);
  assert.equal((await cliff.status()).cliffs, 0);
});

Deno.test("a skill stays whole, and the cut stands, when the client empties old turns", async () => {
  await using provider = startGeminiProvider();
  await using cliff = proxyFor(provider, { threshold: 60_000 });
  const talk = new Talk();
  const name = "activate_skill";
  const response = { output: `<activated_skill name="a">${"A rule. ".repeat(500)}LAST RULE` };
  talk.contents[0].parts.push({ inlineData: { mimeType: "image/png", data: "AAAA" } });
  talk.contents.push({
    role: "model",
    parts: [{
      functionCall: { id: "skill", name, args: { name: "a" } },
      thoughtSignature: "skip_thought_signature_validator",
    }],
  }, { role: "user", parts: [{ functionResponse: { id: "skill", name, response } }] });
  let cutAt;
  while ((await cliff.status()).cliffs < 1) cutAt = await talk.step(cliff, provider);

  response.output = response.output.slice(0, 2048) +
    "\n... [Tool output collapsed from previous turn: 1987 bytes omitted to conserve memory] ...";
  while ((await cliff.status()).cliffs < 2) {
    cutAt = await talk.step(cliff, provider);
    assert.match(cutAt.messages[0].parts.at(-1).text, /LAST RULE/);
  }
  talk.contents[0].parts[2] = {
    text: "[Binary content omitted from previous turn to conserve memory]",
  };
  assert.equal(firstKeptCall(await talk.step(cliff, provider)), firstKeptCall(cutAt));
  assert.equal((await cliff.status()).cliffs, 2);
});

Deno.test("results with no id tell conversations apart by their text", async () => {
  await using provider = startGeminiProvider();
  await using cliff = proxyFor(provider, { threshold: 2000 });
  for (const word of ["apples", "pears"]) {
    const steps = Array.from({ length: 40 }, () => [
      {
        role: "model",
        parts: [{
          functionCall: { name: "look" },
          thoughtSignature: "skip_thought_signature_validator",
        }],
      },
      {
        role: "user",
        parts: [{ functionResponse: { name: "look", response: { found: `${word} `.repeat(20) } } }],
      },
    ]);
    const contents = [{ role: "user", parts: [{ text: "Look." }] }, ...steps.flat()];
    await (await cliff.post(STREAMED, { contents })).text();
    assert.match(provider.last().messages[0].parts[1].text, new RegExp(word));
  }
});

Deno.test("an overflow is recovered from, also when one result is larger than the window", async () => {
  await using provider = startGeminiProvider({ window: 9000 });
  await using cliff = proxyFor(provider, { threshold: undefined });
  const talk = new Talk();
  await talk.steps(12, cliff, provider);
  talk.contents.at(-1).parts[0].functionResponse.response = {
    count: 7,
    lines: ["x ".repeat(40_000)],
  };
  const { messages } = await talk.step(cliff, provider);
  assert.equal(messages.at(-1).parts[0].functionResponse.response.count, 7);
  await eventually(async () => (await cliff.status()).recoveries.overflow >= 1);
  assert.equal((await cliff.status()).learned_windows[0].tokens, 9000);
});

Deno.test("a history that starts on the server, and every other call, pass through unchanged", async () => {
  await using provider = startGeminiProvider();
  await using cliff = proxyFor(provider, { threshold: 1_000_000 });
  const talk = new Talk();
  await talk.steps(12, cliff, provider);
  await using small = proxyFor(provider, { threshold: 4000 });
  const { contents } = talk;
  for (
    const [path, body] of [
      [STREAMED, { cachedContent: "cachedContents/a", contents }],
      [`${API}:countTokens`, { contents }],
      [`${CODE_ASSIST}:generateContent`, {
        model: MODEL,
        request: { contents, cachedContent: "a" },
      }],
      [`${CODE_ASSIST}:loadCodeAssist`, { request: { contents } }],
    ]
  ) {
    const response = await small.post(path, body);
    assert.equal(response.status, 200, await response.text());
    assert.equal(new TextDecoder().decode(provider.last().bytes), JSON.stringify(body));
  }
});
