// Histories full of items that must stay apart, or that refer to each other. The forwarder throws
// on any request that a stand-in would refuse.

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Conversation, extendsHistory, filler } from "../support/conversation.ts";
import { forwarder } from "../support/engine.ts";
import { GeminiConversation } from "../support/gemini_conversation.ts";
import { blocks } from "../support/rules.ts";
import { MOVES, OPENINGS } from "../support/seams.ts";

const scripts = fc.array(fc.record({ move: fc.nat(999), pick: fc.nat(999), size: fc.nat(3000) }), {
  minLength: 25,
  maxLength: 45,
  size: "max",
});
const settings = fc.record({
  threshold: fc.integer({ min: 3000, max: 7000 }),
  keepRecent: fc.nat(3),
  calibrate: fc.constant(false),
});

/** The settings and the tools that hold at the end of a history, as a provider would work them out. */
function inForceAfter(messages) {
  const [settings, defined, offered] = [{}, {}, {}];
  for (const message of messages) {
    const { reasoning, text } = message.configuration_update ?? message;
    Object.assign(settings, reasoning, text, message.output_config);
    for (const { type, tool } of blocks(message.content).flatMap((it) => it.tool_changes ?? [it])) {
      if (!tool) continue;
      const { name, server_name, mcp_server_name } = tool.definition ?? tool;
      const key = server_name ?? mcp_server_name ?? name;
      if (tool.definition) defined[key] = tool.definition;
      if (type === "tool_addition") offered[key] = defined[key];
      else delete offered[key];
    }
  }
  return { settings, offered };
}

function begun(api, opening) {
  const talk = api === "gemini" ? new GeminiConversation(["The task"]) : new Conversation(api);
  OPENINGS[api][opening % OPENINGS[api].length](talk);
  return talk;
}

for (const [api, moves] of Object.entries(MOVES)) {
  for (const preset of [undefined, "paper"]) {
    Deno.test(`${api}, ${preset ?? "default"} preset: no seam is refused, and the newest settings and tools hold`, async () => {
      let cliffs = 0;
      const property = async (script, opening, chosen) => {
        const forward = forwarder({ ...chosen, ...preset && { preset } });
        const talk = begun(api, opening);
        const open = { defined: new Set(), calls: [] };
        let sent = { messages: [] };
        for (const [n, { move, pick, size }] of script.entries()) {
          talk.step({ calls: [{ name: "Bash", input: {}, result: filler(size) }] });
          moves[move % (moves.length + 1)]?.(talk, { n, pick, open });
          const previous = sent.messages;
          sent = await forward(talk);
          cliffs += sent.cliffs;
          assert.ok(sent.cliffs > 0 || extendsHistory(sent.messages, previous));
          assert.deepEqual(inForceAfter(sent.messages), inForceAfter(talk.messages));
        }
      };
      await fc.assert(fc.asyncProperty(scripts, fc.nat(99), settings, property), {
        seed: 11,
        numRuns: 25,
        endOnFailure: true,
      });
      assert.ok(cliffs > 50, `only ${cliffs} cliffs were tried`);
    });
  }
}
