import assert from "node:assert/strict";
import { resultAsJson, resultAsText } from "../../src/commands/best_of/report.ts";
import { startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";

Deno.test("the report shows a cost for a model that the list lacks, and says once whose it is", async () => {
  await using rig = startRig({});
  await rig.forward(new Conversation("anthropic", { model: "claude-opus-9" }).steps(10));
  await rig.proxy.accounts.flush();
  const attempts = [1, 2].map((number) => (
    { number, state: "failed", code: [], candidate: {}, proxy: rig.proxy }
  ));
  const result = { attempts, ranking: { ranked: [] }, folder: "folder", applied: false };
  const text = resultAsText(result);
  assert.match(text, /\$0\.\d+/);
  assert.equal(text.match(/priced as claude-opus-/g).length, 1);
  assert.equal(resultAsJson(result).price_notes.length, 1);
});
