// What the rows make of a call or a message, without the engine.

import assert from "node:assert/strict";
import { CONVENTIONS } from "../../src/agents/registry.ts";
import { interpret } from "../../src/core/conventions/interpret.ts";
import { KnownAgents } from "../../src/core/conventions/known_agents.ts";
import { engineSettings, withDefaults } from "../../src/core/settings/resolve.ts";

const NOTHING_EARLIER = { isInHead: true, call: () => undefined, original: () => undefined };

const KNOWN = new KnownAgents(CONVENTIONS);

export const PAPER = { plain: true };

/** The parts of a message. A string among `blocks` is a block of text. */
export function partsOf(blocks, { agent, ...settings } = {}, author = "user") {
  const rows = agent ? KNOWN.rowsOf(agent) : KNOWN.allRows;
  const kind = author === "system" ? "note" : "human";
  const parts = blocks.map((it) => typeof it === "string" ? { kind, text: it } : it);
  const { rule } = engineSettings(withDefaults({}));
  return interpret({ author, parts }, NOTHING_EARLIER, { ...rule, ...settings }, rows).parts;
}

/** The actions among some parts, with what they find in `output` in place of their functions. */
export function actionsIn(parts, output = "") {
  return parts.filter(({ kind }) => kind === "file").map(({ action, chars }) => {
    const { seenIn, textIn, range: _, ...fields } = action;
    const own = output.slice(0, chars);
    return JSON.parse(JSON.stringify({ ...fields, ...seenIn?.(own), printed: textIn?.(own) }));
  });
}

/** One call and its result, as the rows read them. */
export function answered(name, input, text, { error, ...settings } = {}) {
  const parts = partsOf([
    { kind: "call", id: "1", name, input },
    { kind: "result", id: "1", text, error },
  ], settings);
  const [call, result] = parts;
  const listed = parts.filter(({ list }) => list === "files").map(({ id }) => id);
  return { call, result, parts, listed, actions: actionsIn(parts, text) };
}

/** One test a row: a call's name, input and result, and the actions that it must give. */
export function testActions(client, rows) {
  for (const [title, [name, input, text, ...expected]] of Object.entries(rows)) {
    Deno.test(`${client}: ${title}`, () => {
      const { actions, listed } = answered(name, input, text);
      const agent = CONVENTIONS.find(({ identity }) => identity.name === client);
      // Only an identified client is believed when its own words say that an edit failed.
      const isInDoubt = agent && expected.length === 0 && /edit|create|write/i.test(name);
      assert.deepEqual(isInDoubt ? actions.filter(({ is }) => is !== "named") : actions, expected);
      if (agent) assert.deepEqual(answered(name, input, text, { agent }).actions, expected);
      if (expected.length === 0) assert.deepEqual(listed, []);
      assert.deepEqual(answered(name, input, text, PAPER).actions, []);
    });
  }
}

export const from = (start, ...lines) => ({ start, lines });
export const read = (path, ...stretches) => ({ is: "read", path, stretches });
export const readToEnd = (path, lineCount, ...stretches) => ({
  ...read(path, ...stretches),
  lineCount,
});
export const wrote = (path, text) => ({ is: "wrote", path, text });
export const edited = (path, ...edits) => ({ is: "edited", path, edits });
export const changed = (...paths) => ({ is: "changed", paths, isCertain: true });
export const mayHaveChanged = (...paths) => ({ is: "changed", paths, isCertain: false });
export const named = (...paths) => ({ is: "named", paths });
export const entered = (path) => ({ is: "entered", path });
