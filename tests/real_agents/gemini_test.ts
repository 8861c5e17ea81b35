import assert from "node:assert/strict";
import { mentions } from "../support/conversation.ts";
import { startGeminiProvider } from "../support/gemini_provider.ts";
import { agentHome, isWork } from "./agents.ts";
import { GEMINI_OFFLINE } from "./drivers/gemini.ts";
import { call } from "./driving.ts";
import { assertStays } from "./scripted.ts";

const TASK = "Run the steps one by one until the model says that all is done.";
const SKILL_HEADER = "---\nname: release\ndescription: Made up\n---\n";
const KEY = { GEMINI_API_KEY: "made-up" };

/** Too long for an excerpt, so that only its being standing state can keep it. */
const long = (text) => `${"One more sentence of this kind. ".repeat(25)}${text}`;
const textsIn = (messages) => messages.flatMap(({ parts }) => parts).map(({ text }) => text ?? "");
const summaryIn = (messages) => textsIn(messages).find((it) => it.includes("[These are excerpts"));

/** A scratch HOME with Gemini CLI on PATH, and a model that follows a script. */
async function workspace() {
  const box = await agentHome("gemini");
  const script = [];
  const settings = JSON.stringify(GEMINI_OFFLINE);
  box.write(".gemini/settings.json", settings);
  box.write("project/README.md", "A project.\n");
  const provider = startGeminiProvider({
    reply: (request) => isWork(request) && script.shift() || { text: "All done." },
  });
  const isMain = (request) => isWork(request) && mentions(request.messages, TASK);
  let files = 0;
  return {
    ...box,
    provider,
    /** Reads of files that have `bytes` each. */
    reads: (count, bytes) =>
      Array.from({ length: count }, () => {
        const name = `data/${++files}.txt`;
        const lines = Array.from({ length: bytes }, (_, at) => `line ${at} of file ${files}\n`);
        box.write(`project/${name}`, lines.join("").slice(0, bytes));
        return { text: `Reading ${name}.`, ...call("read_file", { file_path: name }) };
      }),
    /** Runs it to the end of `steps`, and gives the main conversation's requests in that run. */
    async run(steps, args, env, flags = []) {
      const before = provider.requests.length;
      script.push(...steps);
      const command = ["run", ...flags, "--", "gemini", "--yolo", "-m", "pro", ...args];
      const { code, stdout, stderr } = await box.cliff(command, {
        cwd: `${box.home}/project`,
        signal: AbortSignal.timeout(240_000),
        env: { ...box.env, ...env },
      });
      assert.deepEqual(provider.refused().map(({ refused }) => refused), []);
      assert.equal(code, 0, stdout.slice(-2000) + stderr.slice(-2000));
      assert.deepEqual(script, [], "the agent stopped before the script's end");
      assert.match(stderr, /cliff: \d+ requests?, /);
      assert.equal(box.read(".gemini/settings.json"), settings);
      return provider.requests.slice(before).filter(isMain);
    },
    async [Symbol.asyncDispose]() {
      await provider[Symbol.asyncDispose]();
      await box[Symbol.asyncDispose]();
    },
  };
}

/** Checks that between cliffs each history extends the last, and gives the number of cliffs. */
function checkHistory(requests, limit, form = (messages) => messages) {
  let cliffs = 0;
  for (const [at, { messages, tokens }] of requests.entries()) {
    assert.ok(tokens <= limit, `request ${at} has ${tokens} tokens, over ${limit}`);
    const previous = requests[at - 1]?.messages;
    if (!previous) continue;
    if (summaryIn(messages) !== summaryIn(previous)) cliffs++;
    else {
      const start = messages.slice(0, previous.length);
      assert.deepEqual(form(start), form(previous), `request ${at} rewrote the history`);
    }
  }
  return cliffs;
}

Deno.test("Gemini CLI's shortening of old results makes no cliff", async () => {
  await using box = await workspace();
  const [steps, bytes, threshold] = [150, 6000, 60_000];
  const skill = long("SKILL-BODY ").repeat(6).trim();
  box.write("project/.gemini/skills/release/SKILL.md", `${SKILL_HEADER}${skill}`);
  const script = [call("activate_skill", { name: "release" }), ...box.reads(steps, bytes)];
  const flags = ["--threshold", "60k", "--gemini-upstream", box.provider.url];
  const requests = (await box.run(script, ["-p", TASK], KEY, flags)).slice(1);

  assert.equal(requests.length, steps + 1);
  assertStays(requests, { "a skill long enough to be shortened": skill });
  const results = requests.flatMap(({ messages }) => messages.flatMap(({ parts }) => parts))
    .flatMap(({ functionResponse }) => functionResponse?.response.output ?? []);
  assert.ok(results.some(({ length }) => length < bytes / 2), "it never shortened a result");
  const withoutResults = (messages) =>
    JSON.stringify(messages, (key, value) => key === "response" ? undefined : value);
  const cliffs = checkHistory(requests, threshold, withoutResults);
  // Even if no result were shortened, this many steps fit between a cliff and the threshold.
  const stepTokens = requests[2].tokens - requests[1].tokens;
  const afterCliffs = requests.filter(({ messages }, at) =>
    at > 0 && summaryIn(messages) !== summaryIn(requests[at - 1].messages)
  );
  const room = threshold - Math.max(...afterCliffs.map(({ tokens }) => tokens));
  const calledFor = Math.ceil(steps * stepTokens / room);
  console.log({ cliffs, calledFor, room, stepTokens });
  assert.ok(room > threshold / 3 && cliffs >= 1 && cliffs <= calledFor);
});

Deno.test("Gemini CLI is compacted after parallel calls on Vertex, behind the gateway in its .env", async () => {
  await using box = await workspace();
  box.write(
    "project/.gemini/.env",
    `GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_API_KEY=made-up\nGOOGLE_VERTEX_BASE_URL=${box.provider.url}/gateway\n`,
  );
  const calls = ["echo one", "echo two"]
    .map((command) => ({ name: "run_shell_command", input: { command } }));
  const requests = await box.run([{ calls }, ...box.reads(16, 6000)], ["-p", TASK], {}, [
    "--threshold",
    "30k",
  ]);
  assert.ok(checkHistory(requests, 30_000) >= 1);
  assert.match(requests[0].path, /^\/gateway\/v1beta1\/publishers\/google\/models\//);
});
