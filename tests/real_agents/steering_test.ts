import assert from "node:assert/strict";
import { eventually } from "../support/cliff.ts";
import { mentions, summaryIn } from "../support/conversation.ts";
import { isWork, workspace } from "./agents.ts";
import { startSession } from "./claude_session.ts";

const SUGGESTION = "[SUGGESTION MODE";

/** A model that runs `steps` commands with long output at "work N", and otherwise only answers. */
async function steeredWorkspace(options) {
  let [left, step] = [0, 0];
  const reply = (request) => {
    const isAside = mentions(request.messages, SUGGESTION);
    if (!isWork(request) || isAside || left === 0) return { text: "<summary>Done.</summary>" };
    left--;
    const command = `seq -f "output of step ${++step}, line %g" 500`;
    return { thinking: `Step ${step}.`, call: { name: "Bash", input: { command } } };
  };
  const box = await workspace("claude", { reply, ...options });
  return {
    ...box,
    async work(session, steps) {
      left = steps;
      await session.say("Do some work.");
      return box.provider.requests.findLast((it) =>
        isWork(it) && !mentions(it.messages, SUGGESTION)
      );
    },
    async order(...words) {
      const { code, stdout, stderr } = await box.cliff(words, { cwd: box.cwd });
      assert.equal(code, 0, stderr);
      return stdout;
    },
  };
}

Deno.test("a hold after /compact reaches the conversation that continues", async () => {
  await using box = await steeredWorkspace();
  await using session = startSession(box, []);
  await box.work(session, 2);
  await session.say("/compact");
  await box.work(session, 1);
  assert.match(await box.order("hold"), /project/);
  const { messages, tokens } = await box.work(session, 12);
  assert.ok(!mentions(messages, "step 1, line 7"), "Claude Code has not compacted");
  assert.ok(tokens > 50_000 && !summaryIn(messages));
});

Deno.test("a prompt suggestion makes no cliff, and leaves an order to the next request", async () => {
  await using box = await steeredWorkspace();
  box.env.CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION = "1";
  await using session = startSession(box, []);
  await session.initialize({ promptSuggestions: true });
  await box.work(session, 2);
  // The order comes while the turn's last answer is under way, and so before the suggestion.
  let answers = 0;
  box.provider.options.intercept = async (request) => {
    const isReal = isWork(request) && !mentions(request.messages, SUGGESTION);
    if (isReal && ++answers === 3) await box.order("cut");
  };
  const last = await box.work(session, 2);
  const { requests } = box.provider;
  const side = await eventually(() =>
    requests.slice(requests.indexOf(last)).find(({ messages }) => mentions(messages, SUGGESTION))
  );
  assert.equal(summaryIn(side.messages), undefined);
  assert.ok(summaryIn((await box.work(session, 0)).messages));
});

Deno.test("undo gives the history back when thinking is bound to its prefix", async () => {
  await using box = await steeredWorkspace({ bindThinking: true });
  await using session = startSession(box, []);
  const cut = await box.work(session, 9);
  assert.ok(summaryIn(cut.messages) && !mentions(cut.messages, "step 1, line 7"));
  const refusedBefore = box.provider.refused().length;
  await box.order("undo", "--all");
  const { messages, refused } = await box.work(session, 3);
  assert.ok(!refused && !summaryIn(messages) && mentions(messages, "step 1, line 7"));
  assert.ok(mentions(messages, "Step 12."), "the thinking since the undo is kept");
  assert.equal(box.provider.refused().length, refusedBefore);
});
