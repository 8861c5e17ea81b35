import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CONVENTIONS } from "../../src/agents/registry.ts";
import { KnownAgents } from "../../src/core/conventions/known_agents.ts";
import { anthropic } from "../../src/core/dialects/anthropic.ts";
import { read } from "../../src/core/engine/reading.ts";
import { ReadingCache } from "../../src/core/engine/reading_cache.ts";
import { engineSettings, withDefaults } from "../../src/core/settings/resolve.ts";

const settings = engineSettings(withDefaults({}));
const knownAgents = new KnownAgents(CONVENTIONS);
const readBody = (body, cache) =>
  read({ dialect: anthropic, path: "", body }, () => settings, cache, knownAgents);
const value = fc.oneof(
  fc.jsonValue({ maxDepth: 3, stringUnit: "grapheme" }),
  fc.string({ unit: fc.constantFrom(...'"\\[]{},: a') }),
);
const record = fc.dictionary(fc.oneof(fc.string(), fc.constant("messages")), value, { maxKeys: 3 });
const bodies = fc.tuple(record, fc.array(record, { maxLength: 5 }), record, fc.nat(2))
  .map(([before, messages, after, indent]) => {
    const text = JSON.stringify(
      { ...before, a: before, ...after, messages, z: after },
      null,
      indent,
    );
    return new TextEncoder().encode(text);
  });

/** The body as the scanner and the parser each see it; undefined where it is refused. */
async function bothViews(bytes, cache) {
  const text = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  const scanned = await readBody(bytes, cache).then((reading) => ({
    messages: reading.slots.map((_, index) =>
      JSON.parse(text(reading.bytesAt(index - reading.history.head.length)))
    ),
    ...reading.envelope.fields,
  }), () => undefined);
  try {
    const parsed = JSON.parse(text(bytes));
    const isRequest = typeof parsed.messages === "string" ||
      parsed.messages.every((message) =>
        typeof message === "object" && message && !Array.isArray(message)
      );
    return [scanned, isRequest ? parsed : undefined];
  } catch {
    return [scanned, undefined];
  }
}

Deno.test("spans agree with JSON.parse on generated bodies", () =>
  fc.assert(
    fc.asyncProperty(bodies, async (bytes) => {
      const [scanned, parsed] = await bothViews(bytes, new ReadingCache(0));
      assert.ok(parsed);
      assert.deepEqual(scanned, parsed);
    }),
    { seed: 1, numRuns: 400 },
  ));

Deno.test("a damaged body is refused exactly when JSON.parse refuses it, also after the whole one", () => {
  const insertion = fc.array(fc.constantFrom(...new TextEncoder().encode('"\\[]{},: 0e\0\ufeff')), {
    maxLength: 2,
  });
  return fc.assert(
    fc.asyncProperty(
      bodies,
      fc.nat(),
      fc.nat(2),
      insertion,
      async (bytes, at, removed, inserted) => {
        const cache = new ReadingCache(1e6);
        await bothViews(bytes, cache);
        const damaged = [...bytes].toSpliced(at % bytes.length, removed, ...inserted);
        assert.deepEqual(...await bothViews(Uint8Array.from(damaged), cache));
      },
    ),
    { seed: 2, numRuns: 2500 },
  );
});

Deno.test("a body with two histories is not read, since providers differ on which counts", async () => {
  const bytes = new TextEncoder().encode('{"messages":[{"a":1}],"messages":[{"b":2}]}');
  await assert.rejects(readBody(bytes, new ReadingCache(0)), /two histories/);
});
