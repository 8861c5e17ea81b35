// The rows do not depend on the dialect, so the shared tables' own APIs deliver them.

import { accumulated, call, long, passing, replaced, testDeliveries, user } from "./delivery.ts";

const withRules = (text, rules) =>
  `${text}\n\n--- Newly Discovered Project Context ---\n${rules}\n--- End Project Context ---`;
const ENTERED = call("enter_plan_mode", {}, "Switching to Plan mode.");
const exit = (result) => call("exit_plan_mode", { plan_filename: "plan.md" }, result);

testDeliveries("Gemini CLI", ["anthropic"], {
  "a skill replaces itself": replaced((text) =>
    call("activate_skill", { name: "a" }, `<activated_skill name="a">\n${text}\n</activated_skill>`)
  ),
  "the newest to-do list stays": replaced((description) =>
    call("write_todos", { todos: [{ description, status: "pending" }] }, "Successfully updated")
  ),
  "the newest of its own summaries stays": replaced((text) =>
    user(`<state_snapshot>\n${text}\n</state_snapshot>`)
  ),
  "subagents' reports stay": accumulated((text, agent_name) =>
    call("invoke_agent", { agent_name }, `Subagent '${agent_name}' finished.\nResult:\n${text}`)
  ),
  "a folder's rules stay, and the file that brought them goes": {
    given: [call("read_file", { file_path: "a/b.ts" }, withRules(long("CONTENT"), long("RULE")))],
    keeps: [long("RULE")],
    drops: ["CONTENT"],
  },
  "files named by something that is no text are read like any others": {
    given: [
      call("read_many_files", { include: [{ toString: 1 }] }, withRules(long("FILE"), "RULE")),
    ],
    keeps: ["RULE"],
    drops: ["FILE"],
  },
  "a file that ends like rules replaces none": accumulated((text, name) =>
    call("read_file", { file_path: `a/${name}` }, withRules("Text.", text))
  ),
  "plan mode stays when the plan is rejected, and the reason is the user's": {
    given: [
      ENTERED,
      exit("Plan rejected. User feedback: Too big.\n\nThe plan is stored at: /p/plan.md\nRevise"),
    ],
    keeps: ["Switching to Plan mode."],
    words: ["Too big."],
  },
  "an approved plan ends plan mode": {
    given: [
      ENTERED,
      exit(
        "Plan approved. Switching to Default mode.\n\nThe approved implementation plan is stored at: /p/plan.md\nRead",
      ),
    ],
    keeps: ["stored at: /p/plan.md"],
    drops: ["Switching to Plan mode."],
  },
  "so does the user": {
    given: [ENTERED, user("User has manually exited Plan Mode. Switching to Default mode.")],
    keeps: ["manually exited"],
    drops: ["Switching to Plan mode."],
  },
  "a hint and an answer are the user's words": {
    given: [
      user(
        "User steering update:\n<user_input>\nUse tabs.\n</user_input>\nInternal instruction: X",
      ),
      call("ask_user", { questions: [{ question: "Which?" }] }, '{"answers":{"0":"Blue"}}'),
    ],
    words: ["Use tabs.", '{"answers":{"0":"Blue"}}'],
    drops: ["Internal instruction"],
  },
  "an attached file and the user's command are output": {
    given: [
      user(
        "Fix @a.ts",
        "\n--- Content from referenced files ---",
        "\nContent from @a.ts:\n",
        long("CONTENT"),
        "\n--- End of content ---",
      ),
      user(`I ran the following shell command:\n\`\`\`sh\nls\n\`\`\`\n\n${long("OUTPUT")}`),
    ],
    words: ["Fix @a.ts"],
    drops: ["CONTENT", "OUTPUT", "referenced files"],
  },
  "the editor's state passes": passing((text) =>
    user(
      `Here is the user's editor context as a JSON object. This is for your information only.\n${text}`,
    )
  ),
  "edits are listed unless they fail, and so is a shell in the background": {
    given: [
      call("replace", { file_path: "a.ts" }, "Successfully modified file: /a.ts (1 replacements)."),
      call("replace", { file_path: "b.ts" }, "Failed to edit, 0 occurrences found"),
      call("write_file", { file_path: "c.ts" }, "Successfully overwrote file: /c.ts."),
      call("run_shell_command", { command: "serve" }, "Command moved to background (PID: 12)."),
    ],
    keeps: ["shell 12: serve"],
    lists: { "files changed": ["a.ts", "c.ts"] },
  },
});
