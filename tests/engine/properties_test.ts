import assert from "node:assert/strict";
import * as fc from "fast-check";
import {
  APIS,
  Conversation,
  extendsHistory,
  filler,
  mentions,
  summaryIn,
  TASK,
} from "../support/conversation.ts";
import { forwarder } from "../support/engine.ts";
import { LIST_FIELD } from "../support/rules.ts";

const sized = (max) => fc.option(fc.integer({ min: 1, max }), { nil: 0, freq: 2 });
const turns = fc.array(
  fc.record({
    thinking: sized(900),
    text: sized(900),
    results: fc.array(fc.oneof(fc.nat(600), fc.nat(2500)), { maxLength: 3 }),
    instructs: fc.nat(5).map((n) => n === 0),
    oddity: fc.nat(24),
  }),
  { minLength: 20, maxLength: 50, size: "max" },
);
const settings = fc.record({
  threshold: fc.integer({ min: 6000, max: 12_000 }),
  keepRecent: fc.nat(5),
  calibrate: fc.constant(false),
});

/** Things that only one API has. Each is added after a turn's results. */
const ODDITIES = {
  anthropic: [
    (n) => [{ role: "system", content: `note ${n}` }],
    (n) => [{ role: "system", content: "think", output_config: { effort: `level ${n}` } }],
    (n) => [{ role: "assistant", content: [{ type: "text", text: `first half ${n}` }] }],
    (n) => [{ role: "user", content: [{ type: "hologram", n }] }],
  ],
  chat: [(n) => [{ role: "developer", content: `<mode>${n}</mode>` }]],
  responses: [
    (n) => [{ role: "developer", content: `<permissions>${n}</permissions>` }],
    (n) => [{ type: "hologram", n }],
    (n) => [
      { type: "tool_search_call", call_id: `search_${n}`, arguments: {} },
      { type: "tool_search_output", call_id: `search_${n}`, tools: [{ name: "found" }] },
    ],
  ],
};

/** The conversation at each of its requests, with the instructions given so far. */
function* requests(api, script) {
  const talk = new Conversation(api);
  const instructions = [];
  for (const [n, { thinking, text, results, instructs, oddity }] of script.entries()) {
    talk.step({
      thinking: thinking ? filler(thinking) : undefined,
      text: text || results.length === 0 ? filler(text + 3, "so") : undefined,
      calls: results.map((size) => ({ result: filler(size) })),
    });
    if (instructs || results.length === 0) {
      instructions.push(`instruction ${n}: keep "ünïcode" 😀`);
      talk.say(instructions.at(-1));
    }
    const odd = ODDITIES[api][oddity]?.(n) ?? [];
    const startsAReply = odd[0]?.role === "assistant" || odd[0]?.type === "tool_search_call";
    if (startsAReply) yield { talk, instructions };
    talk.push(...odd);
    if (odd.at(-1)?.role !== "assistant") yield { talk, instructions };
  }
}

const check = (seed, property) =>
  fc.assert(fc.asyncProperty(turns, settings, property), { seed, numRuns: 20, endOnFailure: true });

for (const api of APIS) {
  Deno.test(`${api}: requests stay valid, in budget and append-only, and keep every instruction`, async () => {
    let cliffs = 0;
    await check(3, async (script, chosen) => {
      const forward = forwarder(chosen);
      let previous = [];
      for (const { talk, instructions } of requests(api, script)) {
        const sent = await forward(talk);
        cliffs += sent.cliffs;
        assert.ok(sent.fits && [...sent.text].length / 4 <= sent.limit * 1.01);
        assert.ok(sent.cliffs > 0 || extendsHistory(sent.messages, previous));
        for (const text of [TASK, ...instructions]) assert.ok(mentions(sent.messages, text), text);
        assert.ok(sent.text.split("These are excerpts").length <= 2, "a summary was summarised");
        assert.ok(!sent.summary?.includes("SIGNATURE"));
        previous = sent.messages;
      }
    });
    assert.ok(cliffs > 40, `only ${cliffs} cliffs were tried`);
  });

  Deno.test(`${api}: every field and every kept message is a slice of the incoming bytes`, () =>
    check(4, async (script, chosen) => {
      const { talk } = [...requests(api, script)].at(-1);
      const before = `{ "9": 1.0, "seed": 12345678901234567890,\n"${LIST_FIELD[api]}" : [`;
      const after = '], "1": "\\u00e9\\/" }';
      const pieces = talk.body()[LIST_FIELD[api]].map((message) =>
        JSON.stringify(message, null, 1).replaceAll("ï", "\\u00EF")
      );
      const { text, messages, summary } = await forwarder(chosen)(
        talk,
        before + pieces.join(" ,\n") + after,
      );
      assert.ok(text.startsWith(before) && text.endsWith(after));
      const intact = messages.filter((message) =>
        text.includes(JSON.stringify(message, null, 1).replaceAll("ï", "\\u00EF"))
      );
      // Anthropic's carried system notes share the one system message that follows the summary.
      const following = messages[messages.findIndex((it) => summaryIn([it])) + 1];
      const sharesNotes = api === "anthropic" && summary && following.role === "system";
      const written = messages.filter((message) => !intact.includes(message));
      assert.deepEqual(
        written.filter((message) => !(sharesNotes && message === following)).map((it) =>
          summaryIn([it])
        ),
        summary ? [summary] : [],
      );
    }));

  Deno.test(`${api}: a history seen for the first time gets the cuts of a live one`, () =>
    check(5, async (script, chosen) => {
      const live = forwarder(chosen);
      let n = 0;
      for (const { talk } of requests(api, script)) {
        const { text } = await live(talk);
        if (++n % 4 === 0) assert.equal((await forwarder(chosen)(talk)).text, text);
      }
    }));

  Deno.test(`${api}: a warm cache sends what an empty one does, also after a deep edit of the same length`, () =>
    check(6, async (script, chosen) => {
      const [warm, cold] = [forwarder(chosen), forwarder({ ...chosen, storeMaxBytes: 0 })];
      let n = 0;
      for (const { talk } of requests(api, script)) {
        const body = JSON.stringify(talk.body());
        const edited = body.replace(`step ${n >> 1}`, `STEP ${n >> 1}`);
        for (const text of ++n % 5 === 0 ? [body, edited] : [body]) {
          assert.equal((await warm(talk, text)).text, (await cold(talk, text)).text);
        }
      }
    }));
}
