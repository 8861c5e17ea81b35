import assert from "node:assert/strict";
import { startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";

const PI = { "user-agent": "pi/1.10.0 (linux; node/v22.0.0; x64)" };
const CLAUDE = { "user-agent": "claude-cli/2.0.0" };
const PROMPT = "You are a coding assistant running inside pi, a made-up prompt.";
const CREATE = { thread: { type: "create" } };
const CONTINUE = { thread: { type: "continue", previous_message_id: "msg_1" } };
const talk = (options) => new Conversation("anthropic", options);

Deno.test("pi's threads get the refusal that it falls back from, and its whole history goes on", async () => {
  await using rig = startRig();
  const system = [{ type: "text", text: "Another's opening." }, { type: "text", text: PROMPT }];
  for (const [extra, headers] of [[CREATE, PI], [CONTINUE, PI], [{ ...CREATE, system }, CLAUDE]]) {
    const { status, text } = await rig.send(talk(), extra, headers);
    assert.equal(status, 400);
    assert.equal(JSON.parse(text).error.details.error_code, "thread_unsupported_request");
  }
  assert.deepEqual(rig.provider.requests, []);
  assert.equal((await rig.send(talk(), {}, PI)).status, 200);
});

Deno.test("other clients' threads are not refused, even where the user quotes pi", async () => {
  await using rig = startRig();
  for (const headers of [CLAUDE, { "user-agent": "pipeline/1" }, {}]) {
    for (const extra of [CREATE, CONTINUE]) {
      const { body } = await rig.forward(talk({ task: PROMPT }), extra, headers);
      assert.deepEqual(body.thread, extra.thread);
    }
  }
});

Deno.test("shadow mode does not refuse pi's threads", async () => {
  await using rig = startRig({ shadow: true });
  for (const extra of [CREATE, CONTINUE]) {
    assert.deepEqual((await rig.forward(talk(), extra, PI)).body.thread, extra.thread);
  }
});
