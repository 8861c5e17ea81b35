// What drivers are made of. README.md says what a driver is.

import assert from "node:assert/strict";
import { TIMED_OUT, within } from "../../src/base/system/deadline.ts";
import { signal } from "../../src/base/system/processes.ts";
import { collect } from "../support/cliff.ts";

const LIMIT_MS = 120_000;
/** How long an agent that is asked to stop has to do so. */
const GRACE_MS = 10_000;

/** The model's reply that calls one tool. */
export const call = (name, input = {}) => ({ call: { name, input } });

/** A mode that starts the agent for each turn, with the arguments that `argsFor(turn)` gives. */
export const oneShot = (argsFor) => (box) => ({
  async say(turn) {
    const agent = box.start(argsFor(turn, box));
    await agent.ended();
  },
  close() {},
});

/** Watches an agent's process, and stops it when `limit` aborts. */
export function watch(child, options = {}) {
  const { stdin, limit = AbortSignal.timeout(LIMIT_MS), graceMs = GRACE_MS } = options;
  const input = stdin === "piped" ? child.stdin.getWriter() : undefined;
  const reading = new AbortController();
  const [stdout, stderr] = [child.stdout, child.stderr].map((it) => collect(it, reading.signal));
  const explain = () => `${stdout.text.slice(-2000)}\n${stderr.text.slice(-2000)}`;
  let [hasExited, hasEnded, isLate] = [false, false, false];
  // A wrapper's child outlives it, and holds the output open, until its input ends.
  const exit = child.status.finally(() => {
    hasExited = true;
    input?.close().catch(() => {});
  });
  const ending = Promise.all([exit, stdout.done, stderr.done]).finally(() => hasEnded = true);
  async function stop() {
    if (!hasExited) signal(child.pid, "SIGTERM");
    if (await within(graceMs, ending) !== TIMED_OUT) return;
    if (!hasExited) signal(child.pid, "SIGKILL");
    // Whatever it started may hold the output open for ever.
    reading.abort();
    await ending;
  }
  limit.addEventListener("abort", () => {
    isLate = !hasEnded;
    if (isLate) stop();
  });
  async function exitCode() {
    const [{ code }] = await ending;
    assert.ok(!isLate, `the agent did not end in time:\n${explain()}`);
    return code;
  }
  return {
    input,
    stdout,
    stderr,
    /** The first truthy result of `check`, unless the agent ends first. */
    async until(check) {
      for (;;) {
        const wasOver = hasEnded;
        const result = await check();
        if (result) return result;
        assert.ok(!wasOver, `the agent ended early:\n${explain()}`);
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
    },
    stop,
    exitCode,
    async ended(codes = [0]) {
      const code = await exitCode();
      assert.ok(codes.includes(code), `the agent exited with ${code}:\n${explain()}`);
    },
  };
}

/** Starts an agent that reads and writes lines of JSON. `answer(message)` may give one to send. */
export function jsonLines(box, args, answer = () => undefined) {
  const agent = box.start(args, { stdin: "piped" });
  const { input } = agent;
  const send = (message) => input.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`));
  let read = 0;
  return {
    send,
    /** Reads on to the next message that `isWanted`. */
    next: (isWanted) =>
      agent.until(async () => {
        for (let end; (end = agent.stdout.text.indexOf("\n", read)) >= 0;) {
          const line = agent.stdout.text.slice(read, end);
          read = end + 1;
          if (!line.startsWith("{")) continue;
          const message = JSON.parse(line);
          if (isWanted(message)) return message;
          const reply = answer(message);
          if (reply) await send(reply);
        }
      }),
    async close() {
      await input.close();
      await agent.ended();
    },
    /** For an agent that goes on when its input ends. */
    stop: agent.stop,
  };
}

/** The same for JSON-RPC. `handlers` answer the agent's own requests, by method. */
export function jsonRpc(box, args, handlers = {}) {
  const lines = jsonLines(box, args, ({ id, method, params }) => {
    if (id === undefined || !method) return undefined;
    const answer = handlers[method]
      ? { result: handlers[method](params) }
      : { error: { code: -32601, message: "Method not found" } };
    return { jsonrpc: "2.0", id, ...answer };
  });
  let count = 0;
  return {
    ...lines,
    async request(method, params) {
      const id = ++count;
      await lines.send({ jsonrpc: "2.0", id, method, params });
      const { error, result } = await lines.next((it) => it.id === id && !it.method);
      assert.ok(!error, `${method}: ${JSON.stringify(error)}`);
      return result;
    },
  };
}

/**
 * A mode that speaks the Agent Client Protocol, as editors do. `switching(box)` gives the parameters
 * of the requests that change mode and model, by method. `permitting(box)` adds to each permission.
 */
export const acp = ({ args, switching, permitting }) => async (box) => {
  const rpc = jsonRpc(box, args, {
    "session/request_permission": ({ options }) => {
      const { optionId } = options.find(({ kind }) => kind === "allow_once");
      return { outcome: { outcome: "selected", optionId }, ...permitting?.(box) };
    },
  });
  await rpc.request("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const where = { cwd: box.cwd, mcpServers: [] };
  if (box.session) await rpc.request("session/load", { ...where, sessionId: box.session });
  else box.session = (await rpc.request("session/new", where)).sessionId;
  const request = (method, params) => rpc.request(method, { sessionId: box.session, ...params });
  return {
    async say({ text, isSwitched }) {
      for (const [method, params] of Object.entries(isSwitched ? switching(box) : {})) {
        await request(method, params);
      }
      await request("session/prompt", { prompt: [{ type: "text", text }] });
    },
    close: rpc.stop,
  };
};
