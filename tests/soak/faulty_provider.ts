// A provider that answers each request with text that only that request could get, and that
// misbehaves as the request's own `x-fault` header asks.

import { createServer } from "node:http";
import { sleep } from "../support/cliff.ts";
import { errorBody, PATHS } from "../support/provider.ts";
import { sse } from "../support/replies.ts";
import { violation } from "../support/rules.ts";

const WINDOW = 9000;

/** The whole answer to the request with this id. */
export const answerTo = (id) =>
  sse([
    { type: "message_start" },
    ...Array.from({ length: 8 }, (_, n) => ({ type: "delta", text: `${id} é😀 ${n}` })),
    { type: "message_stop" },
  ]);

export async function startFaultyProvider() {
  const invalid = [];
  const server = createServer(async (request, response) => {
    const chunks = await Array.fromAsync(request).catch(() => undefined);
    if (!chunks || !request.complete) return;
    const text = await new Blob(chunks).text();
    const { "x-id": id, "x-fault": fault } = request.headers;
    const api = Object.keys(PATHS).find((api) => PATHS[api] === request.url);
    const body = JSON.parse(text);
    const [conversation, turn] = id.split("/");
    const isOwn = text.includes(`"task of ${conversation}"`) && text.includes(`step ${turn}`) &&
      text.match(/of talk\d+/g).every((mention) => mention === `of ${conversation}`);
    const problem = violation(api, body) ?? (isOwn ? undefined : "not this request's history");
    if (problem) invalid.push(`${id}: ${problem}`);

    const refuse = (status, message) =>
      response.writeHead(status).end(JSON.stringify(errorBody(message)));
    const tokens = Math.floor(text.length / 4);
    if (body.model.startsWith("small") && tokens > WINDOW) {
      return refuse(400, `prompt is too long: ${tokens} tokens > ${WINDOW} maximum`);
    }
    if (fault === "refusal") return refuse(529, `Overloaded ${id}`);
    if (fault === "early reset") return request.socket.destroy();
    response.writeHead(200, { "content-type": "text/event-stream" });
    const bytes = new TextEncoder().encode(answerTo(id));
    for (let at = 0; at < bytes.length; at += 151) {
      response.write(bytes.subarray(at, at + 151));
      await sleep(fault === "stall" && at === 0 ? 2500 : 40);
      if (fault === "reset" && at > 0) return request.socket.destroy();
    }
    response.end();
  });
  await new Promise((resolve) =>
    server.listen({ port: 0, host: "127.0.0.1", backlog: 1024 }, resolve)
  );
  return { url: `http://127.0.0.1:${server.address().port}`, invalid };
}
