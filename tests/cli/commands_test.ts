import assert from "node:assert/strict";
import { freePort, NOWHERE, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

Deno.test("--version and --help answer, with defaults, variables and examples", async () => {
  await using box = scratch();
  assert.match((await box.cliff(["--version"])).stdout, /^cliff \d+\.\d+\.\d+\n$/);
  const { code, stdout } = await box.cliff(["run", "--help"]);
  assert.equal(code, 0);
  assert.match(stdout, /--keep-recent[^]*default:\s+3;\s+CLIFF_KEEP_RECENT[^]*Examples:/);
});

Deno.test("bad input exits 2 with one line that names it", async () => {
  await using box = scratch();
  const cases = [
    [["serve", "--threshold", "lots"], {}, /--threshold: invalid value "lots"; expected a count/],
    [["serve"], { CLIFF_PORT: "99999" }, /CLIFF_PORT: invalid value "99999"; expected a port/],
    [["serve", "--treshold", "1"], {}, /unknown option '--treshold'/],
    [["run"], {}, /missing required argument/],
    [["serve", "--port", "9", "--openai-upstream", NOWHERE], {}, /is this proxy/],
  ];
  await Promise.all(cases.map(async ([args, env, expected]) => {
    const { code, stderr } = await box.cliff(args, { env });
    assert.equal(code, 2, stderr);
    assert.match(stderr, expected);
    assert.doesNotMatch(stderr, /\n\s+at /);
  }));
});

Deno.test("status tells what a running proxy has done, and exits 1 when none answers", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const cliff = await box.serve(provider.url, ["--threshold", "8k", "--no-calibrate"]);
  const { port } = new URL(cliff.url);
  await cliff.send(new Conversation("chat").steps(20));
  await (await cliff.post("/v1/messages", "{")).text();

  const { stdout } = await box.cliff(["status", "--port", port]);
  assert.match(
    stdout,
    /is up at[^]*2 requests[^]*1 cliff[^]*1 request passed through: the body could not be read/,
  );
  assert.equal(
    JSON.parse((await box.cliff(["status", "--port", port, "--json"])).stdout).cliffs,
    1,
  );
  assert.equal((await box.cliff(["status", "--port", `${freePort()}`])).code, 1);

  const second = await box.cliff(["serve", "--port", port]);
  assert.deepEqual([second.code, /already in use/.test(second.stderr)], [1, true]);
});

Deno.test("demo shows a chart, a summary and totals, and leaves nothing behind", async () => {
  await using box = scratch();
  const { code, stdout } = await box.cliff(["demo"], { env: { HTTP_PROXY: NOWHERE } });
  assert.equal(code, 0);
  assert.match(stdout, /█[^]*These are excerpts[^]*in (\d+) of the \1 requests/);
  const [without, withCliff] = stdout.match(/largest request +([\d,]+) +([\d,]+)/).slice(1)
    .map((number) => Number(number.replace(",", "")));
  assert.ok(withCliff < 0.75 * without);
  assert.match(stdout, /break of \d+ minutes before (step \d+)[^]*\n\1 .* cold cache: /);
  assert.deepEqual([...Deno.readDirSync(box.home)], []);
});

Deno.test("--help groups the commands, and puts the rare settings after the usual ones", async () => {
  await using box = scratch();
  const { stdout: commands } = await box.cliff(["--help"]);
  assert.match(commands, /^Start here:\n {2}demo/m);
  assert.doesNotMatch(commands, /^Commands:/m);
  const { stdout: settings } = await box.cliff(["serve", "--help"]);
  assert.match(settings, /^ {2}--port .*^Advanced compaction:\n {2}--keep-recent /ms);
});
