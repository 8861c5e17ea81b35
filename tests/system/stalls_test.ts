// Inputs that once took quadratic time or many times their size in memory. The proxy runs under a
// cap on its processor time, far above what linear work needs, and dies if it passes that.

import assert from "node:assert/strict";
import zlib from "node:zlib";
import { scratch } from "../support/cliff.ts";
import { peakMemory } from "../support/memory.ts";

const CPU_SECONDS = 20;

/** Sends one body through a fresh proxy, and gives what it did. */
async function through(body, flags = ["--threshold", "8k"]) {
  let received = 0;
  await using sink = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      for await (const chunk of request.body) received += chunk.length;
      return Response.json({});
    },
  );
  await using box = scratch();
  const wrapper = ["prlimit", `--cpu=${CPU_SECONDS}`];
  const cliff = await box.serve(`http://127.0.0.1:${sink.addr.port}`, flags, { wrapper });
  const json = typeof body === "string" ? body : JSON.stringify({ model: "m", messages: body });
  const packed = zlib.gzipSync(json, { level: 1 });
  const response = await cliff.post("/v1/messages", packed, { "content-encoding": "gzip" });
  assert.equal(response.status, 200, await response.text());
  const { passthrough, cliffs } = await cliff.status();
  return {
    passthrough,
    cliffs,
    received,
    packed: packed.length,
    peak: peakMemory(cliff.child.pid),
  };
}

const user = (...content) => ({ role: "user", content });
const assistant = (...content) => ({ role: "assistant", content });
const text = (text) => ({ type: "text", text });
const call = (id, name = "Bash") => ({ type: "tool_use", id: `c${id}`, name, input: {} });
const result = (id, content = "x".repeat(200)) => ({
  type: "tool_result",
  tool_use_id: `c${id}`,
  content,
});
const turns = (
  count,
  turn,
) => [user(text("task")), ...Array.from({ length: count }, (_, n) => turn(n)).flat()];
const ordinary = (n) => [assistant(call(`o${n}`)), user(result(`o${n}`, "x".repeat(4000)))];
const after = (...messages) => [...turns(0), ...messages, ...turns(12, ordinary).slice(1)];
const late = (by) =>
  turns(30_000, (n) => [assistant(call(n)), user(n < by ? text("go") : result(n - by))]);

const COMPACTED = {
  "blank lines in assistant text": () =>
    after(assistant(text(`a${"\n".repeat(400_000)}b`)), user(text("go"))),
  "results with no call": () => turns(50_000, (n) => [assistant(text("so")), user(result(n))]),
  "paragraphs in a system message": () =>
    after(assistant(text("so")), user(text("go")), {
      role: "system",
      content: "a\n\n".repeat(3e6),
    }),
  "wrappers that never close": () =>
    after(
      assistant(text("so")),
      user(text("a <system-reminder>".repeat(500_000) + "</system-reminder>.")),
    ),
  "a skill on every turn": () =>
    turns(
      20_000,
      (
        n,
      ) => [
        assistant(text("so")),
        user(text(`Base directory for this skill: /s${n}\n${"x".repeat(200)}`)),
      ],
    ),
};

for (const [name, messages] of Object.entries(COMPACTED)) {
  Deno.test(`${name}: compacted in linear time`, async () => {
    const { passthrough, cliffs } = await through(messages());
    assert.deepEqual([passthrough, cliffs], [{}, 1]);
  });
}

const UNFOLDABLE = {
  "results one turn late": () => late(1),
  "results two turns late": () => late(2),
  "calls that never finish": () =>
    turns(30_000, (n) => [assistant(call(n)), user({ ...result(n), status: "running" })]),
};

for (const [name, messages] of Object.entries(UNFOLDABLE)) {
  Deno.test(`${name}: sent on in linear time`, async () => {
    assert.deepEqual((await through(messages())).passthrough, {});
  });
}

const many = (count) => Array(count).fill("{}").join();
const TOO_COMPLEX = {
  "blocks": () => `{"messages":[{"role":"user","content":[${many(1e7)}]}]}`,
  "messages": () => `{"messages":[${many(1e7)}]}`,
  "blocks over many messages": () =>
    `{"messages":[${Array(2000).fill(`{"content":[${many(5000)}]}`)}]}`,
  "tools before the history": () => `{"tools":[${many(1e7)}],"messages":[]}`,
  "tools after the history": () => `{"messages":[],"tools":[${many(1e7)}]}`,
};

for (const [name, body] of Object.entries(TOO_COMPLEX)) {
  Deno.test(`ten million empty ${name} pass through as they came`, async () => {
    const { passthrough, received, packed, peak } = await through(body());
    assert.deepEqual([passthrough, received], [{ too_complex: 1 }, packed]);
    assert.ok(peak < 700e6, `${peak} bytes`);
  });
}

Deno.test("emoji take no more memory than as many bytes of ASCII", async () => {
  const peakWith = async (four) =>
    (await through(after(assistant(call(0)), user(result(0, four.repeat(25e6)))))).peak;
  const [ascii, emoji] = [await peakWith("abcd"), await peakWith("😀")];
  assert.ok(emoji < 1.3 * ascii, `${emoji} against ${ascii} bytes`);
});
