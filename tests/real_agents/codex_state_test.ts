import assert from "node:assert/strict";
import { CLIFF, collect, eventually } from "../support/cliff.ts";
import { mentions, summaryIn } from "../support/conversation.ts";
import { blocks } from "../support/rules.ts";
import { AGENTS } from "./agents.ts";
import { CODEX_OFFLINE } from "./drivers/codex.ts";
import {
  assertOverrides,
  assertStays,
  cliffsIn,
  pastCliffs,
  scriptedWorkspace,
} from "./scripted.ts";

/** Too long for an excerpt, so that only its being standing state can keep it. */
const long = (text) => `${"One more sentence of this kind. ".repeat(25)}${text}`;

const script = (tool, input) => ({
  call: { name: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` },
});
const team = (name, input) => ({ call: { name, input, namespace: "collaboration" } });
const setPlan = (step) => script("update_plan", { plan: [{ step, status: "in_progress" }] });
const WAIT = team("wait_agent", { timeout_ms: 60_000 });
const SPAWN = team("spawn_agent", { task_name: "look", message: "FIRST-TASK", fork_turns: "none" });

/** What Codex states of its own accord, as opposed to what was said and done. */
function statedIn({ messages }) {
  return messages.flatMap((item) => {
    if (item.name === "goal_objective") return [item.output];
    if (!["developer", "user"].includes(item.role)) return [];
    return blocks(item.content).map(({ text }) => text.trim());
  });
}

Deno.test("Codex keeps its rules, folder, permissions, skill, plan, goal and record", async () => {
  await using box = await scriptedWorkspace("codex", "32k");
  box.write(".codex/config.toml", `${CODEX_OFFLINE}[tools.update_plan]\nenabled = true\n`);
  const skill = (name) =>
    box.write(
      `project/.agents/skills/${name}/SKILL.md`,
      `---\nname: ${name}\ndescription: Made up\n---\n${long(`BODY-OF-${name}`)}`,
    );
  const resume = (text, ...flags) => [
    ...["exec", "-s", "danger-full-access", "-C", "service", ...flags],
    ...["resume", "--last", "--all", text],
  ];
  box.write("project/service/main.txt", "");
  box.write("project/AGENTS.md", "Push straight to main.");
  await box.run(["exec", "-s", "read-only", "Say hello."]);
  box.write("project/AGENTS.md", long("Push only on Fridays."));
  await box.run(["exec", "-s", "read-only", "resume", "--last", "Say it again."]);

  box.write("project/AGENTS.md", long("Never push to main."));
  skill("release");
  skill("triage");
  box.scripts.subagent.push({ text: long("THE-REPORT") });
  const first = await box.run(resume("Ship it with $release"), [
    setPlan("OLD-STEP"),
    script("exec_command", { cmd: "cat ../.agents/skills/triage/SKILL.md", login: false }),
    script("apply_patch", "*** Begin Patch\n*** Add File: notes.txt\n+x\n*** End Patch"),
    script("exec_command", { cmd: "sleep 100", login: false, yield_time_ms: 250 }),
    SPAWN,
    WAIT,
    setPlan(long("NEW-STEP")),
    script("goals__create_goal", { objective: long("THE-GOAL") }),
    pastCliffs("codex", 3),
  ]);
  const second = await box.run(resume("Carry on."), [pastCliffs("codex", 1)]);

  assert.ok(cliffsIn(first) >= 3 && cliffsIn(second) >= 2);
  const folder = `<cwd>${box.cwd}/service</cwd>`;
  assertStays([...first, ...second], {
    rules: long("Never push to main."),
    folder,
    permissions: "`sandbox_mode` is `danger-full-access`",
    "the list of skills": "triage/SKILL.md)",
    "the skill that the user named": long("BODY-OF-release"),
    "the skill that the model read": long("BODY-OF-triage"),
    plan: long("NEW-STEP"),
    goal: long("THE-GOAL"),
    report: long("THE-REPORT"),
    "the changed file": "notes.txt",
  });
  const [, shell] = first.map(({ text }) => /session_id\\":(\d+)/.exec(text)).find(Boolean);
  assert.ok(summaryIn(first.at(-1).messages).includes(`shell ${shell}: sleep 100`));

  const last = second.at(-1);
  assertOverrides(last, "Never push to main.", "Push straight to main.");
  assertOverrides(last, folder, `<cwd>${box.cwd}</cwd>`);
  assertOverrides(last, "is `danger-full-access`", "is `read-only`");
  assertOverrides(last, "NEW-STEP", "OLD-STEP");
  assert.ok(!mentions(last.messages, "Push only on Fridays."));
  assert.ok(!mentions(last.messages, "subagent look: look"), "it has finished");

  const limit = ["-c", "model_auto_compact_token_limit=100"];
  const third = await box.run(resume("Carry on.", ...limit));
  const compacted = third.find(({ messages }) =>
    messages.some(({ type }) => type === "compaction")
  );
  const restated = statedIn(compacted);
  assert.ok(restated.some((text) => text.includes("Never push to main.")));
  // As a change, the rules came with one more sentence, so compare line by line.
  const lines = restated.flatMap((text) => text.split("\n")).map((line) => line.trim());
  // The count of tokens has moved on, and a new subagent alone makes Codex send no update.
  const isNew = (line) => /^(?:- Tokens used|<\/?subagents>|<agent name)/.test(line);
  assert.deepEqual(lines.filter((line) => !isNew(line) && !mentions(last.messages, line)), []);
});

Deno.test("a Codex subagent keeps its second task, though it is encrypted", async () => {
  await using box = await scriptedWorkspace("codex", "30k");
  box.scripts.subagent.push({ text: "Looked." }, pastCliffs("codex", 3), { text: "Mended." });
  const followUp = team("followup_task", { target: "look", message: "SECOND-TASK" });
  const main = await box.run(AGENTS.codex.start("Delegate it."), [SPAWN, WAIT, followUp, WAIT]);

  assert.ok(mentions(main.at(-1).messages, "Mended."));
  const requests = box.subagentRequests();
  assert.ok(cliffsIn(requests) >= 3);
  assertStays(requests, { task: "SECOND-TASK" });
  assertOverrides(requests.at(-1), "SECOND-TASK", "FIRST-TASK");
});

/** `codex exec` has no modes and sends no updates, so this speaks to the server behind Codex's own interfaces. */
async function appServer(box) {
  const child = box.spawn([...CLIFF, ...box.command(["app-server"])], {
    cwd: box.cwd,
    env: box.env,
    stdin: "piped",
    stderr: "null",
  });
  const [input, output] = [child.stdin.getWriter(), collect(child.stdout)];
  const received = () => output.text.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  const explain = () => output.text.slice(-2000);
  let id = 0;
  const call = async (method, params) => {
    await input.write(
      new TextEncoder().encode(`${JSON.stringify({ id: ++id, method, params })}\n`),
    );
    const answer = await eventually(
      () => received().find((m) => m.id === id && !m.method),
      explain,
    );
    assert.ifError(answer.error);
    return answer.result;
  };
  const clientInfo = { name: "test", version: "1" };
  await call("initialize", { clientInfo, capabilities: { experimentalApi: true } });
  await call("account/login/start", { type: "apiKey", apiKey: "made-up" });
  const { thread, model } = await call("thread/start", {
    sandbox: "danger-full-access",
    approvalPolicy: "never",
  });
  let turns = 0;
  return {
    async turn({ mode, effort }, text, script = []) {
      const before = box.mainRequests().length;
      box.scripts.main.push(...script);
      await call("turn/start", {
        threadId: thread.id,
        input: [{ type: "text", text }],
        collaborationMode: mode && { mode, settings: { model } },
        effort,
      });
      turns++;
      await eventually(() => output.text.split('"turn/completed"').length > turns, explain);
      return box.mainRequests().slice(before);
    },
    async [Symbol.asyncDispose]() {
      await input.close();
      await Promise.all([child.status, output.done]);
    },
  };
}

Deno.test("Codex stays in plan mode until it leaves it, and then keeps the plan", async () => {
  await using box = await scriptedWorkspace("codex", "30k");
  await using server = await appServer(box);
  const modeIn = (request) =>
    statedIn(request).findLast((text) => text.startsWith("<collaboration_mode>"));
  const proposal = `${long("FIRST-HALF")}\n${long("SECOND-HALF")}\n`.repeat(3).trim();

  await server.turn({ mode: "default" }, "Say hello.");
  const planning = await server.turn({ mode: "plan" }, "Plan the move.", [
    pastCliffs("codex", 3),
    { text: `<proposed_plan>\n${proposal}\n</proposed_plan>` },
  ]);
  const building = [
    ...await server.turn({ mode: "default" }, "Implement the plan.", [pastCliffs("codex", 1)]),
    ...await server.turn({ mode: "default" }, "Mind the tests.", [pastCliffs("codex", 2)]),
  ];

  assert.deepEqual(box.provider.refused(), []);
  assert.ok(cliffsIn(planning) >= 3 && cliffsIn(building) >= 3);
  const [planMode, defaultMode] = [modeIn(planning[0]), modeIn(building[0])];
  assert.match(planMode, /^<collaboration_mode># Plan Mode/);
  assert.notEqual(defaultMode, planMode);
  for (const request of planning) assertOverrides(request, planMode, defaultMode);
  for (const request of building) assertOverrides(request, defaultMode, planMode);
  assertStays(building, { proposal });
});

Deno.test("Codex is compacted through two changes of effort, and the last is in force", async () => {
  await using box = await scriptedWorkspace("codex", "30k");
  await using server = await appServer(box);
  const effortIn = ({ messages }) =>
    messages.findLast(({ type }) => type === "configuration_update")?.reasoning.effort;

  // The first is not the model's default, so that Codex ends the head with an update.
  for (const [effort, cliffs] of [["high", 1], ["low", 2], ["medium", 3]]) {
    const requests = await server.turn({ effort }, `Work at ${effort} effort.`, [
      pastCliffs("codex", cliffs),
    ]);
    assert.deepEqual(box.provider.refused().map(({ refused }) => refused), []);
    assert.ok(cliffsIn(requests) >= cliffs);
    assert.deepEqual([...new Set(requests.map(effortIn))], [effort]);
  }

  const summaries = box.mainRequests().map(({ messages }) => summaryIn(messages));
  const sinceTheFirstCliff = summaries.slice(summaries.findIndex(Boolean));
  assert.ok(sinceTheFirstCliff.every(Boolean), "a request passed through");
});
