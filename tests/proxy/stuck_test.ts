// Refusals that would otherwise come again with every request of a conversation.

import assert from "node:assert/strict";
import { scratch, startProxy, startRig } from "../support/cliff.ts";
import { APIS, Conversation, extendsHistory, filler, summaryIn } from "../support/conversation.ts";
import { errorBody, startProvider } from "../support/provider.ts";

const HOUR = 3_600_000;
const refuse = (message, status = 400) => Response.json(errorBody(message), { status });

/** A request, and the model's reply with signed thinking added to the history. */
async function thinkingStep(cliff, talk) {
  const { status, text } = await cliff.send(talk);
  assert.equal(status, 200, text);
  const [{ thinking, signature }] = JSON.parse(text).content;
  talk.step({ thinking, signature });
}

Deno.test("bound thinking recovers once its cut is lost, and the prefix then stays still", async () => {
  const reply = () => ({ thinking: "Hm.", text: "On." });
  await using provider = startProvider({ bindThinking: true, reply });
  const talk = new Conversation("anthropic");
  {
    await using cliff = startProxy(provider.url, { threshold: 6000 });
    for (let n = 0; n < 16; n++) await thinkingStep(cliff, talk);
  }
  const refusedBefore = provider.refused().length;
  await using cliff = startProxy(provider.url, { threshold: 100_000 });
  await thinkingStep(cliff, talk);
  for (let n = 0; n < 3; n++) {
    const before = provider.last().messages;
    await thinkingStep(cliff, talk);
    assert.ok(extendsHistory(provider.last().messages, before));
  }
  assert.equal(provider.refused().length, refusedBefore + 1);
  assert.equal(provider.last().text.split('"signature"').length - 1, 3);
});

Deno.test("a cut outlasts turning --recall off, and on again", async () => {
  let time = Date.now();
  const clock = () => time;
  await using provider = startProvider({ clock, cacheMs: 300_000 });
  await using box = scratch();
  const talk = new Conversation("anthropic", { model: "claude-sonnet-4-5" });
  const start = (recall) =>
    startProxy(provider.url, { store: `${box.home}/store`, recall }, { clock });
  {
    await using cliff = start(true);
    for (let n = 0; n < 12; n++) {
      await cliff.send(talk.step({ calls: [{ result: filler(25_000) }] }));
    }
    time += HOUR;
    await cliff.send(talk.step());
  }
  const { tokens } = provider.last();
  for (const recall of [false, true]) {
    await using cliff = start(recall);
    await cliff.send(talk.step());
    assert.equal(/, id \S+\]/.test(summaryIn(provider.last().messages)), recall);
    assert.ok(provider.last().tokens < tokens + 2000);
  }
});

const imageData = (n, chars = 100) => `IMG${String(n).padStart(3, "0")}${"A".repeat(chars)}`;
const IMAGES = {
  anthropic: (data) => ({
    type: "image",
    source: { type: "base64", media_type: "image/png", data },
  }),
  chat: (data) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }),
  responses: (data) => ({ type: "input_image", image_url: `data:image/png;base64,${data}` }),
};
const imagesIn = ({ text }) => [...text.matchAll(/IMG(\d+)/g)].map(([, n]) => Number(n));
const show = (talk, numbers, chars) =>
  talk.step({ text: "Next.", calls: [] })
    .push({ role: "user", content: numbers.map((n) => IMAGES[talk.api](imageData(n, chars))) });

/** Shows the model one image at each of 30 requests, and gives how many sends were refused. */
async function refusalsOver30(api, refusalOf, chars) {
  let refusals = 0;
  const intercept = (request) => {
    const refusal = refusalOf(request);
    if (refusal) refusals++;
    return refusal;
  };
  await using rig = startRig({ calibrate: false }, { intercept });
  for (const task of ["first", "second"]) {
    const talk = new Conversation(api, { task });
    let [before, changes] = [[], 0];
    for (let n = 0; n < 30; n++) {
      const sent = await rig.forward(show(talk, [n], chars));
      assert.equal(imagesIn(sent).at(-1), n);
      if (!extendsHistory(sent.messages, before)) changes++;
      before = sent.messages;
    }
    assert.ok(changes <= 7, `${changes} changes of the prefix`);
  }
  return refusals;
}

for (const api of APIS) {
  Deno.test(`${api}: the oldest images give way to a limit, which is refused only once`, async () => {
    const tooMany = (request) =>
      imagesIn(request).length > 8 && refuse("At most 8 image(s) may be provided in one request.");
    assert.equal(await refusalsOver30(api, tooMany), 1);
  });
}

Deno.test("so they do to a limit with no figure, and to one on bytes", async () => {
  const tooMany = (request) => imagesIn(request).length > 8 && refuse("Too many images provided");
  assert.equal(await refusalsOver30("anthropic", tooMany), 1);
  for (const message of ["Request body exceeds the limit of 500000 bytes", "<h1>Too big</h1>"]) {
    const status = message.startsWith("<") ? 413 : 400;
    const tooLarge = ({ bytes }) => bytes.length > 500_000 && refuse(message, status);
    assert.equal(await refusalsOver30("anthropic", tooLarge, 45_000), 1, message);
  }
});

