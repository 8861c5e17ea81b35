// Follows docs/guide.md as a reader would. With `-- --update`, it writes today's numbers into the
// lines of output that the Guide shows, and fills in the output of a command that shows none.

import assert from "node:assert/strict";
import { codeBlocks, withoutBlocks } from "../docs/markdown.ts";
import { CLIFF, collect, eventually, freePort, NOWHERE, ROOT, scratch } from "../support/cliff.ts";
import { DONE, reply } from "../support/guide_session.ts";
import { startProvider } from "../support/provider.ts";

const PATH = `${ROOT}docs/guide.md`;
const GUIDE = Deno.readTextFileSync(PATH);
const NEEDS_A_KEY = /# needs a real key$/;
const LEFT_OUT = "...";
const AGENT = [...CLIFF.slice(0, -1), `${ROOT}tests/support/guide_session.ts`];

/** Commands that keep their terminal: what each prints once it is ready, and when it is quit. */
const STAY_OPEN = {
  "cliff run -- claude": { ready: DONE, until: "cliff stats" },
  "claude": { ready: DONE, until: "cliff disable" },
  "cliff watch": { ready: "watching service", signal: "SIGTERM" },
  "cliff web --no-open": { ready: "Ctrl-C", signal: "SIGTERM" },
};

/** Each `$ command` with the lines under it. A block of another kind would hide its commands. */
function stepsIn(page) {
  return codeBlocks(page).flatMap(({ language, text }) => {
    const isSession = language === "console" && text.startsWith("$ ");
    assert.ok(isSession, `this block would not be run; make it a console block:\n${text}`);
    return text.split(/^(?=\$ )/m).map((source) => {
      const [line, ...shown] = source.trimEnd().split("\n");
      return { command: line.slice(2), shown, source };
    });
  });
}

/** A line without what changes from run to run: ids, tickets, numbers, charts and padding. */
const steady = (line) =>
  line.replace(/\b[0-9a-f]{6}\b|(?<=#)[\w=-]{16,}/g, "0").replace(/\d[\d,.]*[kM]?/g, "0")
    .replace(/[\s▁-█░]+/g, " ").trim();

/** The printed lines that the shown ones stand for, or nothing if they do not match. */
function matching([line, ...shown], printed) {
  if (line === undefined) return printed.length === 0 ? [] : undefined;
  if (line === LEFT_OUT) {
    for (let skipped = 0; skipped <= printed.length; skipped++) {
      const rest = matching(shown, printed.slice(skipped));
      if (rest) return [LEFT_OUT, ...rest];
    }
    return undefined;
  }
  if (printed.length === 0 || steady(line) !== steady(printed[0])) return undefined;
  const rest = matching(shown, printed.slice(1));
  return rest && [printed[0], ...rest];
}

/** A reader's machine, with cliff and a scripted `claude` on PATH. Each command gets a new shell. */
function machine(box, provider) {
  const port = freePort();
  const script = (words) => `#!/bin/sh\nexec ${words.map((it) => `'${it}'`).join(" ")} "$@"\n`;
  box.write(".local/bin/cliff", script(CLIFF), 0o755);
  box.write(".local/bin/claude", script(AGENT), 0o755);
  box.write(".bashrc", "");
  box.write(".config/cliff/config.toml", `port = ${port}\n`);
  box.write("shop/.git/HEAD", "ref: refs/heads/main\n");
  const env = {
    PATH: `${box.home}/.local/bin:/usr/bin:/bin`,
    SHELL: "/bin/bash",
    ANTHROPIC_API_KEY: "made-up",
    CLIFF_ANTHROPIC_UPSTREAM: provider.url,
    CLIFF_OPENAI_UPSTREAM: NOWHERE,
    CLIFF_CHATGPT_UPSTREAM: NOWHERE,
  };
  return {
    start(command) {
      const shell = ["bash", "-c", `exec 2>&1; . ~/.bashrc; exec ${command}`];
      const child = box.spawn(shell, { env, cwd: `${box.home}/shop`, stdin: "piped" });
      return { child, output: collect(child.stdout) };
    },
    /** The Guide has a usual home folder and the usual addresses in the place of this test's. */
    asShown: (text) =>
      text.replaceAll(box.home, "/home/me").replaceAll(`${port}`, "8257")
        .replaceAll(provider.url, "https://api.anthropic.com")
        .replace(/ +$/gm, "").replace(/^\n+|\n+$/g, "").split("\n"),
  };
}

/** The reader has worked without cliff before, which leaves a log for `cliff replay`. */
async function recordEarlierSession(box) {
  await using provider = startProvider({ reply });
  const { code, stderr } = await box.exec([...AGENT, "-p"], {
    env: { ANTHROPIC_BASE_URL: provider.url },
  });
  assert.equal(code, 0, stderr);
}

/** Runs the steps in order, and gives each with its exit code and all that it printed. */
async function follow(steps, { start, asShown }) {
  const results = [];
  const open = new Map();
  for (const step of steps) {
    await open.get(step.command)?.();
    const { child, output } = start(step.command);
    const { ready, until, signal } = STAY_OPEN[step.command] ?? {};
    const finish = async () => {
      if (signal) child.kill(signal);
      await child.stdin.close();
      const [{ code }] = await Promise.all([child.status, output.done]);
      results.push({ ...step, code: signal ? 0 : code, printed: asShown(output.text) });
    };
    if (ready) await eventually(() => output.text.includes(ready), () => output.text);
    if (until) open.set(until, finish);
    else await finish();
  }
  return results;
}

function update(results) {
  let page = GUIDE;
  for (const { command, shown, source, printed } of results) {
    const lines = shown.length ? matching(shown, printed) ?? shown : printed;
    page = page.replace(source, () => `$ ${command}\n${lines.join("\n")}\n`);
  }
  Deno.writeTextFileSync(PATH, page);
}

Deno.test("each command of the Guide prints what the Guide shows", async () => {
  await using provider = startProvider({ reply });
  await using box = scratch();
  await recordEarlierSession(box);
  const steps = stepsIn(GUIDE).filter(({ command }) => !NEEDS_A_KEY.test(command));
  const results = await follow(steps, machine(box, provider));
  if (Deno.args.includes("--update")) update(results);

  assert.equal(results.length, steps.length, "a command was left open");
  assert.deepEqual(provider.refused(), []);
  const wrong = results.flatMap(({ command, shown, printed, code }) => {
    const expected = Number(/# exits (\d+)$/.exec(command)?.[1] ?? 0);
    if (code === expected && matching(shown, printed)) return [];
    return [`$ ${command}\nexited ${code}, and printed:\n${printed.join("\n")}`];
  });
  assert.ok(wrong.length === 0, wrong.join("\n\n"));
});

Deno.test("the Guide's text names no command that it does not run or mark", () => {
  const commands = stepsIn(GUIDE).map(({ command }) => `${command} `);
  const named = withoutBlocks(GUIDE).match(/(?<=`)cliff\s[^`]+(?=`)/g);
  const isShown = (name) => commands.some((it) => it.startsWith(`${name.replace(/\s+/g, " ")} `));
  assert.deepEqual(named.filter((name) => !isShown(name)), []);
});
