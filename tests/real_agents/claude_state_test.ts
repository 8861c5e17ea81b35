import assert from "node:assert/strict";
import { summaryIn } from "../support/conversation.ts";
import { isWork, workspace } from "./agents.ts";
import { startSession } from "./claude_session.ts";

/** Long enough that no excerpt of a call or a result reaches the word at its end. */
const endingIn = (word) => `${"One more sentence of this kind. ".repeat(20)}\n\n${word}`;

const FILES = {
  "CLAUDE.md": endingIn("PUSH-TO-MAIN"),
  "db/CLAUDE.md": endingIn("FOLDER-RULE"),
  "db/schema.txt": "a table",
  ".claude/skills/release/SKILL.md": `---\ndescription: Releases\n---\n${endingIn("SKILL-TEXT")}`,
  ".claude/commands/deploy.md": `---\ndescription: Deploys\n---\n${endingIn("COMMAND-TEXT")}`,
};

const COMMIT = "git add . && git -c user.name=Test -c user.email=test@example.com commit -m Files";

const tool = (name, input = {}) => ({ name, input });
const shell = (command, more) => tool("Bash", { command, description: "A step", ...more });
const waitFor = (file) => shell(`until [ -e ${file} ]; do sleep 0.1; done; sleep 0.5`);
const isSubagent = ({ headers }) => headers.has("x-claude-code-agent-id");
const history = ({ messages }) => JSON.stringify(messages);

/** How many times the summary changed. */
const cliffsIn = (requests) => new Set(requests.map((r) => summaryIn(r.messages))).size - 1;

/** A model that makes the calls in its script. A function in it is given the request. */
function scriptedModel() {
  const scripts = { main: [], subagent: [] };
  const reply = (request) => {
    if (!isWork(request)) return { text: "A title" };
    if (JSON.stringify(request.messages.slice(-2)).includes("create a detailed summary")) {
      return { text: "<summary>The work so far.</summary>" };
    }
    const script = scripts[isSubagent(request) ? "subagent" : "main"];
    const step = script.shift();
    const call = typeof step === "function" ? step(request, script) : step;
    if (call) return { call };
    return { text: isSubagent(request) ? endingIn("SUBAGENT-REPORT") : "Done." };
  };
  return { scripts, reply };
}

/** Takes bulky steps until three more cliffs have been made. */
function pastThreeCliffs() {
  const seen = [];
  return function step(request, script) {
    seen.push(request);
    if (cliffsIn(seen) < 3 && seen.length < 60) script.unshift(step);
    return shell(`seq -f 'line %g of step ${seen.length}' 900`);
  };
}

/** The text must arrive, and then be in every request, through at least three cliffs. */
function assertStays(requests, text, replaced) {
  const first = requests.findIndex((request) => history(request).includes(text));
  assert.ok(first >= 0, `never sent: ${text}`);
  const later = requests.slice(first);
  assert.ok(cliffsIn(later) >= 3, `too few cliffs after: ${text}`);
  for (const [at, sent] of later.map(history).entries()) {
    assert.ok(sent.includes(text), `lost after ${at} of ${later.length} requests: ${text}`);
    if (!replaced) continue;
    assert.ok(sent.lastIndexOf(text) > sent.lastIndexOf(replaced), `${replaced} outlives ${text}`);
  }
}

