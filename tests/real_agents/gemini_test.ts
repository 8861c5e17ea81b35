import assert from "node:assert/strict";
import { NOWHERE, scratch } from "../support/cliff.ts";
import { mentions } from "../support/conversation.ts";
import { startGeminiProvider } from "../support/gemini_provider.ts";
import { isWork } from "./agents.ts";
import { assertStays } from "./scripted.ts";

const PROGRAM = `${Deno.env.get("AGENTS_DIR")}/node_modules/@google/gemini-cli/bundle/gemini.js`;
const TASK = "Run the steps one by one until the model says that all is done.";
const SECOND = "From now on, never touch the vendor folder.";
const SKILL_HEADER = "---\nname: release\ndescription: Made up\n---\n";
const KEY = { GEMINI_API_KEY: "made-up" };
const OFFLINE = {
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
  // A script's steps look alike, and it would ask a model whether they are a loop.
  model: { disableLoopDetection: true },
};

/** Too long for an excerpt, so that only its being standing state can keep it. */
const long = (text) => `${"One more sentence of this kind. ".repeat(25)}${text}`;
const call = (name, input) => ({ call: { name, input } });
const textsIn = (messages) => messages.flatMap(({ parts }) => parts).map(({ text }) => text ?? "");
const summaryIn = (messages) => textsIn(messages).find((it) => it.includes("[These are excerpts"));

/** A scratch HOME with Gemini CLI on PATH, and a model that follows a script. */
function workspace() {
  const box = scratch();
  const script = [];
  const settings = JSON.stringify(OFFLINE);
  box.write(".gemini/settings.json", settings);
  box.write("project/README.md", "A project.\n");
  Deno.mkdirSync(`${box.home}/bin`);
  Deno.symlinkSync(PROGRAM, `${box.home}/bin/gemini`);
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
        env: {
          PATH: `${box.home}/bin:${Deno.env.get("PATH")}`,
          METADATA_SERVER_DETECTION: "none",
          GEMINI_CLI_TRUST_WORKSPACE: "true",
          ...env,
        },
      });
      assert.deepEqual(provider.refused().map(({ refused }) => refused), []);
      assert.equal(code, 0, stdout.slice(-2000) + stderr.slice(-2000));
      assert.deepEqual(script, [], "the agent stopped before the script's end");
      assert.match(stderr, /cliff: \d+ requests?, /);
      assert.equal(box.read(".gemini/settings.json"), settings);
      return provider.requests.slice(before).filter(isMain);
    },
    flags: (threshold, upstream = "gemini") => [
      ...["--threshold", threshold],
      ...["gemini", "vertex", "code-assist"].flatMap((name) => [
        `--${name}-upstream`,
        name === upstream ? provider.url : NOWHERE,
      ]),
    ],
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

Deno.test("Gemini CLI finishes a long task and resumes it, with its standing state", async () => {
  await using box = workspace();
  box.write("project/GEMINI.md", long("PROJECT-RULE"));
  box.write("project/service/GEMINI.md", long("SERVICE-RULE"));
  box.write("project/service/schema.sql", long("FILE-BODY"));
  box.write(
    "project/.gemini/skills/release/SKILL.md",
    `${SKILL_HEADER}${long("SKILL-BODY")}`,
  );
  const flags = box.flags("30k");
  const first = await box.run(
    [
      call("read_file", { file_path: "service/schema.sql" }),
      call("activate_skill", { name: "release" }),
      call("write_file", { file_path: "notes.txt", content: "x" }),
      call("invoke_agent", { agent_name: "generalist", prompt: "Look around." }),
      call("complete_task", { result: { response: long("SUBAGENT-REPORT") } }),
      {
        calls: ["echo one", "echo two"].map((command) =>
          call("run_shell_command", { command }).call
        ),
      },
      ...box.reads(35, 5000),
    ],
    ["-p", TASK],
    KEY,
    flags,
  );
  const second = await box.run(
    box.reads(20, 5000),
    ["--resume", "latest", "-p", SECOND],
    KEY,
    flags,
  );

  assert.equal(first.length, 41);
  assert.ok(checkHistory(first, 30_000) >= 3);
  assert.ok(checkHistory(second, 30_000) >= 1);
  assert.equal(summaryIn(second[0].messages), summaryIn(first.at(-1).messages), "the cut was lost");
  const unsigned = (messages) =>
    JSON.stringify(
      messages.slice(1),
      (key, value) => key === "thoughtSignature" ? undefined : value,
    );
  checkHistory([first.at(-1), second[0]], 30_000, unsigned);
  assertStays([...first, ...second], {
    "the project's rules": long("PROJECT-RULE"),
    "the folder's rules": long("SERVICE-RULE"),
    skill: long("SKILL-BODY"),
    report: long("SUBAGENT-REPORT"),
    "the changed file": "notes.txt",
    "the second instruction": SECOND,
  });
  assert.ok(summaryIn(second.at(-1).messages).includes(SECOND));
  const [timeline] = summaryIn(second.at(-1).messages).split("[The files being worked on");
  assert.ok(!timeline.includes("FILE-BODY"), "the file was kept with its folder's rules");
});

Deno.test("Gemini CLI's shortening of old results makes no cliff", async () => {
  await using box = workspace();
  const [steps, bytes, threshold] = [150, 6000, 60_000];
  const skill = long("SKILL-BODY ").repeat(6).trim();
  box.write("project/.gemini/skills/release/SKILL.md", `${SKILL_HEADER}${skill}`);
  const script = [call("activate_skill", { name: "release" }), ...box.reads(steps, bytes)];
  const requests = (await box.run(script, ["-p", TASK], KEY, box.flags("60k"))).slice(1);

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

Deno.test("Gemini CLI is compacted on Vertex, behind the gateway in its .env", async () => {
  await using box = workspace();
  box.write(
    "project/.gemini/.env",
    `GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_API_KEY=made-up\nGOOGLE_VERTEX_BASE_URL=${box.provider.url}/gateway\n`,
  );
  const requests = await box.run(box.reads(16, 6000), ["-p", TASK], {}, ["--threshold", "30k"]);
  assert.ok(checkHistory(requests, 30_000) >= 1);
  assert.match(requests[0].path, /^\/gateway\/v1beta1\/publishers\/google\/models\//);
});

Deno.test("Gemini CLI is compacted with a Google login", async () => {
  await using box = workspace();
  const login = { GOOGLE_GENAI_USE_GCA: "true", GOOGLE_CLOUD_ACCESS_TOKEN: "made-up" };
  const flags = box.flags("30k", "code-assist");
  const requests = await box.run(box.reads(16, 6000), ["-p", TASK], login, flags);
  assert.ok(checkHistory(requests, 30_000) >= 1);
  assert.equal(requests[0].headers.get("authorization"), "Bearer made-up");
  assert.ok(box.provider.requests.some(({ action }) => action === "loadCodeAssist"));
});
