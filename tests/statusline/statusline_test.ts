import assert from "node:assert/strict";
import { lineFor } from "../../src/commands/statusline/line.ts";
import { CLIFF, freePort, NOWHERE, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const claude = (session, more) => ({
  "user-agent": "claude-cli/2.0.0",
  "x-claude-code-session-id": session,
  ...more,
});
const talk = (steps) => new Conversation("anthropic").steps(steps);

Deno.test("the line is of the session's main conversation, and empty with no proxy", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const proxy = await box.serve(provider.url, ["--threshold", "8k"]);
  await proxy.send(talk(20), {}, claude("long"));
  await proxy.send(talk(1), {}, claude("long", { "x-claude-code-agent-id": "a" }));
  await proxy.send(talk(2), {}, claude("short"));
  const command = (port = new URL(proxy.url).port) => [...CLIFF, "statusline", "--port", `${port}`];
  const line = (input, port) => box.exec(["sh", "-c", 'echo "$0" | "$@"', input, ...command(port)]);

  const [long, short, other, broken, none] = await Promise.all([
    line('{"session_id":"long"}'),
    line('{"session_id":"short"}'),
    line('{"session_id":"other"}'),
    line("{"),
    line('{"session_id":"long"}', freePort()),
  ]);
  assert.match(long.stdout, /^cliff [\d.]+k\/8k · last cliff \d+s ago \(at the limit\) · .+\n$/);
  assert.match(short.stdout, /^cliff [\d.]+k\/8k · no cliff yet\n$/);
  assert.equal(other.stdout, "cliff · no request from this session yet\n");
  assert.equal(broken.stdout, short.stdout);
  assert.deepEqual(none, { code: 0, stdout: "", stderr: "" });

  const neverClosed = box.spawn(command(), { stdin: "piped", signal: AbortSignal.timeout(30_000) });
  assert.equal(new TextDecoder().decode((await neverClosed.output()).stdout), short.stdout);
  await neverClosed.stdin.close().catch(() => {});
});

Deno.test("the line tells of a saving, a loss, a hold and shadow mode", () => {
  const row = { tokens: 84_000, limit: 200_000, last_cliff: { t: 0, reason: "cold cache" } };
  const line = (more) => lineFor({ ...row, requests: 1, ...more }, 720);
  assert.equal(
    line({ saving: 1.2 }),
    "cliff 84k/200k · last cliff 12m ago (on a cold cache) · saved ~$1.20",
  );
  assert.match(line({ saving: -0.25, held: true }), /· lost ~\$0\.25 so far · held$/);
  assert.match(line({ saving: null, tokens_not_sent: 5000 }), /· 5k tokens not sent$/);
  assert.match(
    line({ saving: 1, shadow: true }),
    /^cliff \(shadow\) 84k.*would have saved ~\$1\.00$/,
  );
  assert.match(line({ saving: 1, saving_share: 0.314, subscription: true }), /· saved ~31%$/);
  assert.match(line({ saving: -1, saving_share: -0.05, subscription: true }), /· lost ~5% so far$/);
  assert.match(line({ saving: 1, saving_share: 0.314, subscription: false }), /· saved ~\$1\.00$/);
});

Deno.test("run wraps the user's status line, with its input and its options", async () => {
  await using box = scratch();
  // It prints the status line's settings, then what their command prints.
  const standIn = box.write(
    "stand_in.js",
    `const { statusLine } = JSON.parse(Deno.args[1]);
     console.log(JSON.stringify(statusLine ?? null));
     const args = ["-c", 'echo "$0" | sh -c "$1"', '{"session_id":"s"}', statusLine?.command ?? ":"];
     await new Deno.Command("sh", { args }).spawn().status;`,
  );
  const program = box.write(
    "claude",
    `#!/bin/sh\nexec "${CLIFF[0]}" run -A "${standIn}" "$@"`,
    0o755,
  );
  const shown = async (command, ...flags) => {
    const statusLine = { type: "command", command, padding: 2 };
    box.write(".claude/settings.json", JSON.stringify(command ? { statusLine } : {}));
    const run = await box.cliff(["run", "--anthropic-upstream", NOWHERE, ...flags, "--", program]);
    const [settings, ...lines] = run.stdout.trimEnd().split("\n");
    return { settings: JSON.parse(settings), lines };
  };
  const ours = "cliff · no request from this session yet";

  const { settings, lines } = await shown(`cat > input; printf "it's PRIVATE" # a comment`);
  assert.deepEqual(lines, ["it's PRIVATE", ours]);
  assert.equal(box.read("input"), '{"session_id":"s"}\n');
  assert.equal(settings.padding, 2);
  assert.doesNotMatch(settings.command, /PRIVATE/);
  assert.deepEqual((await shown("echo half; exit 3")).lines, [ours]);
  assert.deepEqual((await shown(undefined)).lines, [ours]);
  assert.equal((await shown("cliff statusline")).settings, null);
  assert.equal((await shown("echo own", "--no-status-line")).settings, null);
});
