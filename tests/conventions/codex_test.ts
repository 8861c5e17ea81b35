import {
  accumulated,
  call,
  developer,
  forged,
  long,
  passing,
  raw,
  replaced,
  says,
  testDeliveries,
  user,
} from "./delivery.ts";

const tagged = (tag, text) => `<${tag}>\n${text}\n</${tag}>`;
const rules = (text) => user(`# AGENTS.md instructions for /p\n\n${tagged("INSTRUCTIONS", text)}`);
const environment = (text) => user(tagged("environment_context", text));
const skill = (name, text) =>
  user(tagged("skill", `<name>${name}</name>\n<path>/s/${name}/SKILL.md</path>\n${text}`));
const internal = (source, text) =>
  user(`<codex_internal_context source="${source}">\n${text}\n</codex_internal_context>`);
const goal = (output) =>
  raw({ type: "function_call_output", name: "goal_objective", namespace: "agent", output });
const fromAgent = (type, author, recipient, text) =>
  raw({
    type: "agent_message",
    author,
    recipient,
    content: [{
      type: "input_text",
      text: `Message Type: ${type}\nTask name: ${recipient}\nSender: ${author}\nPayload:\n${text}`,
    }],
  });
const script = (source, output = "{}", outcome = "completed") =>
  call("exec", source, `Script ${outcome}\nWall time 0.1 seconds\nOutput:\n${output}`);
const shell = (cmd, state, output = "") =>
  call("exec_command", { cmd }, `Chunk ID: 1\nProcess ${state}\nOutput:\n${output}`);
const patch = (path) => `*** Begin Patch\n*** Update File: ${path}\n+x\n*** End Patch`;
const spawn = (name) => call("spawn_agent", { task_name: name }, `{"task_name":"/root/${name}"}`);
const spawnById = (id) => call("spawn_agent", { message: `task ${id}` }, `{"agent_id":"${id}"}`);
const scriptedShell = (id) =>
  script(
    `text(await tools.exec_command({cmd: "serve ${id}"}))`,
    `{"wall_time_seconds":0.2,"session_id":${id},"output":""}`,
  );

const WHOLE_STATE = [
  "collaboration_mode",
  "permissions instructions",
  "personality_spec",
  "model_switch",
  "multi_agent_mode",
  "persistent_mode",
  "managed_developer_instructions",
  "skills_instructions",
  "apps_instructions",
  "plugins_instructions",
];

