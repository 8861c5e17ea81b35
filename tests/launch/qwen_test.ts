import assert from "node:assert/strict";
import { NOWHERE, scratch } from "../support/cliff.ts";

/** Runs a script in Qwen Code's place. */
function run(box, script, args = []) {
  const program = box.write("bin/qwen", `#!/bin/sh\n${script}`, 0o755);
  const env = { QWEN_CODE_SYSTEM_SETTINGS_PATH: `${box.home}/etc/settings.json` };
  return box.cliff(["run", "--", program, ...args], { env });
}

Deno.test("qwen keeps the machine's defaults, and what it saves during a run", async () => {
  await using box = scratch();
  box.write("etc/system-defaults.json", '{"ui":{"theme":"Ours"}} // comment');
  box.write(".qwen/settings.json", "{}");
  box.write(".qwen/.env", `OPENAI_BASE_URL=${NOWHERE}`);
  const script = `cat "$QWEN_CODE_SYSTEM_DEFAULTS_PATH"
echo saved > "\${QWEN_HOME:-$HOME/.qwen}/settings.json"`;
  const { stdout, stderr } = await run(box, script);
  assert.deepEqual(JSON.parse(stdout), {
    ui: { theme: "Ours" },
    context: {
      clearContextOnIdle: { toolResultsTotalCharsThreshold: -1, toolResultsThresholdMinutes: -1 },
    },
  });
  assert.equal(box.read(".qwen/settings.json"), "saved\n");
  assert.doesNotMatch(stderr, /warning: qwen/);
});

Deno.test("qwen's --openai-base-url is adopted before its files' address", async () => {
  await using box = scratch();
  box.write(".qwen/.env", `OPENAI_BASE_URL=${NOWHERE}/file/v1`);
  const show = box.write(
    "show.js",
    `const url = new URL("/__cliff__/status", Deno.env.get("OPENAI_BASE_URL"));
console.log((await (await fetch(url)).json()).upstreams.openai, ...Deno.args);`,
  );
  const args = ["--openai-base-url", `${NOWHERE}/flag/v1`, "-p", "Hello"];
  const { stdout } = await run(box, `"${Deno.execPath()}" run -A "${show}" "$@"`, args);
  assert.equal(stdout.trim(), `${NOWHERE}/flag/v1 -p Hello`);
});

Deno.test("what cliff cannot do for qwen is said before it starts", async () => {
  const modelProviders = { openai: [{ id: "mine", baseUrl: NOWHERE }] };
  const cases = [
    [{ modelProviders }, ["-m", "mine"], "model mine is in modelProviders"],
    [{ modelProviders }, ["-m", "other"], "if you choose a model from"],
    [{}, [], "has no base URL"],
    [{}, ["--auth-type", "qwen-oauth"], "qwen-oauth login is not routed"],
    [
      { context: { clearContextOnIdle: { toolResultsThresholdMinutes: 5 } } },
      ["--openai-base-url", NOWHERE],
      "remove context.clearContextOnIdle.toolResultsThresholdMinutes",
    ],
  ];
  for (const [settings, args, warning] of cases) {
    await using box = scratch();
    box.write(".qwen/settings.json", JSON.stringify(settings));
    const { stderr } = await run(box, "echo STARTED >&2", args);
    assert.match(stderr, RegExp(`^cliff: warning: .*${warning}.*\nSTARTED`));
  }
});
