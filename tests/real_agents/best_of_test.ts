import assert from "node:assert/strict";
import { AGENTS, workspace } from "./agents.ts";

Deno.test("best-of 2 with Codex applies the attempt that took fewer steps", async () => {
  const sessions = new Map();
  // The first Codex to ask takes two steps, and the second four.
  const reply = ({ headers }) => {
    const id = headers.get("session-id");
    const session = sessions.get(id) ?? { wanted: 2 + 2 * sessions.size, taken: 0 };
    sessions.set(id, session);
    const call = AGENTS.codex.shell(`sh step.sh ${++session.taken}`);
    return session.taken > session.wanted ? { text: "Done." } : { call };
  };
  await using box = await workspace("codex", { reply });
  const options = { cwd: box.cwd, env: box.env };
  const commit = "git add -A; git -c user.name=test -c user.email=test@localhost commit -qm first";
  await box.exec(["sh", "-c", commit], options);
  const flags = [
    "--json",
    "--apply",
    "--check",
    "test -s steps.log",
    "--openai-upstream",
    box.provider.url,
  ];
  const command = ["codex", ...AGENTS.codex.start("Run the steps.")];
  const { code, stdout, stderr } = await box.cliff(
    ["best-of", "2", ...flags, "--", ...command],
    options,
  );
  assert.equal(code, 0, stdout + stderr);
  const { attempts, winner } = JSON.parse(stdout);
  assert.deepEqual(attempts.map(({ steps, calls }) => [steps, calls]).sort(), [[3, 2], [5, 4]]);
  assert.deepEqual([attempts[winner - 1].steps, box.read("project/steps.log")], [3, "1\n2\n"]);
  assert.deepEqual(box.provider.refused(), []);
});
