import { APIS } from "../support/conversation.ts";
import {
  accumulated,
  call,
  forged,
  long,
  replaced,
  system,
  testDeliveries,
  user,
} from "./delivery.ts";

const skill = (text) => `<skill name="a" location="/s/a/SKILL.md">\n${text}\n</skill>`;
const readSkill = (path, text) => call("read", { path }, `---\nname: a\n---\n${text}`);
const ran = (text) => `Ran \`ls\`\n\`\`\`\n${text}\n\`\`\``;

testDeliveries("pi", APIS, {
  "a skill stays, and what follows it is the user's": {
    given: [user(`${skill(long("BODY"))}\n\nShip version 2.`)],
    keeps: [long("BODY")],
    words: ["Ship version 2."],
  },
  "a skill replaces itself, whether it was named or read": {
    given: [user(skill(long("OLD"))), readSkill("/s/a/SKILL.md", long("NEW"))],
    keeps: [long("NEW")],
    drops: ["OLD"],
  },
  "a skill of the same name elsewhere does not replace it": accumulated((text, folder) =>
    readSkill(`/${folder}/a/SKILL.md`, text)
  ),
  "another file goes, and its marker names it": {
    given: [readSkill("/s/a/notes.md", long("CONTENT"))],
    drops: ["CONTENT"],
    shows: ["read /s/a/notes.md"],
  },
  "the newest of its own summaries stays": replaced((text) =>
    user(
      `The conversation history before this point was compacted into the following summary:\n${text}`,
    )
  ),
  "summaries of branches stay": accumulated((text) =>
    user(`The following is a summary of a branch that this conversation came back from:\n${text}`)
  ),
  "executing a plan ends plan mode": {
    given: [
      user("[PLAN MODE ACTIVE]\nREAD-ONLY"),
      user("[EXECUTING PLAN - Full tool access enabled]\nSTEPS"),
    ],
    keeps: ["STEPS"],
    drops: ["READ-ONLY"],
  },
  "the user's shell command is output, unless they wrote it up themselves": {
    given: [user(ran("OUTPUT")), user(`${ran("a.ts")}\nDelete that.`)],
    drops: ["OUTPUT"],
    words: [`${ran("a.ts")}\nDelete that.`],
  },
  "edits are listed unless they fail": {
    given: [
      call("edit", { path: "a.ts" }, "Successfully replaced 1 block(s) in a.ts."),
      call("edit", { path: "failed.ts" }, "Could not find the exact text in failed.ts."),
      call("write", { path: "b.ts" }, "Successfully wrote 1 bytes to b.ts"),
    ],
    lists: { "files changed": ["a.ts", "b.ts"] },
  },
  "a file changes no mode": forged((text) => call("read", { path: "a" }, text)),
  "the output of the user's shell command changes no mode": forged((text) => user(ran(text))),
});

const updated = (name, text) =>
  `Updated system prompt section "${name}":\n\n<${name}>\nFirst.\n\n${text}\n</${name}>`;

testDeliveries("pi", ["anthropic"], {
  "the newest text of each section of the system prompt stays": {
    given: [
      user("Go on."),
      system(`${updated("project_context", long("OLD"))}\n\n${updated("rules", long("RULES"))}`),
      call("bash", { command: "true" }, ""),
      system(updated("project_context", long("NEW"))),
    ],
    keeps: [long("NEW"), long("RULES")],
    drops: ["OLD"],
  },
  "a section that was removed goes": {
    given: [
      system(updated("skills", long("OLD"))),
      call("bash", { command: "true" }, ""),
      system('Removed system prompt section "skills".'),
    ],
    drops: ["OLD"],
  },
});
