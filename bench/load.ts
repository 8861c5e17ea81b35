// Streams, and many conversations at once.

import { PATHS } from "../tests/support/provider.ts";
import { History } from "./history.ts";
import { overRelay, shareOfRelay } from "./report.ts";
import { median, timed } from "./rig.ts";

const TINY = JSON.stringify({
  model: "m",
  stream: true,
  messages: [{ role: "user", content: "go" }],
});

/** Reads a stream until `enough`. Each piece gives when it arrived, and how long its last event took. */
async function listen({ url }, enough) {
  const pieces = [];
  const { body } = await fetch(url + PATHS.anthropic, { method: "POST", body: TINY });
  for await (const text of body.pipeThrough(new TextDecoderStream())) {
    const at = performance.timeOrigin + performance.now();
    pieces.push({ at, delay: at - Number(text.match(/[\d.]+(?=\}\n\n$)/)) });
    if (enough(pieces)) return pieces;
  }
}

/** One figure for each route, from several runs of `measure` in turn. */
async function eachRoute(rig, runs, measure, combine) {
  const values = {};
  for (let run = 0; run < runs; run++) {
    for (const [name, route] of Object.entries(rig.routes)) {
      (values[name] ??= []).push(await measure(route));
    }
  }
  return Object.fromEntries(
    Object.entries(values).map(([name, all]) => [name, combine(all.flat())]),
  );
}

export async function* streams(rig, { MB, rounds }) {
  const delays = async (route) =>
    (await listen(route, ({ length }) => length >= 100)).map(({ delay }) => delay);
  const event = await eachRoute(rig, rounds(5), delays, median);
  // The two processes' clocks differ by a constant, so delays count from the direct route's.
  for (const name of Object.keys(event).reverse()) event[name] -= event.direct;
  yield { work: "A streamed event, beyond direct", unit: "ms", ...event, target: overRelay(0.2) };

  const gap = await eachRoute(rig, rounds(3), async (route) => {
    const bodies = Array.from({ length: 3 }, () => new History("anthropic", 16 * MB).body());
    let done = false;
    const listening = listen(route, ({ length }) => done && length > 1);
    for (const body of bodies) await timed(route, PATHS.anthropic, body);
    done = true;
    return (await listening).map(({ at }, index, all) => at - (all[index - 1]?.at ?? at));
  }, (gaps) => Math.max(...gaps));
  const work = "Longest gap in a stream, during first sight of 16 MB";
  yield { work, unit: "ms", ...gap, target: overRelay(50) };
}

export async function* concurrent(rig, { MB, rounds }) {
  const turns = rounds(12);
  const rate = await eachRoute(rig, rounds(3), async (route) => {
    const talks = Array.from({ length: 32 }, () => new History("anthropic", MB));
    await Promise.all(talks.map((talk) => timed(route, talk.path, talk.body())));
    const bodies = talks.map((talk) => Array.from({ length: turns }, () => talk.grow().body()));
    const started = performance.now();
    await Promise.all(bodies.map(async (own) => {
      for (const body of own) await timed(route, PATHS.anthropic, body);
    }));
    return 32 * turns / (performance.now() - started) * 1000;
  }, median);
  const work = "32 conversations of 1 MB at once";
  yield { work, unit: "requests/s", ...rate, target: shareOfRelay(0.7) };
}
