import assert from "node:assert/strict";
import { asText } from "../../src/core/engine/contents.ts";
import { around, patternFor } from "../../src/core/monitor/search.ts";
import { APIS, filler } from "../support/conversation.ts";
import { CLAUDE, inFolder, started } from "./rig.ts";

const COMMAND = 'grep "a\\b" notes.txt\necho done';

function talkWithSecrets(api) {
  const tools = [{ name: "Bash", description: "Runs it in a quiet shell." }];
  const result = `${filler(1500)} the \x1b[31mred\x1b[0m needle ${filler(1500)}`;
  return inFolder("/work/app", api, { tools }).step({ calls: [{ result }] }).steps(13)
    .step({ calls: [{ input: { command: COMMAND } }] });
}

for (const api of APIS) {
  Deno.test(`${api}: a search covers all that was sent, and nothing that was not`, async () => {
    await using it = await started();
    await it.proxy.send(talkWithSecrets(api), {}, CLAUDE);
    const hasText = async (query) => (await it.contents(query)).has_text;
    for (const sent of ["shell: SH", "a quiet shell", "These are excerpts", COMMAND]) {
      assert.equal(await hasText(sent), true, sent);
    }
    const { has_text, dropped } = await it.contents("the red needle");
    assert.deepEqual([has_text, dropped.length], [false, 1]);
    assert.ok(!JSON.stringify(it.provider.last().messages).includes("needle"));
    assert.equal(await hasText("tool_result"), false);
  });
}

Deno.test("--find exits 0 if the model has the text, 1 if not, and 2 if it cannot tell", async () => {
  await using it = await started(["--threshold", "8k"], { CLIFF_STORE_MAX_BYTES: "150k" });
  const find = async (code, pattern, ...args) => {
    const result = await it.cliff(["show", "--find", ...args]);
    assert.match(result.stdout + result.stderr, pattern);
    assert.equal(result.code, code);
  };
  await find(2, /no conversation has come/, "needle");
  await it.proxy.send(talkWithSecrets("anthropic"), {}, CLAUDE);
  const { id } = await it.json();
  await find(0, /model has this text\.\n[^]*command: grep "a\\b" notes/, '"a\\b"');
  await find(1, /It was dropped\.\n[^]*\n +1 +output .*the red needle/, "needle");
  await find(1, /"found": false/, "never said", "--json");
  await find(2, /needs some text/, "");
  await it.proxy.send(inFolder("/b").steps(20));
  await find(2, /Cannot tell: its text is no longer/, "needle", id);
});

Deno.test("a snippet opens with a whole word, and marks what it leaves out before that", () => {
  const snippet = (text) => around(text, patternFor("needle"));
  assert.equal(snippet("a short needle"), "a short needle");
  assert.equal(snippet(`${"haystack ".repeat(9)}needle`), `…${"haystack ".repeat(4)}needle`);
  assert.equal(snippet(`${"x".repeat(90)}needle`), `…${"x".repeat(40)}needle`);
});

Deno.test("in shadow mode the model has what a cliff would have dropped", async () => {
  await using it = await started(["--threshold", "8k", "--shadow"]);
  await it.proxy.send(talkWithSecrets("anthropic"), {}, CLAUDE);
  const { code, stdout } = await it.cliff(["show", "--find", "needle"]);
  assert.match(stdout, /has this text\. Without shadow mode[^]*Would be dropped/);
  assert.equal(code, 0);
  assert.equal((await it.contents("These are excerpts")).has_text, false);
});

Deno.test("a busy conversation always has its text", async () => {
  await using it = await started();
  const talk = inFolder("/work/app").steps(20);
  await it.proxy.send(talk, {}, CLAUDE);
  let isBusy = true;
  const working = (async () => {
    for (let step = 0; step < 30; step++) await it.proxy.send(talk.steps(4), {}, CLAUDE);
  })().finally(() => isBusy = false);
  const answers = [];
  while (isBusy) answers.push(await it.contents(""));
  await working;
  assert.ok(answers.length > 0 && !answers.includes(null));
});

Deno.test("standing state is counted before the first cliff", async () => {
  await using it = await started([]);
  const skill = `Base directory for this skill: /skills/release\n\n${filler(4000)}`;
  await it.proxy.send(inFolder("/work/app").step().say(skill).step(), {}, CLAUDE);
  const { last_cliff, contents: { parts } } = await it.json();
  assert.equal(last_cliff, null);
  assert.ok(parts.standing_state > 800 && parts.standing_state < 1300, `${parts.standing_state}`);
});

Deno.test("arguments read as text, however they are nested", () => {
  const input = { command: ["git", "log"], edits: [{ old: 'a\n"b"', count: 2 }] };
  assert.equal(asText(input), 'command: git log\nedits.0.old:\na\n"b"\nedits.0.count: 2');
});
