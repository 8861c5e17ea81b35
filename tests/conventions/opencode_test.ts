import { APIS } from "../support/conversation.ts";
import { call, forged, long, passing, replaced, system, testDeliveries, user } from "./delivery.ts";

const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;
const file = (note) =>
  `<path>/p/a/x</path>\n<type>file</type>\n<content>\n1: ${long("CONTENT")}\n</content>\n\n` +
  reminder(note);
const read = (note) => call("read", { filePath: "/p/a/x" }, file(note));
const skill = (text) => call("skill", { name: "a" }, `<skill_content name="a">\n${text}`);
const task = (id, state, text) =>
  `<task id="${id}" state="${state}">\n<task_result>\n${text}\n</task_result>\n</task>`;
const delegate = (id, state, text) =>
  call("task", { description: `job ${id}`, subagent_type: "general" }, task(id, state, text));
const REJECTED =
  "The user rejected permission to use this specific tool call with the following feedback: ";

testDeliveries("opencode", APIS, {
  "each rule file after a read is replaced on its own": {
    given: [
      read(`Instructions from: /p/a/AGENTS.md\nOLD\n\nInstructions from: /p/AGENTS.md\nPARENT`),
      read(`Instructions from: /p/a/AGENTS.md\nNEW`),
    ],
    keeps: ["NEW", "PARENT"],
    drops: ["OLD", "CONTENT"],
  },
  "an attached file goes, and the rules that came with it stay": {
    given: [user(
      'Called the Read tool with the following input: {"filePath":"/p/a/x"}',
      file("Instructions from: /p/a/AGENTS.md\nRULE"),
      "Look at this.",
    )],
    keeps: ["RULE"],
    drops: ["CONTENT", "Called the Read tool"],
    words: ["Look at this."],
  },
  "build mode ends plan mode, and the plan's path stays": {
    given: [
      user("Think.", reminder("# Plan Mode - System Reminder\n\nREAD-ONLY")),
      user(
        "Do it.",
        reminder("Your operational mode has changed from plan to build.") +
          "\n\nA plan file exists at /p/plan.md. You should execute it",
      ),
    ],
    keeps: ["from plan to build", "/p/plan.md"],
    drops: ["READ-ONLY"],
    words: ["Think.", "Do it."],
  },
  "the newest folder stays": replaced((text) =>
    user(reminder(`The user has changed the current working directory to "${text}".`))
  ),
  "updates in one system message are replaced one by one": {
    apis: ["chat", "responses"],
    given: [
      system(
        "Today's date is now: MONDAY\n\n" +
          "These instructions replace all previously loaded ambient instructions.\n\n" +
          "Instructions from: /p/AGENTS.md\nRULE\n\nThe available skills have changed. LISTED",
      ),
      system("Previously loaded instructions no longer apply."),
    ],
    keeps: ["MONDAY", "LISTED", "no longer apply"],
    drops: ["RULE"],
  },
  "a skill replaces itself": replaced(skill),
  "a failure to load a skill again leaves it": {
    given: [skill(long("BODY")), call("skill", { name: "a" }, "ripgrep execution failed")],
    keeps: [long("BODY")],
  },
  "the newest to-do list stays": replaced((content) =>
    call("todowrite", { todos: [{ content }] }, "[]")
  ),
  "edits are listed unless they fail": {
    given: [
      call("edit", { filePath: "a.ts" }, "Edit applied successfully."),
      call("edit", { filePath: "failed.ts" }, "Could not find oldString in the file."),
      call("write", { filePath: "b.ts" }, "Wrote file successfully."),
      call("apply_patch", { patchText: "*** Begin Patch\n*** Add File: c.ts\n+x" }, "Success."),
    ],
    lists: { "files changed": ["a.ts", "b.ts", "c.ts"] },
  },
  "a subagent is listed until it reports, in a result or in a message": {
    given: [
      delegate("a", "completed", "ONE"),
      delegate("b", "running", "STILL WORKING"),
      delegate("c", "running", "STILL WORKING"),
      user(task("b", "completed", "TWO")),
    ],
    keeps: ["ONE", "TWO"],
    drops: ["STILL WORKING"],
    lists: { "still running": ["subagent c: job c"] },
  },
  "answers and queued messages are the user's words": {
    given: [
      call("question", {}, `User has answered your questions: "DB?"="pg". You can now continue.`),
      user(reminder("The user sent the following message:\nStop.\n\nPlease address this message.")),
    ],
    words: ['"DB?"="pg"', "Stop."],
  },
  "the reason for a refusal is the user's where the result is marked as an error": {
    apis: ["anthropic"],
    given: [call("bash", { command: "rm x" }, `${REJECTED}Move it.`, true)],
    words: ["Move it."],
  },
  "elsewhere the reason stays, but a command could have printed it": {
    given: [call("bash", { command: "rm x" }, `${REJECTED}Move it.`)],
    keeps: ["Move it."],
  },
  "the editor's open file passes": passing((text) =>
    user(reminder(`Note: The user opened the file "${text}".`), "Go on.")
  ),
  "a web page changes no mode": forged((text) => call("webfetch", { url: "http://a" }, text)),
  "a report changes no mode": forged((text) => user(task("a", "completed", text))),
});
