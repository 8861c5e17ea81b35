import assert from "node:assert/strict";
import { mentions, summaryIn } from "../support/conversation.ts";
import { currentViews } from "../support/file_views.ts";
import { AGENTS } from "./agents.ts";
import { startSession } from "./claude_session.ts";
import { cliffsIn, pastCliffs, scriptedWorkspace } from "./scripted.ts";

/** Too long for an excerpt, so that only a view can keep its text. */
const config = (retries) =>
  [
    ...Array.from({ length: 20 }, (_, n) => `FIRST_SETTING_${n} = ${n}`),
    `RETRIES = ${retries}`,
    ...Array.from({ length: 20 }, (_, n) => `LAST_SETTING_${n} = ${n}`),
  ].join("\n") + "\n";

const viewOfConfig = ({ messages }) =>
  currentViews(summaryIn(messages))
    .find(({ kind, subject }) => kind === "file" && subject.endsWith("config.py"))?.lines;

for (const [model, role] of [["default", "system"], ["claude-sonnet-4-5", "user"]]) {
  Deno.test(`a hand edit outlives cliffs, when Claude Code's notice has the role ${role}`, async () => {
    await using box = await scriptedWorkspace("claude", "40k");
    const file_path = box.write("project/config.py", `# Draft\n${config(3)}`);
    const edit = { file_path, old_string: "# Draft\n", new_string: "" };
    {
      await using session = startSession(box, ["--model", model]);
      // It watches a file only if its own edit, and not a read, was the last thing done to it.
      box.scripts.main.push(
        { call: { name: "Read", input: { file_path } } },
        { call: { name: "Edit", input: edit } },
      );
      await session.say("Mend the settings.");
      box.write("project/config.py", config(9));
      box.scripts.main.push(pastCliffs("claude", 3));
      await session.say("Now run the steps.");
    }
    assert.deepEqual(box.provider.refused(), []);

    const requests = box.mainRequests();
    const notice = requests.flatMap(({ messages }) => messages)
      .find((message) => mentions(message, "RETRIES = 9"));
    assert.equal(notice?.role, role);

    const folded = requests.filter(({ messages }) => summaryIn(messages));
    assert.ok(cliffsIn(folded) >= 3);
    for (const { messages } of folded) {
      const summary = summaryIn(messages);
      assert.ok(!mentions(messages, "RETRIES = 3"), `the old text is still sent:\n${summary}`);
      assert.match(summary, /^\[changed on disk since it was read\]\s+\S*config\.py/m);
      assert.ok(mentions(messages, "RETRIES = 9"), `the new text is not sent:\n${summary}`);
    }
  });
}

const patch = (old, text) =>
  `*** Begin Patch\n*** Update File: config.py\n@@\n-${old}\n+${text}\n*** End Patch`;
const command = (cmd) => ({ name: "exec_command", input: { cmd, login: false } });

const CODEX_STYLES = {
  "in a script": {
    flags: [],
    shell: AGENTS.codex.shell,
    apply: (text) => ({
      name: "exec",
      input: `text(await tools.apply_patch(${JSON.stringify(text)}))`,
    }),
  },
  "as a call": {
    flags: ["-m", "gpt-5.5"],
    shell: command,
    apply: (input) => ({ name: "apply_patch", input }),
  },
};

for (const [style, { flags, shell, apply }] of Object.entries(CODEX_STYLES)) {
  Deno.test(`Codex's failed patch changes no view, and its good one does: ${style}`, async () => {
    await using box = await scriptedWorkspace("codex", "32k");
    box.write("project/config.py", config(3));
    const failed = await box.run([...flags, ...AGENTS.codex.start("Raise the retries.")], [
      { call: shell("cat config.py") },
      { call: apply(patch("RETRIES = 4", "RETRIES = 777")) },
      pastCliffs("codex", 2, shell),
    ]);
    assert.ok(failed.some(({ messages }) => mentions(messages, "Failed to find expected lines")));
    assert.equal(box.read("project/config.py"), config(3));
    assert.deepEqual(viewOfConfig(failed.at(-1)), config(3).trimEnd().split("\n"));

    const mended = await box.run([...flags, ...AGENTS.codex.resume("Try again.")], [
      { call: apply(patch("RETRIES = 3", "RETRIES = 9")) },
      pastCliffs("codex", 3, shell),
    ]);
    assert.equal(box.read("project/config.py"), config(9));
    assert.deepEqual(viewOfConfig(mended.at(-1)), config(9).trimEnd().split("\n"));
    for (const { messages } of [...failed, ...mended]) {
      const shown = currentViews(summaryIn(messages)).flatMap(({ lines }) => lines);
      assert.deepEqual(shown.filter((line) => line.includes("777")), []);
    }
  });
}
