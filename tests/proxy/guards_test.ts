import assert from "node:assert/strict";
import zlib from "node:zlib";
import { Feed } from "../../src/core/monitor/feed.ts";
import { eventually, NOWHERE, scratch, startRig } from "../support/cliff.ts";
import { Conversation, filler } from "../support/conversation.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { rawRequest } from "../support/sockets.ts";

const statusFor = async ({ url }, target, headers) =>
  Number(
    (await rawRequest(url, `GET ${target} HTTP/1.1\r\n${headers}\r\nconnection: close\r\n\r\n`))
      .slice(9, 12),
  );

Deno.test("a foreign Host or a web page's Origin is refused on every route, unless allowed", async () => {
  await using rig = startRig({ allowHosts: ["Host.Docker.Internal"] });
  const refused = [
    "host: evil.example",
    "host: 127.0.0.1.evil.example",
    "host: localhost\r\norigin: https://evil.example",
    "host: localhost\r\norigin: http://localhost:3000",
    "host: localhost\r\norigin: null",
    "host: localhost\r\nsec-fetch-site: cross-site",
  ];
  for (const path of ["/v1/models", "/__cliff__/status", "/__cliff__/events"]) {
    for (const headers of refused) assert.equal(await statusFor(rig, path, headers), 403, headers);
  }
  assert.equal(rig.provider.requests.length, 0);
  const allowed = [
    "[::1]:1",
    "LOCALHOST",
    "host.docker.internal:1",
    "localhost\r\norigin: vscode-file://app",
  ];
  for (const host of allowed) {
    assert.equal(await statusFor(rig, "/v1/models", `host: ${host}`), 200, host);
  }
});

Deno.test("nothing in a request chooses the upstream's host", async () => {
  await using other = startProvider();
  await using rig = startRig();
  const host = `127.0.0.1:${other.port}`;
  for (const target of [`${other.url}/x`, `//${host}/x`, `/\\${host}/x`, `/@${host}`]) {
    await statusFor(rig, target, `host: ${host}\r\nx-forwarded-host: ${host}`);
  }
  assert.deepEqual([other.requests.length, rig.provider.requests.length], [0, 4]);
});

Deno.test("a browser's visit and its cookie go no further", async () => {
  await using rig = startRig();
  const browser = "host: localhost\r\ncookie: login=made-up";
  const visits = [
    ["/favicon.ico", browser],
    ["/", `${browser}\r\nsec-fetch-dest: document\r\nsec-fetch-site: none`],
    ["/v1/models", `${browser}\r\nupgrade-insecure-requests: 1`],
  ];
  for (const [path, headers] of visits) assert.equal(await statusFor(rig, path, headers), 404);
  assert.equal(await statusFor(rig, "/__cliff__/status", visits[1][1]), 200);
  assert.equal(rig.provider.requests.length, 0);
});

Deno.test("a third provider's key reaches neither upstream", async () => {
  await using other = startProvider();
  await using rig = startRig({ openaiUpstream: other.url });
  const answer = await rig.post("/v1beta/models/m:generateContent", {}, { "x-goog-api-key": "k" });
  assert.match((await answer.json()).error?.message ?? "", /--openai-upstream/);
  assert.deepEqual([answer.status, rig.provider.requests, other.requests], [400, [], []]);
});

Deno.test("listening beyond loopback warns", async () => {
  await using box = scratch();
  const { log } = await box.serve(NOWHERE, ["--host", "0.0.0.0"]);
  await eventually(() => /warning: 0\.0\.0\.0 is not loopback/.test(log.text));
});

Deno.test("--max-body counts decoded bytes, and the 413 names it", async () => {
  await using rig = startRig({ maxBody: 100_000 });
  const body = JSON.stringify(new Conversation("chat", { task: filler(3_000_000) }).body());
  const answers = [
    await rig.post(PATHS.chat, body),
    await rig.post(PATHS.chat, zlib.zstdCompressSync(body), { "content-encoding": "zstd" }),
    await fetch(rig.url + PATHS.chat, { method: "POST", body: new Response(body).body }),
  ];
  for (const answer of answers) {
    assert.equal(answer.status, 413);
    assert.match((await answer.json()).error.message, /--max-body/);
  }
  assert.equal(rig.provider.requests.length, 0);
  await rig.forward(new Conversation("chat"));
});

Deno.test("a request's text cannot forge a log line or reach the terminal", async () => {
  await using rig = startRig({ threshold: 6000 });
  await rig.forward(new Conversation("chat", { model: "m\x1b[2J\nforged\u202e\x9b" }).steps(20));
  await (await fetch(`${rig.url}/%1b%5b2J%0aforged`)).text();
  assert.equal(rig.log.filter((line) => line.includes("forged")).length, 2);
  assert.doesNotMatch(rig.log.join(""), /[\p{Cc}\u202e]/u);
});

Deno.test("the memory held for conversations is bounded", async () => {
  await using rig = startRig({ storeMaxBytes: 300_000 });
  for (let n = 0; n < 20; n++) {
    await rig.forward(new Conversation("chat", { task: `${n}` }).steps(20));
  }
  const { store_bytes } = await rig.status();
  assert.ok(store_bytes > 100_000 && store_bytes <= 300_000);
});

Deno.test("a slow watcher loses events, and watchers are limited", async () => {
  const feed = new Feed();
  const slow = feed.watch();
  for (let seq = 1; seq <= 3000; seq++) feed.publish(undefined, { seq });
  assert.equal(Array.from({ length: 100 }, () => feed.watch()).filter(Boolean).length, 63);
  feed.close();
  const numbers = (await new Response(slow).text()).match(/\d+/g).map(Number);
  assert.deepEqual([numbers.length, numbers.at(-1)], [1024, 3000]);
});
