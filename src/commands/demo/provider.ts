import { type JsonObject, object, objects } from "../../base/wire/json.ts";
import { CHARS_PER_TOKEN } from "../../core/compaction/text.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { bill, cacheRulesOf } from "../../core/models/prompt_cache.ts";
import { MODEL, STEPS } from "./script.ts";

/** A request as the provider saw it. */
export interface Received {
  messages: JsonObject[];
  usage: Usage;
}

/** A stand-in for Anthropic on loopback. It answers with the script's steps, and keeps each request. */
export function startProvider(
  clock: () => number,
): { origin: string; received: Received[]; stop(): Promise<void> } {
  const received: Received[] = [];
  const cache = { model: MODEL, time: 0, misses: 0 };
  let previous = "";
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const body = await request.text();
    let shared = 0;
    while (shared < body.length && body[shared] === previous[shared]) shared++;
    const prompt = {
      model: cache.model,
      time: clock(),
      tokens: Math.floor(body.length / CHARS_PER_TOKEN),
      shared: Math.floor(shared / CHARS_PER_TOKEN),
      extendsARequest: shared >= previous.length - "]}".length,
      fixed: 0,
    };
    const usage = bill(cacheRulesOf(cache.model, "anthropic", false), cache, prompt, 0);
    previous = body;
    cache.time = prompt.time;
    const step = STEPS[received.length];
    received.push({ messages: objects(object(JSON.parse(body)).messages), usage });
    const call = { type: "tool_use", id: `call_${received.length}`, name: step?.tool };
    return Response.json({
      content: [
        ...(step?.says ? [{ type: "text", text: step.says }] : []),
        { ...call, input: step?.input },
      ],
      usage: {
        input_tokens: usage.input - usage.cacheRead - usage.cacheWrite,
        cache_read_input_tokens: usage.cacheRead,
        cache_creation_input_tokens: usage.cacheWrite,
      },
    });
  });
  return {
    origin: `http://127.0.0.1:${server.addr.port}`,
    received,
    stop: () => server.shutdown(),
  };
}
