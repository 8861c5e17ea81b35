import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { BUILD, ok } from "../support/build.ts";
import { AWKWARD, freePort, NOWHERE, ROOT, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";

/** The working tree as a repository at `source` in the box. */
async function copySource(box) {
  await ok(box, [
    "sh",
    "-ec",
    `mkdir source; cd source
    git -C "$0" -c safe.directory='*' ls-files -zco --exclude-standard | tar -C "$0" --null -T - -cf - | tar -xf -
    git init -q; git add -A; git -c user.name=test -c user.email=test@localhost commit -qm test`,
    ROOT,
  ]);
  return `${box.home}/source`;
}

/** Deletes the source, and uses what was installed from a hostile folder with next to nothing on PATH. */
async function useInstalled(box, whileRunning = () => {}) {
  await Deno.remove(`${box.home}/source`, { recursive: true });
  for (const name of ["deno.json", "package.json", ".env"]) {
    box.write(`hostile/${name}`, "CLIFF_PORT={oops");
  }
  const env = { PATH: `${box.home}/.local/bin`, DENO_DIR: `${box.home}/cache`, SHELL: "bash" };
  const cliff = (...args) => ok(box, ["cliff", ...args], { env, cwd: `${box.home}/hostile` });
  assert.match(await cliff("demo"), /These are excerpts/);
  assert.match(await cliff("run", "--help"), /^Usage: cliff run/);
  const upstreams = ["--anthropic-upstream", NOWHERE, "--openai-upstream", NOWHERE];
  assert.match(await cliff("run", ...upstreams, "--", "cliff", "status"), /for +cliff run/);
  // The region is read by a library in CommonJS, which the bundler does not import as Deno does.
  box.write(".aws/config", "[default]\nregion = not_a_region\n");
  const onBedrock = await box.exec([
    "cliff",
    "run",
    ...upstreams,
    "--bedrock-upstream",
    NOWHERE,
    "claude",
  ], {
    env: { ...env, CLAUDE_CODE_USE_BEDROCK: "1", AWS_EC2_METADATA_DISABLED: "true" },
  });
  assert.match(onBedrock.stderr, /"not_a_region" is not an AWS region/);
  await cliff("enable", "--port", `${freePort()}`, ...upstreams);
  assert.doesNotMatch(await cliff("status"), /cliff restart/);
  await whileRunning(cliff);
  await cliff("restart");
  assert.doesNotMatch(await cliff("status"), /cliff restart/);
  await cliff("disable");
}

Deno.test("it installs from the checkout, which stays clean, and says what it built", async () => {
  await using box = scratch(AWKWARD);
  const source = await copySource(box);
  box.write("python/cliff", "#!/bin/sh\n", 0o755);
  const env = { ...BUILD, PATH: `${box.home}/python:${BUILD.PATH}` };
  const said = await ok(box, ["sh", `${source}/install.sh`], { env });
  assert.match(said, /not on your PATH[^]*python\/cliff, shadows/);
  assert.equal(
    /private copy of Deno/.test(said),
    existsSync(`${box.home}/.local/bin/.cliff-runtime`),
  );
  assert.equal(await ok(box, ["git", "-C", source, "status", "--porcelain", "--ignored"]), "");

  box.write("source/main.ts", "syntax error (");
  const failed = await box.exec(["sh", `${source}/install.sh`], { env });
  assert.deepEqual([failed.code, /the build failed/.test(failed.stderr)], [1, true]);
  await useInstalled(box);
});

Deno.test("it installs from a git URL when piped, and a truncated download does nothing", async () => {
  await using box = scratch();
  const env = { ...BUILD, CLIFF_GIT_URL: `file://${await copySource(box)}` };
  const size = box.read("source/install.sh").length;
  for (let length = size - 2; length > 0; length -= 97) {
    await box.exec(["sh", "-c", `head -c ${length} source/install.sh | sh`], { env });
    assert.ok(!existsSync(`${box.home}/.local`), `${length} bytes did something`);
  }
  await ok(box, ["sh", "-c", "cat source/install.sh | sh"], { env });
  await useInstalled(box);
});

Deno.test("it installs from a release, upgrades under a daemon, survives bad releases and uninstalls", async () => {
  await using box = scratch();
  const files = (request) => new Response(Deno.readFileSync(`${box.home}/release${request.path}`));
  await using site = startProvider({ intercept: files, forget: true });
  const release = [`${await copySource(box)}/scripts/deno`, "task", "release", "--out", "release"];
  const refused = await box.exec(release, { env: BUILD });
  assert.deepEqual([
    refused.code,
    /runtime/.test(refused.stderr),
    existsSync(`${box.home}/release`),
  ], [1, true, false]);
  await ok(box, [...release, "--local", "--url", site.url], { env: BUILD });
  const sums = box.read("release/SHA256SUMS");
  const [sum, archive] = sums.trim().split("  ");
  assert.ok(
    box.read("release/cliff.rb").includes(`url "${site.url}/${archive}"\n      sha256 "${sum}"`),
  );
  await ok(box, ["ruby", "-c", "release/cliff.rb"]);

  const install = (env, args = "") =>
    box.exec(["sh", "-c", `curl -fsS ${site.url}/install.sh | sh -s -- ${args}`], { env });
  assert.equal((await install()).code, 0);
  await useInstalled(box, async (cliff) => {
    box.write("odd/uname", "#!/bin/sh\necho Plan9", 0o755);
    assert.match(
      (await install({ PATH: `${box.home}/odd:/usr/bin:/bin` })).stderr,
      /unknown platform Plan9/,
    );
    assert.match((await install({ CLIFF_VERSION: "v9.9.9" })).stderr, /no archive.*9\.9\.9/);
    box.write("release/SHA256SUMS", sums.replace(sum, "0".repeat(64)));
    assert.match((await install()).stderr, /SHA-256/);
    assert.doesNotMatch(await cliff("status"), /cliff restart/);
    box.write("release/SHA256SUMS", sums);
    assert.equal((await install({ CLIFF_VERSION: archive.split("-")[1] })).code, 0);
    assert.match(await cliff("status"), /newer cliff is installed; `cliff restart`/);
  });

  const port = `${freePort()}`;
  await ok(box, [`${box.home}/.local/bin/cliff`, "enable", "--name", "extra", "--port", port]);
  assert.equal((await install({}, "--uninstall")).code, 0);
  assert.deepEqual([...Deno.readDirSync(`${box.home}/.local/bin`)], []);
  assert.equal((await box.cliff(["status", "--port", port])).code, 1);
});
