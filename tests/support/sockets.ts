// Raw TCP, for what fetch and Deno.serve are too well-behaved to do.

import { connect, createServer } from "node:net";

/** A server that calls `onRequest(socket, text)` for each whole HTTP request. */
export async function rawServer(onRequest, port = 0) {
  const sockets = new Set();
  const server = createServer((socket) => {
    sockets.add(socket);
    let text = "";
    socket.on("close", () => sockets.delete(socket)).on("error", () => {}).on("data", (data) => {
      text += data.toString("latin1");
      const bodyStart = text.indexOf("\r\n\r\n") + 4;
      const length = Number(/content-length: (\d+)/i.exec(text)?.[1] ?? 0);
      if (bodyStart < 4 || text.length < bodyStart + length) return;
      onRequest(socket, text);
      text = "";
    });
  });
  await new Promise((resolve) => server.listen(port, "127.0.0.1", resolve));
  return {
    port: server.address().port,
    url: `http://127.0.0.1:${server.address().port}`,
    sockets,
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** Sends `text` as it is, and gives all that comes back before the server closes. */
export function rawRequest(url, text) {
  return new Promise((resolve) => {
    let answer = "";
    const socket = connect(Number(new URL(url).port), "127.0.0.1", () => socket.write(text));
    socket.on("data", (data) => answer += data).on("error", () => {}).on(
      "close",
      () => resolve(answer),
    );
  });
}

export const STREAM_HEAD =
  "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n";

/** ASCII text as one chunk of a chunked body. */
export const chunk = (text) => `${text.length.toString(16)}\r\n${text}\r\n`;