Deno.test("one message with too many images keeps its last ones, and a learned limit expires", async () => {
  let [time, most] = [Date.now(), 3];
  const intercept = (request) =>
    imagesIn(request).length > most && refuse(`At most ${most} images`);
  await using rig = startRig({}, { intercept }, { clock: () => time });
  const shown = async (task) =>
    imagesIn(await rig.forward(show(new Conversation("anthropic", { task }), [1, 2, 3, 4, 5])));
  assert.deepEqual(await shown("first"), [3, 4, 5]);
  most = 10;
  assert.deepEqual(await shown("second"), [3, 4, 5]);
  time += 13 * HOUR;
  assert.deepEqual(await shown("third"), [1, 2, 3, 4, 5]);
});

Deno.test("the oldest PDFs give way to a limit on pages", async () => {
  const pdf = (n) => ({
    type: "document",
    title: `IMG${n}`,
    source: { type: "base64", media_type: "application/pdf", data: btoa("%PDF-1.4 unreadable") },
  });
  const intercept = (request) =>
    imagesIn(request).length * 30 > 100 && refuse("A maximum of 100 PDF pages may be provided.");
  await using rig = startRig({}, { intercept });
  const talk = new Conversation("anthropic");
  for (let n = 0; n < 9; n++) {
    talk.step({ calls: [{ result: [pdf(n)] }] });
    assert.equal(imagesIn(await rig.forward(talk)).at(-1), n);
  }
  // These pages could not be counted, so nothing is known of other documents.
  const other = new Conversation("anthropic", { task: "other" });
  other.step({ calls: [{ result: [1, 2, 3].map(pdf) }] });
  assert.deepEqual(imagesIn(await rig.forward(other)), [1, 2, 3]);
});

Deno.test("one huge image does not teach a tiny limit", async () => {
  const intercept = ({ bytes }) => bytes.length > 500_000 && refuse("Too big", 413);
  await using rig = startRig({}, { intercept });
  await rig.forward(show(show(new Conversation("anthropic"), [1], 600_000), [2], 9000));
  const other = show(show(new Conversation("anthropic", { task: "other" }), [3], 9000), [4], 9000);
  assert.deepEqual(imagesIn(await rig.forward(other)), [3, 4]);
});

Deno.test("a pasted image that gave way to a limit does not come back at a cliff", async () => {
  const intercept = (request) => imagesIn(request).length > 4 && refuse("At most 4 images");
  await using rig = startRig({ threshold: 12_000, calibrate: false }, { intercept });
  const talk = show(new Conversation("anthropic"), [0]).say("Like this.");
  const hasIt = [];
  for (let n = 1; n < 30; n++) {
    const result = [{ type: "text", text: filler(1500) }, IMAGES.anthropic(imageData(n))];
    hasIt.push(imagesIn(await rig.forward(talk.step({ calls: [{ result }] }))).includes(0));
  }
  assert.ok(hasIt[0] && hasIt.lastIndexOf(true) < hasIt.indexOf(false), String(hasIt));
});

/** A gateway that drops the connection of a request over `limit.bytes`, before any answer. */
function startGateway(provider, limit) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const serve = async (client) => {
    const server = await Deno.connect({ hostname: "127.0.0.1", port: provider.port });
    server.readable.pipeTo(client.writable).catch(() => {});
    for await (const chunk of client.readable) {
      const opening = new TextDecoder().decode(chunk.subarray(0, 2000));
      if (Number(/content-length: (\d+)/i.exec(opening)?.[1]) > limit.bytes) {
        limit.resets++;
        break;
      }
      for (let done = 0; done < chunk.length;) done += await server.write(chunk.subarray(done));
    }
    server.close();
  };
  (async () => {
    for await (const client of listener) serve(client).catch(() => {});
  })();
  return {
    url: `http://127.0.0.1:${listener.addr.port}`,
    [Symbol.dispose]: () => listener.close(),
  };
}

const LOOSE = { sanitizeOps: false, sanitizeResources: false };

Deno.test("two resets of the largest body yet lead to a smaller one", LOOSE, async () => {
  await using provider = startProvider();
  const limit = { bytes: 60_000, resets: 0 };
  using gateway = startGateway(provider, limit);
  await using cliff = startProxy(gateway.url);
  const talk = new Conversation("chat");
  const statuses = [];
  for (let n = 0; n < 70; n++) statuses.push((await cliff.send(talk.step())).status);
  assert.deepEqual(statuses.filter((it) => it !== 200), [502]);
  assert.deepEqual((await cliff.status()).recoveries, { overflow: 1 });
});

Deno.test("an outage leaves no cut behind", LOOSE, async () => {
  await using provider = startProvider();
  const limit = { bytes: Infinity, resets: 0 };
  using gateway = startGateway(provider, limit);
  await using cliff = startProxy(gateway.url);
  const talk = new Conversation("chat").steps(20);
  await cliff.send(talk);
  limit.bytes = 0;
  talk.step();
  for (let n = 0; n < 4; n++) assert.equal((await cliff.send(talk)).status, 502);
  limit.bytes = Infinity;
  await cliff.send(talk);
  assert.equal(provider.last().text, JSON.stringify(talk.body()));
  assert.ok(limit.resets > 4 && (await cliff.status()).cliffs === 0);
});
