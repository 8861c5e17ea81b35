// The parts of the self-check that need a proxy. Each throws an error that says what it missed.

import { ok } from "node:assert/strict";
import { CONVENTIONS } from "../../agents/registry.ts";
import { SILENT } from "../../base/system/log.ts";
import { home, writeWhole } from "../../base/system/paths.ts";
import { SUMMARY_OPENING } from "../../core/compaction/layout.ts";
import { pricesOf } from "../../core/models/prices.ts";
import { Proxy } from "../../core/proxy/proxy.ts";
import { RECALL_TOOL } from "../../core/recall/names.ts";
import { listen } from "../../core/server/server.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { storePath } from "../../core/store/database.ts";
import { readLedger, totalOf } from "../../core/store/ledger.ts";
import { mountOf } from "../../core/upstreams/providers.ts";

const MODEL = "claude-sonnet-4-5";
const TASK = "Read every file.";
const ANSWER = "All read.";
const THRESHOLD = 8000;
/** Twice the threshold in all. */
const TURNS = 16;
const RESULT = "text".repeat(1000);
const REGION = "eu-west-3";
const ACCESS_KEY = "AKIDSELFCHECK";

/** A long history reaches the provider as a summary, and the answer comes back. */
export async function conversation(): Promise<void> {
  await using rig = startRig();
  const answer = await rig.post("/v1/messages", { model: MODEL, messages: history() });
  ok(answer.includes(ANSWER), "the provider's answer did not come back");
  const sent = rig.received.at(-1)?.body ?? "";
  ok(sent.includes(SUMMARY_OPENING), "a history over the threshold had no cliff");
  ok(sent.includes(TASK), "the cliff lost the task");
}

/** Another proxy finds the conversation's cut on disk, and the ledger has its request. */
export async function store(): Promise<void> {
  await using rig = startRig();
  const cuts = await rig.proxy.cuts.count();
  ok(cuts > 0, rig.proxy.database.problem ?? "the cut was not kept");
  const { requests } = totalOf(await readLedger(storePath(undefined), ""), "live");
  ok(requests === 1, `the ledger has ${requests} requests, not 1`);
}

export async function priceList(): Promise<void> {
  const costOf = await pricesOf(MODEL, new Date());
  const usage = { input: 1000, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };
  ok(costOf && costOf(usage).input > 0, `${MODEL} has no price`);
}

export async function recall(): Promise<void> {
  await using rig = startRig();
  const tools = await rig.post(
    "/__cliff__/recall",
    { jsonrpc: "2.0", id: 1, method: "tools/list" },
    {
      authorization: `Bearer ${rig.proxy.recall?.token}`,
      accept: "application/json, text/event-stream",
    },
  );
  ok(tools.includes(`"name":"${RECALL_TOOL}"`), "its server does not list it");
}

/** A region and a key are read from a made-up profile, and a request is signed with them. */
export async function aws(): Promise<void> {
  const profile = [
    "[default]",
    `region = ${REGION}`,
    `aws_access_key_id = ${ACCESS_KEY}`,
    "aws_secret_access_key = made-up",
  ];
  writeWhole(home(".aws", "config"), profile.join("\n"));
  // Imported on use, as it is for a run on Bedrock: a bundler treats the two kinds of import apart.
  const { parseKnownFiles } = await import("@smithy/core/config");
  const profiles = await parseKnownFiles({});
  ok(profiles.default?.region === REGION, "the profile's region was not read");

  await using rig = startRig();
  const { path } = rig.proxy.signing.lend({ env: {} });
  await rig.post(`${mountOf("bedrock")}${path}/model/${MODEL}/invoke`, {
    messages: [{ role: "user", content: TASK }],
  }, {
    authorization: `AWS4-HMAC-SHA256 Credential=AGENT/20260101/${REGION}/bedrock/aws4_request`,
  });
  const signature = rig.received.at(-1)?.headers.get("authorization") ?? "";
  ok(signature.includes(`Credential=${ACCESS_KEY}/`), "the request was not signed with its key");
}

function history(): object[] {
  const turns = Array.from({ length: TURNS }, (_, turn) => {
    const id = `call_${turn}`;
    const call = { type: "tool_use", id, name: "Read", input: { path: `${turn}.txt` } };
    return [
      { role: "assistant", content: [call] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: RESULT }] },
    ];
  });
  return [{ role: "user", content: TASK }, ...turns.flat()];
}

/** The real proxy on the usual store, in front of a stand-in that keeps each request. */
function startRig() {
  const received: { headers: Headers; body: string }[] = [];
  const provider = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      received.push({ headers: new Headers(request.headers), body: await request.text() });
      const usage = { input_tokens: 1000, output_tokens: 10 };
      return Response.json({ content: [{ type: "text", text: ANSWER }], usage });
    },
  );
  const upstream = `http://127.0.0.1:${provider.addr.port}`;
  const settings = withDefaults({ threshold: THRESHOLD, recall: true });
  const proxy = new Proxy(settings, SILENT, CONVENTIONS);
  const listener = listen(proxy, { anthropic: upstream, bedrock: upstream }, "127.0.0.1", 0);
  return {
    proxy,
    received,
    /** The answer's text. Any status but success is an error. */
    async post(path: string, body: object, headers: Record<string, string> = {}) {
      const response = await fetch(listener.origin + path, {
        method: "POST",
        headers: { "content-type": "application/json", ...headers },
        body: JSON.stringify(body),
      });
      const text = await response.text();
      ok(response.ok, `the proxy answered ${response.status}: ${text}`);
      return text;
    },
    async [Symbol.asyncDispose]() {
      await listener.drain(1000);
      await Promise.all([proxy.close(), provider.shutdown()]);
    },
  };
}
