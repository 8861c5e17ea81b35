import assert from "node:assert/strict";
import { instruction, report, state, todoList } from "../../src/agents/shared/marks.ts";
import { Audit } from "../../src/commands/replay/audit.ts";
import { scratch } from "../support/cliff.ts";
import { sessionWithState } from "../support/transcripts.ts";

/** An audit of one message for each mark, after a cut that left only `texts`. */
function afterCut(marks, texts, allowances = {}) {
  const audit = new Audit({ humanMaxChars: 2000, standingMaxChars: 1000, ...allowances });
  for (const mark of marks) audit.add({ message: {}, marks: [mark], inHead: false });
  audit.cut({ whole: [], other: texts });
  return audit;
}
const holdsState = (marks, ...texts) => afterCut(marks, texts).verdict.allState;
const holdsWords = (words, text) => afterCut([instruction(words)], [text]).verdict.allInstructions;

Deno.test("a skill, a plan and a report are missed under the paper's rule and a sliding window", async () => {
  await using box = scratch();
  const file = box.write("session.jsonl", sessionWithState(60));
  const replayed = async (...args) => {
    const run = await box.cliff(["replay", "--json", "--threshold", "16k", ...args, file]);
    assert.ok(run.stdout, run.stderr);
    return JSON.parse(run.stdout)[0];
  };
  const isWhole = (run) => [
    run.with_all_standing_state === run.requests,
    run.with_standing_state_within_budget === run.requests,
    run.with_newest_report === run.requests_after_a_report,
  ];
  const { compared, after } = await replayed("--compare");
  assert.ok(after.cliffs >= 3);
  assert.deepEqual(Object.fromEntries(compared.map((run) => [run.policy, isWhole(run)])), {
    "full context": [true, true, true],
    "sliding window": [false, false, false],
    "microcompaction": [false, false, false],
    "paper's rule": [false, false, false],
    "cliff": [true, true, true],
  });
  assert.deepEqual(isWhole((await replayed("--preset", "paper")).after), [false, false, false]);
  const tight = await replayed("--standing-max-chars", "2500");
  assert.deepEqual(isWhole(tight.after), [false, true, true], "the skill is over the budget");

  const { stdout } = await box.cliff([
    "replay",
    "--details",
    "--threshold",
    "16k",
    "--preset",
    "paper",
    file,
  ]);
  assert.match(stdout, /held all rules +100% +\d\d(?:\.\d)?%/);
});

Deno.test("a replacement supersedes, a difference adds, and an ending owes nothing", () => {
  const [old, newer] = [state("rules", "push to main"), state("rules", "never push")];
  assert.equal(holdsState([old, newer], "never push"), true);
  assert.equal(holdsState([old, newer], "push to main"), false);
  assert.equal(holdsState([old, { ...newer, adds: true }], "never push"), false);
  assert.equal(holdsState([old, state("rules", "")]), true);
});

Deno.test("what a cut lost is missed until it is sent again", () => {
  const audit = afterCut([state("skill", "the steps"), report("found it")], []);
  const held = () => [audit.verdict.allState, audit.verdict.newestReport];
  assert.deepEqual(held(), [false, false]);
  audit.add({ message: {}, marks: [state("skill", "the steps"), report("more")], inHead: false });
  assert.deepEqual(held(), [true, true]);
});

Deno.test("the budget excuses the oldest skill, and never a rule in a skill's favour", () => {
  const [rule, older, newer] = ["r", "o", "n"].map((letter) => letter.repeat(400));
  const marks = [
    state("rule", rule),
    ...[older, newer].map((it) => state(it, it, { yields: true })),
  ];
  const verdicts = [[rule, newer], [rule, older], [older, newer]]
    .map((texts) => afterCut(marks, texts).verdict);
  assert.deepEqual(verdicts.map((it) => it.stateWithinBudget), [true, false, false]);
  assert.equal(verdicts[0].allState, false);
});

Deno.test("words are found when quoted or cut at their cap, and not by chance", () => {
  assert.equal(holdsWords("see\n[user] this", "[user] see\n> [user] this"), true);
  assert.equal(holdsWords("yes", "[user] yes\n[assistant] done"), true);
  assert.equal(holdsWords("yes", "[assistant] my eyes\n[assistant] yes and no"), false);
  const [start, end] = ["a".repeat(1500), "z".repeat(500)];
  assert.equal(holdsWords(`${start}middle${end}`, `${start}\n[…]\n${end}`), true);
  assert.equal(holdsWords(`${start}middle${end}`, start), false);
  assert.equal(holdsWords(`${start}middle`, start), false);
});

Deno.test("a task or a to-do with a stale status is not held", () => {
  const task = [state("task", ["2", "completed", "Ship"])];
  assert.equal(holdsState(task, "#1 [pending] Test\n#2 [completed] Ship"), true);
  assert.equal(holdsState(task, "#1 [completed] Test\n#2 [pending] Ship"), false);
  const todos = (status) => [{ content: 'Say "hi"', status }];
  const list = [todoList(todos("completed"), "content")];
  assert.equal(holdsState(list, JSON.stringify(todos("completed"))), true);
  assert.equal(holdsState(list, JSON.stringify(todos("pending"))), false);
});
