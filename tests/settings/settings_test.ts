import assert from "node:assert/strict";
import { chosenSettings, withDefaults } from "../../src/core/settings/resolve.ts";

const resolve = (flags, env = {}) => withDefaults(chosenSettings(flags, env));

Deno.test("counts are read as people write them, and doubtful ones are refused", () => {
  for (const text of ["128000", "128k", "128K", "128_000", "128,000", " 128k\r", "0.128m"]) {
    assert.equal(resolve({ threshold: text }).threshold, 128_000, text);
  }
  for (
    const text of ["", "0", "-5", "12,80", "128.000", "1e5", "0x10", "12kk", "k", "9".repeat(30)]
  ) {
    assert.throws(
      () => resolve({ threshold: text }),
      /--threshold: invalid value .*expected a count/,
    );
  }
  assert.equal(resolve({}, { CLIFF_STORE_MAX_BYTES: "2 MiB" }).storeMaxBytes, 2 ** 21);
});

Deno.test("booleans are read in any case, and an empty variable is unset", () => {
  const shadow = (text) => resolve({}, { CLIFF_SHADOW: text }).shadow;
  assert.deepEqual(["1", "TRUE", "Yes", "on"].map(shadow), [true, true, true, true]);
  assert.deepEqual(["0", "False", "NO", "off", ""].map(shadow), Array(5).fill(false));
  assert.throws(() => shadow("maybe"), /CLIFF_SHADOW: invalid value "maybe"; expected 1\/0/);
});

Deno.test("a flag beats a variable, which beats the preset, which beats the default", () => {
  const env = {
    CLIFF_PRESET: "paper",
    CLIFF_THOUGHT_MAX_CHARS: "7",
    CLIFF_THINKING_MAX_CHARS: "8",
  };
  const settings = resolve({ thoughtMaxChars: "6", calibrate: true }, env);
  assert.deepEqual(
    [
      settings.thoughtMaxChars,
      settings.thinkingMaxChars,
      settings.carryMaxChars,
      settings.keepRecent,
    ],
    [6, 8, 0, 3],
  );
  assert.equal(settings.calibrate, false);
});

Deno.test("a bad URL is named without its credentials", () => {
  assert.throws(
    () => resolve({ openaiUpstream: "htp://me:secret@host/v1?key=secret" }),
    ({ message }) => message.includes("--openai-upstream") && !message.includes("secret"),
  );
});
