import assert from "node:assert/strict";
import { APIS, Conversation } from "../support/conversation.ts";
import { forwarder } from "../support/engine.ts";

/** Pairs of arguments that differ only in what would be ignored on a block. */
const LOOK_ALIKES = [
  [{ cache_control: "FIRST" }, { cache_control: "SECOND" }],
  [{ a: [{ prompt_cache_breakpoint: "FIRST" }] }, { a: [{ prompt_cache_breakpoint: "SECOND" }] }],
  [{ content: [{ type: "FIRST", text: "x" }] }, { content: [{ type: "SECOND", text: "x" }] }],
];

for (const api of APIS) {
  Deno.test(`${api}: forks that differ only in a tool's arguments each get their own text`, async () => {
    for (const inputs of LOOK_ALIKES) {
      const forward = forwarder({ threshold: 6000 });
      const fork = (input) => new Conversation(api).step({ calls: [{ input }] }).steps(12);
      assert.match((await forward(fork(inputs[0]))).summary, /FIRST/);
      assert.match((await forward(fork(inputs[1]))).summary, /SECOND/);
    }
  });

  Deno.test(`${api}: an argument that is no string, whatever its keys, is compacted like any`, async () => {
    const odd = { toString: true, valueOf: 1 };
    const input = { query: odd, path: [odd], command: null };
    const talk = new Conversation(api).step({ calls: [{ input }] }).steps(12);
    assert.match((await forwarder({ threshold: 6000 })(talk)).summary, /"query":\{"toString":true/);
  });
}
