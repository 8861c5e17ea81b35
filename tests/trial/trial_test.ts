import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { EVERYTHING, project, STATE } from "../best_of/project.ts";
import { AWKWARD, CLIFF, collect, eventually, NOWHERE, ROOT } from "../support/cliff.ts";
import { summaryIn } from "../support/conversation.ts";
import { errorBody, inputCost, startProvider } from "../support/provider.ts";

const AGENT = [
  ...CLIFF.slice(0, -1),
  "--config",
  `${ROOT}deno.json`,
  `${ROOT}tests/trial/agent.ts`,
];
const SMALL = ["--threshold", "8k"];

const upstreams = (url) => ["--anthropic-upstream", url, "--openai-upstream", url];
const attemptOf = ({ headers }) => Number(headers.get("x-attempt"));
const outcomesIn = ({ attempts }) => attempts.map(({ outcome }) => outcome);

/** In dollars, at the list prices of the agent's model. */
function billFor(requests) {
  const output = requests.reduce((sum, { bill }) => sum + bill.output, 0);
  return (3 * inputCost(requests) + 15 * output) / 1e6;
}

async function cliffJson(repo, args, options) {
  const [name, ...rest] = args;
  const result = await repo.cliff([name, "--json", ...rest], { cwd: repo.cwd, ...options });
  assert.ok(result.stdout, result.stderr);
  return { ...result, ...JSON.parse(result.stdout) };
}

const trial = (repo, flags, command, url = NOWHERE) =>
  cliffJson(repo, ["trial", ...flags, ...upstreams(url), "--", ...command]);
const resume = (repo, folder, ...flags) =>
  cliffJson(repo, ["trial", "--resume", folder, ...flags], { cwd: repo.home });

Deno.test("the sides take turns to go first, and each one's figures are the provider's own", async () => {
  await using repo = await project(AWKWARD);
  const state = await repo.sh(STATE);
  await using provider = startProvider();
  const before = await repo.sh(EVERYTHING);
  const result = await trial(repo, ["3", ...SMALL, "--check", "true"], AGENT, provider.url);
  assert.equal(result.code, 0);

  const sent = Object.groupBy(provider.requests, attemptOf);
  const wasCut = (requests) => requests.some(({ messages }) => summaryIn(messages));
  assert.deepEqual(Object.values(sent).map(wasCut), [true, false, false, true, true, false]);
  for (const [side, numbers] of [["with_cliff", [1, 4, 5]], ["without_cliff", [2, 3, 6]]]) {
    const { attempts, passed, requests, steps, cost, peak_context } = result[side];
    const own = numbers.flatMap((number) => sent[number]);
    assert.deepEqual([attempts, passed, requests, steps], [3, 3, 24, 24]);
    assert.equal(cost.toFixed(6), billFor(own).toFixed(6));
    assert.equal(peak_context, Math.max(...own.map(({ tokens }) => tokens)));
  }
  const cuts = sent[1].filter(({ messages }) => summaryIn(messages));
  const cliffs = new Set(cuts.map(({ messages }) => summaryIn(messages))).size;
  assert.deepEqual([result.with_cliff.cliffs, result.without_cliff.cliffs], [3 * cliffs, 0]);
  assert.match(
    result.conclusion,
    /^cliff cost \d+% (less|more) \(\d+ to \d+%\)\. Too few runs to tell whether it changes the pass rate\.$/,
  );
  assert.match(
    result.stderr,
    /\[6\/6\] attempt 6 \(without cliff\): passed, \d+s, 8 steps, spent \$/,
  );
  assert.deepEqual([await repo.sh(EVERYTHING), await repo.sh(STATE)], [before, state]);
});

