import assert from "node:assert/strict";
import { closingLine } from "../../src/commands/launch/closing_line.ts";
import { describeStatus } from "../../src/commands/status/describe.ts";
import { Board } from "../../src/commands/watch/board.ts";
import { view } from "../../src/commands/watch/view.ts";
import { CLIFF, collect, eventually, startRig } from "../support/cliff.ts";
import { Conversation, summaryIn } from "../support/conversation.ts";
import { errorBody } from "../support/provider.ts";
import { webRig } from "../web/rig.ts";

const WARNING = /not being compacted, because the provider holds the history\W+set the client to/;
const TOOLS = { tools: [{ name: "Bash", input_schema: { type: "object" } }] };
const claude = (session) => ({ "user-agent": "claude-cli/2", "x-claude-code-session-id": session });
const talk = (task) => new Conversation("anthropic", { task, ...TOOLS }).steps(1);

let turn = 0;

/** Requests that continue a thread. Each holds one new turn, so no two have the same head. */
async function continueThread(proxy, times, headers, model = "test-model") {
  for (let n = 0; n < times; n++) {
    const messages = [{ role: "user", content: `Turn ${++turn}.` }];
    const thread = { type: "continue", previous_message_id: `msg_${turn}` };
    await (await proxy.post("/v1/messages", { model, max_tokens: 8000, messages, thread }, headers))
      .text();
  }
}

const reported = async (proxy) =>
  (await proxy.status()).not_compacted.map(({ reason, requests }) => `${reason} ${requests}`);

async function order(rig, name) {
  const headers = { authorization: `Bearer ${rig.proxy.secret}` };
  const response = await rig.post(`/__cliff__/conversations/next/${name}`, "", headers);
  assert.equal(response.status, 200, await response.text());
}

