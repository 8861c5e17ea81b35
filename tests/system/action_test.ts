import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { xdg } from "../../src/base/system/paths.ts";
import { output } from "../../src/base/system/processes.ts";
import { VERSION } from "../../src/base/system/program.ts";
import { copyBuild, ok, pack } from "../support/build.ts";
import { AWKWARD, ROOT, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";

const ACTIONLINT = xdg("XDG_CACHE_HOME", ".cache", "cliff/ci-tools/bin/actionlint");
const REPOSITORY = "OWNER/cliff";
const RELEASE = `/${REPOSITORY}/releases/download/v${VERSION}`;

const toJson = ["ruby", "-ryaml", "-rjson", "-e", "puts YAML.load(STDIN.read).to_json"];
const parseYaml = async (input) => JSON.parse(await output(toJson, {}, { input }));
const ACTION = await parseYaml(Deno.readTextFileSync(`${ROOT}action.yml`));

/** A runner with no Node or Deno, and a server that has one release where GitHub would. */
async function startRunner(box) {
  await copyBuild(`${box.home}/build`);
  const sum = await pack(`${box.home}/build`, `${box.home}/site${RELEASE}`);
  const site = startProvider({
    intercept({ path }) {
      const file = `${box.home}/site${path}`;
      return existsSync(file)
        ? new Response(Deno.readFileSync(file))
        : new Response(null, { status: 404 });
    },
  });
  const tools =
    "sh bash curl mktemp uname tr cut sha256sum mkdir tar gzip env grep sed cp mv rm cmp";
  const link = `mkdir tools; for tool in ${tools}; do ln -s "$(command -v $tool)" tools; done`;
  await ok(box, ["sh", "-ec", link]);
  return { ...site, sum, run: (inputs = {}) => runAction(box, site.url, inputs) };
}

/** Runs the action's steps as a runner does: it pastes each expression's value in, then starts bash. */
async function runAction(box, server, inputs) {
  const context = { "github.action_repository": REPOSITORY };
  for (const [name, input] of Object.entries(ACTION.inputs)) {
    context[`inputs.${name}`] = inputs[name] ?? input.default;
  }
  const filled = (text) =>
    text.replace(/\$\{\{ *(.*?) *\}\}/g, (_, name) => context[name] ?? assert.fail(name));
  const runner = {
    PATH: `${box.home}/tools`,
    RUNNER_TEMP: `${box.home}/temp`,
    GITHUB_PATH: box.write("github_path", ""),
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_SERVER_URL: server,
    GITHUB_REPOSITORY: "OWNER/project",
  };
  let result;
  for (const { shell, run, env } of ACTION.runs.steps) {
    assert.equal(shell, "bash");
    const own = Object.entries(env).map(([name, value]) => [name, filled(value)]);
    const bash = [
      "bash",
      "--noprofile",
      "--norc",
      "-eo",
      "pipefail",
      box.write("step", filled(run)),
    ];
    result = await box.exec(bash, { env: { ...runner, ...Object.fromEntries(own) } });
    if (result.code !== 0) break;
  }
  return { ...result, added: box.read("github_path") };
}

Deno.test("the action installs its own release, and later steps find it on PATH", async () => {
  await using box = scratch(AWKWARD);
  await using runner = await startRunner(box);
  const pinned = {
    version: `v${VERSION}`,
    sha256: runner.sum.toUpperCase(),
    "release-url": runner.url + RELEASE,
  };
  for (const inputs of [{}, pinned]) {
    const { code, stderr, added } = await runner.run(inputs);
    assert.equal(code, 0, stderr);
    const env = { PATH: added.replace(/\n$/, "") };
    assert.equal(await ok(box, ["cliff", "--version"], { env }), `cliff ${VERSION}\n`);
  }
});

Deno.test("a wrong checksum, a missing version or code in an input installs and runs nothing", async () => {
  await using box = scratch();
  await using runner = await startRunner(box);
  const refuses = async (inputs, message) => {
    const { code, stderr, added } = await runner.run(inputs);
    assert.match(stderr, message);
    assert.deepEqual([code, added], [1, ""]);
    for (const name of ["temp", "ran"]) assert.ok(!existsSync(`${box.home}/${name}`), name);
  };
  await refuses({ sha256: "0".repeat(64) }, /not the one that you pinned/);
  await refuses({ version: "9.9.9" }, /could not download .*v9\.9\.9/);
  await refuses({ version: "9.9.9", "release-url": runner.url + RELEASE }, /no archive.*9\.9\.9/);
  const code = `$(>ran)\`>ran\`"; >ran; "'; >ran; '`;
  for (const version of ["", "latest", "0.*", code]) {
    await refuses({ version }, /version: expected one release/);
  }
  await refuses({ sha256: code }, /not the one that you pinned/);
  await refuses({ "release-url": `${runner.url}/${code}` }, /could not download/);

  const sums = `site${RELEASE}/SHA256SUMS`;
  box.write(sums, box.read(sums).replace(runner.sum, "0".repeat(64)));
  await refuses({}, /not the one in SHA256SUMS/);
});

Deno.test("the action's script passes shellcheck", async () => {
  for (const { run } of ACTION.runs.steps) {
    assert.equal(await output(["shellcheck", "--shell=bash", "-"], {}, { input: run }), "");
  }
});

Deno.test("the manual's workflows pass actionlint, and use only flags that cliff has", async () => {
  await using box = scratch();
  const manual = Deno.readTextFileSync(`${ROOT}docs/ci.md`);
  const workflows = [...manual.matchAll(/^```yaml\n(name: [^]*?)^```/gm)].map(([, text]) => text);
  assert.equal(workflows.length, 2);
  // As a local action, its inputs are checked too.
  box.write("action.yml", Deno.readFileSync(`${ROOT}action.yml`));
  const help = (await box.cliff(["run", "--help"])).stdout;
  for (const [index, text] of workflows.entries()) {
    const uses = `uses: ${REPOSITORY}@v${VERSION}`;
    assert.ok(text.includes(uses), `workflow ${index + 1} does not have "${uses}"`);
    box.write(`.github/workflows/${index}.yml`, text.replace(uses, "uses: ./"));
    const flags = /cliff run ([^]*?) -- /.exec(text)[1].match(/--[\w-]+/g);
    assert.deepEqual(flags, ["--max-cost", "--report", "--summary", "--require-proxy"]);
    for (const flag of flags) assert.ok(help.includes(`${flag} `), flag);
  }
  await ok(box, ["git", "init", "--quiet"]);
  assert.equal(await ok(box, [ACTIONLINT]), "");
});
