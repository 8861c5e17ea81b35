import assert from "node:assert/strict";
import {
  engineSettings,
  engineSettingsByModel,
  withDefaults,
} from "../../src/core/settings/resolve.ts";
import { clientOf, CLIFF, freePort, NOWHERE, ROOT, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";
import { enabler } from "../support/service.ts";

const USER = ".config/cliff/config.toml";
const NO_UPSTREAMS = ["--anthropic-upstream", NOWHERE, "--openai-upstream", NOWHERE];

async function configOf(box, args = [], options = {}) {
  const { stdout, stderr, code } = await box.cliff(["config", "--json", ...args], options);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout).settings;
}

Deno.test("a flag beats a variable, the project, the user's file, the preset and the default", async () => {
  await using box = scratch();
  const user = box.write(
    USER,
    `\ufeffpreset = "paper"\r\nthreshold = "10k"\r\ntiming = "size"\r\nworking-set = 1_000\r
thought-max-chars = 7\r\ndrop-thinking = true\r\nkeep-results = ["A", "B"]\r\nstore = "cuts.db"\r
openai-upstream = "https://me:hunter2@gateway.test/v1?key=hunter2"\r
[models."a-*"]\r\nthreshold = "50%"\r\nwindow = "32k"\r\n`,
  );
  box.write("repo/.git/HEAD", "");
  box.write("repo/src/a.ts", "");
  const project = box.write(
    "repo/.cliff.toml",
    'threshold = "20k"\ntiming = "size"\nworking-set = 2000',
  );
  const env = { CLIFF_THRESHOLD_TOKENS: "30k", CLIFF_TIMING: "auto" };
  const settings = await configOf(box, ["--threshold", "40k"], {
    env,
    cwd: `${box.home}/repo/src`,
  });
  const expected = {
    "threshold": [40_000, "--threshold"],
    "timing": ["auto", "CLIFF_TIMING"],
    "working-set": [2000, project],
    "thought-max-chars": [7, user],
    "thinking-max-chars": [300, "preset paper"],
    "keep-recent": [3, "default"],
    "drop-thinking": [true, user],
    "no-calibrate": [false, "default"],
    "keep-results": [["A", "B"], user],
    "store": [`${box.home}/.config/cliff/cuts.db`, user],
    'models."a-*".window': [32_000, user],
  };
  for (const [key, [value, source]] of Object.entries(expected)) {
    assert.deepEqual(settings[key], { value, source }, key);
  }
  assert.equal(settings['models."a-*".threshold'], undefined);

  const { stdout } = await box.cliff(["config"]);
  assert.match(stdout, /^models\."a-\*"\.threshold +50% +\/.*config\.toml$/m);
  assert.match(stdout, /gateway\.test/);
  assert.doesNotMatch(stdout + JSON.stringify(settings), /hunter2/);
});

