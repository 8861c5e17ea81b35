// A day's work at the default settings, billed by the stand-in.

import assert from "node:assert/strict";
import { APIS, Conversation, filler, mentions } from "../support/conversation.ts";
import { inputCost } from "../support/provider.ts";
import { BIG, MINUTE, MODEL, startTimed } from "../support/timed.ts";

const SYSTEM = filler(20_000);
const PLAN_MODE = "<system-reminder>\nPlan mode is active. Make no edits.\n</system-reminder>";

const session = (api = "anthropic", task = undefined) =>
  new Conversation(api, { model: MODEL, system: SYSTEM, task });
const start = (cacheMinutes = 5, settings = {}, api = "anthropic") =>
  startTimed(cacheMinutes * MINUTE, settings, { atMarkers: api === "anthropic" });
const call = (name, input, result) => ({ calls: [{ name, input, result }] });

const lineOf = (file, line) => `const value_${file}_${line} = compute(${line}, "of file ${file}");`;
/** About 13 tokens a line. */
function read(file, lines = 280) {
  const text = Array.from({ length: lines }, (_, at) => `${at + 1}\t${lineOf(file, at)}`);
  return call("Read", { file_path: `/repo/f${file}.ts` }, text.join("\n"));
}
const edit = (file, line = 0) =>
  call(
    "Edit",
    { file_path: `/repo/f${file}.ts`, old_string: lineOf(file, line), new_string: "changed();" },
    `The file /repo/f${file}.ts has been updated.`,
  );
const reply = (text) => ({ text, calls: [] });

async function survey(rig, talk, files, { from = 0, lines = undefined } = {}) {
  for (let n = from; n < from + files; n++) await rig.forward(talk.step(read(n, lines)));
  return talk;
}

function assertHasFiles({ messages }, files) {
  for (let n = 0; n < files; n++) assert.ok(mentions(messages, read(n).calls[0].result), `${n}`);
}

Deno.test("a plan over 14 files keeps them through talk, pauses and its approval, until the first edit", async () => {
  await using rig = start();
  const talk = await survey(rig, session().say(PLAN_MODE), 14);
  await rig.forward(talk.step(call("Write", { file_path: "/plan.md", content: "A plan" }, "ok")));
  for (let n = 0; n < 5; n++) {
    rig.wait(6);
    await rig.forward(talk.step(reply("Here is the plan.")).say(`What about case ${n}?`));
  }
  rig.wait(6);
  const approval = call("ExitPlanMode", {}, "User has approved your plan. You can start coding.");
  assertHasFiles(await rig.forward(talk.step(approval).say("go ahead")), 14);
  assertHasFiles(await rig.forward(talk.step()), 14);
  await rig.forward(talk.step(edit(0)));
  rig.wait(6);
  await rig.forward(talk.step(reply("Done.")).say("Now the docs."));
  assert.deepEqual(await rig.reasons(), { "cold cache": 1 });
});

for (
  const [name, minutes, extra] of [["a pause", 6, {}], ["a change of model", 0, {
    model: "claude-opus-4-6",
  }]]
) {
  Deno.test(`a plan made in no special mode keeps its files at "go ahead" after ${name}`, async () => {
    await using rig = start();
    const talk = await survey(rig, session(), 14);
    rig.wait(minutes);
    await rig.forward(talk.step(reply("Here is the plan.")).say("go ahead"), extra);
    assertHasFiles(await rig.forward(talk.step(), extra), 14);
  });
}

Deno.test("a survey of 45 files is not cut before the first edit, except at the limit", async () => {
  await using rig = start();
  const talk = await survey(rig, session(), 45, { lines: 225 });
  const { tokens } = await rig.forward(talk.step());
  assert.ok(tokens > 135_000, `${tokens}`);
  assert.deepEqual(await rig.reasons(), {});
  await survey(rig, talk, 5, { from: 45 });
  assert.deepEqual(await rig.reasons(), { size: 1 });
});

Deno.test("a session that only reads is cut once the user has moved on", async () => {
  for (const filesForEachAnswer of [[14, 0, 0], [4, 4, 4, 4, 4]]) {
    await using rig = start();
    const talk = session();
    for (const [n, files] of filesForEachAnswer.entries()) {
      assert.deepEqual(await rig.reasons(), {});
      await survey(rig, talk, files, { from: n * 100 });
      rig.wait(30);
      await rig.forward(talk.step(reply("It works like this.")).say(`Question ${n}`));
    }
    assert.deepEqual(await rig.reasons(), { "cold cache": 1 });
  }
});

/** The cost of `work` against its cost with no cliff, and how many cliffs it got. */
async function againstNoCliff(work) {
  const runs = [];
  for (const settings of [{}, { threshold: 10_000_000 }]) {
    await using rig = start(5, settings);
    await work(rig, session());
    runs.push({ cost: inputCost(rig.provider.requests), reasons: await rig.reasons() });
  }
  assert.deepEqual(runs[1].reasons, {});
  return { share: runs[0].cost / runs[1].cost, reasons: runs[0].reasons };
}

const FORKS = {
  "a prompt suggestion": "[SUGGESTION MODE: Suggest what the user might type next.]",
  "an unknown fork": "Give this conversation a title.",
};
for (const [name, text] of Object.entries(FORKS)) {
  for (const every of [1, 3]) {
    Deno.test(`${name} after 1 step in ${every} costs at most 1.05 times as much as no cliff`, async () => {
      const { share, reasons } = await againstNoCliff(async (rig, talk) => {
        for (let n = 1; n <= 70; n++) {
          await rig.forward(talk.step({ calls: [{ result: filler(7000, `${n}`) }] }));
          if (n % every !== 0) continue;
          const fork = Object.assign(session(), { messages: [...talk.messages] });
          await rig.forward(fork.step(reply("done")).say(text));
        }
      });
      assert.ok(reasons.paid > 0);
      assert.ok(share <= 1.05, `${share} with ${JSON.stringify(reasons)}`);
    });
  }
}

for (const api of APIS) {
  Deno.test(`${api}: ten pauses of 6 minutes on a cache that outlasts them bring at most two false cliffs`, async () => {
    await using rig = start(60, {}, api);
    const talk = session(api);
    for (let n = 0; n < 10; n++) {
      await rig.work(talk, 3, { calls: [{ result: filler(60_000) }] });
      rig.wait(6);
      await rig.forward(talk.step());
    }
    const { "cold cache": cold } = await rig.reasons();
    assert.ok(cold >= 1 && cold <= 2, `${cold}`);
  });
}

Deno.test("a system prompt that another session keeps warm spares only one cold pause", async () => {
  await using rig = start();
  const talk = session();
  const cliffs = [];
  for (let n = 0; n < 4; n++) {
    await rig.work(talk, 10, BIG);
    rig.wait(30);
    await rig.forward(session("anthropic", `other ${n}`));
    await rig.forward(talk.step());
    cliffs.push((await rig.reasons())["cold cache"]);
  }
  assert.deepEqual(cliffs, [1, 1, 2, 3]);
});

Deno.test("a long session with real idle gaps is still cut, and cheaper than no cliff", async () => {
  const { share, reasons } = await againstNoCliff(async (rig, talk) => {
    for (let task = 0; task < 4; task++) {
      await survey(rig, talk, 14, { from: task * 100 });
      for (let n = 0; n < 3; n++) await rig.forward(talk.step(edit(task * 100 + n)));
      rig.wait(40);
      await rig.forward(talk.step(reply("Done.")).say(`Task ${task}`));
    }
  });
  assert.equal(reasons["cold cache"], 4);
  assert.ok(share < 0.7, `${share}`);
});