for (const model of ["default", "claude-sonnet-4-5"]) {
  Deno.test(`Claude Code keeps its standing state past cliffs and resumes: ${model}`, async (t) => {
    const { scripts, reply } = scriptedModel();
    await using box = await workspace("claude", { reply });
    for (const [path, text] of Object.entries(FILES)) box.write(`project/${path}`, text);
    // A worktree has only what is committed.
    const commit = () => box.exec(["sh", "-c", COMMIT], { cwd: box.cwd });
    await commit();
    const start = (args, servers) => startSession(box, ["--model", model, ...args], servers);
    const work = () => box.provider.requests.filter(isWork);
    const main = () => work().filter((request) => !isSubagent(request));
    const late = { late: endingIn("MCP-RULE") };

    // It begins in plan mode, and meets most kinds of state.
    let firstSession;
    {
      await using session = start(["--permission-mode", "plan"]);
      scripts.subagent.push(waitFor("told"), pastThreeCliffs(), shell("touch reported"));
      scripts.main.push(
        ({ text }) =>
          tool("Write", {
            file_path: text.match(/\/[^ "`]*\/plans\/[\w-]+\.md/)[0],
            content: endingIn("PLAN-TEXT"),
          }),
        tool("ExitPlanMode"),
        tool("Read", { file_path: `${box.cwd}/db/schema.txt` }),
        tool("Skill", { skill: "release" }),
        tool("ToolSearch", { query: "select:TaskCreate,TaskUpdate,SendMessage,EnterWorktree" }),
        tool("TaskCreate", { subject: "Move the tables", description: "All of them" }),
        tool("TaskUpdate", { taskId: "1", status: "in_progress" }),
        tool("Write", { file_path: `${box.cwd}/written.txt`, content: "text" }),
        shell("until [ -e stop ]; do sleep 0.2; done", { run_in_background: true }),
        tool("Agent", { description: "Survey", prompt: "Look around.", run_in_background: true }),
        ({ text }) =>
          tool("SendMessage", {
            to: text.match(/agentId: (\w+)/)[1],
            summary: "One more thing",
            message: endingIn("COORDINATOR-TEXT"),
          }),
        shell("touch told"),
        waitFor("reported"),
        () => {
          session.type(endingIn("TYPED-MEANWHILE"));
          return shell("sleep 1");
        },
      );
      await session.say("Plan the move.");
      scripts.main.push(pastThreeCliffs(), tool("Skill", { skill: "release" }));
      await session.say("/deploy to staging");
      firstSession = main();
      box.write("project/stop", "");
    }

    // It is resumed with a changed rule file and one more server, and goes back to planning.
    let resumedAt = main().length;
    box.write("project/CLAUDE.md", endingIn("NEVER-PUSH"));
    await commit();
    {
      await using session = start(["--continue", "--permission-mode", "plan"], late);
      scripts.main.push(pastThreeCliffs());
      await session.say("Think again.");
    }
    const secondSession = main().slice(resumedAt);
    resumedAt = main().length;

    // After one more resume it changes its folder, and then compacts by itself.
    let beforeCompact;
    {
      await using session = start(["--continue", "--permission-mode", "acceptEdits"], late);
      scripts.main.push(
        tool("Skill", { skill: "release" }),
        tool("EnterWorktree", { name: "side" }),
        pastThreeCliffs(),
      );
      await session.say("Carry on.");
      beforeCompact = main();
      await session.say("/compact");
      await session.say("And now?");
    }
    const thirdSession = beforeCompact.slice(resumedAt);
    const lastSummary = (requests) => summaryIn(requests.at(-1).messages);

    await t.step("nothing is refused, and no call fails", () => {
      assert.deepEqual(box.provider.refused().map(({ refused }) => refused), []);
      const failed = work().flatMap(({ messages }) => messages.flatMap(({ content }) => content));
      assert.deepEqual([...new Set(failed.filter((b) => b.is_error).map((b) => b.content))], []);
    });
    for (const text of ["PLAN-TEXT", "FOLDER-RULE", "SKILL-TEXT", "COMMAND-TEXT", "MCP-RULE"]) {
      await t.step(`${text} stays`, () => assertStays(beforeCompact, text));
    }
    await t.step("a message that was typed during a command stays", () => {
      assertStays(firstSession, "TYPED-MEANWHILE");
    });
    await t.step("a skill that is loaded again is there, not said to be above", () => {
      const answer = firstSession.at(-1).messages.findLast(({ role }) => role === "user");
      assert.match(JSON.stringify(answer), /Launching skill: release.*SKILL-TEXT/);
    });
    await t.step("the edited rule file wins over the head's", () => {
      assertStays(beforeCompact, "NEVER-PUSH", "PUSH-TO-MAIN");
    });
    await t.step("plan mode goes off, on and off", () => {
      const [on, off] = ["Plan mode is active.", "## Exited Plan Mode"];
      assertStays(firstSession, off, on);
      assertStays(secondSession, on, off);
      assertStays(thirdSession, off, on);
    });
    await t.step("the worktree is the folder", () => {
      const folder = `Primary working directory: ${box.cwd}`;
      assertStays(thirdSession, `${folder}/.claude/worktrees/side`, `${folder}\\n`);
    });
    await t.step("the report stays, and the subagent is no longer said to be working", () => {
      assertStays(beforeCompact, "SUBAGENT-REPORT");
      assert.doesNotMatch(lastSummary(firstSession), /is working in the background/);
      assert.doesNotMatch(lastSummary(firstSession), /subagent \w+: Survey$/m);
    });
    await t.step("the subagent keeps the message that it was sent", () => {
      assertStays(work().filter(isSubagent), "COORDINATOR-TEXT");
    });
    await t.step("tasks, shells and changed files are listed", () => {
      assert.match(lastSummary(firstSession), /shell \w+: until \[ -e stop \]/);
      assert.match(lastSummary(beforeCompact), /#1 \(in_progress\) Move the tables/);
      assert.match(lastSummary(beforeCompact), /written\.txt/);
    });
    await t.step("what its own compaction sends again was still there", () => {
      const [ours, theirs] = [history(beforeCompact.at(-1)), main().at(-1).messages];
      assert.match(JSON.stringify(theirs[0]), /The work so far/);
      const restored = JSON.stringify(theirs).match(
        /[A-Z]{3,}-(?:TEXT|RULE|PUSH)|mcp__\w+|Primary working directory: [^\\ ]+|Today's date is [\d-]+/g,
      );
      for (const text of ["PLAN-TEXT", "SKILL-TEXT", "NEVER-PUSH", "MCP-RULE"]) {
        assert.ok(restored.includes(text), `it did not send ${text} again`);
      }
      assert.deepEqual(restored.filter((text) => !ours.includes(text)), []);
    });
  });
}
