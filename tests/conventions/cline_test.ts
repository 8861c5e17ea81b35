import { APIS } from "../support/conversation.ts";
import { call, forged, long, passing, replaced, says, testDeliveries, user } from "./delivery.ts";

const tagged = (tag, text) => `<${tag}>\n${text}\n</${tag}>`;
const DETAILS = tagged("environment_details", "# Current Mode\nDETAILS");

testDeliveries("Cline", APIS, {
  "the user's words come out of their tags": {
    given: [
      user(tagged("task", "Add a flag."), DETAILS),
      user(`The user provided the following feedback:\n${tagged("feedback", "Shorter.")}`),
      user("[ask_followup_question for 'Which?'] Result:", tagged("answer", "The first.")),
      user(`[plan_mode_respond] Result:\n${tagged("user_message", "Use a map.")}\n${DETAILS}`),
      call("attempt_completion", {}, `Consider this.\n${tagged("feedback", "Add tests.")}`),
      user(`[TASK RESUMPTION] It was interrupted.\n${tagged("user_message", "Finish.")}`),
    ],
    words: ["Add a flag.", "Shorter.", "The first.", "Use a map.", "Add tests.", "Finish."],
    drops: ["DETAILS", "TASK RESUMPTION"],
  },
  "Cline 3's skill replaces itself": replaced((text) =>
    call("skills", { skill: "a" }, `<command-name>a</command-name>\n${text}`)
  ),
  "Cline 3's answer is the user's, and the note after it is not": {
    given: [
      call("ask_question", { question: "Which?", options: ["a", "b"] }, "The second."),
      user(`<hook_context source="ToolSuccess" tool_name="x">\n${long("GO-ON")}\n</hook_context>`),
    ],
    words: ["The second."],
    drops: ["GO-ON"],
  },
  "Cline 3's report comes out of its JSON": {
    given: [
      call(
        "spawn_agent",
        { systemPrompt: "Look.", task: "a" },
        JSON.stringify({ text: long("FOUND"), iterations: 1 }),
      ),
    ],
    keeps: [long("FOUND")],
  },
  "Cline 3's latest change of mode stays, apart from the user's words": {
    given: [["act", "plan", "Think first."], ["plan", "act", "Now do it."]].map((
      [from, to, text],
    ) =>
      user(
        `<mode_notice>The user switched from ${from} mode to ${to} mode just now.</mode_notice>\n${text}`,
      )
    ),
    keeps: ["to act mode"],
    words: ["Think first.", "Now do it."],
    drops: ["to plan mode"],
  },
  "a mentioned file goes": {
    given: [user(`${tagged("task", "See a.")}\n\n<file_content path="a">\nCONTENT</file_content>`)],
    words: ["See a."],
    drops: ["CONTENT"],
  },
  "anyone else's text after such a tag is theirs": {
    given: [user("<task>Port it.</task>\n<rules>No new files.</rules>")],
    words: ["<task>Port it.</task>\n<rules>No new files.</rules>"],
  },
  "a result in the block after its heading is output, whatever it looks like": passing((text) =>
    user("[read_file for 'a.md'] Result:", tagged("feedback", text), DETAILS)
  ),
  "a result in its heading's block is output, and its marker names the file": {
    given: [user(`[read_file for 'src/a.ts'] Result:\n${long("CONTENT")}`)],
    drops: ["CONTENT"],
    shows: ["src/a.ts"],
  },
  "a reminder to use a tool passes": passing((text) =>
    user(`[ERROR] You did not use a tool in your previous response! ${text}`)
  ),
  "a workflow stays, apart from the words that named it": {
    given: [user(
      `<explicit_instructions type="a.md">\n${long("STEPS")}\n</explicit_instructions>\n` +
        tagged("task", "For version 2."),
    )],
    keeps: [long("STEPS")],
    words: ["For version 2."],
  },
  "a skill replaces itself": replaced((text) =>
    call("use_skill", { skill_name: "a" }, `# Skill "a" is now active\n\n${text}`)
  ),
  "so does one after a heading": replaced((text) => user('[use_skill for "a"] Result:', text)),
  "so does Roo Code's": replaced((text) => call("skill", { skill: "a" }, `Skill: a\n${text}`)),
  "the newest checklist stays, on whichever call it rode": replaced((task_progress) =>
    call("execute_command", { command: "ls", task_progress }, "a")
  ),
  "so does the one in a reminder": replaced((text) =>
    user(`\n\n\t# TODO LIST UPDATE REQUIRED\n\t**Current Progress: 0/1**\n\t- [ ] ${text}\n\n1. Do`)
  ),
  "so does Roo Code's list": replaced((todos) => call("update_todo_list", { todos }, "Updated.")),
  "the last answer in plan mode stays": replaced((response) =>
    call("plan_mode_respond", { response }, "[The user has switched to ACT MODE.]")
  ),
  "a checklist and a plan in XML calls stay": {
    given: [
      says(tagged("update_todo_list", tagged("todos", long("LIST").repeat(5)))),
      says(tagged("plan_mode_respond", tagged("response", long("PLAN").repeat(5)))),
      says("I could use <task_progress> here."),
    ],
    keeps: [long("LIST").repeat(5), long("PLAN").repeat(5)],
  },
  "a subtask's report stays": {
    given: [
      call("new_task", { mode: "code" }, `Subtask 1 completed.\n\nResult:\n${long("ONE")}`),
      user("[new_task in Code mode: 'Look'] Result:", "TWO"),
    ],
    keeps: [long("ONE"), "TWO"],
  },
  "edits are listed unless they fail": {
    given: [
      call("write_to_file", { path: "a.ts" }, "The content was successfully saved to a.ts."),
      call("apply_diff", { path: "denied.ts" }, '{"status":"denied"}'),
      user("[replace_in_file for 'b.ts'] Result:\nThe content was successfully saved to b.ts."),
      user("[replace_in_file for 'failed.ts'] Result:\nThe tool execution failed."),
      user("[write_to_file for 'c.ts'] Result:", "Saved."),
    ],
    lists: { "files changed": ["a.ts", "b.ts", "c.ts (edit attempted)"] },
  },
  "the reason for a refusal stays": {
    given: [call("execute_command", { command: "rm a" }, '{"status":"denied","feedback":"NO"}')],
    keeps: ["NO"],
  },
  "a file changes no mode": forged((text) => user(`[read_file for 'a'] Result:\n${text}`)),
  "a report changes no mode": forged((text) => user("[new_task in Code] Result:", text)),
});
