// Start-up time and memory, each in fresh processes.

import assert from "node:assert/strict";
import { sleep } from "../tests/support/cliff.ts";
import { memory, peakMemory } from "../tests/support/memory.ts";
import { History } from "./history.ts";
import { median, timed } from "./rig.ts";

export async function* startup({ box, cliff, routes }, { rounds }) {
  const empty = [Deno.execPath(), "run", "-A", "--no-config", box.write("empty.js", "")];
  const commands = {
    empty,
    "cliff run -- true": [cliff, "run", "--", "true"],
    "cliff statusline": [cliff, "statusline", "--port", new URL(routes.cliff.url).port],
  };
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let round = 0; round < rounds(40); round++) {
    for (const [name, command] of Object.entries(commands)) {
      const started = performance.now();
      assert.equal((await box.exec(command)).code, 0);
      times[name].push(performance.now() - started);
    }
  }
  const { empty: emptyTimes, ...ownTimes } = times;
  const relay = median(emptyTimes);
  for (const [name, samples] of Object.entries(ownTimes)) {
    const own = median(samples);
    const work = `\`${name}\`, against an empty program`;
    yield { work, unit: "ms", relay, cliff: own, target: "empty + 50 ms", met: own <= relay + 50 };
  }
}

export async function* footprint(rig, { MB, rounds }) {
  await using relay = await rig.startRelay();
  await using cliff = await rig.startCliff();
  await sleep(500);
  const idle = { relay: memory(relay.pid) / 1e6, cliff: memory(cliff.pid) / 1e6 };
  yield {
    work: "Memory, idle",
    unit: "MB",
    ...idle,
    target: "relay + 30 MB",
    met: idle.cliff <= idle.relay + 30,
  };

  const talks = Array.from({ length: 50 }, () => new History("anthropic", 4 * MB));
  for (let round = 0; round < rounds(8); round++) {
    for (const talk of talks) await timed(cliff, talk.path, talk.grow().body());
  }
  const added = peakMemory(cliff.pid) / 1e6 - idle.cliff;
  const work = "Peak memory over idle, 50 conversations of 4 MB";
  yield { work, unit: "MB", cliff: added, target: "300 MB", met: added <= 300 };

  await using fresh = await rig.startCliff();
  const history = new History("anthropic", 64 * MB);
  const body = history.body();
  await timed(fresh, history.path, body);
  await rig.check(history);
  const share = peakMemory(fresh.pid) / body.length;
  yield {
    work: "Peak memory against a cold 64 MB body",
    unit: "×",
    cliff: share,
    target: "5×",
    met: share <= 5,
  };
}