Deno.test("each task has its own prompt, as text, and its own check, setup and commit", async () => {
  await using repo = await project();
  const prompt = `-x $& $' {prompt} "$(touch ~/run)" \`id\`\nnext`;
  const tasks = [
    { prompt, name: "odd\x1b[2J", check: "test -e untracked" },
    { prompt: "old", commit: "HEAD", setup: "touch made", check: "test -e made -a ! -e untracked" },
    { prompt: "by the flag" },
  ];
  const file = repo.write("tasks.jsonl", tasks.map((task) => JSON.stringify(task)).join("\n"));
  const agent = [
    "sh",
    "-c",
    'printf %s "$2" > ~/got-$CLIFF_ATTEMPT',
    "sh",
    "{prompt}",
    "<{prompt}>",
  ];
  const result = await trial(repo, ["1", "--tasks", file, "--check", "false"], agent);
  assert.deepEqual(outcomesIn(result), [...Array(4).fill("passed"), "failed", "failed"]);
  assert.deepEqual([repo.read("got-1"), existsSync(`${repo.home}/run`)], [`<${prompt}>`, false]);
  assert.match(result.stderr, /line 1: the prompt starts with a dash/);
  assert.match(result.conclusion, /^No attempt had a cliff, so the trial showed nothing/);

  const { code, stdout } = await repo.cliff(["trial", "--resume", result.folder]);
  assert.match(stdout, /^line 2 +1 of 1 +1 of 1/m);
  assert.deepEqual([code, (stdout + result.stderr).includes("\x1b")], [0, false]);
});

Deno.test("a bad commit on the last line is named before any agent runs", async () => {
  await using repo = await project();
  const file = repo.write("tasks.jsonl", '{"prompt":"a"}\n{"prompt":"b","commit":"--all"}\n');
  const args = ["trial", "1", "--tasks", file, ...upstreams(NOWHERE), "--", "touch", "{prompt}"];
  const { code, stderr } = await repo.cliff(args, { cwd: repo.cwd });
  assert.match(stderr, /line 2: this repository has no commit "--all"/);
  assert.deepEqual([code, existsSync(`${repo.home}/.local/state/cliff/trial`)], [2, false]);
});

Deno.test("an outage is no failure and is run again, while a refused request is a failure", async () => {
  await using repo = await project();
  const statuses = { 1: 529, 3: 400 };
  await using provider = startProvider({
    intercept(request) {
      const status = statuses[attemptOf(request)];
      return status && Response.json(errorBody("no"), { status });
    },
  });
  const first = await trial(repo, ["2", ...SMALL], AGENT, provider.url);
  assert.deepEqual(outcomesIn(first), ["outage", "passed", "failed", "passed"]);
  const { attempts, passed, outages } = first.with_cliff;
  assert.deepEqual([first.code, first.pairs, attempts, passed, outages], [0, 1, 1, 1, 1]);
  assert.match(
    first.notes[0],
    /1 attempt ended by a provider's outage \(1 with cliff, 0 without\)/,
  );
  assert.match(first.conclusion, /Success was not tested/);

  const second = await resume(repo, first.folder);
  assert.deepEqual([second.pairs, second.attempts.length, second.with_cliff.passed], [2, 5, 2]);
});

Deno.test("one cap covers a trial, and a resumed one has it again from nothing", async () => {
  await using repo = await project();
  await using provider = startProvider();
  // The agent hides that it was refused.
  const agent = ["sh", "-c", '"$@" || true', "sh", ...AGENT];
  const first = await trial(repo, ["2", ...SMALL, "--max-requests", "20"], agent, provider.url);
  assert.deepEqual([first.code, provider.requests.length, first.pairs], [3, 20, 1]);
  assert.deepEqual(outcomesIn(first), ["passed", "passed", "stopped"]);
  assert.equal(first.without_cliff.requests, 8);
  assert.ok(first.cost_of_all_attempts > first.with_cliff.cost + first.without_cliff.cost);

  const changed = await repo.cliff(["trial", "--resume", first.folder, "--threshold", "9k"]);
  assert.match(changed.stderr, /cannot be resumed with a change to the setting threshold/);
  const second = await resume(repo, first.folder);
  assert.match(second.stderr, /2 attempts to run, with a cap of 20 requests from now/);
  assert.deepEqual([second.code, provider.requests.length, second.pairs], [0, 36, 2]);
});

