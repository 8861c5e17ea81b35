import assert from "node:assert/strict";
import { startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { forwarder, untilCliff } from "../support/engine.ts";
import { assistant, change, define, system, text, update, user } from "../support/seams.ts";

const SETTINGS = { threshold: 4000, keepRecent: 1, calibrate: false };
const effort = (effort) => update({ reasoning: { effort } });
const updatesIn = ({ messages }) => messages.filter(({ type }) => type === "configuration_update");
const toolChangesIn = ({ messages }) =>
  messages.filter(({ role }) => role === "system").flatMap(({ content }) => content);

Deno.test("responses: a change of effort takes the place of the head's, and pins no turn", async () => {
  const talk = new Conversation("responses").push(effort("low")).step().push(effort("high"));
  const sent = await untilCliff(forwarder(SETTINGS), talk.say("Think harder."), 2);
  assert.deepEqual(updatesIn(sent), [effort("high")]);
  assert.equal(sent.cut.pinned.length, 1);
});

Deno.test("responses: updates of different settings both stay, as they came", async () => {
  const terse = update({ text: { verbosity: "low" } });
  const talk = new Conversation("responses").push(effort("low")).step().push(terse);
  const sent = await untilCliff(forwarder(SETTINGS), talk, 2);
  assert.deepEqual(updatesIn(sent), [effort("low"), terse]);
});

Deno.test("anthropic: a removed tool keeps its definition, and can be added again by name", async () => {
  const [defined, removed] = [define({ name: "deploy" }), change("tool_removal", "deploy")];
  const forward = forwarder(SETTINGS);
  const talk = new Conversation("anthropic").step().push(system(defined)).steps(2);
  const sent = await untilCliff(forward, talk.push(system(removed)), 2);
  assert.deepEqual(toolChangesIn(sent), [defined, removed]);

  const added = change("tool_addition", "deploy");
  assert.deepEqual(toolChangesIn(await forward(talk.push(system(added)).step())), [
    defined,
    removed,
    added,
  ]);
});

Deno.test("anthropic: a tool that is replaced again and again pins two turns", async () => {
  const version = (n) => define({ name: "deploy", description: `version ${n}` });
  const removed = change("tool_removal", "deploy");
  const talk = new Conversation("anthropic").step().push(system(version(0)));
  for (let n = 1; n <= 20; n++) talk.step().push(system(removed, version(n)));
  const sent = await untilCliff(forwarder(SETTINGS), talk.steps(10), 2);
  assert.deepEqual(toolChangesIn(sent), [version(0), removed, version(20)]);
});

Deno.test("anthropic: a system message still precedes a reply once stale thinking is out", async () => {
  await using rig = startRig({ threshold: 6000 }, { bindThinking: true });
  const thinking = { type: "thinking", thinking: "hm", signature: "stale" };
  const talk = new Conversation("anthropic").steps(20)
    .push(system(text("Be brief.")), assistant(thinking), user(text("Go on.")));
  const { status, text: answer } = await rig.send(talk);
  assert.equal(status, 200, answer);
  assert.equal(rig.provider.refused().length, 1);
  assert.deepEqual(
    rig.provider.last().messages.slice(-3).map(({ role }) => role),
    ["system", "assistant", "user"],
  );
});
