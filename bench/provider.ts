// The benchmark's provider. It only reads a request; `/check` validates it afterwards, off the clock.

import { Buffer } from "node:buffer";
import { violation as geminiViolation } from "../tests/support/gemini_provider.ts";
import { PATHS } from "../tests/support/provider.ts";
import { render, sse } from "../tests/support/replies.ts";
import { violation } from "../tests/support/rules.ts";

const EVENT_EVERY_MS = 2;
let last;

Deno.serve(
  { hostname: "127.0.0.1", port: Number(Deno.args[0]), onListen() {} },
  async (request) => {
    const { pathname } = new URL(request.url);
    const chunks = await Array.fromAsync(request.body ?? []);
    if (pathname === "/check") return new Response(check(Buffer.concat(chunks).toString()));
    const input = Math.round(chunks.reduce((sum, chunk) => sum + chunk.length, 0) / 4);
    const headers = { "content-type": "text/event-stream" };
    if (input < 100) return new Response(ticks(), { headers });
    const api = Object.keys(PATHS).find((api) => PATHS[api] === pathname);
    last = { api, chunks };
    if (!api) {
      const usageMetadata = { promptTokenCount: input, candidatesTokenCount: 1 };
      return new Response(`data: ${JSON.stringify({ usageMetadata })}\n\n`, { headers });
    }
    const bill = { input, cacheRead: 0, cacheWrite: 0, output: 1 };
    const asked = { stream_options: { include_usage: true } };
    return new Response(sse(render(api, { text: "ok" }, asked, "1", bill).events), { headers });
  },
);

/** What is wrong with the last request, which should hold the turn named. */
function check(newest) {
  if (!newest) return "";
  const text = Buffer.concat(last.chunks).toString();
  const body = JSON.parse(text);
  return (last.api ? violation(last.api, body) : geminiViolation(body, new Map())) ??
    (text.includes(newest) ? "" : `${newest} is missing`);
}

/** An endless stream whose events say when they were sent. A tiny request gets this. */
function ticks() {
  let timer;
  return new ReadableStream({
    start(stream) {
      timer = setInterval(() => {
        const event = {
          type: "content_block_delta",
          sent: performance.timeOrigin + performance.now(),
        };
        stream.enqueue(Buffer.from(sse([event])));
      }, EVENT_EVERY_MS);
    },
    cancel: () => clearInterval(timer),
  });
}
