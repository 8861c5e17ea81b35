// `task fuzz [seconds] [seed] [first case]`: runs the cases in a child process, under caps on memory
// and on the time that one case may take. The seed and a case's number decide its input.

import { fileURLToPath } from "node:url";

const HEAP_MIB = 768;
/** A case takes a second at most, unless some work is quadratic. */
const CASE_SECONDS = 20;
const CASES = fileURLToPath(new URL("cases.ts", import.meta.url));

const [seconds = "60", seed = `${Date.now() % 1e9}`, first = "0"] = Deno.args;
if (![seconds, first].every((it) => /^\d+$/.test(it))) {
  console.error("usage: task fuzz [seconds] [seed] [first case]");
  Deno.exit(2);
}

function start(...args) {
  const caps = `--v8-flags=--max-old-space-size=${HEAP_MIB}`;
  return new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", caps, CASES, seed, ...args],
    stdout: "piped",
  }).spawn();
}

/** Runs a child to its end, or until it has been silent for too long. */
async function watch(child) {
  let stalled = false;
  const watchdog = () =>
    setTimeout(() => {
      stalled = true;
      child.kill("SIGKILL");
    }, CASE_SECONDS * 1000);
  let timer = watchdog();
  let tail = "";
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    tail = (tail + text).slice(-200);
    clearTimeout(timer);
    timer = watchdog();
  }
  clearTimeout(timer);
  const [, number, target] = /(\d+) (\w+)\n$/.exec(tail) ?? [];
  return { passed: (await child.status).success, stalled, number, target };
}

console.log(`fuzzing for ${seconds} s with seed ${seed}`);
const { passed, stalled, number, target } = await watch(start(first, seconds));
if (passed) {
  console.log(`${number - first + 1} cases passed`);
  Deno.exit(0);
}
if (number === undefined) {
  console.error("the fuzzer did not start");
  Deno.exit(1);
}
const file = Deno.makeTempFileSync({ prefix: "cliff-fuzz-" });
await watch(start(number, "0", file));
console.error(`case ${number} (${target}) ${stalled ? `took over ${CASE_SECONDS} s` : "failed"}
its input: ${file}
run it alone: scripts/deno task fuzz 0 ${seed} ${number}`);
Deno.exit(1);
