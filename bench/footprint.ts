// Start-up time and memory, each in fresh processes.

import assert from "node:assert/strict";
import { ROOT, sleep } from "../tests/support/cliff.ts";
import { memory, peakMemory } from "../tests/support/memory.ts";
import { History } from "./history.ts";
import { atMost, overRelay } from "./report.ts";
import { median, timed } from "./rig.ts";

/** The median of each measure, taken in turn. */
async function inTurn(rounds, measures) {
  const times = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(measures)) times[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

export async function* startup({ box, cliff, routes, upstreams }, { rounds }) {
  const deno = [Deno.execPath(), "run", "-A", "--no-config"];
  const request = box.write("request.json", new History("anthropic", 0).body().toString());
  const client = [...deno, `${ROOT}bench/client.ts`, request];
  const toAnswer = async (command, env) => {
    const started = Date.now();
    const { code, stdout, stderr } = await box.exec(command, { env });
    assert.equal(code, 0, stderr);
    return Number(stdout) - started;
  };
  const answer = await inTurn(rounds(15), {
    relay: () => toAnswer(client, { ANTHROPIC_BASE_URL: routes.relay.url }),
    cliff: () => toAnswer([cliff, "run", ...upstreams, "--", ...client]),
  });
  yield { work: "`cliff run`, to the first answer", unit: "ms", ...answer, target: overRelay(200) };

  const empty = box.write("empty.js", "");
  const toExit = async (command) => {
    const started = performance.now();
    assert.equal((await box.exec(command)).code, 0);
    return performance.now() - started;
  };
  const exit = await inTurn(rounds(15), {
    relay: () => toExit([...deno, empty]),
    cliff: () => toExit([cliff, "statusline", "--port", new URL(routes.cliff.url).port]),
  });
  const work = "`cliff statusline`, against an empty program";
  yield { work, unit: "ms", ...exit, target: overRelay(120) };
}

export async function* footprint(rig, { MB, rounds }) {
  await using relay = await rig.startRelay();
  await using cliff = await rig.startCliff();
  await sleep(500);
  const idle = { relay: memory(relay.pid) / 1e6, cliff: memory(cliff.pid) / 1e6 };
  yield { work: "Memory, idle", unit: "MB", ...idle, target: overRelay(30) };

  const talks = Array.from({ length: 50 }, () => new History("anthropic", 4 * MB));
  for (let round = 0; round < rounds(8); round++) {
    for (const talk of talks) await timed(cliff, talk.path, talk.grow().body());
  }
  const added = peakMemory(cliff.pid) / 1e6 - idle.cliff;
  const work = "Peak memory over idle, 50 conversations of 4 MB";
  yield { work, unit: "MB", cliff: added, target: atMost(350) };

  await using fresh = await rig.startCliff();
  const history = new History("anthropic", 64 * MB);
  const body = history.body();
  await timed(fresh, history.path, body);
  await rig.check(history);
  const share = peakMemory(fresh.pid) / body.length;
  yield {
    work: "Peak memory against a new 64 MB body",
    unit: "×",
    cliff: share,
    target: atMost(5),
  };
}
