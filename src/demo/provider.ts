import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import { type JsonObject, object, objects } from "../wire/json.ts";
import { STEPS } from "./script.ts";

/** A request as the provider saw it. */
export interface Received {
  messages: JsonObject[];
  tokens: number;
  /** Tokens at its start that the previous request began with too. */
  cachedTokens: number;
}

/** A stand-in for Anthropic on loopback. It answers with the script's steps, and keeps each request. */
export function startProvider(): { origin: string; received: Received[]; stop(): Promise<void> } {
  const received: Received[] = [];
  let previous = "";
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const body = await request.text();
    let shared = 0;
    while (shared < body.length && body[shared] === previous[shared]) shared++;
    previous = body;
    const tokens = Math.floor(body.length / CHARS_PER_TOKEN);
    const cachedTokens = Math.floor(shared / CHARS_PER_TOKEN);
    const step = STEPS[received.length];
    received.push({ messages: objects(object(JSON.parse(body)).messages), tokens, cachedTokens });
    const call = { type: "tool_use", id: `call_${received.length}`, name: step?.tool };
    return Response.json({
      content: [
        ...(step?.says ? [{ type: "text", text: step.says }] : []),
        { ...call, input: step?.input },
      ],
      usage: { input_tokens: tokens - cachedTokens, cache_read_input_tokens: cachedTokens },
    });
  });
  return {
    origin: `http://127.0.0.1:${server.addr.port}`,
    received,
    stop: () => server.shutdown(),
  };
}