Deno.test("a mistake in the file exits 2 with the file, the key and what would be right", async () => {
  await using box = scratch();
  for (
    const [text, message] of [
      ["treshold = 1", /treshold: unknown key; the nearest is "threshold"/],
      ["keep_recent = 1", /the nearest is "keep-recent"/],
      ['timing = "fast"', /timing: invalid value "fast"; expected auto or size/],
      ['threshold = "150%"', /threshold: invalid value "150%"/],
      ["[store]", /store: expected a file's path/],
      ['[models."a*"]\nwindw = 1', /models\."a\*"\.windw: unknown key; the nearest is "window"/],
      ["[models.a]\nprices = { input = 1 }", /models\.a\.prices\.output: missing/],
      ['openai-upstream = "me:hunter2@host"', /openai-upstream: invalid value/],
      ["\nopenai-upstream = https://me:hunter2@host", /line 2: not valid TOML/],
    ]
  ) {
    const path = box.write(USER, text);
    const { code, stderr } = await box.cliff(["config"]);
    assert.match(stderr, message);
    assert.deepEqual([code, stderr.includes(path), stderr.includes("hunter2")], [2, true, false]);
  }
});

Deno.test("a project sets run's threshold, cannot move a key, and means nothing to serve", async () => {
  await using box = scratch();
  const path = box.write(".cliff.toml", 'threshold = "20k"');
  const script = `const url = Deno.env.get("ANTHROPIC_BASE_URL") + "/__cliff__/status";
    console.log((await (await fetch(url)).json()).threshold_tokens)`;
  const run = () => box.cliff(["run", ...NO_UPSTREAMS, "--", Deno.execPath(), "eval", script]);
  assert.equal((await run()).stdout, "20000\n");

  for (
    const line of [`anthropic-upstream = "${NOWHERE}"`, "standing-max-chars = 0", "models = {}"]
  ) {
    box.write(".cliff.toml", line);
    const { code, stdout, stderr } = await run();
    assert.deepEqual([code, stdout], [2, ""]);
    assert.ok(stderr.includes(`${path}: ${line.split(" ")[0]}: a project may set only`), stderr);
  }
  const bestOf = await box.cliff(["best-of", "2", ...NO_UPSTREAMS, "--", "true"]);
  assert.match(bestOf.stderr, /a project may set only/);
  assert.equal((await (await box.serve(NOWHERE)).status()).threshold_tokens, 200_000);
});

Deno.test("each model gets its own threshold, window and prices", async () => {
  await using provider = startProvider();
  await using box = scratch();
  box.write(
    USER,
    `threshold = "90k"
    [models."local-*"]
    threshold = "25%"
    window = "40k"
    prices = { input = 1000, output = 0, cache-read = 1000, cache-write = 1000 }
    [models."*"]
    window = "1m"
    [models."local-big"]
    window = "200k"`,
  );
  const cliff = await box.serve(provider.url);
  for (const model of ["local-small", "gateway/local-big", "other"]) {
    assert.equal(
      (await cliff.send(new Conversation("anthropic").steps(30), { model })).status,
      200,
    );
  }
  // It is one conversation, which keeps its cut when the model changes.
  const sends = (await cliff.events(3)).map(({ limit, kind }) => [limit, kind]);
  assert.deepEqual(sends, [[10_000, "compact"], [50_000, "match"], [90_000, "match"]]);

  const [{ input }] = await cliff.events(1, "usage");
  cliff.child.kill();
  await cliff.child.status;
  const { stdout } = await box.cliff(["stats"]);
  const dollars = `$${(input / 1000).toFixed(2)}`;
  assert.ok(
    stdout.split("\n").find((line) => line.includes("local-small")).includes(dollars),
    stdout,
  );

  const { findings } = JSON.parse(
    (await box.cliff(["doctor", "--json", "--port", `${freePort()}`])).stdout,
  );
  const prices = findings.filter(({ topic }) => topic === "prices");
  assert.deepEqual(prices.map(({ text }) => text), ["other has no price, so its cost is unknown"]);
});

Deno.test("replay takes a model's threshold from the file, and a share from the flag", async () => {
  await using box = scratch();
  box.write(USER, '[models.mine]\nthreshold = "9k"\nwindow = "40k"');
  const file = box.write(
    "talk.json",
    JSON.stringify(new Conversation("anthropic").steps(5).body()),
  );
  const threshold = async (...args) => {
    const { stdout } = await box.cliff(["replay", "--json", "--model", "mine", ...args, file]);
    return JSON.parse(stdout)[0].threshold;
  };
  assert.deepEqual([await threshold(), await threshold("--threshold", "30%")], [9000, 12_000]);
});

Deno.test("models' tables leave the key of stored cuts alone", () => {
  const models = [{ pattern: "a*", values: { threshold: 9000 } }];
  const { threshold, timing, key } = engineSettingsByModel(withDefaults({ models }))("abc");
  assert.deepEqual([threshold, timing, key], [9000, "size", engineSettings(withDefaults({})).key]);
});

Deno.test("an absurd threshold warns, and is obeyed", async () => {
  await using box = scratch();
  const { stderr, stdout } = await box.cliff(["config", "--threshold", "64"]);
  assert.match(stderr, /warning: a threshold of 64 tokens \(--threshold\).*did you mean 64k\?/);
  assert.match(stdout, /^threshold +64 /m);
  assert.equal((await box.cliff(["config", "--threshold", "64k"])).stderr, "");
});

Deno.test("the service reads the file when it starts, and enable names the flags it drops", async () => {
  await using box = scratch();
  const service = enabler(box);
  const env = { XDG_CONFIG_HOME: `${box.home}/elsewhere` };
  const save = (text) => box.write("elsewhere/cliff/config.toml", text);
  const threshold = async () => (await service.status()).threshold_tokens;
  save('threshold = "30k"');
  const secret = ["--chatgpt-upstream", "http://me:hunter2@127.0.0.1:9"];
  await service.enable(["--keep-recent", "5", "--shadow", ...secret], env);
  assert.equal(await threshold(), 30_000);

  save('threshold = "40k"');
  await box.cliff(["restart"]);
  assert.equal(await threshold(), 40_000);

  const { stdout } = await service.enable([], env);
  assert.match(stdout, /Dropped .*: --keep-recent 5 --shadow CLIFF_CHATGPT_UPSTREAM=/);
  assert.doesNotMatch(stdout, /hunter2/);

  save('threshold = "50k"');
  assert.doesNotMatch((await service.enable([], env)).stdout, /Dropped|already running/);
  assert.equal(await threshold(), 50_000);

  save("treshold = 1");
  assert.match((await box.cliff(["restart"])).stderr, /treshold: unknown key/);
  assert.match(box.read(".local/state/cliff/services/default/log"), /treshold: unknown key/);
});

Deno.test("an edit of the file moves an upstream, unless the profile hides the user's own", async () => {
  await using box = scratch();
  const port = freePort();
  const save = (path) =>
    box.write(
      USER,
      `port = ${port}\nanthropic-upstream = "${NOWHERE}/${path}"\nopenai-upstream = "${NOWHERE}/${path}"`,
    );
  save("old");
  await box.cliff(["enable"], { env: { ANTHROPIC_BASE_URL: `${NOWHERE}/old` } });
  save("new");
  await box.cliff(["restart"]);
  const { anthropic, openai } = (await clientOf(`http://127.0.0.1:${port}`).status()).upstreams;
  assert.deepEqual([anthropic, openai], [`${NOWHERE}/old`, `${NOWHERE}/new`]);
});

Deno.test("a port in the file hides no other proxy from status", async () => {
  await using box = scratch();
  box.write(USER, `port = ${freePort()}`);
  const { stdout } = await box.cliff(["run", ...NO_UPSTREAMS, "--", ...CLIFF, "status"]);
  assert.match(stdout, /for +cliff run/);
});

Deno.test("the TOML parser is loaded only if there is a file", async () => {
  await using box = scratch();
  const { imports } = JSON.parse(Deno.readTextFileSync(`${ROOT}deno.json`));
  const parser = box.write("parser.js", 'throw new Error("parser loaded")');
  const map = box.write(
    "map.json",
    JSON.stringify({ imports: { ...imports, "smol-toml": parser } }),
  );
  // Without a lock Deno would want each package's list of versions, which an install does not fetch.
  const lock = box.write("deno.lock", Deno.readTextFileSync(`${ROOT}deno.lock`));
  const flags = [`--import-map=${map}`, `--lock=${lock}`, "--frozen=false"];
  const config = () => box.exec([...CLIFF.toSpliced(2, 0, ...flags), "config"]);
  const { code, stderr } = await config();
  assert.equal(code, 0, stderr);
  box.write(USER, "");
  assert.match((await config()).stderr, /parser loaded/);
});
