import assert from "node:assert/strict";
import { APIS, Conversation, filler } from "../support/conversation.ts";
import { forwarder, untilCliff } from "../support/engine.ts";

const summaryAfter = async (talk, cliffs = 3, step = {}) =>
  (await untilCliff(forwarder({ threshold: 12_000, workingSet: 0 }), talk, cliffs, step)).summary;
const says = (text) => ({ text, calls: [] });
const OPTIONS = `${"Background. ".repeat(300)}1. Postgres${", which is big".repeat(40)}\n2. SQLite`;

for (const api of APIS) {
  Deno.test(`${api}: an instruction comes with the question before it and the reply that closed it`, async () => {
    const talk = new Conversation(api).step(says(OPTIONS)).say("option 2")
      .step({ text: "Starting." }).steps(2).step(says("SQLite is set up."))
      .say("Reset the staging database.").step({ text: "Staging is reset." });
    const summary = await summaryAfter(talk);
    assert.ok(summary.includes(`[assistant] ${OPTIONS}\n[user] option 2\n`));
    assert.ok(summary.includes(
      "[user] option 2\n[3 steps omitted]\n[assistant] SQLite is set up.\n" +
        "[user] Reset the staging database.\n[assistant] Staging is reset.\n",
    ));
  });
}

Deno.test("the options outlast the shrinking of the turns that they are in", async () => {
  const talk = new Conversation("chat").step(says(OPTIONS)).say("option 2");
  const summary = await summaryAfter(talk, 1, { calls: Array(4).fill({ result: filler(500) }) });
  assert.match(
    summary,
    /1\. Postgres.*\n2\. SQLite\n\[user\] option 2\n\[\d+ older excerpts omitted\]/,
  );
});

Deno.test("an answer to a tool's question comes with that question", async () => {
  const questions = [{ id: "db", question: `${"Why? ".repeat(60)}Which database?` }];
  const result = JSON.stringify({ answers: { db: { answers: ["the second"] } } });
  const talk = new Conversation("responses")
    .step({ calls: [{ name: "request_user_input", input: { questions }, result }] });
  assert.match(await summaryAfter(talk), /Which database\?.*\n\[user\] .*the second/);
});

Deno.test("changed files are listed once each, and a failed edit is not", async () => {
  const edit = (file_path, error) => ({ calls: [{ name: "Edit", input: { file_path }, error }] });
  const talk = new Conversation("anthropic")
    .step(edit("/a")).step(edit("/b")).step(edit("/a")).step(edit("/c", true));
  assert.ok((await summaryAfter(talk)).endsWith("[files changed] \n/b\n/a"));
});

Deno.test("reports are carried newest first, and those left out are named", async () => {
  const talk = new Conversation("anthropic");
  for (const description of "abcd") {
    const result = `REPORT-${description} ${"found ".repeat(800)}`;
    talk.step({ calls: [{ name: "Agent", input: { description }, result }] });
  }
  assert.deepEqual((await summaryAfter(talk)).match(/\[[^[]*report: .{1,11}/g), [
    "[omitted for lack of room: report: a]",
    "[omitted for lack of room: report: b]",
    "[report: c] REPORT-c",
    "[report: d] REPORT-d",
  ]);
});

Deno.test("the newest report loses its middle rather than its place", async () => {
  const result = `FIRST ${"found ".repeat(3000)}VERDICT`;
  const talk = new Conversation("chat").step({ calls: [{ name: "Agent", result }] });
  assert.match(await summaryAfter(talk), /FIRST .*\n\[… \d+ characters omitted …\]\n.*VERDICT/);
});

Deno.test("a marker names the file or the command whose output is missing", async () => {
  const calls = [
    { name: "Read", input: { file_path: "/src/a.ts" } },
    { name: "home_made", input: { command: "make\nall" } },
  ];
  const summary = await summaryAfter(new Conversation("chat").step({ calls }), 1);
  assert.match(
    summary,
    /characters\] from Read \/src\/a\.ts\n.*characters\] from home_made make all\n/,
  );
});

Deno.test("the paper's preset writes the paper's summary and nothing more", async () => {
  const talk = new Conversation("anthropic")
    .step({ text: "Done.", calls: [{ name: "Edit", input: { file_path: "/a" } }] })
    .say("<rules>tabs</rules>").say("thanks")
    .push({ role: "system", content: `Plan mode is active.\n\n${"x".repeat(600)}` });
  const { summary, text } = await untilCliff(forwarder({ threshold: 3000, preset: "paper" }), talk);
  assert.deepEqual(summary.split("\n").slice(0, 7), [
    "[These are excerpts of earlier turns of this conversation. Output that is omitted here can be fetched again.]",
    "[assistant] Done.",
    '[call] Edit {"file_path":"/a"}',
    "[tool output omitted: 2000 characters]",
    "[client note] <rules>tabs</rules>",
    "[user] thanks",
    "[client note omitted: 622 characters]",
  ]);
  assert.doesNotMatch(text, /Plan mode|files changed/);
});
