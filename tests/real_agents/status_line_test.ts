import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { CLIFF, eventually, sleep } from "../support/cliff.ts";
import { AGENTS } from "./agents.ts";
import { pastCliffs, scriptedWorkspace } from "./scripted.ts";

/** Interactive Claude Code under `cliff run`, in a tmux server of its own. */
async function interactive(box, hasTrustDialogAccepted) {
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [AGENTS.claude.env.ANTHROPIC_API_KEY] },
    projects: { [box.cwd]: { hasTrustDialogAccepted } },
  };
  box.write(".claude.json", JSON.stringify(state));
  const options = { env: { ...box.env, LANG: "C.UTF-8", TERM: "xterm" }, cwd: box.cwd };
  const tmux = async (...args) =>
    (await box.exec(["tmux", "-S", `${box.home}/tmux`, ...args], options)).stdout;
  const screen = () => tmux("capture-pane", "-p");
  const claude = box.command(["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]);
  await tmux("new-session", "-d", "-x", "120", "-y", "40", ...CLIFF, ...claude);
  const pid = Number(await tmux("display", "-p", "#{pane_pid}"));
  return {
    screen,
    keys: (...keys) => tmux("send-keys", ...keys),
    shows: (pattern) => eventually(async () => pattern.test(await screen()), screen),
    async [Symbol.asyncDispose]() {
      // It must have ended before its folder is removed.
      Deno.kill(pid, "SIGTERM");
      await eventually(async () => await screen() === "").finally(() => tmux("kill-server"));
    },
  };
}

const settingsWith = (command) => JSON.stringify({ statusLine: { type: "command", command } });

Deno.test("Claude Code shows cliff's status line below the user's own", async () => {
  await using box = await scriptedWorkspace("claude", "40k");
  box.write(".claude/settings.json", settingsWith(`grep -q session_id && echo "the user's own"`));
  box.scripts.main.push(pastCliffs("claude", 1));
  await using claude = await interactive(box, true);
  await claude.shows(/the user's own.*\n *cliff · no request from this session yet/);
  await claude.keys("Work.");
  await claude.shows(/Work\./);
  await claude.keys("Enter");
  await claude.shows(
    /the user's own.*\n *cliff [\d.]+k\/40k · last cliff \d+s ago \(at the limit\) · .*\$/,
  );
});

Deno.test("a project's status line does not run before its folder is trusted", async () => {
  await using box = await scriptedWorkspace("claude", "40k");
  box.write("project/.claude/settings.json", settingsWith("touch ran; echo the project line"));
  await using claude = await interactive(box, false);
  await claude.shows(/Yes, I trust/);
  await eventually(async () => {
    assert.ok(!existsSync(`${box.cwd}/ran`));
    await claude.keys("Down");
    await sleep(200);
    return /❯.*Yes, I trust/.test(await claude.screen());
  });
  await claude.keys("Enter");
  await claude.shows(/the project line.*\n *cliff/);
  assert.ok(existsSync(`${box.cwd}/ran`));
});
