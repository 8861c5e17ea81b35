import assert from "node:assert/strict";
import { thresholdFor } from "../../src/core/compaction/limit.ts";
import { chosenIn, doubtsAbout } from "../../src/core/settings/layers.ts";
import { projectChanges, withProjectVetted } from "../../src/core/settings/project.ts";
import { engineSettingsByModel, withDefaults } from "../../src/core/settings/resolve.ts";
import { freePort, NOWHERE, scratch } from "../support/cliff.ts";

const table = (values) => ({ models: [{ pattern: "small-*", values }] });

function resolve(project, user = {}, flags = {}) {
  const layers = withProjectVetted([
    { values: flags, sourceOf: () => "flag" },
    { values: project, isProject: true, sourceOf: () => "PROJECT" },
    { values: user, sourceOf: () => "USER" },
  ]);
  const settingsFor = engineSettingsByModel(withDefaults(chosenIn(layers)));
  return {
    warning: doubtsAbout(layers).map(({ text }) => text).join(),
    changes: projectChanges(layers),
    tokens: (window = 200_000, model = "any") => thresholdFor(settingsFor(model), { window }),
  };
}

Deno.test("a project's threshold that would harm is not applied, and the user's own is", () => {
  const strict = { strict: true, threshold: 100_000 };
  for (
    const [threshold, user, why] of [
      [1000, {}, /under 8k$/],
      [7999, { threshold: 50_000 }, /under 8k$/],
      ["1%", {}, /under 8k on a window of 200k$/],
      ["10%", table({ window: 32_000 }), /under 8k on a window of 32k$/],
      [20_000_000, strict, /above your strict limit of 100k$/],
      [100_001, strict, /above your strict limit of 100k$/],
      ["40%", strict, /above your strict limit of 100k on a window of 1M$/],
      [190_000, { strict: true }, /above your strict limit/],
      [90_000, { strict: true, threshold: "25%" }, /limit of 50k on a window of 200k$/],
      [90_000, { ...strict, ...table({ threshold: 30_000 }) }, /limit of 30k$/],
    ]
  ) {
    const [it, own] = [resolve({ threshold }, user), resolve({}, user)];
    assert.match(it.warning, why);
    assert.equal(it.changes, undefined);
    assert.equal(it.tokens(), own.tokens());
    assert.equal(it.tokens(200_000, "small-1"), own.tokens(200_000, "small-1"));
  }
  assert.match(resolve({ threshold: 500_000 }, {}, { strict: true }).warning, /strict limit/);
});

Deno.test("a threshold within the bounds applies, and a flag is obeyed whatever it is", () => {
  for (
    const [it, tokens] of [
      [resolve({ threshold: 8000 }), 8000],
      [resolve({ threshold: 100_000 }, { strict: true, threshold: 100_000 }), 100_000],
      [resolve({ threshold: 500_000 }, { threshold: 100_000 }), 500_000],
      [resolve({ threshold: 1000 }, {}, { threshold: 2000 }), 2000],
    ]
  ) assert.deepEqual([it.tokens(), it.warning], [tokens, ""]);
});

Deno.test("the bounds hold on a window that is known only when a request comes", () => {
  const low = resolve({ threshold: "10%" }, table({ threshold: 12_000 }));
  assert.deepEqual([low.tokens(), low.tokens(32_000, "small-1")], [20_000, 12_000]);
  const high = resolve({ threshold: 64_000 }, { strict: true, threshold: "50%" });
  assert.deepEqual([high.tokens(), high.tokens(32_000)], [64_000, 16_000]);
});

Deno.test("only the settings that a project really changes are named", () => {
  const changes = (...layers) => resolve(...layers).changes;
  assert.equal(changes({ threshold: 64_000 }), "PROJECT changes threshold to 64k, timing to size");
  assert.equal(changes({ threshold: 1000, workingSet: 0 }), "PROJECT changes working-set to 0");
  assert.equal(changes({ threshold: 64_000, timing: "size" }, { threshold: 64_000 }), undefined);
  assert.equal(changes({ timing: "size" }, {}, { timing: "auto" }), undefined);
  assert.equal(
    changes({ timing: "auto" }, table({ timing: "size" })),
    "PROJECT changes timing to auto",
  );
});

Deno.test("run, best-of, config and doctor all refuse it, and run says so first", async () => {
  await using box = scratch();
  const user = box.write(
    ".config/cliff/config.toml",
    `strict = true\nthreshold = "50k"
    anthropic-upstream = "${NOWHERE}"\nopenai-upstream = "${NOWHERE}"`,
  );
  const path = box.write(".cliff.toml", 'threshold = "20m"\nworking-set = 0');
  const script = `const url = Deno.env.get("ANTHROPIC_BASE_URL") + "/__cliff__/status";
    console.error("STARTED", (await (await fetch(url)).json()).threshold_tokens)`;
  const [run, bestOf, config, doctor] = await Promise.all([
    box.cliff(["run", "--", Deno.execPath(), "eval", script]),
    box.cliff(["best-of", "2", "--", "true"]),
    box.cliff(["config", "--json"]),
    box.cliff(["doctor"], { env: { PATH: box.home, CLIFF_PORT: `${freePort()}` } }),
  ]);
  const refusal = `the threshold of 20M in ${path} is not applied`;
  for (const text of [run.stderr, bestOf.stderr, config.stderr, doctor.stdout]) {
    assert.ok(text.includes(refusal), text);
  }
  assert.ok(run.stderr.includes(`${path} changes working-set to 0\nSTARTED 50000\n`), run.stderr);
  assert.deepEqual(JSON.parse(config.stdout).settings.threshold, { value: 50_000, source: user });
});
