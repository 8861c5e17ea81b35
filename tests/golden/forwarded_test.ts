// The bytes that the proxy forwards, as one hash for each conversation.

import assert from "node:assert/strict";
import { Random } from "../fuzz/random.ts";
import { startProxy } from "../support/cliff.ts";
import { Conversation, filler } from "../support/conversation.ts";
import { GeminiConversation } from "../support/gemini_conversation.ts";
import { PATHS } from "../support/provider.ts";
import { LIST_FIELD } from "../support/rules.ts";
import { MOVES, OPENINGS } from "../support/seams.ts";
import { assertGolden, fixture, hashOf } from "./golden.ts";

const PATH_OF = { ...PATHS, gemini: "/__cliff__/to/gemini/v1beta/models/m:generateContent" };
const LIST_OF = { ...LIST_FIELD, gemini: "contents" };
const PRESETS = [undefined, "paper"];

/** Scripted work on files. A file's first line is a request, and each later one adds messages. */
const SESSIONS = [
  ["claude_code", "anthropic", "claude-cli/2.1.358 (external, cli)"],
  ["codex", "responses", "codex_exec/0.177.3"],
  ["codex_scripts", "responses", "codex_exec/0.177.3"],
  ["opencode", "chat", "opencode/1.19.5"],
  ["pi", "chat", "pi/0.73.1"],
  ["gemini", "gemini", "GeminiCLI/0.72.0"],
  ["qwen", "chat", "QwenCode/0.24.4"],
  ["cline", "chat", "Cline/3.0.76"],
];

function* requestsOf(session, api) {
  const lines = Deno.readTextFileSync(fixture(`sessions/${session}.jsonl`)).trim().split("\n");
  const [body, ...steps] = lines.map((line) => JSON.parse(line));
  for (const messages of steps) {
    body[LIST_OF[api]].push(...messages);
    yield body;
  }
}

function* seamsOf(api, begin) {
  const random = new Random(api);
  const talk = api === "gemini" ? new GeminiConversation(["The task"]) : new Conversation(api);
  const open = { defined: new Set(), calls: [] };
  begin(talk);
  for (let n = 0; n < 20; n++) {
    talk.step({ calls: [{ name: "Bash", input: {}, result: filler(random.below(4000)) }] });
    random.pick(MOVES[api])(talk, { n, pick: random.below(1000), open });
    yield talk.body();
  }
}

async function forwarded(api, requests, preset, userAgent = "unknown") {
  const hashes = [];
  await using upstream = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, record);
  async function record(request) {
    hashes.push(hashOf(await request.bytes()));
    return Response.json({});
  }
  const url = `http://127.0.0.1:${upstream.addr.port}`;
  const settings = { threshold: 4000, calibrate: false, geminiUpstream: url };
  await using cliff = startProxy(url, { ...settings, ...preset && { preset } });
  for (const body of requests) {
    const response = await cliff.post(PATH_OF[api], body, { "user-agent": userAgent });
    assert.equal(response.status, 200, await response.text());
  }
  const { cliffs } = await cliff.status();
  assert.ok(cliffs > 0);
  return `${preset ?? "default"} preset, ${cliffs} cliffs: ${hashOf(hashes.join())}`;
}

Deno.test("each agent's work on files is forwarded as recorded, named or not", async () => {
  const lines = [];
  for (const [session, api, userAgent] of SESSIONS) {
    for (const preset of PRESETS) {
      const sent = (userAgent) => forwarded(api, requestsOf(session, api), preset, userAgent);
      lines.push(`${session}, unnamed, ${await sent()}`);
      lines.push(`${session}, named, ${await sent(userAgent)}`);
    }
  }
  assertGolden("sessions.txt", lines);
});

Deno.test("each API's special items are forwarded as recorded", async () => {
  const lines = [];
  for (const [api, openings] of Object.entries(OPENINGS)) {
    for (const [index, begin] of openings.entries()) {
      for (const preset of PRESETS) {
        lines.push(`${api} ${index}, ${await forwarded(api, seamsOf(api, begin), preset)}`);
      }
    }
  }
  assertGolden("special_items.txt", lines);
});
