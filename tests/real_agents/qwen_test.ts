import assert from "node:assert/strict";
import { extendsHistory, mentions, summaryIn } from "../support/conversation.ts";
import { isWork, workspace } from "./agents.ts";
import { assertOverrides, assertStays, cliffsIn } from "./scripted.ts";

const TASK = "Run the steps one by one until the model says that all is done.";
const SECOND = "From now on, never touch the vendor folder.";
const SUBTASK = "Look around, and report.";
const SETTINGS = {
  $version: 4,
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
  security: { auth: { selectedType: "openai" } },
  // Under load, its pseudo-terminal loses the output of a quick command.
  tools: { todoWrite: { enabled: true }, shell: { enableInteractiveShell: false } },
  model: { name: "qwen3-coder-plus" },
};

/** Too long for an excerpt, so that only its being standing state can keep it. */
const long = (text) => `${"One more sentence of this kind. ".repeat(25)}${text}`;
const call = (name, input) => ({ call: { name, input } });
/** While an item is open, Qwen Code adds whole messages that a resume leaves out. */
const todo = (content) =>
  call("todo_write", { todos: [{ id: "1", content, status: "completed" }] });
const steps = (from, count) =>
  Array.from({ length: count }, (_, at) => ({
    text: `Running step ${from + at}.`,
    ...call("run_shell_command", { command: `sh step.sh ${from + at}`, is_background: false }),
  }));

/** A project whose gateway is in `~/.qwen/.env`, and a model that follows a script. */
async function project(settings = SETTINGS) {
  const script = [];
  const isMain = (request) => isWork(request) && mentions(request.messages.slice(0, 2), TASK);
  const box = await workspace("qwen", {
    reply(request) {
      if (!isMain(request)) return { text: long("SUBAGENT-REPORT") };
      return script.shift() ?? { text: "All done." };
    },
  });
  box.write(".qwen/.env", `OPENAI_API_KEY=made-up\nOPENAI_BASE_URL=${box.provider.url}/v1\n`);
  box.write(".qwen/settings.json", JSON.stringify(settings));
  return {
    ...box,
    /** Gives the main conversation's requests in this run. */
    async follow(replies, args, env = {}) {
      const before = box.provider.requests.length;
      script.push(...replies);
      const { code, stdout, stderr } = await box.cliff(
        ["run", "--threshold", "32k", "--", "qwen", "--yolo", ...args],
        { cwd: box.cwd, env: { ...box.env, ...env }, signal: AbortSignal.timeout(240_000) },
      );
      assert.equal(code, 0, stdout.slice(-2000) + stderr.slice(-2000));
      assert.deepEqual(script, [], "the agent stopped before the script's end");
      assert.deepEqual(box.provider.refused().map(({ refused }) => refused), []);
      return { stderr, requests: box.provider.requests.slice(before).filter(isMain) };
    },
  };
}

function assertAppendOnly(requests) {
  for (const [at, { messages }] of requests.entries()) {
    const previous = requests[at - 1]?.messages;
    if (!previous || summaryIn(messages) !== summaryIn(previous)) continue;
    assert.ok(extendsHistory(messages, previous), `request ${at} rewrote the history`);
  }
}

Deno.test("Qwen Code finishes a long task, and keeps its state and its cut over two resumes", async () => {
  await using box = await project();
  // Qwen Code would start to clear results within a few steps, if cliff did not turn that off.
  const clearing = { clearContextOnIdle: { toolResultsTotalCharsThreshold: 20_000 } };
  const defaults = JSON.stringify({ $version: 4, context: { ...clearing, fileName: "OURS.md" } });
  const env = { QWEN_CODE_SYSTEM_DEFAULTS_PATH: box.write("defaults.json", defaults) };
  box.write("project/OURS.md", "NAMED-BY-THE-DEFAULTS");
  box.write("project/.qwen/rules/sql.md", `---\npaths:\n  - "**/*.sql"\n---\n${long("SQL-RULE")}`);
  box.write("project/db/schema.sql", long("FILE-CONTENT"));
  box.write(
    "project/.qwen/skills/release/SKILL.md",
    `---\nname: release\ndescription: Made up\n---\n${long("SKILL-BODY")}`,
  );
  const usersFiles = () => [".qwen/settings.json", ".qwen/.env", "defaults.json"].map(box.read);
  const before = usersFiles();

  const first = await box.follow(
    [
      todo("OLD-STEP"),
      call("read_file", { file_path: `${box.cwd}/db/schema.sql` }),
      call("skill", { skill: "release" }),
      call("write_file", { file_path: `${box.cwd}/written.txt`, content: "x" }),
      call("edit", { file_path: `${box.cwd}/edited.txt`, old_string: "", new_string: "x" }),
      call("agent", { description: "Look", prompt: SUBTASK, run_in_background: false }),
      todo(long("NEW-STEP")),
      ...steps(1, 40),
    ],
    ["-p", TASK],
    env,
  );
  const second = await box.follow(steps(41, 2), ["--continue", "-p", SECOND], env);
  const third = await box.follow(steps(43, 10), ["--continue", "-p", "Go on."], env);
  const runs = [first, second, third].map(({ requests }) => requests);

  assert.equal(box.read("project/steps.log").trim().split("\n").length, 52);
  assert.ok(cliffsIn(first.requests) >= 3);
  runs.forEach(assertAppendOnly);
  assert.ok(!runs.flat().some(({ messages }) => mentions(messages, "content cleared")));
  assertStays(runs.flat(), {
    task: TASK,
    instruction: SECOND,
    "the machine's defaults": "NAMED-BY-THE-DEFAULTS",
    rule: long("SQL-RULE"),
    skill: long("SKILL-BODY"),
    list: long("NEW-STEP"),
    report: long("SUBAGENT-REPORT"),
    "the written file": "project/written.txt",
    "the edited file": "project/edited.txt",
  });
  const last = third.requests.at(-1);
  assertOverrides(last, "NEW-STEP", "OLD-STEP");
  assert.deepEqual(usersFiles(), before);

  const firstStepSent = ({ messages }) =>
    messages.find(({ content }) => /^Running step/.test(content)).content;
  for (const [earlier, resumed] of [runs.slice(0, 2), runs.slice(1)]) {
    assert.notDeepEqual(resumed[0].messages[1], runs[0][0].messages[1]);
    assert.equal(firstStepSent(resumed[0]), firstStepSent(earlier.at(-1)), "the cut was lost");
  }
});

Deno.test("a model in Qwen Code's modelProviders is routed as the warning says", async () => {
  await using box = await project();
  const runWith = async (baseUrl) => {
    const openai = [{ id: SETTINGS.model.name, envKey: "OPENAI_API_KEY", baseUrl }];
    box.write(".qwen/settings.json", JSON.stringify({ ...SETTINGS, modelProviders: { openai } }));
    return (await box.follow([{ text: "All done." }], ["-p", TASK])).stderr;
  };
  assert.match(await runWith(`${box.provider.url}/v1`), /^cliff: .*goes around[^]*no request came/);
  const routed = await runWith("$OPENAI_BASE_URL");
  assert.match(routed, /cliff: \d+ requests?, 0 cliffs/);
  assert.doesNotMatch(routed, /goes around/);
});
