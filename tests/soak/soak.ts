// 200 streaming conversations through one `cliff serve` on loopback, with seeded faults.
// Usage: deno task soak [seconds] [seed]

import assert from "node:assert/strict";
import { build } from "../../scripts/build/program.ts";
import { freePort, scratch, sleep } from "../support/cliff.ts";
import { APIS, Conversation, filler } from "../support/conversation.ts";
import { memory } from "../support/memory.ts";
import { PATHS } from "../support/provider.ts";
import { digest } from "../support/rules.ts";
import { answerTo, startFaultyProvider } from "./faulty_provider.ts";

const [seconds = 180, seed = 1] = Deno.args.map(Number);
const CONVERSATIONS = 200;
const TURNS = 40;
const FAULTS = ["reset", "early reset", "stall", "refusal", "hang-up"];
const FAULT_RATE = 0.1;
/** The kills come early, so that one process lives long enough to show its memory. */
const KILLS_AT = [0.08, 0.2];
/** In a shorter run the caches are still filling. */
const MOST_GROWTH = seconds >= 1800 ? 1.05 : 1.25;

const chance = (...key) => parseInt(digest(`${seed} ${key}`).slice(0, 8), 16) / 2 ** 32;

const provider = await startFaultyProvider();
const box = scratch();
await build(`${box.home}/bin`, Deno.build.target, true);
const flags = ["--port", `${freePort()}`, "--threshold", "12k"];
const options = { program: [`${box.home}/bin/cliff`], env: { CLIFF_STORE_MAX_BYTES: "32MiB" } };
const start = () => box.serve(provider.url, flags, options);
let cliff = await start();
/** Odd while cliff is down. */
let life = 0;
const began = Date.now();
const progress = () => (Date.now() - began) / (seconds * 1000);
const outcomes = {};
const failures = [];

/** Sends one request, and says what is wrong with its outcome, if anything. */
async function attempt(talk, id, fault) {
  const expected = answerTo(id);
  const lifeAtStart = life;
  const request = {
    method: "POST",
    headers: { "x-id": id, "x-fault": fault },
    body: JSON.stringify(talk.body()),
  };
  let [status, text, ended] = [0, "", false];
  try {
    const response = await fetch(cliff.url + PATHS[talk.api], request);
    status = response.status;
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      text += piece;
      if (fault === "hang-up") break;
    }
    ended = fault !== "hang-up";
  } catch { /* judged below */ }

  if (status === 200 && !(ended ? text === expected : expected.startsWith(text))) {
    return "an altered answer";
  }
  if (!ended && (life !== lifeAtStart || life % 2 === 1)) return void (count("lost to a kill"));
  const asExpected = {
    "reset": !ended,
    "early reset": status === 502,
    "refusal": status === 529 && text.includes(id),
    "hang-up": status === 200,
  }[fault] ?? (status === 200 && ended);
  count(fault);
  return asExpected ? undefined : `${status} ${text.slice(0, 200)}`;
}

function count(outcome) {
  outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
}

async function converse(slot) {
  for (let n = slot; progress() < 1; n += CONVERSATIONS) {
    const model = n % 4 === 0 ? `small-${n % 40}` : "large";
    const talk = new Conversation(APIS[n % 3], { task: `task of talk${n}`, model, stream: true });
    const turns = TURNS * (0.5 + chance(n));
    while (talk.turns < turns && progress() < 1) {
      talk.step({ text: `word of talk${n}`, calls: [{ result: filler(3000) }] });
      const id = `talk${n}/${talk.turns}`;
      const problemWith = FAULTS[Math.floor(chance(id) / FAULT_RATE * FAULTS.length)] ?? "none";
      const problem = await attempt(talk, id, problemWith);
      if (problem) failures.push(`${id} with fault ${problemWith}: ${problem}`);
      while (life % 2 === 1) await sleep(50);
    }
  }
}

async function killAndMeasure() {
  for (const at of KILLS_AT) {
    while (progress() < at) await sleep(50);
    life++;
    cliff.child.kill("SIGKILL");
    await cliff.child.status;
    cliff = await start();
    life++;
  }
  const peaks = [0, 0, 0];
  for (let third; (third = Math.floor(progress() * 3)) < 3; await sleep(250)) {
    peaks[third] = Math.max(peaks[third], Math.round(memory(cliff.child.pid) / 1e6));
  }
  return peaks;
}

const talks = Array.from({ length: CONVERSATIONS }, (_, slot) => converse(slot));
const [peakMB] = await Promise.all([killAndMeasure(), ...talks]);
const { cliffs, recoveries, passthrough } = await cliff.status();
await box[Symbol.asyncDispose]();

console.log({ seconds, seed, requestsByFault: outcomes });
console.log("Since the last restart:", {
  cliffs,
  recoveries,
  passthrough,
  peakMBByThird: peakMB,
});
assert.deepEqual([...failures, ...provider.invalid].slice(0, 10), []);
assert.deepEqual(passthrough, {});
assert.ok(
  cliffs > 0 && FAULTS.every((fault) => outcomes[fault] > 0),
  "the run was too short to test",
);
assert.ok(peakMB[2] <= peakMB[1] * MOST_GROWTH, "memory is still growing");
console.log("No answer was altered, no history was invalid, and memory levelled off.");
Deno.exit(0);
