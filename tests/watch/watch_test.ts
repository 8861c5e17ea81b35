import assert from "node:assert/strict";
import stringWidth from "string-width";
import { Board } from "../../src/commands/watch/board.ts";
import { view } from "../../src/commands/watch/view.ts";
import { CLIFF, collect, eventually, ROOT, scratch, startRig } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

Deno.test("in a pipe, watch prints each event once, also across a restart of the daemon", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const first = await box.serve(provider.url, ["--threshold", "8k"]);
  const { port } = new URL(first.url);
  await first.send(new Conversation("chat", { model: "m\x1b[2J" }).steps(20));
  const watcher = box.spawn([...CLIFF, "watch", "--port", port], { stderr: "null" });
  const output = collect(watcher.stdout);
  await eventually(() => /cliff {2}.* \(at the limit\), /.test(output.text), () => output.text);
  assert.match((await box.cliff(["status", "--port", port])).stdout, /1 cliff \(1 at the limit\)/);
  first.child.kill("SIGTERM");
  await first.child.status;
  const second = await box.serve(provider.url, ["--port", port]);
  await (await second.post("/v1/messages", "{")).text();
  await eventually(() => output.text.includes("answered 400"));
  watcher.kill("SIGINT");
  assert.equal((await watcher.status).code, 0);
  assert.deepEqual(output.text.match(/watching|cliff {2}|lost|! not compacted/g), [
    "watching",
    "cliff  ",
    "lost",
    "watching",
    "! not compacted",
  ]);
  assert.ok(!output.text.includes("\x1b"));
});

Deno.test("with no flag, status and watch find a live run", async () => {
  await using provider = startProvider();
  await using box = scratch();
  const upstreams = ["--anthropic-upstream", provider.url, "--openai-upstream", provider.url];
  const agent = `"${Deno.execPath()}" run -A "${ROOT}tests/support/fake_agent.ts" 1; exec sleep 60`;
  const run = box.spawn([...CLIFF, "run", ...upstreams, "sh", "-c", agent], {
    stdout: "null",
    stderr: "null",
  });
  await eventually(() => provider.requests.length === 2);
  assert.match((await box.cliff(["status"])).stdout, /for +cliff run sh\n.*2 requests/);
  const output = collect(box.spawn([...CLIFF, "watch"], { stderr: "null" }).stdout);
  await eventually(() => /watching cliff run sh[^]*unchanged/.test(output.text));
  run.kill("SIGTERM");
  await run.status;
  assert.doesNotMatch((await box.cliff(["status"])).stdout, /cliff run/);
});

Deno.test("the screen fits every size of terminal, and shows each conversation's figures", async () => {
  await using rig = startRig({ threshold: 6000 });
  const talk = new Conversation("anthropic", { model: "模型😀".repeat(9) });
  for (let n = 0; n < 20; n++) await rig.forward(talk.step());
  const board = new Board();
  for (const event of await rig.events(20)) board.add({ ...event, type: "send" });
  for (const type of ["outcome", "usage"]) {
    for (const event of await rig.events(20, type)) board.add({ ...event, type });
  }
  for (let columns = 1; columns <= 170; columns += 3) {
    for (const rows of [1, 6, 24]) {
      const lines = view(board, columns, rows);
      assert.ok(
        lines.length <= rows && lines.every((line) => stringWidth(line) <= columns),
        `${columns}`,
      );
    }
  }
  const { cliffs } = await rig.status();
  assert.match(view(board, 80, 24)[4], RegExp(`[▁-█]{14}.*/6k +${cliffs} +[\\d.]+k +\\d\\d%`));
});