Deno.test("the status line, status, watch, the page and doctor all say it, until it ends", async () => {
  await using rig = webRig();
  const [proxy, web] = await Promise.all([rig.serve(), rig.web()]);
  const port = ["--port", new URL(proxy.url).port];
  const watched = collect(rig.box.spawn([...CLIFF, "watch", ...port], { stderr: "null" }).stdout);
  const bearing = (token) => ({ headers: { authorization: `Bearer ${token}` } });
  const ticket = await fetch(`${web.origin}/ticket`, { method: "POST", ...bearing(web.ticket) });
  const { secret } = await ticket.json();
  const page = async (path) =>
    await (await fetch(`${web.origin}/private/view/${path}`, bearing(secret))).text();
  const printed = async (command) => (await rig.box.exec(command)).stdout;
  const views = async () => {
    const overview = await page("conversations");
    return await Promise.all([
      overview,
      page(overview.match(/#\/(conversations\/[\w-]+)/)?.[1] ?? "conversations"),
      printed([
        "sh",
        "-c",
        'echo "$0" | "$@"',
        '{"session_id":"s"}',
        ...CLIFF,
        "statusline",
        ...port,
      ]),
      printed([...CLIFF, "status", ...port]),
      printed([...CLIFF, "doctor", ...port]),
    ]);
  };

  await continueThread(proxy, 3, claude("s"));
  for (const text of await views()) assert.match(text, WARNING);
  await eventually(() => WARNING.test(watched.text), () => watched.text);

  await proxy.send(talk(), {}, claude("s"));
  for (const text of await views()) assert.doesNotMatch(text, /not being compacted/);
  await eventually(() => /has ended/.test(watched.text), () => watched.text);
});

Deno.test("it takes three in a row, and the closing line says it while it lasts", async () => {
  await using rig = startRig();
  const closing = () => closingLine(rig.proxy, "claude", "log");
  for (let round = 0; round < 2; round++) {
    await rig.forward(talk(), {}, claude("s"));
    await continueThread(rig, 2, claude("s"));
  }
  assert.doesNotMatch(closing(), /not being compacted/);
  await continueThread(rig, 1, claude("s"));
  assert.match(closing(), WARNING);
  assert.deepEqual(await reported(rig), ["server_history 3"]);
  assert.equal((await rig.status()).sessions_tracked, 1);

  await rig.forward(talk("The agent's own summary is a new head."), {}, claude("s"));
  assert.doesNotMatch(closing(), /not being compacted/);
});

Deno.test("sessions are counted apart, and so are programs and models without one", async () => {
  await using rig = startRig();
  const callers = [
    [claude("a")],
    [claude("b")],
    [{ ...claude("a"), "x-claude-code-agent-id": "sub" }],
    [{ "user-agent": "one" }],
    [{ "user-agent": "two" }],
    [{ "user-agent": "two" }, "another-model"],
  ];
  for (const caller of callers) await continueThread(rig, 2, ...caller);
  assert.deepEqual(await reported(rig), []);
  for (const caller of callers) await continueThread(rig, 1, ...caller);
  assert.deepEqual(await reported(rig), callers.map(() => "server_history 3"));
  await rig.forward(talk(), {}, claude("a"));
  await rig.forward(talk(), {}, { "user-agent": "one" });
  assert.equal((await reported(rig)).length, callers.length - 2);
});

Deno.test("side calls and failed requests neither start nor end it", async () => {
  await using rig = startRig();
  const title = () =>
    rig.forward(new Conversation("anthropic", { task: "Name it." }), { tools: [] }, claude("s"));
  await rig.forward(talk(), {}, claude("s"));
  for (let n = 0; n < 3; n++) {
    await continueThread(rig, 1, claude("s"));
    await title();
  }
  rig.provider.options.intercept = () => Response.json(errorBody("Overloaded"), { status: 529 });
  await rig.send(talk(), {}, claude("s"));
  assert.deepEqual(await reported(rig), ["server_history 3"]);

  await using broken = startRig();
  broken.proxy.engine.begin = () => Promise.reject(new Error("injected"));
  const sideCall = new Conversation("anthropic", { task: "Name it." });
  for (let n = 0; n < 3; n++) await broken.forward(sideCall, { tools: [] }, claude("s"));
  assert.deepEqual(await reported(broken), []);
  for (let n = 0; n < 3; n++) await broken.forward(talk(), {}, claude("s"));
  assert.deepEqual(await reported(broken), ["internal_error 3"]);
});

Deno.test("unread bodies and refused rewrites count too", async () => {
  await using rig = startRig({ threshold: 8000 });
  for (let n = 0; n < 3; n++) {
    await (await rig.post("/v1/messages", `{"broken ${n}`, claude("a"))).text();
    await rig.send(talk(), {}, { ...claude("b"), "content-encoding": "made-up" });
  }
  rig.provider.options.intercept = ({ messages }) =>
    summaryIn(messages) && Response.json(errorBody("No."), { status: 400 });
  const long = talk().steps(20);
  for (let n = 0; n < 3; n++) await rig.forward(long.say("Go on."), {}, claude("c"));
  assert.deepEqual(await reported(rig), [
    "rewrite_refused 3",
    "unknown_encoding 3",
    "unreadable 3",
  ]);
});

Deno.test("a hold and shadow mode give no warning", async () => {
  await using shadow = startRig({ shadow: true });
  await continueThread(shadow, 4, claude("s"));
  assert.deepEqual(await reported(shadow), []);

  await using rig = startRig();
  await rig.forward(talk(), {}, claude("s"));
  await continueThread(rig, 3, claude("s"));
  await order(rig, "hold");
  assert.deepEqual(await reported(rig), []);
  await continueThread(rig, 3, claude("s"));
  await order(rig, "release");
  assert.deepEqual(await reported(rig), []);
  await continueThread(rig, 3, claude("s"));
  assert.deepEqual(await reported(rig), ["server_history 3"]);
});

Deno.test("status forgets a conversation that has been idle for an hour", async () => {
  let now = Date.now();
  await using rig = startRig({}, {}, { clock: () => now });
  await continueThread(rig, 3, claude("s"));
  assert.equal((await reported(rig)).length, 1);
  now += 3_601_000;
  assert.deepEqual(await reported(rig), []);
});

Deno.test("watch keeps the whole warning on a narrow screen, and notes it once", async () => {
  await using rig = startRig();
  await continueThread(rig, 4, claude("s"));
  assert.deepEqual(await reported(rig), ["server_history 4"]);
  const board = new Board();
  for (const send of await rig.events(4)) board.add({ ...send, type: "send" });
  const events = await rig.events(2, "compaction");
  assert.equal(events.filter((event) => board.add({ ...event, type: "compaction" })).length, 1);
  board.notes.length = 0;
  // deno-lint-ignore no-control-regex
  const screen = view(board, 40, 24).join(" ").replace(/\x1b\[\d+m/g, "").replace(/ +/g, " ");
  assert.match(screen, WARNING);
});

Deno.test("status copes with an older proxy, and with a reason from a newer one", () => {
  const status = { name: "cliffcompaction", version: "0.3.0", requests: 3 };
  assert.doesNotMatch(describeStatus("origin", status, []), /not being compacted/);
  const not_compacted = [{ id: "abcdef12", agent: "", reason: "new_reason", requests: 3 }];
  assert.match(
    describeStatus("origin", { ...status, not_compacted }, []),
    /because new_reason; see/,
  );
});
