import assert from "node:assert/strict";
import { APIS, Conversation, filler, mentions, summaryIn } from "../support/conversation.ts";
import { forwarder, untilCliff } from "../support/engine.ts";

const afterCliffs = (talk) => untilCliff(forwarder({ threshold: 8000 }), talk, 3);
const assistant = (...content) => ({ role: "assistant", content });
const user = (...content) => ({ role: "user", content });

/** The header of a PNG, padded to the length of a real one. */
function png(width, height) {
  const bytes = new Uint8Array(300_000);
  bytes.set([137, 80, 78, 71, 13, 10, 26, 10, 0, 0, 0, 13, 73, 72, 68, 82]);
  new DataView(bytes.buffer).setUint32(16, width);
  new DataView(bytes.buffer).setUint32(20, height);
  return bytes.toBase64();
}

const IMAGES = {
  anthropic: (data) => ({ type: "image", source: { type: "base64", data } }),
  chat: (data) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }),
  responses: (data) => ({ type: "input_image", image_url: `data:image/png;base64,${data}` }),
};

for (const api of APIS) {
  Deno.test(`${api}: an image counts by its dimensions, and outlives a cliff`, async () => {
    const withImage = (data) => new Conversation(api).step().push(user(IMAGES[api](data)));
    const estimate = async (talk) => (await forwarder({ threshold: 1e6 })(talk)).estimate;
    const plain = await estimate(new Conversation(api).step());
    for (
      const [data, tokens] of [[png(280, 560), 200], [png(9e3, 9e3), 4784], ["A".repeat(9e4), 1568]]
    ) {
      const added = await estimate(withImage(data)) - plain;
      assert.ok(added >= tokens && added < tokens + 40, `${added} for ${tokens}`);
    }
    const image = png(280, 560);
    const { summary, text } = await untilCliff(forwarder({ threshold: 8000 }), withImage(image));
    assert.match(summary, /\[attached above: image 280×560\]/);
    assert.ok(text.includes(JSON.stringify(IMAGES[api](image))));
  });
}

Deno.test("anthropic: the summary goes between the task and the head's system message", async () => {
  const system = { role: "system", content: "context", output_config: { effort: "high" } };
  const { messages } = await afterCliffs(new Conversation("anthropic").push(system));
  assert.ok(summaryIn([messages[1]]));
  assert.deepEqual(messages[2], system);
});

Deno.test("anthropic: a folded cache marker moves to the summary, and is not remembered", async () => {
  const forward = forwarder({ threshold: 8000 });
  const talk = new Conversation("anthropic").steps(20);
  const marker = { type: "ephemeral", ttl: "1h" };
  talk.messages[2].content[0].cache_control = marker;
  assert.deepEqual((await forward(talk)).messages[1].content[0].cache_control, marker);
  delete talk.messages[2].content[0].cache_control;
  const unmarked = await forward(talk);
  assert.deepEqual([unmarked.cliffs, unmarked.messages[1].content[0].cache_control], [
    0,
    undefined,
  ]);
});

Deno.test("anthropic: the newest lasting state of each kind outlives every cliff", async () => {
  const change = (type, name) => ({ role: "system", content: [{ type, tool: { name } }] });
  const talk = new Conversation("anthropic", { tools: [{ name: "gone" }] })
    .step({ calls: [{ result: [{ type: "tool_reference", tool_name: "Deferred" }] }] })
    .step(small()).push(change("tool_addition", "gone"))
    .step(small()).push(change("tool_removal", "gone"))
    .step(small()).push({ role: "system", content: "x", output_config: { effort: "low" } })
    .step(small()).push({ role: "system", content: "x", output_config: { effort: "max" } })
    .step().push(assistant({ type: "compaction", content: "so far" })).say("go on");
  const { text } = await afterCliffs(talk);
  for (const kept of ["Deferred", "tool_removal", '"max"']) assert.ok(text.includes(kept), kept);
  assert.doesNotMatch(text, /tool_addition|"low"/);
  assert.match(text, /"compaction".*These are excerpts/, "the provider ignores what precedes it");

  function small() {
    return { calls: [{ result: "ok" }] };
  }
});

Deno.test("anthropic: a result that comes turns after its call still has that call", async () => {
  const forward = forwarder({ threshold: 6000, keepRecent: 1 });
  const job = (status) => ({ type: "tool_result", tool_use_id: "job", content: status, status });
  const talk = new Conversation("anthropic")
    .push(assistant({ type: "tool_use", id: "job", name: "Bash", input: {} }), user(job("running")))
    .push(assistant({ type: "server_tool_use", id: "search", name: "web_search", input: {} }))
    .say("go on").step();
  await untilCliff(forward, talk, 2);
  talk.step().messages.at(-1).content.push(job("completed"));
  assert.equal((await forward(talk)).cliffs, 0, "a running call is pinned ahead of time");
  talk.push(assistant({ type: "web_search_tool_result", tool_use_id: "search", content: [] }))
    .step();
  assert.ok(mentions((await forward(talk)).messages, "server_tool_use"));
  assert.doesNotMatch((await untilCliff(forward, talk, 2)).text, /"job"|server_tool_use/);
});

Deno.test("responses: tools, settings and the newest developer message of each kind are pinned", async () => {
  const developer = (content) => ({ role: "developer", content });
  const lasting = [
    { type: "additional_tools", role: "developer", tools: [{ name: "late" }] },
    { type: "mcp_list_tools", id: "list", server_label: "docs", tools: [] },
    { type: "configuration_update", reasoning: { effort: "high" } },
    { type: "compaction", encrypted_content: "opaque" },
    developer("<permissions instructions>new</permissions instructions>"),
    developer("<collaboration_mode>plan</collaboration_mode>"),
    { type: "tool_search_call", call_id: "search", arguments: {} },
    { type: "tool_search_output", call_id: "search", tools: [{ name: "found" }] },
  ];
  const talk = new Conversation("responses").step()
    .push(developer("<permissions instructions>old</permissions instructions>"))
    .step().push(...lasting);
  const { text } = await afterCliffs(talk);
  for (const item of lasting) assert.ok(text.includes(JSON.stringify(item)), JSON.stringify(item));
  assert.ok(!text.includes(">old<"));
});

Deno.test("responses: every kind of call stays with its output, and a trigger stays last", async () => {
  const forward = forwarder({ threshold: 3000, keepRecent: 1 });
  const talk = new Conversation("responses");
  for (const kind of ["shell", "apply_patch", "computer", "local_shell", "teleport", "shell"]) {
    const call_id = `id${talk.messages.length}`;
    const output = kind === "shell" ? [{ stdout: filler(4000), stderr: "" }] : filler(4000);
    talk.push({ type: `${kind}_call`, call_id, action: {} }, {
      type: `${kind}_call_output`,
      call_id,
      output,
    });
    await forward(talk);
  }
  const { messages, summary } = await forward(talk.push({ type: "compaction_trigger" }));
  assert.match(summary, /\[call\] shell_call \{\}\n\[tool output omitted: 4000 characters\]/);
  assert.equal(messages.at(-1).type, "compaction_trigger");
});
