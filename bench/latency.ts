// The time of single requests, on every route in turn.

import { hash } from "node:crypto";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { History, SHAPES } from "./history.ts";
import { atMost, overRelay, timesRelay } from "./report.ts";
import { median, quantile, timed } from "./rig.ts";

/** Sends `rounds` requests down each route, in an order that rotates. */
async function race(rig, rounds, next, encodeForCliff) {
  const routes = Object.entries(rig.routes);
  const times = Object.fromEntries(routes.map(([name]) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const history = await next(round);
    const plain = [history.body()];
    const forCliff = await encodeForCliff?.(plain[0]) ?? plain;
    for (const at of routes.keys()) {
      const [name, route] = routes[(at + round) % routes.length];
      times[name].push(await timed(route, history.path, ...name === "cliff" ? forCliff : plain));
      if (name === "cliff" && round % 5 === 0) await rig.check(history);
    }
  }
  return times;
}

/** A conversation that grows by a turn, and is replaced before it is a fifth too large. */
function growing(rig, shape, bytes) {
  const turns = Math.max(5, Math.floor(bytes / 5 / 4000));
  let history;
  return async (round) => {
    if (round % turns === 0) {
      history = new History(shape, bytes);
      await timed(rig.routes.cliff, history.path, history.body());
    }
    return history.grow();
  };
}

function row(work, times, target) {
  const byRoute = (figureOf) =>
    Object.fromEntries(Object.entries(times).map(([name, all]) => [name, figureOf(all)]));
  return {
    work,
    unit: "ms",
    ...byRoute(median),
    p99: byRoute((all) => quantile(all, 0.99)),
    target,
  };
}

/** What the runtime alone takes to read a cold body, in three native calls. */
function bareReading(bytes) {
  const body = new History("anthropic", bytes).body();
  const started = performance.now();
  JSON.parse(new TextDecoder().decode(body));
  hash("sha256", body);
  return performance.now() - started;
}

export async function warmUp(rig, { rounds }) {
  for (const shape of SHAPES) await race(rig, rounds(150), growing(rig, shape, 100_000));
}

export async function* steady(rig, { MB, rounds }) {
  const sizes = [
    [0.1, 100, overRelay(2)],
    [1, 60, overRelay(2)],
    [4, 40, timesRelay(0.75)],
    [16, 15, timesRelay(0.5)],
  ];
  for (const [size, count, target] of sizes) {
    for (const shape of SHAPES) {
      const times = await race(rig, rounds(count), growing(rig, shape, size * MB));
      yield { ...row(`Steady, ${size} MB`, times, target), shape };
    }
  }
}

export async function* cold(rig, { MB, rounds }) {
  for (const [size, count] of [[4, 9], [16, 5]]) {
    for (const shape of SHAPES) {
      const times = await race(rig, rounds(count), () => new History(shape, size * MB));
      yield { ...row(`First sight, ${size} MB`, times, timesRelay(7)), shape };
    }
    const floors = Array.from({ length: rounds(count) }, () => bareReading(size * MB));
    yield {
      work: `Decode, parse and hash ${size} MB, no proxy`,
      unit: "ms",
      direct: median(floors),
    };
  }
  const coldAt = async (size) =>
    median((await race(rig, rounds(3), () => new History("anthropic", size * MB))).cliff);
  const growth = await coldAt(64) / await coldAt(6.4);
  yield { work: "First sight, 64 MB against 6.4 MB", unit: "×", cliff: growth, target: atMost(12) };
}

export async function* crowded(rig, { MB, rounds }) {
  const trunk = new History("anthropic", 4 * MB);
  const crowds = {
    "40 forks of 4 MB": Array.from({ length: rounds(40) }, () => trunk.fork()),
    "70 conversations of 4 MB, over the cache": Array.from(
      { length: rounds(70) },
      () => new History("anthropic", 4 * MB),
    ),
  };
  for (const [work, crowd] of Object.entries(crowds)) {
    const next = (round) => crowd[round % crowd.length].grow().grow().grow();
    await race(rig, crowd.length, next);
    yield row(work, await race(rig, crowd.length, next), timesRelay(4));
  }
}

export async function* zstd(rig, { MB, rounds }) {
  const decodes = [];
  const compress = async (body) => {
    const packed = zlib.zstdCompressSync(body);
    const started = performance.now();
    await promisify(zlib.zstdDecompress)(packed);
    decodes.push(performance.now() - started);
    return [packed, { "content-encoding": "zstd" }];
  };
  // Only cliff gets it compressed. At a tiny size it would pass that on, which /check cannot read.
  const times = await race(
    rig,
    rounds(40),
    growing(rig, "responses", Math.max(4 * MB, 1e6)),
    compress,
  );
  const decoding = Number(median(decodes).toFixed(1));
  yield row("Steady, 4 MB, sent to cliff as zstd", times, overRelay(decoding));
}
