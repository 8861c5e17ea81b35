// Installs the agents, then tests with them where only loopback exists.
//
//   task test:agents [FILE...] [--filter TEXT] [--update | --latest]
//
// --update writes the manual's support table. --latest runs the scenario, or the files given, on
// the newest published versions.

import { parseArgs } from "node:util";
import { install, latestVersions, PINNED } from "./packages.ts";

const { values: { filter, latest, update }, positionals: files } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: { filter: { type: "string" }, latest: { type: "boolean" }, update: { type: "boolean" } },
});
if (latest && update) throw new Error("the support table is of the pinned versions, not --latest");

const versions = latest ? await latestVersions() : PINNED;
await install(versions);

const byDefault = latest ? "tests/real_agents/scenario_test.ts" : "tests/real_agents";
const { code } = await new Deno.Command("unshare", {
  args: [
    ...["--net", ...Deno.uid() === 0 ? [] : ["--map-root-user"]],
    ...["sh", "-c", 'ip link set lo up && exec "$@"', "sh"],
    ...[Deno.execPath(), "test", "-A", "--no-check", "--cached-only"],
    ...files.length > 0 ? files : [byDefault],
    ...filter ? ["--filter", filter] : [],
    ...update ? ["--", "--update"] : [],
  ],
  env: latest ? { LATEST_AGENTS: JSON.stringify(versions) } : {},
}).spawn().status;
Deno.exit(code);
