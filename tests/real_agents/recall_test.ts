// Real agents fetch dropped output in their default sandboxes, with nobody there to approve it.

import assert from "node:assert/strict";
import { summaryIn } from "../support/conversation.ts";
import { watchNames } from "./looking.ts";
import { scriptedWorkspace } from "./scripted.ts";

const TOOL = "mcp__cliff__recall";

const CASES = {
  claude: {
    title: "Claude Code",
    // The user's own option must not displace cliff's.
    args: ["-p", "Look around.", '--mcp-config={"mcpServers":{"own":{"command":"false"}}}'],
    read: (path) => ({ call: { name: "Read", input: { file_path: path } } }),
    recall: (input) => ({ call: { name: TOOL, input } }),
    delegate: [{
      call: {
        name: "Agent",
        input: { description: "Survey", prompt: "Look too.", run_in_background: false },
      },
    }],
  },
  codex: {
    title: "Codex",
    args: ["exec", "Look around."],
    read: (path) => script("exec_command", { cmd: `cat ${path}`, login: false }),
    recall: (input) => script(TOOL, input),
    delegate: [
      team("spawn_agent", { task_name: "look", message: "Look too.", fork_turns: "none" }),
      team("wait_agent", { timeout_ms: 60_000 }),
    ],
  },
};

function script(tool, input) {
  return { call: { name: "exec", input: `text(await tools.${tool}(${JSON.stringify(input)}))` } };
}

function team(name, input) {
  return { call: { namespace: "collaboration", name, input } };
}

/** The newest tool output in a request. */
const outputIn = ({ messages }) =>
  messages.map((message) => JSON.stringify(message))
    .findLast((text) => /"type":"(?:tool_result|\w+_call_output)"/.test(text));

for (const [name, { title, args, read, recall, delegate }] of Object.entries(CASES)) {
  Deno.test(`${title} and its subagent each recall their own output, and are named`, async () => {
    await using box = await scriptedWorkspace(name, "32k");
    const names = watchNames(box);
    const seen = {};

    /** Reads files until a marker has an id, then asks for that id, and searches. */
    const work = (who) => {
      let [files, id] = [0, undefined];
      const once = (step) => {
        let isDone = false;
        return (request) => isDone ? undefined : (isDone = true, step(request));
      };
      const keep = (what) => once((request) => void (seen[`${who} ${what}`] = outputIn(request)));
      return [
        ({ messages }) => {
          id = summaryIn(messages)?.match(/omitted: \d+ characters, id ([\w-]+)\]/)?.[1];
          if (id || ++files > 40) return undefined;
          const text = `TEXT-OF-${who}\n${"A line that only takes room.\n".repeat(200)}THE-END\n`;
          return read(box.write(`project/${who}-${files}.txt`, text));
        },
        once(() => recall({ id })),
        keep("fetched"),
        recall({ query: "text-of-" }),
        keep("found"),
      ];
    };
    box.scripts.subagent.push(...work("subagent"));
    const [untilCliff, ...asking] = work("main");
    box.scripts.main.push(untilCliff, ...delegate, ...asking);

    const [run, ...rest] = box.command(args);
    const { code, stdout, stderr } = await box.cliff(
      [run, "--recall", "--working-set", "0", ...rest],
      { cwd: box.cwd, env: box.env, signal: AbortSignal.timeout(120_000) },
    );
    assert.equal(code, 0, stdout.slice(-2000) + stderr.slice(-2000));
    assert.deepEqual(box.provider.refused(), []);

    for (const [who, other] of [["main", "subagent"], ["subagent", "main"]]) {
      assert.match(seen[`${who} fetched`], RegExp(`page 1 of \\d[^]*TEXT-OF-${who}[^]*THE-END`));
      assert.match(seen[`${who} found`], RegExp(`found, the newest first[^]*TEXT-OF-${who}`));
      assert.doesNotMatch(seen[`${who} found`], RegExp(`TEXT-OF-${other}`));
    }
    const [first] = box.mainRequests();
    assert.ok(first.text.includes("Get back tool output"), "the tool is in the first request");
    assert.equal(JSON.parse((await box.cliff(["stats", "--json"])).stdout).total.recalls, 4);
    assert.deepEqual(names(), [["main", title, box.cwd], ["subagent", title, box.cwd]]);
  });
}
