// A model that follows a script, for tests that lead an agent into some state and then past cliffs.

import assert from "node:assert/strict";
import { extendsHistory, mentions, summaryIn } from "../support/conversation.ts";
import { render, sse } from "../support/replies.ts";
import { violation } from "../support/rules.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";

const DONE = { text: "All done." };
const NO_COST = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };

const threadOf = ({ headers }) =>
  headers.get("thread-id") ?? headers.get("x-session-id") ??
    headers.get("x-claude-code-agent-id") ?? "main";
const stream = (events) =>
  new Response(sse(events), { headers: { "content-type": "text/event-stream" } });

/** A step of a script: commands with long output, until the model has seen `count` more cliffs. */
export function pastCliffs(name, count, shell = AGENTS[name].shell) {
  let [summaries, step] = [undefined, 0];
  return ({ messages }) => {
    summaries = (summaries ?? new Set()).add(summaryIn(messages));
    if (summaries.size > count || ++step > 60) return undefined;
    const call = shell(`seq -f "output of step ${step}, line %g" 400`);
    return { text: `Running step ${step}.`, call };
  };
}

/** A script's next reply. A function in it gives replies until it gives none. */
export function nextIn(script, request) {
  while (typeof script[0] === "function") {
    const reply = script[0](request);
    if (reply) return reply;
    script.shift();
  }
  return script.shift() ?? DONE;
}

/**
 * A workspace whose model takes its replies from `scripts.main` or, for any subagent, from
 * `scripts.subagent`.
 */
export async function scriptedWorkspace(name, threshold) {
  const scripts = { main: [], subagent: [] };
  let [main, answers] = [undefined, 0];
  const next = (request) => {
    main ??= threadOf(request);
    return nextIn(threadOf(request) === main ? scripts.main : scripts.subagent, request);
  };
  const box = await workspace(name, {
    reply: (request) => request.planned ?? { text: "A made-up title or summary." },
    // The stand-in cannot compact for Codex, or report no usage.
    intercept(request) {
      if (!isWork(request) || violation(request.api, request.body)) return undefined;
      if (request.messages.at(-1).type === "compaction_trigger") {
        return stream([
          {
            type: "response.output_item.done",
            item: { type: "compaction", encrypted_content: "X" },
          },
          { type: "response.completed", response: { id: "resp_compacted" } },
        ]);
      }
      request.planned = next(request);
      if (!request.planned.free) return undefined;
      const { events } = render(
        request.api,
        request.planned,
        request.body,
        `n${++answers}`,
        NO_COST,
      );
      return stream(events);
    },
  });
  const { url } = box.provider;
  const command = (args) => [
    ...["run", "--threshold", threshold, "--anthropic-upstream", url, "--openai-upstream", url],
    ...["--", AGENTS[name].command, ...args],
  ];
  const work = () => box.provider.requests.filter(isWork);
  return {
    ...box,
    scripts,
    command,
    mainRequests: () => work().filter((request) => threadOf(request) === main),
    subagentRequests: () => work().filter((request) => threadOf(request) !== main),
    /** Runs the agent to the end of a script, and gives the main thread's requests in that run. */
    async run(args, script = [], env = {}) {
      const before = this.mainRequests().length;
      scripts.main.push(...script);
      const signal = AbortSignal.timeout(120_000);
      const options = { cwd: box.cwd, env: { ...box.env, ...env }, signal };
      const { code, stdout, stderr } = await box.cliff(command(args), options);
      assert.deepEqual(box.provider.refused().map(({ refused }) => refused), []);
      assert.equal(code, 0, stdout.slice(-2000) + stderr.slice(-2000));
      assert.deepEqual(scripts.main, [], "the agent stopped before the script's end");
      return this.mainRequests().slice(before);
    },
  };
}

/** How often the summary changed. */
export function cliffsIn(requests) {
  return new Set(requests.map(({ messages }) => summaryIn(messages)).filter(Boolean)).size;
}

/** Each text reached the model, and is in every request from then on. */
export function assertStays(requests, texts) {
  const lost = Object.entries(texts).flatMap(([what, text]) => {
    const first = requests.findIndex(({ messages }) => mentions(messages, text));
    if (first < 0) return [`${what} never arrived`];
    const at = requests.findIndex(({ messages }, at) => at > first && !mentions(messages, text));
    return at < 0 ? [] : [`${what} is missing from request ${at} of ${requests.length}`];
  });
  assert.deepEqual(lost, []);
}

/** Where the older text is still in a request, the newer one comes after it. */
export function assertOverrides({ messages }, newer, older) {
  const text = JSON.stringify(messages);
  const at = (part) => text.lastIndexOf(JSON.stringify(part).slice(1, -1));
  assert.ok(at(newer) > at(older), `"${newer}" must come after "${older}"`);
}

/** Between cliffs each request extends the last, or the provider's cache would be of no use. */
export function assertAppendOnly(requests) {
  for (const [at, { messages }] of requests.entries()) {
    const previous = requests[at - 1]?.messages;
    if (!previous || summaryIn(messages) !== summaryIn(previous)) continue;
    assert.ok(extendsHistory(messages, previous), `request ${at} rewrote the history`);
  }
}