Deno.test("one cap covers all of best-of's attempts, and one that it cut short cannot win", async () => {
  await using repo = await project();
  await using provider = startProvider();
  const agent = ["sh", "-c", 'echo x > new; "$@" || true', "sh", ...AGENT];
  const flags = ["3", "--jobs", "1", "--max-requests", "10", ...upstreams(provider.url)];
  const result = await cliffJson(repo, ["best-of", ...flags, "--", ...agent]);
  assert.deepEqual([result.code, provider.requests.length, result.winner], [3, 10, 1]);
  assert.deepEqual(outcomesIn(result), ["usable", "capped", "capped"]);
  assert.match(result.stderr, /the cap of 10 requests/);
});

Deno.test("a cap on cost is passed by one request at most", async () => {
  await using repo = await project();
  await using provider = startProvider();
  const result = await trial(repo, ["3", ...SMALL, "--max-cost", "$0.30"], AGENT, provider.url);
  assert.equal(result.code, 3);
  assert.ok(billFor(provider.requests.slice(0, -1)) < 0.3 && billFor(provider.requests) >= 0.3);
  assert.equal(result.cost_of_all_attempts.toFixed(6), billFor(provider.requests).toFixed(6));
});

Deno.test("under a cap, neither command starts an agent that would go around cliff", async () => {
  await using repo = await project();
  const pi = repo.write("bin/pi", "#!/bin/sh\ntouch ~/started\n", 0o755);
  for (const name of ["best-of", "trial"]) {
    const args = [name, "1", ...upstreams(NOWHERE), "--", pi, "--provider", "google"];
    const options = { cwd: repo.cwd, env: { CLIFF_MAX_COST: "5" } };
    const { code, stderr } = await repo.cliff(args, options);
    assert.match(stderr, /not started, since the cap would not hold/);
    assert.deepEqual([code, existsSync(`${repo.home}/started`)], [1, false]);
  }
});

Deno.test("after Ctrl-C it reports the finished pairs, and resumes from the files it began with", async () => {
  await using repo = await project();
  const agent = `test -e untracked; test "$CLIFF_ATTEMPT" != 4 || { touch ~/waiting; sleep 60; }`;
  const args = ["trial", "2", ...upstreams(NOWHERE), "--", "sh", "-ec", agent];
  const child = repo.spawn([...CLIFF, ...args], { cwd: repo.cwd });
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  await eventually(() => existsSync(`${repo.home}/waiting`), () => stderr.text);
  const [folder] = stderr.text.match(/(?<=, in ).*/);
  assert.match((await repo.cliff(["trial", "--resume", folder])).stderr, /is still running/);
  child.kill("SIGINT");
  await Promise.all([stdout.done, stderr.done]);
  assert.equal((await child.status).code, 130);
  assert.match(stdout.text, /1 of 2 pairs of attempts finished[^]*cliff trial --resume /);

  await repo.sh("rm untracked");
  const result = await resume(repo, folder);
  assert.deepEqual(outcomesIn(result), ["passed", "passed", "passed", "stopped", "passed"]);
  assert.deepEqual([result.code, existsSync(`${folder}/starts`)], [0, false]);
});

Deno.test("a timeout is a failure, and a setup that fails is neither side's", async () => {
  await using repo = await project();
  const file = repo.write("tasks.jsonl", '{"prompt":"60"}\n{"prompt":"0","setup":"false"}');
  const flags = ["1", "--tasks", file, "--timeout", "500ms", "--jobs", "2"];
  const result = await trial(repo, flags, ["sleep", "{prompt}"]);
  assert.deepEqual(outcomesIn(result), ["failed", "not started", "failed"]);
  assert.deepEqual([result.code, result.pairs, result.attempts[0].detail], [0, 1, "timed out"]);
});

Deno.test("an agent that is not installed gives no result", async () => {
  await using repo = await project();
  const result = await trial(repo, ["1"], ["no-such-agent"]);
  assert.deepEqual([result.code, result.pairs, outcomesIn(result)], [1, 0, ["not started"]]);
});
