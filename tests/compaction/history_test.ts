import assert from "node:assert/strict";
import * as fc from "fast-check";
import { History } from "../../src/core/compaction/history.ts";

const entry = fc.record({
  author: fc.constantFrom("system", "user", "model", "model"),
  tokens: fc.nat(1000),
  excerpts: fc.subarray([{ kind: "human", text: "do" }, { text: "", fate: { is: "unknown" } }]),
  answers: fc.array(
    fc.record({
      id: fc.constantFrom("a", "b"),
      distance: fc.integer({ min: 1, max: 8 }),
      running: fc.boolean(),
    }),
    { maxLength: 2 },
  ),
  listChanges: fc.subarray([{ list: "files", id: "a" }]),
  fileUses: fc.subarray([{ paths: ["a"] }]),
  references: fc.subarray([{ lastSeen: 1 }]),
  lasting: fc.subarray(["mode"]),
});
const entries = fc.array(entry, { maxLength: 30, size: "max" });

const indexes = (history) =>
  structuredClone({
    ...history,
    headTokens: history.headTokens,
    tokens: history.entries.map((_, at) => history.tokens(0, at + 1)),
  });

Deno.test("a history continued from an earlier one equals one read from the start", () => {
  fc.assert(
    fc.property(entries, entries, entries, (shared, abandoned, added) => {
      const earlier = new History(100, [...shared, ...abandoned]);
      const before = indexes(earlier);
      const continued = earlier.opening(shared.length, 200);
      for (const entry of added) continued.append(entry);
      assert.deepEqual(indexes(continued), indexes(new History(200, [...shared, ...added])));
      assert.deepEqual(indexes(earlier), before);
    }),
    { seed: 1, numRuns: 500 },
  );
});
