import assert from "node:assert/strict";
import { scratch, startProxy } from "../support/cliff.ts";
import { Conversation, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

Deno.test("a cut that one provider's small window forced is not sent to another", async () => {
  await using small = startProvider({ window: 8000 });
  await using large = startProvider();
  await using box = scratch();
  const talk = new Conversation("chat").steps(30);
  for (const provider of [small, large]) {
    await using cliff = startProxy(provider.url, { store: `${box.home}/store` });
    assert.equal((await cliff.send(talk.step())).status, 200);
  }
  assert.ok(summaryIn(small.last().messages));
  assert.equal(summaryIn(large.last().messages), undefined);
});
