import assert from "node:assert/strict";
import { closingLine } from "../../src/commands/launch/closing_line.ts";
import { added } from "../../src/core/tally/tally.ts";
import { startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";

const LOGIN = { authorization: "Bearer sk-ant-oat01-made-up" };

/** The line after one request. `tally` takes the place of what that request cost. */
async function lineAfter({ model = "claude-sonnet-4-5", steps = 30, shadow, headers, tally }) {
  await using rig = startRig({ threshold: 8000, shadow: shadow ?? false });
  await rig.forward(new Conversation("anthropic", { model }).steps(steps), {}, headers);
  await rig.proxy.accounts.flush();
  if (tally) rig.proxy.accounts.total = added({ requests: 1, cliffs: 1, ...tally });
  return closingLine(rig.proxy, "agent", "LOG");
}

Deno.test("the closing line gives the saving net of re-reads, as a share for a subscriber", async () => {
  assert.match(await lineAfter({}), /^1 request, 1 cliff, 0 re-reads, (saved|lost) ~\$0\.\d+$/);
  const tally = { cost: 3, otherCost: 5, rereadCost: 1, rereads: 2 };
  assert.equal(await lineAfter({ tally }), "1 request, 1 cliff, 2 re-reads, saved ~$1.00");
  assert.match(await lineAfter({ tally, headers: LOGIN }), /, saved ~25% of the cost at list/);
  assert.match(await lineAfter({ tally: { ...tally, rereadCost: 2.5 } }), /, lost ~\$0\.50$/);
});

Deno.test("the closing line claims no saving that it does not know, or that was not made", async () => {
  assert.equal(await lineAfter({ steps: 1 }), "1 request, 0 cliffs, 0 re-reads, nothing saved");
  assert.match(await lineAfter({ model: "unlisted" }), /saving unknown: the model has no price$/);
  assert.match(await lineAfter({ tally: { unreported: 1 } }), /unknown: .* reported no usage$/);
  assert.match(
    await lineAfter({ tally: { requests: 3, unpriced: 2, cost: 1, otherCost: 2 } }),
    /saved ~\$1\.00, leaving out 2 requests with no price$/,
  );
  assert.match(await lineAfter({ model: "claude-sonnet-9" }), /, at a similar model's prices$/);
  assert.match(
    await lineAfter({ shadow: true, headers: LOGIN, tally: { cost: 4, otherCost: 3 } }),
    /^1 request, 1 would-be cliff, would have saved ~25% .* before re-reads \(shadow mode/,
  );
});
