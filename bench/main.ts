// Usage: deno task bench [--tiny] [part…]. docs/performance.md gives the method.

import { cpus } from "node:os";
import { table } from "../src/base/terminal/table.ts";
import { footprint, startup } from "./footprint.ts";
import { cold, crowded, steady, warmUp, zstd } from "./latency.ts";
import { concurrent, streams } from "./load.ts";
import { startRig } from "./rig.ts";

const PARTS = { steady, cold, crowded, zstd, streams, concurrent, startup, footprint };

const tiny = Deno.args.includes("--tiny");
const asked = Deno.args.filter((arg) => arg !== "--tiny");
if (asked.some((name) => !(name in PARTS))) {
  console.error(`bench: expected --tiny or some of ${Object.keys(PARTS).join(", ")}`);
  Deno.exit(2);
}
const scale = tiny ? { MB: 20_000, rounds: () => 2 } : { MB: 1e6, rounds: (count) => count };
const figure = (value) => value?.toFixed(value < 1 ? 2 : value < 100 ? 1 : 0) ?? "";

await using rig = await startRig();
await warmUp(rig, scale);
const rows = [];
for (const name of asked.length > 0 ? asked : Object.keys(PARTS)) {
  console.error(`${name}…`);
  for await (
    const { work, unit, direct, nginx, relay, cliff, p99, target, met } of PARTS[name](rig, scale)
  ) {
    rows.push([
      `${work} (${unit})`,
      ...[direct, nginx, relay, cliff].map(figure),
      p99 ? `${figure(p99.relay)} / ${figure(p99.cliff)}` : "",
      relay ? (cliff / relay).toFixed(2) : "",
      target ?? "",
      tiny || !target ? "" : met ? "met" : "MISSED",
    ]);
  }
}
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Deno.build.target}, Deno ${Deno.version.deno}`,
);
if (tiny) console.log("Every size is a fiftieth of its label, so these figures mean nothing.");
const heading = [
  "Work",
  "direct",
  "nginx",
  "relay",
  "cliff",
  "p99 relay / cliff",
  "ratio",
  "target",
  "",
];
console.log(table(heading, rows, [0, 7, 8]));
