// The transcript readers throw nothing but a message for the user, and give requests that add up.

import assert from "node:assert/strict";
import { UserError } from "../../src/base/system/errors.ts";
import { parseRecording } from "../../src/commands/transcripts/mod.ts";
import { APIS, Conversation } from "../support/conversation.ts";
import * as make from "../support/transcripts.ts";
import { neighbours, phrasesIn, repeated } from "./fragments.ts";
import { damaged, oddValue, placesIn } from "./random.ts";

const { attached, codexItem, codexSaid, jsonl, piSaid, typed, used } = make;
const PHRASES = [...phrasesIn("commands/transcripts"), ...phrasesIn("agents")];
const REPEATS = 60_000;
const event = (payload) => ({ type: "event_msg", payload });
const codexUsed = (name, args, output) => [
  codexItem({ type: "function_call", call_id: "c@", name, arguments: args }),
  codexItem({ type: "function_call_output", call_id: "c@", output }),
];

/** Lines of each kind in each log. An `@` stands for a number that differs in every repetition. */
const LOGS = [
  [
    typed("task @", { uuid: "first" }),
    make.replied("m@", { type: "text", text: "hello" }, { input_tokens: 1, output_tokens: 1 }),
    make.replied("same", make.readCall("c@")),
    make.readResult("c@"),
    typed("again", { uuid: "u@", parentUuid: "first" }),
    typed("<command-name>/a</command-name>"),
    typed("skill", { isMeta: true, sourceToolUseID: "c@" }),
    typed("look", { isSidechain: true, agentId: "a@" }),
    ...["ExitPlanMode", "AskUserQuestion", "TodoWrite", "TaskUpdate", "TaskOutput", "Agent"]
      .flatMap(
        (name) => used("t@", name, { taskId: "1", todos: [{ content: "a" }] }, "Updated"),
      ),
    attached({ type: "task_reminder", content: [{ id: 1, status: "pending", subject: "a" }] }),
    attached({ type: "selected_lines_in_ide", lineStart: 1, filename: "a", content: "a" }),
    attached({ type: "file", filename: "a" }),
    attached({ type: "queued_command", prompt: "a" }),
    { type: "system", subtype: "compact_boundary", uuid: "b@" },
  ],
  [
    { type: "session_meta", payload: { instructions: "system" } },
    codexSaid("user", "task @"),
    event({ type: "user_message", message: "task @" }),
    event({ type: "user_message", message: "never said" }),
    codexSaid("developer", "<tools>"),
    codexSaid("assistant", "hello"),
    make.codexCount(10),
    event({ type: "thread_rolled_back", num_turns: 1 }),
    ...codexUsed("update_plan", '{"plan":[{"step":"a"}]}', "ok"),
    ...codexUsed("request_user_input", "{}", '{"answers":{"a":{"answers":["b"]}}}'),
    { type: "compacted", payload: { replacement_history: [codexSaid("user", "task").payload] } },
  ],
  [
    { type: "session", id: "s" },
    { ...piSaid("user", "task"), id: "first" },
    piSaid("assistant", []),
    piSaid("assistant", [{ type: "toolCall", id: "c@", name: "read", arguments: {} }]),
    piSaid("toolResult", "ok", { toolCallId: "c@" }),
    { ...piSaid("user", "again"), id: "u@", parentId: "first" },
    piSaid("bashExecution", undefined, { exitCode: 1, truncated: true, fullOutputPath: "a" }),
    { type: "compaction", summary: "a", firstKeptEntryId: "first" },
    { type: "compaction", summary: "a", firstKeptEntryId: "none" },
  ],
];
const DOCUMENTS = [
  ...["mini-swe-agent", "SWE-agent", "ATIF"].map((name) => JSON.parse(make.TRANSCRIPTS[name](2))),
  ...APIS.map((api) => new Conversation(api).steps(2).body()),
  { incoming_messages: new Conversation("chat").steps(2).messages, t: 1, scale: 1, sid: "s" },
].map((document) => [document]);

const numbered = (lines, count) => {
  const text = jsonl(lines);
  return Array.from({ length: count }, (_, n) => text.replaceAll("@", n)).join("");
};

function check(text) {
  let recording;
  try {
    recording = parseRecording(new TextEncoder().encode(text));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  for (const { steps, messages, unsent } of recording?.transcripts ?? []) {
    const history = [];
    for (const { keep, added } of steps) {
      assert.ok(keep <= history.length, "a request keeps more than the one before had");
      history.length = keep;
      for (const message of added) history.push(message);
    }
    const sent = messages.slice(0, messages.length - unsent.length);
    assert.ok(
      sent.every((it, at) => it === history[at]),
      "the requests do not add up to the history",
    );
  }
}

export const damagedTranscripts = {
  make(random) {
    const lines = random.pick(random.oneIn(3) ? DOCUMENTS : LOGS);
    const more = random.some(20, () => random.oneIn(9) ? oddValue(random) : random.pick(lines));
    const text = numbered(damaged(random, [...lines, ...more]), 1 + random.below(2));
    return random.oneIn(5) ? text.slice(0, random.below(text.length)) : text;
  },
  check,
};

/** One or two runs of the same few lines. */
export const repeatedLines = {
  make(random) {
    const lines = random.pick(LOGS);
    const run = () => {
      const unit = [random.pick(lines), ...random.some(1, () => random.pick(lines))];
      return numbered(unit, REPEATS / unit.length);
    };
    return jsonl(lines.slice(0, 4)) + run() + (random.oneIn(2) ? run() : "");
  },
  check,
};

/** Every free text in a log is one of the readers' own phrases, repeated. */
export const repeatedPhrases = {
  make(random) {
    const lines = JSON.parse(JSON.stringify(random.pick(LOGS)));
    const phrase = neighbours(random, PHRASES);
    const text = random.pick(["", phrase()]) + repeated(phrase());
    for (const [holder, key] of placesIn(lines)) {
      const isText = ["content", "text", "output", "message"].includes(key);
      if (isText && typeof holder[key] === "string") holder[key] = text;
    }
    return jsonl(lines);
  },
  check,
};
