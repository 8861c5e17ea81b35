import assert from "node:assert/strict";
import zlib from "node:zlib";
import {
  collect,
  eventually,
  NOWHERE,
  scratch,
  sleep,
  startProxy,
  startRig,
} from "../support/cliff.ts";
import { APIS, Conversation } from "../support/conversation.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { sse } from "../support/replies.ts";
import { chunk, rawRequest, rawServer, STREAM_HEAD } from "../support/sockets.ts";

const BODY = JSON.stringify(new Conversation("anthropic").step().body());
const [OPENING, PING] = [sse([{ type: "message_start" }]), sse([{ type: "ping" }])];
const encode = (text) => new TextEncoder().encode(text);

Deno.test("an unreachable upstream is a 502 in the API's shape, naming the host but no key", async () => {
  await using cliff = startProxy(`${NOWHERE.replace("//", "//me:secret@")}/?key=secret`);
  await using closing = await rawServer((socket) => socket.destroy());
  await using second = startProxy(closing.url);
  for (const api of APIS) {
    const { status, text } = await cliff.send(new Conversation(api));
    const { type, error } = JSON.parse(text);
    assert.deepEqual([status, type], [502, api === "anthropic" ? "error" : undefined]);
    assert.match(error.message, /127\.0\.0\.1:9: .*(refused|blocked)/i);
    assert.match((await second.send(new Conversation(api))).text, /cannot reach.*connection/);
  }
  await (await fetch(`${cliff.url}/v1/models?key=secret`)).text();
  assert.doesNotMatch(cliff.log + JSON.stringify(await cliff.status()), /secret/);
});

Deno.test("each event is relayed as it arrives, and an opening alone is not held for ever", async () => {
  let upstream;
  await using server = await rawServer((socket) =>
    (upstream = socket).write(STREAM_HEAD + chunk(OPENING))
  );
  await using cliff = startProxy(server.url);
  const output = collect((await cliff.post(PATHS.anthropic, BODY)).body);
  await eventually(() => output.text === OPENING);
  upstream.write(chunk(PING));
  await eventually(() => output.text === OPENING + PING);
  upstream.write(chunk(""));
  await output.done;
});

Deno.test("a stream that breaks upstream breaks for the client, and nothing is printed", async () => {
  let sent;
  await using server = await rawServer((socket) => socket.end(STREAM_HEAD + chunk(sent)));
  await using box = scratch();
  const cliff = await box.serve(server.url);
  for (sent of [OPENING, OPENING + PING]) {
    for (const path of [PATHS.anthropic, "/untouched"]) {
      await assert.rejects(async () => await (await cliff.post(path, BODY)).text());
    }
  }
  await eventually(() => cliff.log.text.match(/stream broke/g)?.length === 2);
  assert.deepEqual(cliff.log.text.trim().split("\n").filter((line) => !/^\d{4}-/.test(line)), []);
});

Deno.test("a stream split at every byte arrives as the same bytes, and its usage is read", async () => {
  const events = [{ type: "message_start", message: { usage: { input_tokens: 7 } } }, {
    text: "é😀日",
  }];
  const bytes = encode(sse(events).replaceAll("\n", "\r\n"));
  async function* trickle() {
    for (const byte of bytes) yield await sleep(0).then(() => Uint8Array.of(byte));
  }
  await using rig = startRig({}, { intercept: () => new Response(ReadableStream.from(trickle())) });
  assert.deepEqual(await (await rig.post(PATHS.anthropic, BODY)).bytes(), bytes);
  assert.equal((await rig.events(1, "usage"))[0].input, 7);
});

Deno.test("a client that hangs up cancels the upstream request, before or during the answer", async () => {
  let answer;
  await using server = await rawServer((socket) => socket.write(answer));
  await using cliff = startProxy(server.url);
  for (answer of ["", STREAM_HEAD + chunk(OPENING), STREAM_HEAD + chunk(PING)]) {
    const abort = new AbortController();
    const body = JSON.stringify(new Conversation("anthropic").body());
    const request = fetch(cliff.url + PATHS.anthropic, {
      method: "POST",
      body,
      signal: abort.signal,
    })
      .then((response) => response.text());
    await eventually(() => server.sockets.size === 1);
    await sleep(50);
    abort.abort();
    await assert.rejects(request);
    await eventually(() => server.sockets.size === 0);
  }
});

Deno.test("a slow client slows its own stream, and fills no buffer", async () => {
  const piece = encode(sse([{ type: "ping", padding: "x".repeat(65_000) }]));
  let produced = 0;
  const pull = (stream) => ++produced > 4000 ? stream.close() : stream.enqueue(piece);
  await using rig = startRig({}, { intercept: () => new Response(new ReadableStream({ pull })) });
  const stalled = await rig.post(PATHS.anthropic, BODY);
  await eventually(async () => {
    const before = produced;
    await sleep(200);
    return produced === before;
  });
  assert.ok(produced < 1000, `${produced} of 4000 pieces were taken from the provider`);
  rig.provider.options.intercept = undefined;
  await rig.forward(new Conversation("chat"));
  await stalled.body.cancel();
});

