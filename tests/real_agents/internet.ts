// The providers' real host names, served on loopback: agents choose what to send by those names.

import assert from "node:assert/strict";
import { connect, createServer } from "node:net";
import { startProvider } from "../support/provider.ts";

const HOSTS = [
  "api.anthropic.com",
  "api.openai.com",
  "openrouter.ai",
  "api.deepseek.com",
  "api.moonshot.ai",
  "dashscope.aliyuncs.com",
  "gateway.example",
];

/** A forward proxy that leads every host to one stand-in, and the variables that make use of it. */
export async function startInternet(box) {
  const openssl = async (words) => {
    const key = "req -x509 -newkey rsa:2048 -nodes -days 2";
    const { code, stderr } = await box.exec(["openssl", ...`${key} ${words}`.split(" ")]);
    assert.equal(code, 0, stderr);
  };
  await openssl("-subj /CN=authority -keyout ca.key -out ca.pem");
  await openssl(
    "-subj /CN=provider -keyout tls.key -out tls.pem -CA ca.pem -CAkey ca.key " +
      `-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:${HOSTS.join(",DNS:")}`,
  );
  const tunnels = [];
  const provider = startProvider({
    tls: { cert: box.read("tls.pem"), key: box.read("tls.key") },
    intercept: ({ headers }) =>
      headers.has("upgrade") ? new Response(null, { status: 426 }) : undefined,
  });
  const sockets = [];
  const server = createServer((near) => {
    sockets.push(near.on("error", () => {}));
    near.once("data", (head) => {
      tunnels.push(String(head).split(" ")[1]);
      const far = connect(provider.port, "127.0.0.1").on("error", () => near.destroy());
      sockets.push(far);
      near.write("HTTP/1.1 200 OK\r\n\r\n");
      near.pipe(far).pipe(near);
    });
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const ca = `${box.home}/ca.pem`;
  const HTTPS_PROXY = `http://127.0.0.1:${server.address().port}`;
  return {
    provider,
    /** Each `host:port` that was asked for. */
    tunnels,
    env: { HTTPS_PROXY, NODE_EXTRA_CA_CERTS: ca, SSL_CERT_FILE: ca },
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.destroy();
      server.close();
      await provider[Symbol.asyncDispose]();
    },
  };
}
