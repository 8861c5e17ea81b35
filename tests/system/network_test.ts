import assert from "node:assert/strict";
import { connect, createServer } from "node:net";
import { eventually, scratch, sleep } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { PATHS } from "../support/provider.ts";
import { sse } from "../support/replies.ts";
import { forwardProxy, tlsProvider } from "../support/tls.ts";

const answer = async (box, { url }, env) =>
  await (await box.serve(url, [], { env })).send(new Conversation("chat"));

Deno.test("an extra certificate authority is trusted beside the roots that the runtime has", async () => {
  await using box = scratch();
  await using corporate = await tlsProvider(box, "corporate");
  await using other = await tlsProvider(box, "other");
  const untrusted = await answer(box, corporate, {});
  assert.equal(untrusted.status, 502);
  assert.match(untrusted.text, /localhost.*certificate/);
  for (const variable of ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"]) {
    assert.equal(
      (await answer(box, corporate, { [variable]: corporate.ca })).status,
      200,
      variable,
    );
  }
  // No public root can be reached offline, so the runtime's root store is given one of ours.
  const roots = { DENO_CERT: other.ca };
  assert.equal(
    (await answer(box, other, { ...roots, REQUESTS_CA_BUNDLE: corporate.ca })).status,
    200,
  );
});

Deno.test("HTTPS_PROXY is used, except for hosts in NO_PROXY", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  const { url, log } = await forwardProxy(box);
  const env = { NODE_EXTRA_CA_CERTS: provider.ca, HTTPS_PROXY: url };

  assert.equal((await answer(box, provider, { ...env, NO_PROXY: "localhost" })).status, 200);
  assert.doesNotMatch(log.text, /CONNECT localhost/);
  assert.equal((await answer(box, provider, env)).status, 200);
  await eventually(() => log.text.includes(`CONNECT localhost:${provider.port}`));
});

Deno.test("the system's certificate store is trusted, even if one certificate in it is broken", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  const broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  box.write("certs/ca-certificates.crt", broken + box.read("corporate-ca.pem"));
  const mounted = 'mount --bind certs /etc/ssl/certs && exec "$@"';
  const wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounted, "sh"];
  const statusWith = async (options) =>
    (await (await box.serve(provider.url, [], options)).send(new Conversation("chat"))).status;
  assert.equal(await statusWith({ wrapper }), 200);
  assert.equal(await statusWith({ wrapper, env: { DENO_TLS_CA_STORE: "mozilla" } }), 502);
  assert.equal(await statusWith({ env: { SSL_CERT_DIR: `/missing:${box.home}/certs` } }), 200);
});

/** A TCP relay whose present connections can be made to swallow everything, as a lost network does. */
async function unreliableLink(port) {
  const link = { sockets: [], swallowed: 0 };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) {
      link.sockets.push(from.on("error", () => {}));
      from.on("data", (data) => from.isSilent ? link.swallowed += data.length : to.write(data));
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return Object.assign(link, {
    url: `https://localhost:${server.address().port}`,
    silence: () => link.sockets.forEach((socket) => socket.isSilent = true),
    [Symbol.dispose]() {
      for (const socket of link.sockets) socket.destroy();
      server.close();
    },
  });
}

/** Fails if the request is not answered. The deadline only turns a hang into a failure. */
async function assertAnswered(cliff) {
  let status;
  cliff.send(new Conversation("chat").steps(2)).then((answer) => status = answer.status, () => {});
  assert.equal(await eventually(() => status, () => "an answer"), 200);
}

const ping = (padding) => new TextEncoder().encode(sse([{ type: "ping", padding }]));
const streamOf = (source) =>
  new Response(new ReadableStream(source), { headers: { "content-type": "text/event-stream" } });

for (const moment of ["before an answer", "during an answer"]) {
  Deno.test(`when every connection goes silent ${moment}, the first retry gets through`, async () => {
    await using box = scratch();
    await using provider = await tlsProvider(box, "corporate");
    using link = await unreliableLink(provider.port);
    const cliff = await box.serve(link.url, [], { env: { SSL_CERT_FILE: provider.ca } });
    const body = JSON.stringify(new Conversation("anthropic").steps(2).body());
    const post = (signal) => fetch(cliff.url + PATHS.anthropic, { method: "POST", body, signal });

    // Three answers at once leave three connections to reuse.
    const streams = [];
    provider.options.intercept = () =>
      streamOf({ start: (stream) => (streams.push(stream), stream.enqueue(ping())) });
    const responses = [await post(), await post(), await post()];
    for (const stream of streams.splice(0)) stream.close();
    for (const response of responses) await response.text();

    const connections = link.sockets.length;
    const abort = new AbortController();
    try {
      if (moment === "during an answer") await post(abort.signal);
      link.silence();
      if (moment === "before an answer") {
        post(abort.signal).catch(() => {});
        await eventually(() => link.swallowed > 0);
      }
      assert.equal(link.sockets.length, connections, "a sound connection is reused");
      abort.abort();
      await cliff.status();
      provider.options.intercept = undefined;
      await assertAnswered(cliff);
    } finally {
      for (const stream of streams) stream.close();
    }
  });
}

Deno.test("clients that stop reading hold up nobody, and can read on later", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  const cliff = await box.serve(provider.url, [], { env: { SSL_CERT_FILE: provider.ca } });
  const piece = ping("x".repeat(65_000));
  let [produced, isOver] = [0, false];
  const pull = (stream) => isOver ? stream.close() : (produced++, stream.enqueue(piece));
  provider.options.intercept = () => streamOf({ pull });
  try {
    const body = new Conversation("anthropic").body();
    const stalled = [];
    for (let n = 0; n < 8; n++) {
      cliff.post(PATHS.anthropic, body).then((r) => stalled.push(r), () => {});
    }
    await eventually(async () => {
      const before = produced;
      await sleep(200);
      return stalled.length === 8 && produced === before;
    }, () => `8 streams begin and stall; ${stalled.length} began`);
    provider.options.intercept = undefined;
    await assertAnswered(cliff);
    isOver = true;
    let received = 0;
    for (const response of stalled) received += (await response.bytes()).length;
    assert.equal(received, produced * piece.length);
  } catch (error) {
    // The provider cannot stop while its streams are open.
    cliff.child.kill("SIGKILL");
    throw error;
  }
});
