import assert from "node:assert/strict";
import zlib from "node:zlib";
import { CLIFF, NOWHERE, scratch } from "../support/cliff.ts";
import { peakMemory } from "../support/memory.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { assertWorksFromMemory } from "../support/store.ts";

Deno.test("a compression bomb gets a 413 without being expanded", async () => {
  await using box = scratch();
  const zeros = new Uint8Array(2 ** 30);
  const quick = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } };
  const bombs = {
    gzip: zlib.gzipSync(zeros, { level: 1 }),
    br: zlib.brotliCompressSync(zeros, quick),
    zstd: zlib.zstdCompressSync(zeros),
  };
  for (const [coding, bomb] of Object.entries(bombs)) {
    const cliff = await box.serve(NOWHERE, ["--max-body", "16MiB"]);
    const response = await cliff.post(PATHS.chat, bomb, { "content-encoding": coding });
    assert.match(await response.text(), /--max-body/);
    assert.ok(
      peakMemory(cliff.child.pid) < 250e6,
      `${coding}: ${peakMemory(cliff.child.pid)} bytes`,
    );
  }
});

for (
  const [state, script] of Object.entries({
    "read-only": "mount -o remount,ro disk",
    "full": "head -c 9999999 /dev/zero > disk/filler 2>/dev/null || true",
  })
) {
  Deno.test(`a store on a ${state} disk fails no request`, async () => {
    await using provider = startProvider();
    await using box = scratch();
    const prepare = `mkdir disk; mount -t tmpfs -o size=1m none disk
      ${CLIFF.join(" ")} run --store disk/store true 2>/dev/null; ${script}; exec "$@"`;
    const wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", prepare, "sh"];
    const cliff = await box.serve(provider.url, ["--threshold", "6k", "--store", "disk/store"], {
      wrapper,
    });
    await assertWorksFromMemory(cliff, provider);
  });
}
