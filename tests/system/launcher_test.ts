import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { output } from "../../src/base/system/processes.ts";
import { copyBuild } from "../support/build.ts";
import { freePort, NOWHERE, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { tlsProvider } from "../support/tls.ts";

const PREFIX = Deno.makeTempDirSync({ prefix: "cliff-test-" });
addEventListener("unload", () => Deno.removeSync(PREFIX, { recursive: true }));

const INSTALLED = await copyBuild(`${PREFIX}/bin`);
const UPSTREAMS = ["--anthropic-upstream", NOWHERE, "--openai-upstream", NOWHERE];
const ADDED_BY_CLIFF = /^(?:\w+_BASE_URL|OPENAI_API_BASE|NO_PROXY|no_proxy|CLIFF_ATTEMPT)=/;

const NPMRCS = {
  "an unset variable": "@corp:registry=${UNSET}\n",
  "no scheme": "registry=npm.corp.example\n",
  "Latin-1": Buffer.from("; café\n", "latin1"),
  "UTF-16": Buffer.from("\uFEFFfund=false\r\n", "utf16le"),
};

/** Runs a command with these variables and no others. It gives the output, one character a byte. */
async function ok(box, variables, command, cwd = box.home) {
  const child = box.spawn(["env", "-i", ...variables, ...command], { cwd });
  const { code, stdout, stderr } = await child.output();
  assert.equal(code, 0, `${variables} ${command}\n${Buffer.from(stderr)}`);
  return Buffer.from(stdout).toString("latin1");
}

const usersOwn = (listing) =>
  listing.split("\0").filter((entry) => entry && !ADDED_BY_CLIFF.test(entry)).sort();

for (const [fault, text] of Object.entries(NPMRCS)) {
  Deno.test(`an .npmrc with ${fault} does not stop cliff`, async () => {
    await using box = scratch();
    box.write(".npmrc", text);
    assert.match(await ok(box, [`HOME=${box.home}`], [INSTALLED, "--version"]), /^cliff \d/);
  });
}

Deno.test("no settings of npm or Deno affect the demo, the service or the status line", async () => {
  await using box = scratch();
  for (const folder of [PREFIX, `${PREFIX}/bin`, box.home, `${box.home}/project`]) {
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(`${folder}/.npmrc`, NPMRCS["an unset variable"]);
    Deno.writeTextFileSync(`${folder}/deno.json`, "{oops");
    const manifest = folder.endsWith("/bin") ? '{"type": "commonjs"}' : "{oops";
    Deno.writeTextFileSync(`${folder}/package.json`, manifest);
  }
  const variables = [
    `HOME=${box.home}`,
    `TMPDIR=${box.home}`,
    `PATH=${box.home}/agents:/usr/bin:/bin`,
    "SHELL=bash",
    "NPM_CONFIG_REGISTRY=no scheme",
    "NODE_OPTIONS=--require=/missing.js",
    "DENO_V8_FLAGS=--no-such-flag",
  ];
  const cliff = (...args) => ok(box, variables, [INSTALLED, ...args], `${box.home}/project`);
  assert.match(await cliff("demo"), /These are excerpts/);

  const showsStatusLine =
    `#!/bin/sh\necho '{"session_id": "a"}' | sh "$TMPDIR"/cliff-*/status-line.sh`;
  box.write("agents/claude", showsStatusLine, 0o755);
  assert.match(await cliff("run", ...UPSTREAMS, "claude"), /no request from this session yet/);

  const port = `${freePort()}`;
  await cliff("enable", "--port", port, ...UPSTREAMS);
  assert.match(await cliff("status"), RegExp(port));
  await cliff("disable");
});

Deno.test("the certificate variables apply behind the launcher, and an .npmrc's do not", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  box.write(".npmrc", `cafile=${provider.ca}\nstrict-ssl=false\n`);
  const statusWith = async (env) => {
    const cliff = await box.serve(provider.url, [], { env, program: [INSTALLED] });
    return (await cliff.send(new Conversation("chat"))).status;
  };
  assert.equal(await statusWith({}), 502);
  for (const name of ["DENO_CERT", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"]) {
    assert.equal(await statusWith({ [name]: provider.ca }), 200, name);
  }
});

Deno.test("a run works with a HOME that is odd, empty or unset", async () => {
  await using box = scratch();
  // With no account there is no home to fall back on, so the real one is not touched.
  const withoutAccount = ["/usr/bin/unshare", "--map-user=54321"];
  for (const home of [["HOME=/dev/null"], [`HOME=${box.home}/missing`], ["HOME="], []]) {
    const command = [...withoutAccount, INSTALLED, "run", ...UPSTREAMS, "/usr/bin/env", "-0"];
    assert.deepEqual(usersOwn(await ok(box, home, command)), home);
  }
});

const environmentOf = (box) => [
  `HOME=${box.home}`,
  // With no `node` on it, Deno would add a folder.
  `PATH=${box.home}/tools`,
  "DENO_DIR=",
  "DENO_NO_UPDATE_CHECK=",
  'NPM_CONFIG_REGISTRY==it\'s "$odd"\n',
  "lib=mine",
  "self=mine",
  "log=mine",
];

Deno.test("the agent gets exactly the user's environment", async () => {
  await using box = scratch();
  const lostInShells = ["IFS=:", "INPUT_DRY-RUN=true", "BASH_FUNC_greet%%=() { echo hello; }"];
  const variables = [...environmentOf(box), ...lostInShells];
  const listing = await ok(box, variables, [INSTALLED, "run", ...UPSTREAMS, "/usr/bin/env", "-0"]);
  assert.deepEqual(usersOwn(listing), variables.toSorted());
});

Deno.test("an environment that is very large, or is not UTF-8, reaches the agent", async () => {
  await using box = scratch();
  for (const size of [1, 120_000]) {
    const variables = [`HOME=${box.home}`, `LARGE=${"x".repeat(size)}`];
    const withLatin1 = ["/bin/sh", "-c", `NAME=$(printf 'caf\\351') exec "$@"`, "sh"];
    const command = [...withLatin1, INSTALLED, "run", ...UPSTREAMS, "/usr/bin/env", "-0"];
    assert.deepEqual(
      usersOwn(await ok(box, variables, command)),
      [...variables, "NAME=café", `PWD=${box.home}`],
    );
  }
});

Deno.test("best-of's set-up, agent and check get the user's environment", async () => {
  await using box = scratch();
  box.write("repository/file.js", "one\n");
  const prepare = `mkdir tools; ln -s "$(command -v git)" "$(command -v rm)" tools
    cd repository; git init -q; git add .
    git -c user.name=test -c user.email=test@localhost commit -qm test`;
  assert.equal((await box.exec(["sh", "-ec", prepare])).code, 0);
  const record = (stage) => `/bin/cat /proc/$$/environ >"$HOME/${stage}"`;
  const variables = environmentOf(box);
  await ok(box, variables, [
    INSTALLED,
    "best-of",
    ...["1", ...UPSTREAMS, "--setup", record("setup"), "--check", record("check"), "--"],
    ...["/bin/sh", "-c", `${record("agent")}; echo two >file.js`],
  ], `${box.home}/repository`);
  for (const stage of ["setup", "agent", "check"]) {
    const given = usersOwn(box.read(stage)).filter((entry) => !entry.startsWith("PWD="));
    assert.deepEqual(given, variables.toSorted(), stage);
  }
});

Deno.test("the launcher passes shellcheck", async () => {
  assert.equal(await output(["shellcheck", INSTALLED]), "");
});
