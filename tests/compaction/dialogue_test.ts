import assert from "node:assert/strict";
import { APIS, Conversation, mentions } from "../support/conversation.ts";
import { forwarder, untilCliff } from "../support/engine.ts";

const after = (talk, settings) =>
  untilCliff(forwarder({ threshold: 20_000, ...settings }), talk, 3);
const replyText = (n, sentences = 30) =>
  `Reply ${n} opens. ${"The work went well. ".repeat(sentences)}Reply ${n} closes.`;
const chat = (api, count, sentences) => {
  const talk = new Conversation(api);
  for (let n = 1; n <= count; n++) {
    talk.step({ text: `Working on ${n}.` }).step({ text: replyText(n, sentences), calls: [] })
      .say(`Request ${n + 1}. ${"Please take care. ".repeat(12)}`);
  }
  return talk;
};
const repliesIn = (summary) =>
  [...summary.matchAll(/Reply (\d+) opens/g)].map(([, n]) => Number(n));

for (const api of APIS) {
  Deno.test(`${api}: each reply that ended a turn is kept whole, in its place`, async () => {
    const { summary } = await after(chat(api, 5));
    for (let n = 1; n <= 5; n++) {
      assert.ok(summary.includes(`[assistant] ${replyText(n)}\n[user] Request ${n + 1}.`));
    }
    assert.doesNotMatch(summary, /Working on/);
  });
}

Deno.test("when room is short the oldest replies go, and the rest stay whole", async () => {
  const { summary } = await after(chat("chat", 12, 200));
  const kept = repliesIn(summary);
  assert.deepEqual(kept, [9, 10, 11, 12]);
  assert.ok(kept.every((n) => summary.includes(replyText(n, 200))));
});

Deno.test("--carry-max-chars 0 carries no reply, and --thought-max-chars caps one at a sentence's end", async () => {
  assert.deepEqual(repliesIn((await after(chat("chat", 2), { carryMaxChars: 0 })).summary), []);
  const { summary } = await after(chat("chat", 2), { thoughtMaxChars: 70 });
  assert.ok(summary.includes(`[assistant] Reply 2 opens.${" The work went well.".repeat(2)}…\n`));
});

Deno.test("a pasted log loses its middle, at line ends, before any reply does", async () => {
  const log = Array.from({ length: 500 }, (_, n) => `12:00:01 INFO worker-${n} ok=true`).join("\n");
  const build = () =>
    chat("chat", 4, 120).step({ text: "Show me.", calls: [] }).say(`It fails:\n${log}\nWhy?`);
  const { summary } = await after(build(), { threshold: 12_000 });
  assert.ok([1, 2, 3, 4].every((n) => summary.includes(replyText(n, 120))));
  assert.match(summary, /It fails:[^]*ok=true\n\[… \d+ characters omitted …\]\n12:00:01[^]*Why\?/);
  assert.ok((await after(build(), { threshold: 60_000 })).summary.includes(log));
});

Deno.test("a short answer keeps the proposal that it answers, however old", async () => {
  const proposal = "Two ways.\n1. Rewrite the parser.\n2. Patch the lexer.";
  const talk = new Conversation("chat").step({ text: proposal, calls: [] }).say("let's do 1");
  talk.push(...chat("chat", 12, 200).messages.slice(2).map((it) => structuredClone(it)));
  const { summary } = await after(talk);
  assert.ok(summary.includes(`${proposal}\n[user] let's do 1`) && !repliesIn(summary).includes(1));
});

Deno.test("an answer of a few words keeps its proposal before messages that explain themselves", async () => {
  const proposal = "Two ways.\n1. Rewrite the parser.\n2. Patch the lexer.";
  const talk = new Conversation("chat").step({ text: proposal, calls: [] }).say("let's do 1");
  for (let n = 1; n <= 60; n++) {
    talk.step({ text: replyText(n, 45), calls: [] })
      .say(`Now rename the option number ${n} in the settings, and update its tests.`);
  }
  const { summary } = await after(talk);
  assert.ok(summary.includes(`${proposal}\n[user] let's do 1`));
  assert.ok(!repliesIn(summary).includes(1), "there was room for everything");
});

Deno.test("lists and markers take a small share of the room, however many there are", async () => {
  const talk = new Conversation("anthropic");
  for (let n = 0; n < 400; n++) {
    const file_path = `/project/${"folder/".repeat(12)}file${n}.ts`;
    const calls = [
      { name: "Write", input: { file_path, content: "" }, result: "File created" },
      {
        name: "Agent",
        input: { description: `${file_path} survey` },
        result: `${n} ${"found ".repeat(300)}`,
      },
    ];
    talk.step({ calls });
  }
  const { summary, cut } = await after(talk, { workingSet: 0 });
  const shareOf = (pattern) => summary.match(pattern).join("\n").length / 4 / cut.room;
  const shares = [shareOf(/^\/project.*/gm) * 16, shareOf(/^\[omitted for lack of room.*/gm) * 8];
  assert.ok(shares.every((share) => share > 0.8 && share <= 1), String(shares));
});

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const IMAGE = {
  anthropic: { type: "image", source: { type: "base64", media_type: "image/png", data: PIXEL } },
  chat: { type: "image_url", image_url: { url: `data:image/png;base64,${PIXEL}` } },
  responses: { type: "input_image", image_url: `data:image/png;base64,${PIXEL}` },
};
const withImage = (api, question = "Hello.") => {
  const type = api === "responses" ? "input_text" : "text";
  const content = [{ type, text: "Like this." }, IMAGE[api], {
    type,
    text: "[Image: source: /p/mock.png]",
  }];
  return new Conversation(api).step({ text: "Hello.", calls: [] }).push({ role: "user", content })
    .step({ text: question, calls: [] });
};

for (const api of APIS) {
  Deno.test(`${api}: the newest message keeps its image, and an older one a marker with its path`, async () => {
    const answered = await after(withImage(api, "In blue?").say("yes"));
    assert.equal(answered.text.split(PIXEL).length, 2);
    assert.match(
      answered.summary,
      /\[user\] Like this\.\n\[attached above: image 1×1\] from \/p\/mock\.png/,
    );

    const { messages, summary } = await after(withImage(api).say("Now the footer."));
    assert.ok(!mentions(messages, PIXEL));
    assert.match(summary, /\[user\] Like this\.\n\[image 1×1 omitted\] from \/p\/mock\.png/);
  });
}
