import assert from "node:assert/strict";
import { AWKWARD, eventually, NOWHERE, scratch } from "../support/cliff.ts";
import { enabler } from "../support/service.ts";

const SHOW = 'echo "$ANTHROPIC_BASE_URL|$OPENAI_API_BASE|$no_proxy"';
const OWN = `${NOWHERE}/it's/$(id)&%s`;

for (const shell of ["bash", "zsh", "fish"]) {
  Deno.test(`${shell} loads the block: routed while the proxy runs, and as before once it is dead`, async () => {
    await using box = scratch(AWKWARD);
    const service = enabler(box);
    const own = { ANTHROPIC_BASE_URL: OWN };
    assert.equal((await service.enable([], { ...own, SHELL: `/bin/${shell}` })).code, 0);
    const sees = async (env) => {
      const flags = shell === "fish" ? "-c" : "-ic";
      const { stdout, stderr } = await box.exec([shell, flags, SHOW], {
        env: { LANG: "C.UTF-8", ...env },
        detached: true,
      });
      return stderr.replace(/.*(job control|terminal process group).*\n/g, "") + stdout.trim();
    };
    const routed = `${service.url}|${service.url}/v1|`;
    assert.equal(await sees(own), routed);
    assert.equal(
      await sees({ HTTPS_PROXY: NOWHERE, NO_PROXY: "corp" }),
      `${routed}corp,127.0.0.1,localhost`,
    );
    for (const name of ["ALL_PROXY", "all_proxy"]) {
      assert.equal(await sees({ [name]: NOWHERE }), `${routed}127.0.0.1,localhost`);
    }
    assert.equal(
      await sees({ ALL_PROXY: NOWHERE, NO_PROXY: "127.0.0.1,localhost", no_proxy: "corp" }),
      `${routed}corp,127.0.0.1,localhost`,
    );
    Deno.kill((await service.status()).pid, "SIGKILL");
    await eventually(async () => !await service.isUp());
    assert.equal(await sees({}), "||");
    // Codex's own settings still point at loopback.
    assert.equal(await sees({ ALL_PROXY: NOWHERE }), "||127.0.0.1,localhost");
    assert.equal(
      await sees({ ANTHROPIC_BASE_URL: service.url, OPENAI_API_BASE: `${service.url}/v1` }),
      `${OWN}||`,
    );

    // The profile may set the proxy after the block.
    await service.enable([], { SHELL: `/bin/${shell}`, ALL_PROXY: NOWHERE });
    assert.equal(await sees({}), `${routed}127.0.0.1,localhost`);
  });
}

Deno.test("bash and fish complete commands and flags", async () => {
  await using box = scratch();
  for (const shell of ["bash", "fish"]) {
    box.write(shell, (await box.cliff(["completions", shell])).stdout);
  }
  const bash = (words) =>
    `. ./bash; COMP_WORDS=(${words}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _cliff; echo "\${COMPREPLY[@]}"`;
  for (const [words, expected] of [["cliff ena", "enable"], ["cliff run --thr", "--threshold"]]) {
    assert.equal((await box.exec(["bash", "-c", bash(words)])).stdout, `${expected}\n`);
    const { stdout } = await box.exec(["fish", "-c", `source fish; complete -C '${words}'`]);
    assert.equal(stdout.split("\t")[0], expected);
  }
});
