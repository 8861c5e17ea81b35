// Usage: deno task bench [--tiny] [part…]. docs/performance.md gives the method.

import { cpus } from "node:os";
import { footprint, startup } from "./footprint.ts";
import { cold, crowded, steady, warmUp, zstd } from "./latency.ts";
import { concurrent, streams } from "./load.ts";
import { inFull, markdown } from "./report.ts";
import { startRig } from "./rig.ts";

const PARTS = { steady, cold, crowded, zstd, streams, concurrent, startup, footprint };

const tiny = Deno.args.includes("--tiny");
const asked = Deno.args.filter((arg) => arg !== "--tiny");
if (asked.some((name) => !(name in PARTS))) {
  console.error(`bench: expected --tiny or some of ${Object.keys(PARTS).join(", ")}`);
  Deno.exit(2);
}
const scale = tiny ? { MB: 20_000, rounds: () => 2 } : { MB: 1e6, rounds: (count) => count };

await using rig = await startRig();
await warmUp(rig, scale);
const rows = [];
for (const name of asked.length > 0 ? asked : Object.keys(PARTS)) {
  console.error(`${name}, from ${Math.round(performance.now() / 1000)} s`);
  for await (const row of PARTS[name](rig, scale)) {
    console.error(`  ${inFull(row)}`);
    rows.push(row);
  }
}
const machine = `${cpus().length} × ${cpus()[0].model}, ${Deno.build.target}`;
console.log(`One run on ${machine}, with Deno ${Deno.version.deno}.`);
if (tiny) console.log("Every size is a fiftieth of its label, so these figures mean nothing.");
console.log(`\n${markdown(rows, !tiny)}`);
