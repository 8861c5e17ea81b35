import assert from "node:assert/strict";
import { CLIFF, freePort, NOWHERE, ROOT, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";

const MOUNT = "mkdir disk; mount -t tmpfs -o size=64k none disk";
const FAULTS = {
  full: `${MOUNT}; head -c 99999 /dev/zero >disk/filler 2>/dev/null || true`,
  "read-only": `${MOUNT}; mount -o remount,ro disk`,
  "not a folder": "touch disk",
};

/** Runs cliff with `variable` naming a folder that `fault` has made. Its agents print their arguments. */
async function withFault(fault, variable, args) {
  await using provider = startProvider();
  await using box = scratch();
  const agent = `${Deno.execPath()} run -A ${ROOT}tests/support/fake_agent.ts 3`;
  for (const name of ["claude", "qwen"]) {
    box.write(
      `bin/${name}`,
      `#!/bin/sh\necho "$@"\nOPENAI_BASE_URL=${provider.url} ${agent}`,
      0o755,
    );
  }
  const wrapper = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-ec",
    `${fault}; exec "$@"`,
    "sh",
  ];
  const env = {
    [variable]: `${box.home}/disk`,
    PATH: `${box.home}/bin:/usr/bin:/bin`,
    SHELL: "bash",
    ANTHROPIC_BASE_URL: provider.url,
    OPENAI_BASE_URL: NOWHERE,
  };
  const { code, stdout, stderr } = await box.exec([...wrapper, ...CLIFF, ...args], { env });
  return { code, stdout, lines: stderr.trimEnd().split("\n") };
}

for (const [state, fault] of Object.entries({ ...FAULTS, missing: ":" })) {
  Deno.test(`a temporary folder that is ${state} costs a run only its extras`, async () => {
    const { code, stdout, lines } = await withFault(fault, "TMPDIR", ["run", "--recall", "claude"]);
    assert.deepEqual([code, lines.length], [0, 2], lines.join("\n"));
    assert.match(
      lines[0],
      /without the status line and the recall tool, .* write in \S+\/disk: \w/,
    );
    assert.match(lines[1], /^cliff: 1 request/);
    assert.doesNotMatch(stdout, /statusLine|mcp/);
  });

  Deno.test(`a temporary folder that is ${state} is a plain error if routing needs it`, async () => {
    const { code, stdout, lines } = await withFault(fault, "TMPDIR", ["run", "qwen"]);
    assert.deepEqual([code, stdout, lines.length], [1, "", 1], lines.join("\n"));
    assert.match(lines[0], /^cliff: routing this agent needs a temporary file.*set TMPDIR/);
  });
}

for (const [state, fault] of Object.entries(FAULTS)) {
  Deno.test(`a state folder that is ${state} costs a run only its note and its log`, async () => {
    const { code, lines } = await withFault(fault, "XDG_STATE_HOME", ["run", "claude"]);
    assert.deepEqual([code, lines.length], [0, 2], lines.join("\n"));
    assert.match(lines[0], /without the note .* and its log, .* write in \S+\/disk\/cliff: \w/);
    assert.match(lines[1], /^cliff: 1 request/);
  });

  Deno.test(`a state folder that is ${state} is a plain error for a service`, async () => {
    const args = ["enable", "--port", `${freePort()}`];
    const { code, lines } = await withFault(fault, "XDG_STATE_HOME", args);
    assert.deepEqual([code, lines.length], [1, 1], lines.join("\n"));
    assert.match(lines[0], /^cliff: the service needs to write in \S+\/disk.*nothing was changed$/);
  });
}
