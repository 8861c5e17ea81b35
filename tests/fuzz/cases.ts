// The fuzzer's child process: `cases.ts SEED FIRST SECONDS [FILE]`. It names each case on standard
// output before it starts, so that one which never ends is known. With FILE it only saves an input.

import { Random } from "./random.ts";
import * as requests from "./requests.ts";
import * as spans from "./spans.ts";
import * as transcripts from "./transcripts.ts";

/** Buffers are outside the heap, and so outside its cap. */
const MOST_RESIDENT_BYTES = 1.5 * 2 ** 30;
const TARGETS = { ...spans, ...requests, ...transcripts };
/** How many cases of each target are in a round. Cheap ones get more. */
const ROUND = Object.entries({
  spans: 20,
  brokenSpans: 10,
  damagedTranscripts: 30,
  clientTexts: 5,
  damagedRequests: 5,
  repeatedTexts: 2,
  repeatedPhrases: 2,
  repeatedLines: 1,
}).flatMap(([name, count]) => Array(count).fill(name));

const [seed, first, seconds, file] = Deno.args;
const end = performance.now() + Number(seconds) * 1000;
let number = Number(first);
do {
  const name = ROUND[number % ROUND.length];
  console.log(`${number} ${name}`);
  const input = TARGETS[name].make(new Random(`${seed} ${number++}`));
  if (file) Deno.writeTextFileSync(file, typeof input === "string" ? input : JSON.stringify(input));
  else await TARGETS[name].check(input);
  if (Deno.memoryUsage().rss > MOST_RESIDENT_BYTES) throw new Error("over the cap on memory");
} while (performance.now() < end);