Deno.test("requests succeed after dropped connections, a restart and 2,000 abandoned streams", async () => {
  const respond = (socket) => socket.write(STREAM_HEAD + chunk(PING) + (endless ? "" : chunk("")));
  let endless = false;
  let server = await rawServer(respond);
  await using cliff = startProxy(server.url);
  const works = async () =>
    assert.equal(await (await cliff.post(PATHS.anthropic, BODY)).text(), PING);
  await works();
  for (const socket of server.sockets) socket.destroy();
  await eventually(() => server.sockets.size === 0);
  await works();
  await server[Symbol.asyncDispose]();
  await using _restarted = server = await rawServer(respond, server.port);
  await works();

  endless = true;
  const abandon = async () => {
    for (let n = 0; n < 100; n++) await (await cliff.post(PATHS.anthropic, BODY)).body.cancel();
  };
  await Promise.all(Array.from({ length: 20 }, abandon));
  await eventually(() => server.sockets.size === 0);
  endless = false;
  await works();
});

Deno.test("redirects and cookies are relayed, and hop-by-hop headers are not", async () => {
  const received = [];
  await using server = await rawServer((socket, text) => {
    received.push(text);
    socket.write(
      "HTTP/1.1 307 Moved\r\nlocation: /elsewhere\r\nset-cookie: a=1\r\nset-cookie: b=2\r\n" +
        "connection: x-hop\r\nx-hop: 1\r\nkeep-alive: timeout=5\r\ncontent-length: 2\r\n\r\nhi",
    );
  });
  await using cliff = startProxy(server.url);
  const send = (headers) =>
    rawRequest(
      cliff.url,
      `POST /v1/messages HTTP/1.1\r\nhost: localhost\r\nconnection: close, x-hop\r\n${headers}` +
        `content-length: 2\r\n\r\n{}`,
    );
  const answer = await send(
    "x-hop: 1\r\nproxy-authorization: p\r\nte: trailers\r\ncookie: mine\r\nanthropic-beta: b\r\nauthorization: k\r\n",
  );
  assert.match(answer, /^HTTP\/1.1 307[^]*location: \/elsewhere[^]*\r\n\r\nhi$/);
  assert.deepEqual(answer.match(/set-cookie.*|x-hop|timeout=5/g), [
    "set-cookie: a=1",
    "set-cookie: b=2",
  ]);
  await send("");
  assert.equal(received.length, 2);
  for (
    const header of [
      "cookie: mine",
      "anthropic-beta: b",
      "authorization: k",
      `host: 127.0.0.1:${server.port}`,
    ]
  ) {
    assert.ok(received[0].includes(`\n${header}\r`), header);
  }
  assert.match(received[0], /^POST \/v1\/messages HTTP/);
  assert.doesNotMatch(received[0], /x-hop|proxy-auth|\nte:/);
  assert.doesNotMatch(received[1], /cookie/);
});

Deno.test("encodings and lengths agree with the bytes when a provider compresses unasked", async () => {
  const json = '{"usage":{"input_tokens":5}}';
  let status;
  const intercept = () =>
    new Response(zlib.gzipSync(json), { status, headers: { "content-encoding": "gzip" } });
  await using rig = startRig({}, { intercept });
  for (status of [200, 404]) {
    for (const path of [PATHS.anthropic, "/untouched"]) {
      assert.equal(await (await rig.post(path, BODY)).text(), json);
    }
  }
  assert.equal((await rig.events(1, "usage"))[0].input, 5);
  rig.provider.options.intercept = () => new Response(null, { status: 204 });
  for (const method of ["HEAD", "DELETE"]) {
    assert.equal((await fetch(rig.url, { method })).status, 204);
  }
});

Deno.test("a WebSocket upgrade gets 426", async () => {
  await using rig = startRig();
  const upgrade = "upgrade: websocket\r\nconnection: Upgrade, close\r\nsec-websocket-version: 13";
  const answer = await rawRequest(
    rig.url,
    `GET /v1/responses HTTP/1.1\r\nhost: localhost\r\n${upgrade}\r\n\r\n`,
  );
  assert.match(answer, /^HTTP\/1.1 426/);
  assert.equal(rig.provider.requests.length, 0);
});

Deno.test("on SIGTERM a stream in flight finishes, new connections are refused, and cliff exits 0", async () => {
  let upstream;
  await using server = await rawServer((socket) =>
    (upstream = socket).write(STREAM_HEAD + chunk(PING))
  );
  await using box = scratch();
  const cliff = await box.serve(server.url);
  const watcher = collect((await fetch(`${cliff.url}/__cliff__/events`)).body);
  const response = await cliff.post(PATHS.anthropic, BODY);
  cliff.child.kill("SIGTERM");
  await watcher.done;
  await eventually(() => cliff.status().then(() => false, () => true));
  upstream.write(chunk(PING) + chunk(""));
  assert.equal(await response.text(), PING + PING);
  assert.equal((await cliff.child.status).code, 0);
});

Deno.test("a request that comes back through a chain of proxies is refused", async () => {
  await using middle = startProvider();
  await using cliff = startProxy(middle.url);
  middle.options.intercept = ({ path, headers, bytes }) =>
    fetch(cliff.url + path, { method: "POST", body: bytes, headers: { via: headers.get("via") } });
  assert.equal((await cliff.send(new Conversation("chat"))).status, 508);
  assert.equal(middle.requests.length, 1);
});
