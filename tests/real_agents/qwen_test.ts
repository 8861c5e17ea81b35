import assert from "node:assert/strict";
import { mentions } from "../support/conversation.ts";
import { isWork, workspace } from "./agents.ts";
import { QWEN_SETTINGS as SETTINGS } from "./drivers/qwen.ts";
import { call } from "./driving.ts";
import { assertAppendOnly, assertOverrides, assertStays, cliffsIn } from "./scripted.ts";

const TASK = "Run the steps one by one until the model says that all is done.";

/** Too long for an excerpt, so that only its being standing state can keep it. */
const long = (text) => `${"One more sentence of this kind. ".repeat(25)}${text}`;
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
      if (!isMain(request)) return { text: "A made-up title." };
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

Deno.test("Qwen Code clears no results, and keeps the machine's defaults and the user's files", async () => {
  await using box = await project();
  // Qwen Code would start to clear results within a few steps, if cliff did not turn that off.
  const clearing = { clearContextOnIdle: { toolResultsTotalCharsThreshold: 20_000 } };
  const defaults = JSON.stringify({ $version: 4, context: { ...clearing, fileName: "OURS.md" } });
  const env = { QWEN_CODE_SYSTEM_DEFAULTS_PATH: box.write("defaults.json", defaults) };
  box.write("project/OURS.md", "NAMED-BY-THE-DEFAULTS");
  const usersFiles = () => [".qwen/settings.json", ".qwen/.env", "defaults.json"].map(box.read);
  const before = usersFiles();

  const { requests } = await box.follow(
    [
      todo("OLD-STEP"),
      call("edit", { file_path: `${box.cwd}/edited.txt`, old_string: "", new_string: "x" }),
      todo(long("NEW-STEP")),
      ...steps(1, 16),
    ],
    ["-p", TASK],
    env,
  );

  assert.equal(box.read("project/steps.log").trim().split("\n").length, 16);
  assert.ok(cliffsIn(requests) >= 1);
  assertAppendOnly(requests);
  assert.ok(!requests.some(({ messages }) => mentions(messages, "content cleared")));
  assertStays(requests, {
    "the machine's defaults": "NAMED-BY-THE-DEFAULTS",
    list: long("NEW-STEP"),
    "the edited file": "project/edited.txt",
  });
  assertOverrides(requests.at(-1), "NEW-STEP", "OLD-STEP");
  assert.deepEqual(usersFiles(), before);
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