testDeliveries("Codex", ["responses"], {
  ...Object.fromEntries(WHOLE_STATE.map((tag) => [
    `the newest <${tag}> stays`,
    replaced((text) => developer(tagged(tag, text))),
  ])),
  "a mode that quotes its own tags is one text": replaced((text) =>
    developer(tagged("collaboration_mode", `<collaboration_mode>...</collaboration_mode> ${text}`))
  ),
  "each environment has its own permissions": accumulated((text, id) =>
    developer(tagged("permissions instructions", `<environment id="${id}">${text}</environment>`))
  ),
  "saved approvals add up": accumulated((text) =>
    developer(`Approved command prefix saved:\n- ${text}`)
  ),
  "changes to the tools add up": accumulated((text) =>
    developer(tagged("tools", `Added deferred tool namespaces:\n- ${text}`))
  ),
  "a note on the skills leaves their list": {
    given: ["## Skills\nLISTED", "## Host skills update\nNOTED"]
      .map((text) => developer(tagged("skills_instructions", text))),
    keeps: ["LISTED", "NOTED"],
  },
  "the newest AGENTS.md stays": replaced(rules),
  "a new date leaves the folder, and a new folder replaces both": {
    given: ["<cwd>/a</cwd>", "<current_date>1st", "<cwd>/b</cwd>", "<current_date>2nd"]
      .map(environment),
    keeps: ["<cwd>/b", "<current_date>2nd"],
    drops: ["<cwd>/a", "<current_date>1st"],
  },
  "a skill replaces itself": replaced((text) => skill("release", text)),
  "a skill leaves the others": accumulated((text, name) => skill(name, text)),
  "a skill's file that was printed in two parts stays": {
    given: [
      shell("sed -n '1,9p' /s/a/SKILL.md", "exited with code 0", `---\nname: a\n${long("ONE")}`),
      script(`text(await tools.exec_command({cmd: "sed -n 10,20p /s/a/SKILL.md"}))`, long("TWO")),
      shell("cat README.md", "exited with code 0", long("OTHER")),
    ],
    keeps: [long("ONE"), long("TWO")],
    drops: ["OTHER"],
  },

  "the newest goal stays": replaced(goal),
  "the goal outlasts the prompts to go on with it": {
    given: [goal(long("GOAL")), internal("goal", "Go on, 1."), internal("goal", "Go on, 2.")],
    keeps: [long("GOAL"), "Go on, 2."],
    drops: ["Go on, 1."],
  },
  "a goal ends when it is complete": {
    given: [
      goal(long("GOAL")),
      internal("goal", "Go on with it."),
      script(`await tools.goals__update_goal({status: "complete"})`),
    ],
    drops: ["GOAL", "Go on with it."],
  },
  "a goal outlasts a pause": {
    given: [
      internal("user_goal", `User set the goal: "GOAL"`),
      internal("user_goal", `User set goal status: "paused".`),
    ],
    keeps: ["GOAL", "paused"],
  },
  "a goal ends when the user clears it": {
    given: [goal(long("GOAL")), internal("user_goal", "User cleared the goal.")],
    drops: ["GOAL"],
  },

  "the newest plan stays": replaced((step) => call("update_plan", { plan: [{ step }] }, "Done")),
  "a script's plan stays, without the rest of the script": {
    given: [
      script(`// It's next.\nawait tools.update_plan({plan: [{step: ":) ${long("A")}"}]}); REST()`),
      script(`await tools.exec_command({cmd: "rg 'tools.update_plan(' step"})`),
      script(`await tools.update_plan({plan: [{step: "REFUSED"}]})`, "Script error", "failed"),
    ],
    keeps: [long("A")],
    drops: ["REST", "REFUSED"],
  },
  "the plan that the model proposed stays": {
    given: [
      says(tagged("proposed_plan", long("OLD"))),
      says(tagged("proposed_plan", long("MIDDLE").repeat(9))),
      user("Mind the tests."),
    ],
    keeps: [long("MIDDLE").repeat(9)],
  },

  "patches are listed however they are applied, unless they fail": {
    given: [
      call("apply_patch", patch("a, b.ts"), "Success."),
      call("apply_patch", patch("failed.ts"), "apply_patch verification failed: no such lines"),
      call("shell", { command: ["apply_patch", patch("c.ts")] }, "Success."),
      script(`await tools.apply_patch(${JSON.stringify(patch("d.ts"))})`),
    ],
    lists: { "files changed": ["a, b.ts", "c.ts", "d.ts"] },
  },
  "a shell is listed until it exits, whatever its output says": {
    given: [
      shell("serve", "running with session ID 1"),
      shell("build", "running with session ID 2"),
      shell("cat log", "exited with code 0", "Process running with session ID 3"),
      call("write_stdin", { session_id: 1 }, "Process running\nOutput:\nProcess exited"),
      call("write_stdin", { session_id: 2 }, "Process exited with code 0\nOutput:\n"),
    ],
    lists: { "still running": ["shell 1: serve (when last seen)"] },
  },
  "a script's shell is listed until Codex says that none runs": {
    given: [
      scriptedShell(1),
      developer("<command_sessions>none</command_sessions>"),
      scriptedShell(2),
      scriptedShell(3),
      script("text(await tools.write_stdin({session_id: 3}))", '{"exit_code":0}'),
    ],
    lists: { "still running": ["shell 2: serve 2"] },
  },

  "a subagent is listed until it reports": {
    given: [spawn("a"), spawn("b"), fromAgent("FINAL_ANSWER", "/root/a", "/root", long("FOUND"))],
    keeps: [long("FOUND")],
    lists: { "still running": ["subagent b: b"] },
  },
  "older versions report in a notification, a wait or a close": {
    given: [
      ...["a", "b", "c", "d"].map(spawnById),
      user(tagged("subagent_notification", `{"agent_path":"a","status":{"completed":"ONE"}}`)),
      call("wait_agent", {}, `{"status":{"b":{"completed":"TWO"}}}`),
      call("close_agent", { target: "c" }, `{"previous_status":{"completed":"THREE"}}`),
    ],
    keeps: ["ONE", "TWO", "THREE"],
    lists: { "still running": ["subagent d: task d"] },
  },
  "a subagent keeps its current task, and what its parent added to it": {
    given: [["NEW_TASK", "OLD"], ["MESSAGE", "STALE"], ["NEW_TASK", "NEW"], ["MESSAGE", "ADDED"]]
      .map(([type, text]) => fromAgent(type, "/root", "/root/a", text)),
    keeps: ["NEW", "ADDED"],
    drops: ["OLD", "STALE"],
  },

  "answers to questions are the user's words": {
    given: [
      call("request_user_input", { questions: [] }, '{"answers":{"a":"Postgres"}}'),
      user(tagged("send_user_message_question_reply", '[{"answer":"Blue"}]')),
    ],
    words: ['{"answers":{"a":"Postgres"}}', '[{"answer":"Blue"}]'],
  },
  "the editor's context is not the user's words": {
    given: [user("# Context from my IDE setup:\n\nTABS\n\n## My request for Codex:\nFix it.")],
    keeps: ["TABS"],
    words: ["Fix it."],
  },
  "an interruption passes": passing((text) => user(tagged("turn_aborted", text))),
  "the time passes": passing((text) => developer(tagged("current_time_reminder", text))),
  "the user's shell command is output": passing((text) =>
    user(tagged("user_shell_command", `<command>ls</command>\n${tagged("result", text)}`))
  ),
  "the output of the user's shell command changes no mode": forged((text) =>
    user(tagged("user_shell_command", `<command>ls</command>\n${tagged("result", text)}`))
  ),
});
