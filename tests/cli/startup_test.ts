import assert from "node:assert/strict";
import { output } from "../../src/base/system/processes.ts";
import { ROOT } from "../support/cliff.ts";

/** Deno loads these quickly. node:fs, node:crypto and node:process each take as long as all of them. */
const QUICK = /^node:(?:buffer|os|path|timers\/promises|url|util)$/;

/** All that is loaded with a file, each with the chain of imports that leads to it. */
async function loadedWith(file) {
  const info = await output([Deno.execPath(), "info", "--json", "--no-npm", file], { cwd: ROOT });
  const { roots: [root], modules } = JSON.parse(info);
  const chains = new Map([[root, file]]);
  for (const [url, chain] of chains) {
    const { dependencies = [] } = modules.find(({ specifier }) => specifier === url) ?? {};
    for (const { specifier, code, isDynamic } of dependencies) {
      if (!code || isDynamic || chains.has(code.specifier)) continue;
      chains.set(code.specifier, `${chain} -> ${specifier}`);
    }
  }
  return chains;
}

Deno.test("nothing slow is loaded for the help or for a status line", async () => {
  const files = ["cli/main.ts", "live/targets.ts", "statusline/statusline.ts"];
  for (const file of files) {
    const loaded = await loadedWith(`src/commands/${file}`);
    assert.ok(loaded.has("node:path"));
    for (const [url, chain] of loaded) {
      const isOurs = url.startsWith("file:") && !url.includes("/src/core/engine/");
      assert.ok(isOurs || QUICK.test(url) || url.startsWith("npm:commander"), chain);
    }
  }
});
