import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { commandLineOf } from "../../src/base/system/processes.ts";
import { AWKWARD, CLIFF, collect, eventually, ROOT, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";
import { project, STATE } from "./project.ts";

Deno.test("an attempt starts from the user's state, and leaves it as it was whatever it does with git", async () => {
  await using repo = await project(AWKWARD);
  const state = await repo.sh(STATE);
  const agent =
    `test "$(cat ../untracked ../staged; tail -1 ../a)" = "$(printf 'untracked\\nstaged\\nunstaged')"
    test ! -e ../ignored; test -e ignored-deps; test -z "$(git stash list)"; echo said by the agent
    git checkout -qb mine; git stash -qu; git stash apply -q; echo "$CLIFF_ATTEMPT" > new; git add -A; git commit -qm x; git tag t`;
  const options = { cwd: `${repo.cwd}/sub` };
  const { code, attempts, folder, note } = await repo.bestOf(
    ["2", "--setup", "touch ignored-deps lock"],
    agent,
    options,
  );
  assert.deepEqual([code, attempts.map(({ outcome, files }) => [outcome, files])], [0, [[
    "usable",
    1,
  ], ["usable", 1]]]);
  assert.match(Deno.readTextFileSync(attempts[1].patch), /b\/sub\/new[^]*\+2\n$/);
  assert.match(Deno.readTextFileSync(attempts[0].log), /said by the agent/);
  assert.match(note, /falls back to agreement/);
  assert.ok(!folder.startsWith(repo.cwd) && !existsSync(`${folder}/work`));
  assert.equal(await repo.sh(STATE), state);
});

Deno.test("--apply brings new, deleted, renamed and binary files and modes, and leaves the index", async () => {
  await using repo = await project();
  const index = await repo.sh("git ls-files --stage");
  const agent =
    `rm gone; git mv long moved; chmod +x sub/tool; git commit -qam part; printf '\\0\\377' > 'bïn ary'
    echo more >> untracked; ln -s a link; printf 'caf\\351 \\r\\n' > latin; echo f > ignored-but-added; git add -f ignored-but-added`;
  assert.ok((await repo.bestOf(["1", "--apply"], agent)).applied);
  await repo.sh(
    "test ! -e gone; test ! -e long; test -s moved; test -x sub/tool; test -L link; test -s ignored-but-added",
  );
  assert.deepEqual(
    ["bïn ary", "latin"].map((name) => [...Deno.readFileSync(`${repo.cwd}/${name}`)]),
    [
      [0, 255],
      [99, 97, 102, 233, 32, 13, 10],
    ],
  );
  assert.deepEqual([repo.read("repo/untracked"), await repo.sh("git ls-files --stage")], [
    "untracked\nmore\n",
    index,
  ]);
});

Deno.test("a winner that conflicts with the user's new edits touches nothing", async () => {
  await using repo = await project();
  const agent = `echo new > new; echo agent > a; echo user > "$HOME/repo/a"`;
  const { code, applied, stderr, attempts } = await repo.bestOf(["1", "--apply"], agent);
  assert.deepEqual([code, applied, repo.read("repo/a"), existsSync(`${repo.cwd}/new`)], [
    1,
    false,
    "user\n",
    false,
  ]);
  assert.ok(stderr.includes(`nothing was touched. Its patch is ${attempts[0].patch}`));
});

Deno.test("attempts that fail, time out, change nothing or fail the check are unusable", async () => {
  await using repo = await project();
  const agent =
    "case $CLIFF_ATTEMPT in 1) echo x > f; exit 3;; 2) echo x > f; sleep 60;; 3) ;; 4) echo bad > f;; 5) echo good > f;; esac";
  const flags = ["--timeout", "3s", "--check", "touch by-the-check; grep good f", "--jobs", "5"];
  const { code, winner, attempts } = await repo.bestOf(["5", ...flags], agent);
  assert.deepEqual([code, winner, attempts.map(({ outcome }) => outcome)], [
    0,
    5,
    ["failed", "timed out", "changed nothing", "check failed", "usable"],
  ]);
  assert.deepEqual(attempts.map(({ files }) => files), [1, 1, 0, 1, 1]);
  const none = await repo.bestOf(["1", "--setup", "exit 9", "--apply"], "echo x > f");
  assert.deepEqual([none.code, none.winner, none.attempts[0].outcome], [1, null, "setup failed"]);
});

Deno.test("the proxy attributes steps, calls and tokens to each attempt, and the table says why one won", async () => {
  await using provider = startProvider();
  await using repo = await project();
  const ask = `"${Deno.execPath()}" run -A "${ROOT}tests/support/fake_agent.ts" 1`;
  const agent =
    `mkdir "$HOME/lock"; ${ask}; [ "$CLIFF_ATTEMPT" = 2 ] || ${ask}; echo x > f; rmdir "$HOME/lock"`;
  const { winner, attempts } = await repo.bestOf(["2", "--jobs", "1"], agent, {
    upstream: provider.url,
  });
  assert.deepEqual([winner, attempts.map(({ steps, calls }) => [steps, calls])], [2, [[4, 4], [
    2,
    2,
  ]]]);
  assert.equal(
    attempts[1].input_tokens,
    provider.requests.slice(4).reduce((sum, { tokens }) => sum + tokens, 0),
  );
  const { stdout, stderr } = await repo.cliff(
    repo.argsFor(["2", "--jobs", "1"], agent, provider.url),
    { cwd: repo.cwd },
  );
  assert.match(
    stdout,
    /2 +usable +1 file \+1 -0 +2 .*-2\n[^]*Attempt 2 wins by fewest-steps: it took 2 steps, and the next 4/,
  );
  assert.match(stderr, /attempt 1: usable, \d+s, 4 steps/);
});

Deno.test("outside a repository, or with no commit, it says so before anything starts", async () => {
  await using box = scratch();
  const attempt = (count = "2") => box.cliff(["best-of", count, "--", "touch", `${box.home}/ran`]);
  assert.match((await attempt()).stderr, /needs a git repository/);
  await box.exec(["git", "init", "-q"]);
  assert.match((await attempt()).stderr, /no commits yet/);
  assert.match((await attempt("0")).stderr, /<k>: invalid value "0"/);
  assert.ok(!existsSync(`${box.home}/ran`));
});

/** Starts two attempts that edit a file and wait, each with a child that ignores SIGTERM. */
async function startStuck(repo) {
  const agent =
    `echo so far > f; sh -c 'trap "" TERM; echo $$ > "$HOME/child$CLIFF_ATTEMPT"; exec sleep 60' & wait`;
  const child = repo.spawn([
    ...CLIFF,
    ...repo.argsFor(["3", "--jobs", "2", "--json", "--apply"], agent),
  ], {
    cwd: repo.cwd,
    stderr: "null",
  });
  const output = collect(child.stdout);
  const pidOf = (n) => existsSync(`${repo.home}/child${n}`) && Number(repo.read(`child${n}`));
  await eventually(() => pidOf(1) && pidOf(2));
  return {
    child,
    output,
    running: async () => await commandLineOf(pidOf(1)) + await commandLineOf(pidOf(2)),
  };
}

Deno.test("Ctrl-C stops every attempt with its children, keeps the patches and cleans up", async () => {
  await using repo = await project();
  const state = await repo.sh(STATE);
  const { child, output, running } = await startStuck(repo);
  child.kill("SIGINT");
  await output.done;
  const { attempts, folder } = JSON.parse(output.text);
  assert.deepEqual([(await child.status).code, await running(), existsSync(`${folder}/work`)], [
    130,
    "",
    false,
  ]);
  assert.deepEqual(attempts.map(({ outcome, files }) => `${outcome} ${files}`), [
    "interrupted 1",
    "interrupted 1",
    "interrupted 0",
  ]);
  assert.equal(await repo.sh(STATE), state);
});

Deno.test("the next run cleans up after kill -9 and keeps the work, but leaves a run that is alive", async () => {
  await using repo = await project();
  const state = await repo.sh(STATE);
  const { child, output, running } = await startStuck(repo);
  const leftovers = () => repo.sh("ls -d ~/.local/state/cliff/best-of/*/work 2>/dev/null || true");
  await repo.bestOf(["1"], "true");
  assert.ok(await leftovers() && await running());
  child.kill("SIGKILL");
  await Promise.all([output.done, child.status]);
  const { stderr } = await repo.bestOf(["1"], "true");
  const kept = [...stderr.matchAll(/Its files: (.*)/g)].map(([, place]) => `${place}/f`);
  assert.deepEqual(kept.map((file) => Deno.readTextFileSync(file)), ["so far\n", "so far\n"]);
  assert.deepEqual([await leftovers(), await running(), await repo.sh(STATE)], [
    "",
    "",
    state,
  ]);
});

Deno.test("an apply that fails half-way puts every file back", async () => {
  await using repo = await project();
  const edits =
    "echo more >> a; echo more >> untracked; git mv long moved; mkdir -p new/deep; echo n > new/deep/n";
  const userState = () =>
    repo.sh(`${STATE}; find . -name .git -prune -o -printf '%p %y %m\\n' | sort; cat untracked`);
  await repo.sh("echo x > sub/ignored; echo mine > ignored-docs");
  const before = await userState();
  const blocked = [
    "rm -r sub; echo file > sub",
    "mkdir ignored-docs; echo d > ignored-docs/d; git add -f ignored-docs",
  ];
  for (const write of blocked) {
    const { code, applied, stderr } = await repo.bestOf(["1", "--apply"], `${edits}; ${write}`);
    assert.deepEqual([code, applied, await userState()], [1, false, before], stderr);
  }
});

Deno.test("a patch has inner repositories' files and not the setup's, and keeps a private file private", async () => {
  await using repo = await project();
  await repo.sh(
    "git init -q theirs; git update-index --assume-unchanged long; echo local >> long; chmod 600 a",
  );
  const agent = `git gc -q --prune=now; : > .gitignore; echo more | tee -a a >> long
    git init -q app; git init -q app/inner; echo code | tee app/f > app/inner/g`;
  const { applied, stderr } = await repo.bestOf([
    "1",
    "--apply",
    "--setup",
    "echo s | tee ignored-env > lock",
  ], agent);
  assert.ok(applied, stderr);
  assert.match(stderr, /start without the files of theirs/);
  await repo.sh("test -s app/f; test -s app/inner/g; test ! -e ignored-env; test ! -e lock");
  assert.deepEqual(
    [repo.read("repo/long").slice(-11), Deno.statSync(`${repo.cwd}/a`).mode & 0o777],
    ["local\nmore\n", 0o600],
  );
});

Deno.test("an attempt that changes a submodule is unusable, and its log keeps that change", async () => {
  await using repo = await project();
  const git = "git -c protocol.file.allow=always submodule -q";
  await repo.sh(`git clone -q . ../lib; ${git} add "$HOME/lib" lib; git commit -qm lib`);
  const agent = 'echo x > f; [ "$CLIFF_ATTEMPT" = 2 ] || echo inside >> lib/a';
  const { winner, attempts: [changed] } = await repo.bestOf([
    "2",
    "--setup",
    `${git} update --init`,
  ], agent);
  assert.deepEqual([winner, changed.outcome], [2, "failed"]);
  assert.match(Deno.readTextFileSync(changed.log), /\+inside/);
  assert.match(Deno.readTextFileSync(`${changed.kept}/lib/a`), /inside/);

  const { attempts: [stray] } = await repo.bestOf(["1"], "echo x > f; echo work > lib/new");
  assert.equal(stray.outcome, "failed");
  assert.equal(Deno.readTextFileSync(`${stray.kept}/lib/new`), "work\n");
});

Deno.test("best-of gives run's warning of an agent that goes around the proxy, once", async () => {
  await using repo = await project();
  const command = ["--", repo.write("bin/codex", "#!/bin/sh\necho x > new\n", 0o755), "--oss"];
  const warnings = async (...args) =>
    (await repo.cliff([...args, ...command], { cwd: repo.cwd })).stderr.match(
      /.*will go around.*/g,
    );
  const ofRun = await warnings("run");
  assert.equal(ofRun.length, 1);
  assert.deepEqual(await warnings("best-of", "2"), ofRun);
});
