import assert from "node:assert/strict";
import { eventually } from "./cliff.ts";
import { Conversation, extendsHistory, summaryIn } from "./conversation.ts";

/** Checks that a `cliff serve` with a small threshold still compacts, and says that its store is unusable. */
export async function assertWorksFromMemory(cliff, provider) {
  const talk = new Conversation("chat", { task: cliff.url }).steps(14);
  assert.equal((await cliff.send(talk)).status, 200);
  const first = provider.last().messages;
  assert.equal((await cliff.send(talk.step())).status, 200);
  assert.ok(summaryIn(first) && extendsHistory(provider.last().messages, first));
  // A request stops waiting for a lock before a busy process concludes that the store is stuck.
  const problem = await eventually(async () => (await cliff.status()).store_problem);
  assert.match(problem, /^store unusable: \w/);
  await eventually(() => cliff.log.text.includes("store unusable: "));
}
