import assert from "node:assert/strict";
import { namesIn } from "../../src/base/system/paths.ts";
import { chunksIn, copyBuild, installFrom, ok } from "../support/build.ts";
import { ROOT, scratch } from "../support/cliff.ts";
import { startProvider } from "../support/provider.ts";

/** Replaces a text wherever the bundle has it. */
const replacing = (old, replacement) => (folder) => {
  const holders = chunksIn(folder).filter(({ text }) => text.search(old) >= 0);
  assert.ok(holders.length > 0, `the bundle has no ${old}`);
  for (const { path, text } of holders) {
    Deno.writeTextFileSync(path, text.replaceAll(old, replacement));
  }
};

const editingLauncher = (old, replacement) => (folder) => {
  const text = Deno.readTextFileSync(`${folder}/cliff`);
  assert.ok(text.includes(old));
  Deno.writeTextFileSync(`${folder}/cliff`, text.replace(old, replacement));
};

/** Each is a part of the check, a way for a build to go wrong, and the making of that fault. */
const FAULTS = [
  ["a conversation", "a proxy that cannot write a cut", replacing(/\.subarray\(/g, ".missing(")],
  ["the store", "no Deno KV", editingLauncher(" --unstable-kv", "")],
  ["the price list", "a list that has no prices", replacing(/\binput_mtok:/g, "other:")],
  ["the recall tool", "a broken MCP library", replacing(/\.registerTool\(/g, ".missing(")],
  ["AWS's libraries", "CommonJS left unrepaired", replacing(/\.then\(m=>m\.default\)/g, "")],
  ["the page's assets", "a script left out", replacing(/"\/keys\.js":/g, '"/other.js":')],
  ["the page's assets", "a library left out", replacing(/var uPlot=/g, "var other=")],
];

for (const [part, fault, make] of FAULTS) {
  Deno.test(`a release with ${fault} fails the check of ${part}, and the old cliff stays`, async () => {
    await using box = scratch();
    const old = "#!/bin/sh\necho old\n";
    box.write(".local/bin/cliff", old, 0o755);
    await copyBuild(`${box.home}/new`);
    make(`${box.home}/new`);
    const { code, stderr } = await installFrom(box, `${box.home}/new`);
    assert.equal(code, 1);
    assert.match(stderr, RegExp(`failed +${part}: [^]*nothing was installed or replaced`));
    assert.deepEqual(namesIn(`${box.home}/.local/bin`), ["cliff"]);
    assert.equal(box.read(".local/bin/cliff"), old);
  });
}

Deno.test("a program that exits 0 and does nothing is not installed", async () => {
  await using box = scratch();
  box.write("new/cliff", "#!/bin/sh\n", 0o755);
  const { code, stderr } = await installFrom(box, `${box.home}/new`);
  assert.deepEqual([code, /failed its check/.test(stderr)], [1, true]);
  assert.deepEqual(namesIn(`${box.home}/.local`), []);
});

Deno.test("nothing of the user's takes part in the check, and it leaves nothing behind", async () => {
  await using box = scratch();
  await using theirs = startProvider();
  const cliff = await copyBuild(`${box.home}/new`);
  for (const file of [".config/cliff/config.toml", ".cliff.toml", ".aws/config", ".env"]) {
    box.write(file, "[oops");
  }
  const addresses = [
    ...["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"],
    ...["ANTHROPIC_BASE_URL", "CLIFF_ANTHROPIC_UPSTREAM", "AWS_ENDPOINT_URL"],
  ];
  const env = {
    ...Object.fromEntries(addresses.map((name) => [name, theirs.url])),
    XDG_STATE_HOME: `${box.home}/state`,
    CLIFF_STORE: `${box.home}/their.db`,
    CLIFF_SHADOW: "1",
    AWS_PROFILE: "missing",
    AWS_REGION: "us-west-2",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const before = namesIn(box.home);
  assert.match(await ok(box, [cliff, "self-check"], { env }), /^(?:ok .*\n){6}cliff .* works/);
  assert.deepEqual(namesIn(box.home), before);

  assert.equal((await installFrom(box, `${box.home}/new`, env)).code, 0);
  assert.deepEqual(namesIn(box.home), [...before, ".local", "release"].sort());
  assert.deepEqual(namesIn(`${box.home}/.local`), ["bin"]);
  assert.equal(theirs.requests.length, 0);
});

Deno.test("a build from source that fails as a bundle too leaves the old cliff", async () => {
  await using box = scratch();
  box.write(".local/bin/cliff", "old");
  box.write("source/install.sh", Deno.readFileSync(`${ROOT}install.sh`));
  box.write("source/scripts/build/compile.ts", "");
  // Its arguments are `task compile --out FOLDER`, and then any `--form`.
  box.write(
    "source/scripts/deno",
    'echo "$5 $6" >>"$HOME/builds"; mkdir -p "$4"; cp /bin/false "$4/cliff"',
  );
  const { code, stderr } = await box.exec(["sh", "source/install.sh"]);
  assert.deepEqual([code, /nothing was installed or replaced/.test(stderr)], [1, true]);
  assert.deepEqual([box.read("builds"), box.read(".local/bin/cliff")], [
    " \n--form bundle\n",
    "old",
  ]);
});

Deno.test("a release from before the self-check is judged by its demo", async () => {
  await using box = scratch();
  for (const [demo, expected] of [["exit 1", 1], ["echo These are excerpts", 0]]) {
    const program = `#!/bin/sh\ncase $1 in --version) echo cliff 0.3.0 ;; demo) ${demo} ;; esac\n`;
    box.write("new/cliff", program, 0o755);
    assert.equal((await installFrom(box, `${box.home}/new`)).code, expected);
  }
});
