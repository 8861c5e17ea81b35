import assert from "node:assert/strict";
import * as fc from "fast-check";
import { APIS, Conversation, extendsHistory, filler, mentions } from "../support/conversation.ts";
import { forwarder } from "../support/engine.ts";
import { notify, reminder, skillText, textIn } from "../support/notes.ts";

/** Each gives a note's topic and text, and whether it adds to that topic. */
const KINDS = [
  (body) => ({ topic: "mode", text: `Plan mode is active. ${body}`, system: true }),
  (body) => ({ topic: "mode", text: `## Exited Plan Mode\n\n${body}`, system: true }),
  (body, n) => ({ topic: `rules ${n}`, text: reminder(`Contents of /${n}/CLAUDE.md:\n\n${body}`) }),
  (body, n) => ({ topic: `skill ${n}`, text: skillText(n, body) }),
  (body) => ({
    topic: "agents",
    text: `# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\n${body}\n</INSTRUCTIONS>`,
  }),
  (body) => ({
    topic: "tools",
    text: `The following deferred tools are now available: ${body}`,
    system: true,
    adds: true,
  }),
];

const turns = fc.array(
  fc.record({
    kind: fc.nat(2 * KINDS.length),
    n: fc.nat(2),
    size: fc.nat(1500),
    result: fc.nat(3000),
  }),
  { minLength: 30, maxLength: 50, size: "max" },
);
const settings = fc.record({
  threshold: fc.integer({ min: 4000, max: 10_000 }),
  keepRecent: fc.nat(4),
  calibrate: fc.constant(false),
});

for (const api of APIS) {
  Deno.test(`${api}: all that is in force is in every request, whole, and no cliff keeps what was replaced`, async () => {
    let cliffs = 0;
    const property = async (script, chosen) => {
      const forward = forwarder(chosen);
      const talk = new Conversation(api);
      const given = [];
      let sent = { messages: [] };
      for (const [turn, { kind, n, size, result }] of script.entries()) {
        talk.step({ calls: [{ result: filler(result) }] });
        const note = KINDS[kind]?.(`NOTE-${turn}- ${filler(size)}.`, n);
        if (note?.system) notify(talk, note.text);
        else if (note) talk.say(note.text);
        if (note) given.push({ ...note, mark: `NOTE-${turn}-`, at: talk.messages.length });

        const previous = sent.messages;
        sent = await forward(talk);
        cliffs += sent.cliffs;
        assert.ok(sent.fits && [...sent.text].length / 4 <= sent.limit * 1.01);
        assert.ok(sent.cliffs > 0 || extendsHistory(sent.messages, previous));
        const system = textIn(sent.messages, "system", "developer");
        const foldedUpTo = (api === "anthropic" ? 1 : 2) + (sent.cut?.tailStart ?? 0);
        for (const it of given) {
          const holds = it.adds || it === given.findLast(({ topic }) => topic === it.topic);
          if (holds) {
            assert.ok(
              it.system ? system.includes(it.text) : mentions(sent.messages, it.text),
              it.mark,
            );
          } else if (sent.cliffs > 0 && it.at <= foldedUpTo) {
            assert.ok(!sent.text.includes(it.mark), it.mark);
          }
        }
        const order = system.match(/NOTE-\d+/g)?.map((mark) => Number(mark.slice(5))) ?? [];
        assert.deepEqual(order, [...new Set(order)].sort((a, b) => a - b));
      }
      assert.equal((await forwarder(chosen)(talk)).text, sent.text, "a first sight differs");
    };
    await fc.assert(fc.asyncProperty(turns, settings, property), {
      seed: 7,
      numRuns: 12,
      endOnFailure: true,
    });
    assert.ok(cliffs > 30, `only ${cliffs} cliffs were tried`);
  });
}

const FLOODS = {
  unknown: (talk, n) => notify(talk, `A new kind of note, number ${n}. ${"word ".repeat(20)}`),
  modes: (talk, n) =>
    notify(talk, `${n % 2 ? "Plan mode is active." : "## Exited Plan Mode"} ${n}`),
  skills: (talk, n) => talk.say(skillText(`s${n}`, "word ".repeat(20))),
  instructions: (talk, n) => talk.say(`ok ${n}`),
};

for (const [index, [name, add]] of Object.entries(FLOODS).entries()) {
  Deno.test(`a thousand notes (${name}) on a small threshold neither thrash nor grow`, async () => {
    const forward = forwarder({ threshold: 4000, standingMaxChars: 4000, calibrate: false });
    const talk = new Conversation(APIS[index % APIS.length]);
    let cliffs = 0;
    for (let n = 1; n <= 1000; n++) {
      add(talk.step({ text: "On it.", calls: [{ result: "ok" }] }), n);
      // Requests that are skipped are still folded one by one.
      if (n % 25 !== 0) continue;
      const sent = await forward(talk);
      cliffs += sent.cliffs;
      assert.ok([...sent.text].length / 4 <= 4040, `${sent.text.length} characters at ${n}`);
    }
    assert.ok(cliffs > 10 && cliffs <= 1000 / 6, `${cliffs} cliffs`);
  });
}
