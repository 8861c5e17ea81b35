import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Instance } from "../../src/commands/service/instance.ts";
import { systemd } from "../../src/commands/service/systemd.ts";
import { AWKWARD, NOWHERE, ROOT, scratch } from "../support/cliff.ts";
import { enabler } from "../support/service.ts";

const UNIT = ".config/systemd/user/cliffcompaction.service";
const DEFINITIONS = {
  systemctl: UNIT,
  launchctl: "Library/LaunchAgents/com.cliffcompaction.proxy.plist",
};

/** The variables under which `program` is the stand-in manager. */
function withManager(box, program) {
  box.write(
    `bin/${program}`,
    `#!/bin/sh\nexec python3 "${ROOT}tests/support/fake_manager.py" "$@"`,
    0o755,
  );
  return { PATH: `${box.home}/bin:/usr/bin:/bin` };
}

for (const [program, definition] of Object.entries(DEFINITIONS)) {
  Deno.test(`${program} gets a definition whose values stay text, and it goes with disable`, async () => {
    await using box = scratch(AWKWARD);
    const env = { ...withManager(box, program), HTTPS_PROXY: `http://me:p%40$s@127.0.0.1:9` };
    const service = enabler(box);
    const store = `${box.home}/back\\slash \${HOME}.db`;
    const { stdout, stderr } = await service.enable(["--store", store], env);
    assert.match(stdout, /after a crash/, stderr);
    assert.equal((await box.cliff(["restart"], { env })).code, 0);
    const { store_path, pid } = await service.status();
    assert.equal(store_path, store);
    assert.ok(
      Deno.readTextFileSync(`/proc/${pid}/environ`).includes(`HTTPS_PROXY=${env.HTTPS_PROXY}\0`),
    );
    assert.equal(Deno.statSync(`${box.home}/${definition}`).mode & 0o777, 0o600);
    await box.cliff(["disable"], { env });
    assert.ok(!await service.isUp() && !existsSync(`${box.home}/${definition}`));
  });
}

Deno.test("systemd-analyze accepts the unit, and reads its words as they were meant", async () => {
  await using box = scratch();
  const program = box.write(`${AWKWARD}/cliff`, "#!/bin/sh\n", 0o755);
  for (const command of [["/bin/true", "serve"], [program, "serve", ";", "line\nbreak"]]) {
    const text = systemd.definition.text(new Instance(undefined, box.home), {
      command,
      env: { A: AWKWARD },
    });
    const unit = box.write("cliffcompaction.service", text);
    const verify = (env) => box.exec(["systemd-analyze", "verify", unit], { env });
    assert.deepEqual(await verify({}), { code: 0, stdout: "", stderr: "" });
    const { stdout } = await verify({ SYSTEMD_LOG_LEVEL: "debug" });
    assert.ok(stdout.includes(`Environment: A=${AWKWARD}\n`), stdout);
  }
});

Deno.test("enable takes over the Python package's service, with its upstream and its block", async () => {
  await using box = scratch();
  const service = enabler(box);
  const block =
    `# >>> cliffcompaction >>>\nexport ANTHROPIC_BASE_URL=${service.url}\n# <<< cliffcompaction <<<\n`;
  box.write(".bashrc", `above\n${block}below\n`);
  box.write(
    UNIT,
    `[Service]\nExecStart=/venv/bin/python -m cliffcompaction serve --anthropic-upstream ${NOWHERE}/kimi\n`,
  );
  const env = { ...withManager(box, "systemctl"), ANTHROPIC_BASE_URL: service.url };
  assert.match((await service.enable([], env)).stdout, /replaced the Python package's service/);
  assert.equal((await service.status()).upstreams.anthropic, `${NOWHERE}/kimi`);
  assert.equal(box.read(".bashrc").match(/>>> cliff/g).length, 1);
  await box.cliff(["disable"], { env });
  assert.equal(box.read(".bashrc"), "above\nbelow\n");
});
