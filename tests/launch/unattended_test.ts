import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dollars } from "../../src/core/settings/values.ts";
import { CLIFF, eventually, NOWHERE, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";

const SECRET = "what the user typed";

/** A command that asks each model once, and succeeds whatever the answers are. */
const asking = (...models) => [
  Deno.execPath(),
  "eval",
  `for (const model of ${JSON.stringify(models)}) {
    const messages = [{ role: "user", content: "${SECRET}" }];
    const init = { method: "POST", body: JSON.stringify({ model, messages, max_tokens: 9 }) };
    await (await fetch(Deno.env.get("ANTHROPIC_BASE_URL") + "/v1/messages", init)).text();
  }`,
];
const envFor = ({ url }) => ({ ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: NOWHERE });
const reportIn = (box) => JSON.parse(box.read("report.json"));
const RUN = ["run", "--report", "report.json"];

Deno.test("an amount of dollars, and what a shell leaves of one", () => {
  assert.deepEqual(["5", "$5", "5.00", "0.25", "$1,000"].map(dollars.parse), [5, 5, 5, 0.25, 1000]);
  for (const text of ["0", "0.00", ".50", "", "-1", "5k", "1,5", "1e3", "Infinity"]) {
    assert.equal(dollars.parse(text), undefined, text);
  }
});

Deno.test("a refusal gives exit 3, a report and a summary, with no conversation in them", async () => {
  await using provider = startProvider();
  await using box = scratch();
  box.write("summary.md", "earlier step\n");
  const odd = "a|b`\n# <img src=x>";
  const { code, stderr } = await box.cliff(
    [...RUN, "--summary", "summary.md", "--", ...asking("claude-haiku-4-5", odd, "refused")],
    { env: { ...envFor(provider), CLIFF_MAX_REQUESTS: "2" } },
  );
  assert.deepEqual([code, provider.requests.filter(({ api }) => api).length], [3, 2]);
  assert.match(stderr, /the cap of 2 requests \(--max-requests\) was reached/);
  const { exit_code, requests, cap_reached, passthrough, input_tokens, models } = reportIn(box);
  assert.deepEqual([exit_code, requests, cap_reached, passthrough], [3, 2, true, {}]);
  assert.equal(input_tokens, provider.requests.reduce((sum, it) => sum + (it.tokens ?? 0), 0));
  assert.deepEqual([models[0].cost > 0, models[1].model, models[1].cost], [true, odd, null]);
  const summary = box.read("summary.md");
  assert.match(summary, /^earlier step\n\n### cliff: exit code 3, cap reached\n/);
  assert.match(summary, /^\| `a.b..# <img src=x>` \| 1 \|/m);
  assert.ok(!(summary + box.read("report.json")).includes(SECRET));
});

Deno.test("the report is written after a failure to start, and after a signal", async () => {
  await using box = scratch();
  assert.equal((await box.cliff([...RUN, "--", "no-such-agent"])).code, 127);
  const { exit_code, requests, cost } = reportIn(box);
  assert.deepEqual([exit_code, requests, cost], [127, 0, null]);

  const command = [...CLIFF, ...RUN, "--", "sh", "-c", "touch started; exec sleep 60"];
  const child = box.spawn(command, { stdout: "null", stderr: "null" });
  await eventually(() => existsSync(`${box.home}/started`));
  assert.ok(!existsSync(`${box.home}/report.json`), "the last run's report is gone");
  child.kill("SIGTERM");
  assert.deepEqual([(await child.status).code, reportIn(box).exit_code], [143, 143]);
});

Deno.test("a signal while cliff is still routing starts nothing, and is reported", async () => {
  await using box = scratch();
  // An answer could overtake the signal, so cliff gets none.
  const intercept = async () => {
    child.kill("SIGTERM");
    await child.status;
  };
  await using provider = startProvider({ intercept });
  const command = [...CLIFF, ...RUN, "--", "touch", "started"];
  const child = box.spawn(command, { env: envFor(provider), stdout: "null", stderr: "null" });
  assert.deepEqual([(await child.status).code, reportIn(box).exit_code], [143, 143]);
  assert.ok(!existsSync(`${box.home}/started`));
});

Deno.test("nothing starts with a path that cannot be written, or a cap that cannot hold", async () => {
  await using box = scratch();
  const codex = box.write("codex", "#!/bin/sh\ntouch started\n", 0o755);
  for (
    const [args, message] of [
      [["--report", "codex/report.json", "--", codex], /--report: cannot write /],
      [["--summary", ".", "--", codex], /--summary: cannot write /],
      [["--max-cost", "5", "--", codex, "--oss"], /not started, since the cap would not hold/],
    ]
  ) {
    const { code, stderr } = await box.cliff(["run", ...args]);
    assert.match(stderr, message);
    assert.deepEqual([code, existsSync(`${box.home}/started`)], [1, false]);
  }
});

Deno.test("a bad setting leaves no earlier run's report", async () => {
  await using box = scratch();
  box.write("report.json", "{}");
  const { code } = await box.cliff([...RUN, "--max-cost", "0", "--", "true"]);
  assert.deepEqual([code, existsSync(`${box.home}/report.json`)], [2, false]);
});

Deno.test("an empty variable sets no cap, and cliff says so", async () => {
  await using box = scratch();
  const env = { CLIFF_MAX_COST: "", CLIFF_MAX_REQUESTS: "" };
  const { code, stderr } = await box.cliff(["run", "--max-requests", "9", "--", "true"], { env });
  assert.deepEqual([code, stderr.match(/\w+(?= is empty, so it sets no cap)/g)], [0, [
    "CLIFF_MAX_COST",
  ]]);
});

Deno.test("--require-proxy fails only a success with no model request", async () => {
  await using provider = startProvider();
  await using box = scratch();
  for (const [command, expected] of [[["true"], 4], [["false"], 1], [asking("any"), 0]]) {
    const args = [...RUN, "--require-proxy", "--", ...command];
    const { code } = await box.cliff(args, { env: envFor(provider) });
    assert.deepEqual([code, reportIn(box).exit_code], [expected, expected]);
  }
});

Deno.test("a cliff inside a capped one goes through it, or does not start", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const nested = (...flags) =>
    box.cliff(
      ["run", "--max-requests", "1", "--", ...CLIFF, "run", ...flags, "--", ...asking("a", "b")],
      { env: envFor(provider) },
    );
  assert.equal((await nested()).code, 3);
  assert.match(
    (await nested("--anthropic-upstream", NOWHERE)).stderr,
    /inside a cliff that has a cap/,
  );
  assert.equal(provider.requests.filter(({ api }) => api).length, 1);
});

Deno.test("a project cannot lift a cap, and serve says that it has none", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const env = { CLIFF_MAX_COST: "0", CLIFF_MAX_REQUESTS: "1" };
  const served = await box.serve(provider.url, [], { env });
  assert.match(served.log.text, /CLIFF_MAX_REQUESTS does not apply to this proxy/);
  const body = { model: "any", max_tokens: 9, messages: [{ role: "user", content: "hello" }] };
  for (const _ of Array(2)) await (await served.post("/v1/messages", body)).text();
  assert.equal(provider.requests.length, 2);

  box.write(".cliff.toml", "max-cost = 1000\n");
  assert.match((await box.cliff(["run", "--", "true"])).stderr, /a project may set only/);
});

Deno.test("an agent that is overdue is stopped, with what it has started", async () => {
  await using box = scratch();
  const module = new URL("../../src/base/system/foreground.ts", import.meta.url);
  const script = `import { Foreground } from "${module}";
    const overdue = new AbortController();
    Deno.addSignalListener("SIGWINCH", () => overdue.abort());
    const agent = ["sh", "-c", "sleep 600 & kill -WINCH $PPID; wait"];
    console.log(await new Foreground().run(agent, {}, overdue.signal));`;
  // The output ends only when `sleep` has ended too.
  assert.equal((await box.exec([Deno.execPath(), "eval", script])).stdout, "143\n");
});
